package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/judging/builtin"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Check a flawed built-in receiver, and then the mended one",
		Example: "  paydrill demo",
		Args:    needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			language := languageOf(cmd)
			return runDemo(cmd, &reportFlags{language: language})
		},
	}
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
	config, stop, err := builtin.Serve(bolivar.Provider(), defects...)
	if err != nil {
		return nil, err
	}
	defer stop()
	config.Settle, config.Seed, config.Language = 500*time.Millisecond, 1, output.language
	config.Fault, config.Recover, config.Restart, config.Return = nil, nil, nil, nil // a first look has a probe, and no more
	plan, err := startChecks(cmd, config)
	if err != nil {
		return nil, err
	}
	return judgeChecks(cmd, plan), nil
}
