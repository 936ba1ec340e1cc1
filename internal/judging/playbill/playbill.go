// Package playbill finds the scenarios that a user asks for, gives each its provider, and plays
// them into one report.
package playbill

import (
	"context"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
)

// Request says what to play.
type Request struct {
	Scenarios []*scenariofile.Scenario
	// Providers are those to choose from. A lone one plays every scenario.
	Providers []*dialect.Provider
	// Only and Skip are globs for a scenario's name or its check.
	Only, Skip []string
	// OneProvider is for the user's own receiver. The built-in one takes any number.
	OneProvider bool
	// DropUnfit leaves out a scenario that does not suit the provider, which is otherwise an error.
	DropUnfit bool
	// Configure is called once for each provider that plays.
	Configure func(*dialect.Provider) (scenariofile.Config, error)
}

// Bill is the scenarios that one provider plays.
type Bill struct {
	Config    scenariofile.Config
	Scenarios []*scenariofile.Scenario
}

// Bills groups the selected scenarios by provider, and checks them all before any is played.
// It returns at least one.
func (r Request) Bills() ([]*Bill, error) {
	var bills []*Bill
	for _, scenario := range r.Scenarios {
		provider, err := r.providerFor(scenario)
		if !r.selects(scenario) || err != nil && r.DropUnfit {
			continue
		} else if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(bills, func(bill *Bill) bool { return bill.Config.Provider.Name == provider.Name })
		if at < 0 {
			if len(bills) > 0 && r.OneProvider {
				return nil, lang.Errorf("one URL takes one provider, and these scenarios are for %s and %s; run them apart", bills[0].Config.Provider.Name, provider.Name)
			}
			config, err := r.Configure(provider)
			if err != nil {
				return nil, err
			}
			at, bills = len(bills), append(bills, &Bill{Config: config})
		}
		if err := scenario.Fits(bills[at].Config.Provider); err == nil {
			bills[at].Scenarios = append(bills[at].Scenarios, scenario)
		} else if !r.DropUnfit { // the rail may lack an event
			return nil, err
		}
	}
	if bills = slices.DeleteFunc(bills, func(bill *Bill) bool { return len(bill.Scenarios) == 0 }); len(bills) == 0 {
		return nil, lang.Errorf("no scenario is left to play; --only and --skip match a scenario's name or its check")
	}
	return bills, nil
}

// providerFor returns the scenario's own provider or, where it names none, the first that it suits.
func (r Request) providerFor(scenario *scenariofile.Scenario) (*dialect.Provider, error) {
	name, choices := scenario.Provider, r.Providers
	var names []string
	for _, provider := range choices {
		names = append(names, provider.Name)
	}
	if name == "" && r.OneProvider && len(choices) > 1 {
		at := slices.IndexFunc(r.Scenarios, func(other *scenariofile.Scenario) bool { return other.Provider != "" })
		if at < 0 {
			return nil, lang.Errorf("%s names no provider; pass --provider, and choose from: %s", scenario.Name, strings.Join(names, ", "))
		}
		name = r.Scenarios[at].Provider
	}
	if name != "" && len(choices) > 1 {
		known, ok := yamlfile.Match(name, names)
		if !ok {
			return nil, scenario.ErrorAt("provider", lang.Errorf("%w; for a profile of your own, pass its file to --provider", suggest.Unknown(lang.T("provider"), name, names)))
		}
		choices = choices[slices.Index(names, known):][:1]
	}
	if at := slices.IndexFunc(choices, func(provider *dialect.Provider) bool { return scenario.Fits(provider) == nil }); at >= 0 {
		return choices[at], nil
	}
	return nil, scenario.Fits(choices[0])
}

func (r Request) selects(scenario *scenariofile.Scenario) bool {
	matches := func(glob string) bool {
		return slices.ContainsFunc([]string{scenario.ID(), scenario.Name, scenario.Check}, func(id string) bool { return id != "" && dialect.MatchCheck(glob, id) })
	}
	return (len(r.Only) == 0 || slices.ContainsFunc(r.Only, matches)) && !slices.ContainsFunc(r.Skip, matches)
}

// Runner calls judge for each id, in order.
type Runner func(ctx context.Context, ids []string, judge func(ctx context.Context, index int) reports.Check)

// Play plays the bills until one stops early, and joins their reports.
func Play(ctx context.Context, bills []*Bill, runner Runner) (*reports.Report, error) {
	var whole *reports.Report
	for _, bill := range bills {
		report, err := bill.play(ctx, runner)
		if err != nil {
			return nil, err
		}
		if whole == nil {
			whole = report
		} else {
			whole.Provider, whole.Checks, whole.Error = whole.Provider+", "+report.Provider, append(whole.Checks, report.Checks...), report.Error
			whole.DurationMs += report.DurationMs
		}
		if whole.Error != "" {
			break
		}
	}
	whole.Conclude()
	return whole, nil
}

func (b *Bill) play(ctx context.Context, runner Runner) (*reports.Report, error) {
	run, err := scenariofile.Start(ctx, b.Config, b.Scenarios)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, scenario := range b.Scenarios {
		ids = append(ids, scenario.ID())
	}
	runner(ctx, ids, run.Judge)
	return run.Finish(ctx), nil
}
