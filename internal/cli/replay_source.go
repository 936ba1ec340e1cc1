package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
	"github.com/paydrill/paydrill/internal/support/replay"
)

// replaySourceFlags are for a replay from a running sink or sandbox.
type replaySourceFlags struct{ event, token string }

func (f *replaySourceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.event, "event", "", "from a sandbox, replay the last attempt at the event with this `id`")
	cmd.Flags().StringVar(&f.token, "control-token", "", "the `token` of the sink or sandbox, if it has one")
}

func (f *replaySourceFlags) read(cmd *cobra.Command, client *sender.Sender, from string, options explain.Options) (*capture.Capture, error) {
	if !strings.HasPrefix(from, "http://") && !strings.HasPrefix(from, "https://") {
		if f.event != "" {
			return nil, lang.Errorf("--event needs the URL of a running sandbox in place of FILE; in a file, pick with --request")
		}
		return readTicket(cmd, []string{from}, options)
	}
	address, err := sender.ParseURL(from)
	if err != nil {
		return nil, err
	}
	if _, err := client.Vet(cmd.Context(), address.Hostname()); err != nil {
		return nil, err
	}
	return replay.Source{URL: address, Token: f.token, Event: f.event}.Fetch(cmd.Context())
}
