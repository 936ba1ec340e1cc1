package cli

import "github.com/spf13/cobra"

func sandboxCommands() []*cobra.Command {
	return []*cobra.Command{serveCommand(), sandboxCommand(), healthCommand()}
}
