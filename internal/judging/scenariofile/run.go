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
	session    *judge.Session
	checks     []judge.Check
	nextSecret string
	builtIn    *builtInReceiver
	started    time.Time
	results    []reports.Check
	err        error
	// story is what the last scenario played had to tell.
	story []lang.Text
	// reached and accepted say that the receiver has taken a connection, and an authentic event.
	reached, accepted bool
}

// ID is the scenario's id in a report.
func (s *Scenario) ID() string { return "scenario/" + s.Name }

// Start checks that every scenario fits the provider, and gets ready. It sends no event. Finish ends it.
func Start(ctx context.Context, config Config, scenarios []*Scenario) (run *Run, err error) {
	run = &Run{started: time.Now()}
	for _, scenario := range scenarios {
		check, err := run.check(config, scenario)
		if err != nil {
			return nil, err
		}
		run.checks = append(run.checks, check)
	}
	if config.URL == "" {
		if run.builtIn, err = newBuiltInReceiver(&config); err != nil {
			return nil, err
		}
	}
	run.nextSecret, config.Hidden = config.NextSecret, append(slices.Clip(config.Hidden), config.NextSecret)
	if run.session, err = judge.Open(ctx, config.Config); err != nil {
		run.builtIn.close()
		return nil, err
	}
	run.builtIn.serve(run.session, run.nextSecret)
	return run, nil
}

// check makes a scenario into a check, with the rule and level of the one that it names.
func (r *Run) check(config Config, scenario *Scenario) (judge.Check, error) {
	cast, err := scenario.cast(config.Provider)
	if err != nil {
		return judge.Check{}, err
	}
	check := judge.Check{
		ID: scenario.ID(), Level: dialect.Must, Title: lang.Prose(cmp.Or(scenario.Title, scenario.Name)),
		Rule: lang.Prose(cmp.Or(scenario.About, scenario.Title)), Run: func(t *judge.Trial) { r.playRounds(t, scenario, cast) },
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
			return check, scenario.Errorf("check", "%s has no check %q%s; paydrill checks --provider %[1]s lists them", config.Provider.Name, id, didYouMean(nearest))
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

func (r *Run) playRounds(t *judge.Trial, scenario *Scenario, cast *cast) {
	var p *play
	defer func() { // a broken expectation ends the trial from within
		r.story = p.story
		for _, exchange := range p.exchanges {
			t.Keep(lang.Text{}, exchange)
		}
	}()
	rounds := max(1, scenario.Rounds)
	for round := 1; round <= rounds; round++ {
		if p = newPlay(t, r, cast); rounds > 1 {
			p.tell(lang.T("Round %d of %d", round, rounds))
		}
		for i, step := range scenario.Steps {
			p.step = i + 1
			p.do(step, cast.byStep[i])
		}
	}
	if p.unseen != nil {
		t.Unobserved(p.unseen.What, p.unseen.Fix)
	}
}

// Judge plays the scenario at an index, and keeps its result. They must be judged in order.
func (r *Run) Judge(ctx context.Context, index int) reports.Check {
	check := r.checks[index]
	if r.story = nil; r.err != nil || ctx.Err() != nil {
		check.Run = func(t *judge.Trial) { t.Abort(cmp.Or(r.err, ctx.Err())) }
	}
	result, err := r.session.Try(ctx, check)
	r.err = cmp.Or(r.err, err)
	for _, line := range r.story {
		result.Story = append(result.Story, line.In(r.session.Language))
	}
	r.results = append(r.results, result)
	return result
}

// Finish stops what the run serves, and returns the report. Scenarios never reached are skipped.
func (r *Run) Finish(ctx context.Context) *reports.Report {
	for index := len(r.results); index < len(r.checks); index++ {
		r.err = cmp.Or(r.err, judge.ErrInterrupted)
		r.Judge(ctx, index)
	}
	r.builtIn.close()
	r.session.Close()
	report := r.session.NewReport("run", r.started)
	report.Checks, report.Notes = r.results, nil
	if r.builtIn != nil {
		report.Target, report.PaymentIDs = lang.T("the built-in receiver").In(r.session.Language), nil
	}
	if r.err != nil {
		report.Error = lang.OfError(r.err).In(r.session.Language)
	}
	report.Conclude()
	return report
}
