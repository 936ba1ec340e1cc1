package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/playbill"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
	"github.com/paydrill/paydrill/scenarios/suite"
)

type runFlags struct {
	target         targetFlags
	report         reportFlags
	to, nextSecret string
	all            bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO…",
		Short: "Play scenario files against a receiver",
		Long: `Plays each scenario, and reports as check does. A SCENARIO is a YAML file, a folder of them, or a name that ` + "`paydrill scenarios`" + ` lists.

With no --to they play against a correct built-in receiver, and each step is shown: that is what should happen.
With --to they judge your receiver. The events are real to it, so use a test or staging database.`,
		Example: `  paydrill run timeout-then-duplicate
  paydrill run ticket.yaml --to http://localhost:3000/webhook --secret-file secret.txt --probe-url 'http://localhost:3000/admin/payments/{id}'
  paydrill run --all --provider rivopay --to http://localhost:3000/webhook --junit report.xml`,
		ValidArgsFunction: cobra.FixedCompletions(builtInScenarioNames(), cobra.ShellCompDirectiveDefault),
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "the receiver's `URL` (default: a built-in correct receiver)")
	flags.BoolVar(&f.all, "all", false, "play every built-in scenario that suits the provider")
	f.target.register(cmd)
	flags.StringVar(&f.nextSecret, "next-secret", "", "the `secret` that a scenario rotates to; the receiver must know both")
	f.report.register(cmd)
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if f.all == (len(args) > 0) {
		return lang.Errorf("name the scenario files to play, or pass --all for the built-in ones; paydrill scenarios lists those")
	}
	bills, err := f.bills(cmd, args)
	if err != nil {
		return err
	}
	if err := f.report.open(cmd); err != nil {
		return err
	}
	report, err := playbill.Play(cmd.Context(), bills, func(ctx context.Context, ids []string, judge func(context.Context, int) reports.Check) {
		started, done := f.report.progress(cmd, len(ids))
		defer done()
		suite.Run(ctx, ids, func(ctx context.Context, index int) reports.Check {
			started(ids[index])
			return judge(ctx, index)
		})
	})
	if err != nil {
		return err
	}
	config := bills[0].Config.Config
	report.Rerun = rerunLine(cmd, config, args)
	one := rerunLine(cmd, config, args, "only", "skip")
	for i, check := range report.Checks {
		if check.Status == reports.Fail || check.Status == reports.Warn {
			report.Checks[i].Rerun = one + " --only " + sender.Command(check.ID)
		}
	}
	if f.to == "" {
		narrateScenarios(cmd, report)
	} else {
		waive(cmd, report, config.Provider)
	}
	return f.report.deliver(cmd, report)
}

func (f *runFlags) bills(cmd *cobra.Command, args []string) (_ []*playbill.Bill, err error) {
	request := playbill.Request{
		Providers: providers.All(), Only: f.target.only, Skip: f.target.skip, OneProvider: f.to != "", DropUnfit: f.all,
		Configure: func(provider *dialect.Provider) (scenariofile.Config, error) { return f.config(cmd, provider) },
	}
	if request.Scenarios, err = scenarioShelf(cmd).Read(args); err != nil {
		return nil, err
	}
	if f.target.signer.provider.name != "" || f.all && f.to != "" {
		chosen, err := f.target.signer.provider.load(cmd)
		if err != nil {
			return nil, err
		}
		request.Providers = []*dialect.Provider{chosen}
	}
	return request.Bills()
}

func (f *runFlags) config(cmd *cobra.Command, provider *dialect.Provider) (scenariofile.Config, error) {
	for _, name := range []string{"probe-url", "probe-cmd", "prepare-url", "prepare-cmd"} {
		if f.to == "" && cmd.Flags().Changed(name) {
			return scenariofile.Config{}, lang.Errorf("--%s is for your own receiver, so --to is missing; without it the built-in receiver would be judged", name)
		}
	}
	config, err := f.target.signer.configFor(cmd, provider, f.to, f.to != "")
	if err == nil {
		err = f.target.apply(cmd, &config)
	}
	if err != nil {
		return scenariofile.Config{}, err
	}
	config.Language = languageOf(cmd)
	return scenariofile.Config{Config: config, NextSecret: f.nextSecret, Checks: scenarios.Catalogue(config.Provider, false)}, nil
}

// narrateScenarios shows the steps of what passed, which the report leaves out.
func narrateScenarios(cmd *cobra.Command, report *reports.Report) {
	for _, check := range report.Checks {
		if check.Status == reports.Pass {
			fmt.Fprintln(cmd.ErrOrStderr(), redact.Printable(check.Title+"\n  "+strings.Join(check.Story, "\n  ")+"\n"))
		}
	}
}
