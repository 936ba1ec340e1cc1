package cli

import "github.com/spf13/cobra"

func loadCommands() []*cobra.Command { return []*cobra.Command{loadCommand()} }
