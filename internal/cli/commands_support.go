package cli

import "github.com/spf13/cobra"

func supportCommands() []*cobra.Command { return []*cobra.Command{explainCommand(), replayCommand()} }
