package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	failingreceiver "github.com/paydrill/paydrill/failing-receiver"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/browserguard"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

type failingReceiverFlags struct {
	listen   listenFlags
	provider providerFlag
	script   string
	quiet    bool
}

func failingReceiverCommand() *cobra.Command {
	var f failingReceiverFlags
	cmd := &cobra.Command{
		Use:   "failing-receiver",
		Short: "Run a receiver that fails on purpose, to force retries",
		Long: `Runs a receiver that takes each event through a script, a step for each attempt. The last step repeats.
The first line on stdout is its base URL.

  500              answer with this status (200 to 599)
  timeout          never answer
  reset            reset the connection
  slow[:3s]        answer 200, late
  redirect[:302]   redirect to /redirected
  endless          answer 200, with a body that never ends

A step may end in a count, as 500x3 does.`,
		Example: "  paydrill failing-receiver\n  paydrill failing-receiver --script 500,timeout,200",
		Args:    needs(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().SortFlags = false
	f.listen.register(cmd, "127.0.0.1:4782")
	cmd.Flags().StringVar(&f.script, "script", "500", "the `steps` that each event goes through")
	f.provider.register(cmd)
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "do not log each attempt")
	return cmd
}

func (f *failingReceiverFlags) run(cmd *cobra.Command) (err error) {
	options := failingreceiver.Options{Script: f.script}
	if f.provider.name != "" {
		if options.Provider, err = f.provider.load(cmd); err != nil {
			return err
		}
	}
	if !f.quiet {
		log := startServerLog(cmd)
		defer log.stop()
		options.OnAttempt = func(attempt failingreceiver.Attempt) {
			log.add(func() lang.Text {
				return lang.T("%s  event %d  attempt %d: %s", time.Now().Format(time.TimeOnly), attempt.Event, attempt.Number, attempt.Step)
			})
		}
	}
	receiver, err := failingreceiver.New(options)
	if err != nil {
		return lang.Errorf("--script: %w", err)
	}
	defer receiver.Close()
	listener, err := f.listen.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	// The control API has nothing but health, so that a health check takes no step of the script.
	controls := controlapi.New(controlapi.Options{Title: "paydrill failing-receiver"})
	return serveUntilStopped(cmd, listener, controlapi.Beside(controls, browserguard.Handler(receiver)),
		lang.T("A failing receiver. Each event gets %s; the last step repeats. Ctrl-C stops it.", redact.Excerpt(cmp.Or(f.script, "500"), 200)))
}
