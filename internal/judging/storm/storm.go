package storm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// Defaults and limits of Options.
const (
	DefaultPayments    = 200
	MostPayments       = 20_000
	DefaultConcurrency = 8
	MostConcurrency    = 64
	DefaultMaxTime     = 10 * time.Minute
)

// wave is how many payments are delivered before they are judged.
const wave = 100

// Options size a storm.
type Options struct {
	Payments int
	// Concurrency is how many payments are being delivered at any moment.
	Concurrency int
	MaxTime     time.Duration
}

func (o Options) validate(config judge.Config) error {
	switch {
	case config.Probe == nil:
		return errors.New("a storm compares what the receiver did with what it should have done, so it needs --probe-url or --probe-cmd")
	case o.Payments < 1 || o.Payments > MostPayments:
		return fmt.Errorf("--payments is from 1 to %d, not %d", MostPayments, o.Payments)
	case o.Concurrency < 1 || o.Concurrency > MostConcurrency:
		return fmt.Errorf("--concurrency is from 1 to %d, not %d", MostConcurrency, o.Concurrency)
	case o.MaxTime <= 0:
		return fmt.Errorf("--max-time must be more than zero, not %s", o.MaxTime)
	}
	return nil
}

// Storm is one run against one receiver.
type Storm struct {
	*judge.Plan
	options Options
	// checks holds the opening check, the rules that a storm can test, and the closing check.
	checks []judge.Check

	stage   *stage
	tallies map[string]tally
	// suspects are the payments that differed from the model, the smallest first.
	suspects              []*payment
	findings              []*finding
	payments, rateLimited int
	looksUp               bool
}

// tally counts the payments that tested a rule, by whether they agreed with the model.
type tally struct{ clean, dirty int }

// Start readies a storm that judges by a catalogue's checks. It sends no event.
func Start(ctx context.Context, config judge.Config, catalogue []judge.Check, options Options) (*Storm, error) {
	if err := options.validate(config); err != nil {
		return nil, err
	}
	rules := testable(config.Provider)
	checks := slices.DeleteFunc(slices.Clone(catalogue), func(check judge.Check) bool {
		return check.Role == judge.Ordinary && !slices.Contains(rules, check.ID)
	})
	for _, glob := range config.Only {
		selected := func(check judge.Check) bool { return judge.Config{Only: []string{glob}}.Selects(check.ID) }
		if slices.ContainsFunc(catalogue, selected) && !slices.ContainsFunc(checks, selected) {
			return nil, fmt.Errorf("--only %q matches no rule that a storm tests; paydrill check judges it", glob)
		}
	}
	opened, err := judge.Start(ctx, config, checks)
	if err != nil {
		return nil, err
	}
	return &Storm{Plan: opened, options: options, checks: checks, tallies: map[string]tally{}}, nil
}

// Stages returns how many stages Run has at most.
func (s *Storm) Stages() int { return 2 + (s.options.Payments+wave-1)/wave }

// Run blows the storm and closes it, and tells progress of each stage as it starts. A run that
// had to stop says why in the report's Error.
func (s *Storm) Run(parent context.Context, progress func(stage string)) *reports.Report {
	defer s.Close()
	started := time.Now()
	ctx, cancel := context.WithTimeout(parent, s.options.MaxTime)
	defer cancel()

	progress(lang.T("learning what each event does").In(s.Language))
	opening, err := s.Try(ctx, s.checks[0])
	// unjudged is why nothing can be said of the rules that have no finding.
	unjudged := lang.T("The valid event was refused, so nothing else can be judged.")
	var closing *reports.Check
	if opening.Status == reports.Pass {
		var body reports.Check
		body, err = s.Try(ctx, judge.Check{Run: func(t *judge.Trial) { s.blow(t, progress) }})
		unjudged = lang.Raw(body.Finding)
		if err == nil {
			closing = new(reports.Check)
			*closing, err = s.Try(ctx, s.checks[len(s.checks)-1])
		}
	} else if err != nil {
		unjudged = lang.Raw(opening.Finding)
	}

	if !unjudged.IsZero() {
		s.keepUnshrunk()
	}
	report := s.report(context.WithoutCancel(parent), started, opening, closing, unjudged)
	if err != nil && ctx.Err() != nil && parent.Err() == nil {
		err = lang.Errorf("stopped after %s, with %d of %d payments judged; raise --max-time, or lower --payments", s.options.MaxTime, s.payments, s.options.Payments)
	}
	if err != nil {
		report.Error = lang.OfError(err).In(s.Language)
	}
	report.Conclude()
	return report
}

func (s *Storm) blow(t *judge.Trial, progress func(string)) {
	s.stage = newStage(t)
	s.stage.learn()
	s.looksUp = t.API != nil && t.API.Calls().Lookups > 0

	scripts := without(plan(s.Provider, s.Seed, s.options.Payments), func(action action) bool {
		rule := action.rule()
		return rule != "" && (!s.has(rule) || !s.Selects(rule)) || action == failLookup && !s.looksUp
	})
	for part := range slices.Chunk(scripts, wave) {
		progress(lang.T("payments %d to %d", s.payments+1, s.payments+len(part)).In(s.Language))
		for _, p := range s.stage.play(part, s.options.Concurrency, s.Settle) {
			if s.count(p) {
				s.suspects = append(s.suspects, p)
			}
		}
		slices.SortStableFunc(s.suspects, func(a, b *payment) int { return cmp.Compare(a.size(), b.size()) })
	}
	progress(lang.T("shrinking").In(s.Language))
	s.stage.investigate(s.suspects, func(f *finding) { s.findings = append(s.findings, f) })
}

// keepUnshrunk makes a finding of each symptom that a stopped run saw, and did not come to shrink.
func (s *Storm) keepUnshrunk() {
	for _, p := range s.suspects {
		f := s.stage.suspect(p)
		if !slices.ContainsFunc(s.findings, func(known *finding) bool { return known.symptom == f.symptom }) {
			s.findings = append(s.findings, f)
		}
	}
}

// count tallies a payment, and reports whether it differs from the model.
func (s *Storm) count(p *payment) (differs bool) {
	s.payments++
	differs = s.stage.model.judge(p).symptom != healthy
	switch {
	case p.rateLimited():
		s.rateLimited++
		return false
	case !differs && !s.stage.model.knows(p.script):
		return false
	}
	for _, rule := range tested(s.Provider, p.script) {
		tally := s.tallies[rule]
		if differs {
			tally.dirty++
		} else {
			tally.clean++
		}
		s.tallies[rule] = tally
	}
	return differs
}

// has reports whether the provider has a rule.
func (s *Storm) has(rule string) bool {
	return slices.ContainsFunc(s.checks, func(check judge.Check) bool { return check.ID == rule })
}
