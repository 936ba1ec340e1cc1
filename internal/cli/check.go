package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
	"github.com/paydrill/paydrill/scenarios/suite"
)

type checkFlags struct {
	target         targetFlags
	report         reportFlags
	otherSecret    string
	fault, recover string
	returnURL      string
	concurrency    int
	dryRun         bool
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check URL",
		Short: "Judge a receiver against its provider's rules",
		Long: `Sends valid events, forgeries, repeats and late events to a webhook URL, and says which of the provider's rules the receiver breaks, and how to mend it.

Answers alone cannot show a double credit or a lost reversal. Give a probe, and those are judged too. If it answers the balance, so is every sum.
The valid events are real to the receiver: use a test or staging database.`,
		Example: `  paydrill check http://localhost:3000/webhook --provider bolivar --secret-file secret.txt
  paydrill check http://localhost:3000/webhook --provider alibanca --probe-url 'http://localhost:3000/admin/payments/{id}'
  paydrill check http://localhost:3000/webhook --provider rivopay --secret "$KEY" --only 'signature/*' --junit report.xml`,
		Args: needs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args) },
	}
	f.target.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.otherSecret, "other-secret", "", "the other rail's `secret`, which this URL must refuse")
	flags.StringVar(&f.fault, "fault-cmd", "", "a shell `command` that breaks the receiver's database, to see whether an event is then lost")
	flags.StringVar(&f.recover, "recover-cmd", "", "the shell `command` that mends it")
	flags.StringVar(&f.returnURL, "return-url", "", "the `URL` of the page that the payer comes back to, which holds {id} or {reference}")
	flags.IntVar(&f.concurrency, "concurrency", judge.DefaultConcurrency, "how many checks may share their waits; with 1, each runs alone")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say how many events the run would send, and send none")
	f.report.register(cmd)
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	config, err := f.config(cmd, args[0])
	if err != nil {
		return err
	}
	if collect := turnOf(cmd).collect; collect != nil {
		return f.handOver(cmd, config, collect)
	}
	if f.dryRun {
		return dryRun(cmd, config)
	}
	if err := f.report.open(cmd); err != nil {
		return err
	}
	config.Language = f.report.language
	plan, err := startChecks(cmd, config)
	if err != nil {
		return err
	}
	report := judgeChecks(cmd, plan)
	waive(cmd, report, config.Provider)
	seed := fmt.Sprintf(" --seed %d", report.Seed)
	report.Rerun = rerunLine(cmd, config, args) + seed
	one := rerunLine(cmd, config, args, "only", "skip", "require-observed")
	for i, check := range report.Checks {
		if check.Status == reports.Fail || check.Status == reports.Warn || check.Status == reports.Waived {
			report.Checks[i].Rerun = one + " --only " + sender.Command(check.ID)
		}
	}
	return f.report.deliver(cmd, report)
}

func (f *checkFlags) config(cmd *cobra.Command, target string) (judge.Config, error) {
	config, err := f.target.config(cmd, target)
	if err != nil {
		return config, err
	}
	config.OtherSecret, config.Concurrency = f.otherSecret, f.concurrency
	if f.returnURL != "" {
		via, err := f.target.probe.senderFor(f.returnURL, &config)
		if err != nil {
			return config, err
		}
		if config.Return, err = probe.ReturnURL(via, f.returnURL); err != nil {
			return config, lang.Errorf("--return-url: %w", err)
		}
	}
	if f.fault != "" {
		config.Fault = probe.Hook(f.fault)
	}
	if f.recover != "" {
		config.Recover = probe.Hook(f.recover)
	}
	return config, err
}

func startChecks(cmd *cobra.Command, config judge.Config) (*judge.Plan, error) {
	return judge.Start(cmd.Context(), config, scenarios.Catalogue(config.Provider, config.NoKey))
}

// judgeChecks runs a plan as a Ginkgo suite.
func judgeChecks(cmd *cobra.Command, plan *judge.Plan) *reports.Report {
	ids := plan.IDs()
	if console, started := cmd.ErrOrStderr(), time.Now(); screenWidth(console) > 0 {
		defer liveProgress(console, func() (float64, string) {
			played, current := plan.Progress()
			return float64(played) / float64(len(ids)), fmt.Sprintf("%d/%d %.0f s %s", played, len(ids), time.Since(started).Seconds(), current)
		})()
	}
	suite.Run(cmd.Context(), ids, plan.Judge)
	return plan.Finish()
}

func dryRun(cmd *cobra.Command, config judge.Config) error {
	if _, err := sender.ParseURL(config.URL); err != nil {
		return err
	}
	language := languageOf(cmd)
	report, sent, err := rehearsal.Run(cmd.Context(), config, scenarios.Catalogue(config.Provider, config.NoKey))
	if err != nil {
		return err
	}
	judged := len(report.Checks) - report.Count(reports.Skip) - report.Count(reports.Unobserved)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), lang.T(
		"This run would send %d events about %d payments to %s, for %d checks.\nThat is for a correct receiver: retries and diagnosis add a few. Nothing was sent.",
		sent, len(report.PaymentIDs), config.Redactor().Typed(config.URL), judged).In(language))
	return err
}
