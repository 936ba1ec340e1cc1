package scenariofile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/reports"
)

// Config says what to play scenarios against. With no URL, that is a built-in correct receiver.
type Config struct {
	judge.Config
	// NextSecret is what a shared secret rotates to.
	NextSecret string
	// Checks are the provider's, among which a scenario may name one.
	Checks []judge.Check
}

// Run plays scenarios, one at a time, against one receiver.
type Run struct {
	plan    *judge.Plan
	stage   *Stage
	builtIn *builtInReceiver
	started time.Time
	results []reports.Check
	err     error
	// story is what the last scenario played had to tell.
	story []lang.Text
}

// ID is the scenario's id in a report.
func (s *Scenario) ID() string { return "scenario/" + s.Name }

// Start checks that every scenario fits the provider, and gets ready. It sends no event. Finish ends it.
func Start(ctx context.Context, config Config, scenarios []*Scenario) (run *Run, err error) {
	run = &Run{started: time.Now()}
	var checks []judge.Check
	for _, scenario := range scenarios {
		check, err := run.check(config, scenario)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	if config.URL == "" {
		if run.builtIn, err = newBuiltInReceiver(&config); err != nil {
			return nil, err
		}
	}
	run.stage = &Stage{nextSecret: config.NextSecret, rehearsing: run.builtIn != nil}
	config.Hidden = append(slices.Clip(config.Hidden), config.NextSecret)
	config.Only, config.Skip, config.Concurrency = nil, nil, 1 // the scenarios are already chosen
	if run.plan, err = judge.Start(ctx, config.Config, checks); err != nil {
		run.builtIn.close()
		return nil, err
	}
	run.builtIn.serve(run.plan.Session, config.NextSecret)
	return run, nil
}

// check makes a scenario into a check, with the rule and level of the one that it names.
func (r *Run) check(config Config, scenario *Scenario) (judge.Check, error) {
	if err := scenario.Fits(config.Provider); err != nil {
		return judge.Check{}, err
	}
	check := judge.Check{
		ID: scenario.ID(), Level: dialect.Must, Title: lang.Prose(cmp.Or(scenario.Title, scenario.Name)),
		Rule: lang.Prose(cmp.Or(scenario.About, scenario.Title)), Run: func(t *judge.Trial) { r.playRounds(t, scenario) },
	}
	if id := word(scenario.Check); id != "" {
		var ids []string
		for _, named := range config.Checks {
			if ids = append(ids, named.ID); named.ID == id {
				check.Level, check.Fix, check.Leniency = named.Level, named.Fix, named.Leniency
				check.Rule, check.Sends = lang.Join(" ", named.Rule, lang.Raw("("+id+")")), lang.Prose(scenario.About)
			}
		}
		// A scenario for any provider may name a check that this one lacks.
		if nearest := suggest.Nearest(id, ids); !slices.Contains(ids, id) && scenario.Provider != "" {
			return check, scenario.ErrorAt("check", lang.Errorf("%s has no check %q%s; paydrill checks --provider %[1]s lists them", config.Provider.Name, id, didYouMean(nearest)))
		}
	}
	if scenario.Level != "" && scenario.Level != check.Level {
		check.Level, check.Leniency = scenario.Level, lang.Text{}
	}
	return check, nil
}

func didYouMean(nearest string) string {
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", nearest)
}

// playRounds ends the trial as the first round that fails ends, or else as the last.
func (r *Run) playRounds(t *judge.Trial, scenario *Scenario) {
	rounds := max(1, scenario.Rounds)
	if slices.ContainsFunc(scenario.Steps, Step.Races) {
		rounds = max(rounds, len(t.EachHold()))
	}
	var played *Playing
	for round := 1; round <= rounds && (played == nil || played.Status != reports.Fail); round++ {
		r.stage.keys = nil // each rotation is to a key that the receiver has never seen
		if played = r.stage.Play(t, []*Scenario{scenario}, 1, t.Settle)[0]; rounds > 1 {
			played.Story.Lines = slices.Insert(played.Story.Lines, 0, lang.T("Round %d of %d", round, rounds))
		}
	}
	t.Story, r.story = played.Story, played.Story.Lines
	switch played.Status {
	case reports.Fail:
		t.Broken(played.Finding)
	case reports.Unobserved:
		t.Unobserved(played.Finding.What, played.Finding.Fix)
	case reports.Skip:
		t.Skipped(played.Finding.What)
	}
}

// Judge plays the scenario at an index, and keeps its result. As with a check, a failure needs a
// control and a second playing. They must be judged in order.
func (r *Run) Judge(ctx context.Context, index int) reports.Check {
	r.story = nil
	result := r.plan.Judge(ctx, index)
	if result.Status == reports.Skip && r.plan.Err() == nil && r.stage.accepted.Load() && !r.plan.Stalled() {
		_, err := r.plan.Try(ctx, judge.Check{Run: (*judge.Trial).Control}) // it notes a receiver that has stopped
		r.err = cmp.Or(r.err, err)
	}
	if len(result.Story) == 0 {
		for _, line := range r.story {
			result.Story = append(result.Story, line.In(r.plan.Language))
		}
	}
	r.results = append(r.results, result)
	return result
}

// Finish stops what the run serves, and returns the report. Scenarios never reached are skipped.
func (r *Run) Finish(ctx context.Context) *reports.Report {
	ended, end := context.WithCancel(ctx)
	end()
	for index := len(r.results); index < len(r.plan.IDs()); index++ {
		r.Judge(ended, index)
	}
	r.builtIn.close()
	r.plan.Close()
	report := r.plan.NewReport("run", r.started)
	report.Checks, report.Notes = r.results, nil
	if r.builtIn != nil {
		report.Target, report.PaymentIDs = lang.T("the built-in receiver").In(r.plan.Language), nil
		report.Learned, report.Caveats = nil, nil
	}
	err := cmp.Or(r.plan.Err(), r.err)
	if err == nil && r.plan.Stalled() {
		err = lang.Errorf("the receiver stopped handling valid events partway, so the scenarios from there on were not judged; look in its log for a crash or a dead worker, or raise --settle if its worker is only slow")
	}
	if err != nil {
		report.Error = lang.OfError(err).In(r.plan.Language)
	}
	report.Conclude()
	return report
}
