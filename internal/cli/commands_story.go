package cli

import "github.com/spf13/cobra"

func storyCommands() []*cobra.Command { return []*cobra.Command{runCommand(), scenariosCommand()} }
