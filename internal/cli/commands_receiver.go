package cli

import "github.com/spf13/cobra"

func receiverCommands() []*cobra.Command {
	return []*cobra.Command{sinkCommand(), failingReceiverCommand()}
}
