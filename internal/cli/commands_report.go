package cli

import "github.com/spf13/cobra"

func reportCommands() []*cobra.Command { return []*cobra.Command{reportCommand(), initCommand()} }
