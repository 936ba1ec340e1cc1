package cli

import "github.com/spf13/cobra"

func listCommands() []*cobra.Command { return []*cobra.Command{checksCommand(), providersCommand()} }
