package cli

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

const anyFreePort = "127.0.0.1:0"

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Check a flawed built-in receiver, and then the mended one",
		Example: "  paydrill demo",
		Args:    needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			language, err := languageOf(cmd)
			if err != nil {
				return err
			}
			return runDemo(cmd, &reportFlags{language: language})
		},
	}
	addLanguageFlag(cmd)
	return cmd
}

func runDemo(cmd *cobra.Command, output *reportFlags) error {
	say := func(text lang.Text) { fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n", text.In(output.language)) }
	for _, act := range []struct {
		heading lang.Text
		defects []reference.Defect
	}{
		{lang.T("1. A bolivar receiver with four common mistakes, each of which a happy-path test would miss."),
			[]reference.Defect{reference.DedupesOnBody, reference.ChecksPastOnly, reference.LastWriteWins, reference.FloatLosesCent}},
		{lang.T("2. The same receiver, mended."), nil},
	} {
		say(act.heading)
		report, err := checkBuiltIn(cmd, output, act.defects)
		if err != nil {
			return err
		}
		report.PaymentIDs, report.Notes, report.ReviewByHand = nil, nil, nil // nothing here is the user's to act on
		if err := output.deliver(cmd, report); err != nil && !errors.Is(err, errAtFault) {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout())
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n  paydrill check http://localhost:3000/webhook --provider bolivar --secret \"$SECRET\"\n", lang.T("Now yours:").In(output.language))
	return nil
}

// checkBuiltIn runs the real suite, over sockets, against a reference receiver.
func checkBuiltIn(cmd *cobra.Command, output *reportFlags, defects []reference.Defect) (*reports.Report, error) {
	provider := bolivar.Provider()
	key, err := provider.Scheme.NewKey()
	if err != nil {
		return nil, err
	}
	receiver, err := reference.New(reference.Config{Provider: provider.Name, Secret: key.Secret, Defects: defects})
	if err != nil {
		return nil, err
	}
	defer receiver.Close()
	listener, err := net.Listen("tcp", anyFreePort)
	if err != nil {
		return nil, err
	}
	go receiver.Serve(listener) //nolint:errcheck // it ends when the receiver closes

	base := "http://" + listener.Addr().String()
	config := judge.Config{
		Provider: provider, URL: base + "/webhook", Secret: key.Secret, Listen: anyFreePort,
		Settle: 500 * time.Millisecond, Seed: 1, Language: output.language,
		Concurrency: judge.DefaultConcurrency, Unit: new(books.Minor()),
	}
	via, err := sender.New(sender.Options{})
	if err != nil {
		return nil, err
	}
	if config.Probe, err = probe.URL(via, base+"/probe/{id}", probe.DefaultPaths()); err != nil {
		return nil, err
	}
	if config.Prepare, err = probe.PrepareURL(via, base+"/prepare/{id}"); err != nil {
		return nil, err
	}
	plan, err := startChecks(cmd, config)
	if err != nil {
		return nil, err
	}
	receiver.SetAPIBase(plan.API.URL)
	return judgeChecks(cmd, plan), nil
}
