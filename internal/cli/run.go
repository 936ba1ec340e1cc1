package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/redact"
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

// playbill is the scenarios that one provider plays.
type playbill struct {
	config    scenariofile.Config
	scenarios []*scenariofile.Scenario
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if f.all == (len(args) > 0) {
		return errors.New("name the scenario files to play, or pass --all for the built-in ones; paydrill scenarios lists those")
	}
	all, err := readScenarios(cmd, args)
	if err != nil {
		return err
	}
	bills, err := f.playbills(cmd, all)
	if err != nil {
		return err
	}
	if err := f.report.open(cmd); err != nil {
		return err
	}
	var whole *reports.Report
	for _, bill := range bills {
		report, err := f.play(cmd, bill)
		if err != nil {
			return err
		}
		if whole == nil {
			whole = report
		} else { // only the built-in receiver takes several providers
			whole.Provider, whole.Checks, whole.Error = whole.Provider+", "+report.Provider, append(whole.Checks, report.Checks...), report.Error
			whole.DurationMs += report.DurationMs
		}
		if whole.Error != "" {
			break
		}
	}
	whole.Conclude()
	whole.Rerun = rerunLine(cmd, bills[0].config.Config, args)
	one := rerunLine(cmd, bills[0].config.Config, args, "only", "skip")
	for i, check := range whole.Checks {
		if check.Status == reports.Fail || check.Status == reports.Warn {
			whole.Checks[i].Rerun = one + " --only " + check.ID
		}
	}
	if f.to != "" {
		waive(cmd, whole, bills[0].config.Provider)
	}
	return f.report.deliver(cmd, whole)
}

// playbills groups the selected scenarios by provider, and checks them all before any is played.
func (f *runFlags) playbills(cmd *cobra.Command, all []*scenariofile.Scenario) ([]*playbill, error) {
	choices := providers.All()
	if f.target.signer.provider.name != "" || f.all && f.to != "" {
		chosen, err := f.target.signer.provider.load(cmd)
		if err != nil {
			return nil, err
		}
		choices = []*dialect.Provider{chosen}
	}
	var bills []*playbill
	for _, scenario := range all {
		provider, err := f.providerFor(scenario, choices, all)
		if !f.selects(scenario) || err != nil && f.all {
			continue
		} else if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(bills, func(bill *playbill) bool { return bill.config.Provider.Name == provider.Name })
		if at < 0 {
			if len(bills) > 0 && f.to != "" {
				return nil, fmt.Errorf("one URL takes one provider, and these scenarios are for %s and %s; run them apart", bills[0].config.Provider.Name, provider.Name)
			}
			config, err := f.config(cmd, provider)
			if err != nil {
				return nil, err
			}
			at, bills = len(bills), append(bills, &playbill{config: config})
		}
		if err := scenario.Fits(bills[at].config.Provider); err == nil {
			bills[at].scenarios = append(bills[at].scenarios, scenario)
		} else if !f.all { // the rail may lack an event
			return nil, err
		}
	}
	if bills = slices.DeleteFunc(bills, func(bill *playbill) bool { return len(bill.scenarios) == 0 }); len(bills) == 0 {
		return nil, errors.New("no scenario is left to play; --only and --skip match a scenario's name or its check")
	}
	return bills, nil
}

// providerFor returns the scenario's own provider or, where it names none, the first that it suits.
func (f *runFlags) providerFor(scenario *scenariofile.Scenario, choices []*dialect.Provider, all []*scenariofile.Scenario) (*dialect.Provider, error) {
	name := scenario.Provider
	if name == "" && f.to != "" && len(choices) > 1 {
		at := slices.IndexFunc(all, func(other *scenariofile.Scenario) bool { return other.Provider != "" })
		if at < 0 {
			return nil, fmt.Errorf("%s names no provider; pass --provider, and choose from: %s", scenario.Name, strings.Join(providers.Names(), ", "))
		}
		name = all[at].Provider
	}
	if name != "" && len(choices) > 1 {
		provider, err := providers.Named(name)
		if err != nil {
			return nil, scenario.Errorf("provider", "%w; for a profile of your own, pass its file to --provider", err)
		}
		choices = []*dialect.Provider{provider}
	}
	if at := slices.IndexFunc(choices, func(provider *dialect.Provider) bool { return scenario.Fits(provider) == nil }); at >= 0 {
		return choices[at], nil
	}
	return nil, scenario.Fits(choices[0])
}

func (f *runFlags) selects(scenario *scenariofile.Scenario) bool {
	matches := func(glob string) bool {
		return slices.ContainsFunc([]string{scenario.ID(), scenario.Name, scenario.Check}, func(id string) bool { return id != "" && dialect.MatchCheck(glob, id) })
	}
	return (len(f.target.only) == 0 || slices.ContainsFunc(f.target.only, matches)) && !slices.ContainsFunc(f.target.skip, matches)
}

func (f *runFlags) config(cmd *cobra.Command, provider *dialect.Provider) (scenariofile.Config, error) {
	for _, name := range []string{"probe-url", "probe-cmd", "prepare-url", "prepare-cmd"} {
		if f.to == "" && cmd.Flags().Changed(name) {
			return scenariofile.Config{}, fmt.Errorf("--%s is for your own receiver, so --to is missing; without it the built-in receiver would be judged", name)
		}
	}
	config, err := f.target.signer.configFor(cmd, provider, f.to, f.to != "")
	if err == nil {
		err = f.target.apply(cmd, &config)
	}
	if err != nil {
		return scenariofile.Config{}, err
	}
	if config.Language, err = languageOf(cmd); err != nil {
		return scenariofile.Config{}, err
	}
	return scenariofile.Config{Config: config, NextSecret: f.nextSecret, Checks: scenarios.Catalogue(config.Provider, false)}, nil
}

func (f *runFlags) play(cmd *cobra.Command, bill *playbill) (*reports.Report, error) {
	run, err := scenariofile.Start(cmd.Context(), bill.config, bill.scenarios)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, scenario := range bill.scenarios {
		ids = append(ids, scenario.ID())
	}
	started, done := f.report.progress(cmd, len(ids))
	suite.Run(cmd.Context(), ids, func(ctx context.Context, index int) reports.Check {
		started(ids[index])
		return run.Judge(ctx, index)
	})
	done()
	report := run.Finish(cmd.Context())
	if f.to == "" {
		narrateScenarios(cmd, report)
	}
	return report, nil
}

// narrateScenarios shows the steps of what passed, which the report leaves out.
func narrateScenarios(cmd *cobra.Command, report *reports.Report) {
	for _, check := range report.Checks {
		if check.Status == reports.Pass {
			fmt.Fprintln(cmd.ErrOrStderr(), redact.Printable(check.Title+"\n  "+strings.Join(check.Story, "\n  ")+"\n"))
		}
	}
}
