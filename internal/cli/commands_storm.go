package cli

import "github.com/spf13/cobra"

func stormCommands() []*cobra.Command { return []*cobra.Command{stormCommand()} }
