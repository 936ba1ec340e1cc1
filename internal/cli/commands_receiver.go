package cli

import "github.com/spf13/cobra"

func receiverCommands() []*cobra.Command { return nil }
