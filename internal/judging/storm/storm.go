package storm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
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
		return lang.Errorf("a storm compares what the receiver did with what it should have done, so it needs --probe-url or --probe-cmd")
	case o.Payments < 1 || o.Payments > MostPayments:
		return lang.Errorf("--payments is from 1 to %d, not %d", MostPayments, o.Payments)
	case o.Concurrency < 1 || o.Concurrency > MostConcurrency:
		return lang.Errorf("%s is from 1 to %d, not %d", option.Concurrency, MostConcurrency, o.Concurrency)
	case o.MaxTime <= 0:
		return lang.Errorf("--max-time must be more than zero, not %s", o.MaxTime)
	}
	return nil
}

// Storm is one run against one receiver.
type Storm struct {
	*judge.Plan
	options Options
	// checks holds the opening check, the rules that a storm can test, and the closing check.
	checks []judge.Check

	tallies map[string]tally
	// suspects are the plays that differed from the books, the smallest first.
	suspects              []play
	findings              []*finding
	payments, rateLimited int
	// siblingsDouble says that the receiver books each of a settlement's events.
	siblingsDouble bool
	// found holds each finding that the report has, by the index of its check.
	found map[int]*finding
}

// tally counts the payments that tested a rule, by whether they agreed with the books.
type tally struct{ clean, dirty int }

// Start readies a storm that judges by a catalogue's checks. It sends no event.
func Start(ctx context.Context, config judge.Config, catalogue []judge.Check, options Options) (*Storm, error) {
	if err := options.validate(config); err != nil {
		return nil, err
	}
	checks := slices.DeleteFunc(slices.Clone(catalogue), func(check judge.Check) bool {
		return check.Role == judge.Ordinary && !testable(config.Provider, check.ID)
	})
	for _, glob := range config.Only {
		selected := func(check judge.Check) bool { return judge.Config{Only: []string{glob}}.Selects(check.ID) }
		if slices.ContainsFunc(catalogue, selected) && !slices.ContainsFunc(checks, selected) {
			return nil, lang.Errorf("--only %q matches no rule that a storm tests; paydrill check judges it", glob)
		}
	}
	opened, err := judge.Start(ctx, config, checks)
	if err != nil {
		return nil, err
	}
	applicable := opened.IDs()
	checks = slices.DeleteFunc(slices.Clone(checks), func(check judge.Check) bool { return !slices.Contains(applicable, check.ID) })
	return &Storm{Plan: opened, options: options, checks: checks, tallies: map[string]tally{}, found: map[int]*finding{}}, nil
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
		body, err = s.blowWatched(ctx, progress)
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

// blowWatched stops the storm if the receiver hangs.
func (s *Storm) blowWatched(ctx context.Context, progress func(string)) (reports.Check, error) {
	ctx, stop := context.WithCancel(ctx)
	hung := make(chan error)
	go func() {
		err := s.watchForHang(ctx)
		stop()
		hung <- err
	}()
	body, err := s.Try(ctx, judge.Check{Run: func(t *judge.Trial) { s.blow(&stage{Trial: t}, progress) }})
	stop()
	return body, cmp.Or(<-hung, err)
}

func (s *Storm) blow(stage *stage, progress func(string)) {
	means := stage.learn(func(rule string) bool { return s.has(rule) && s.Selects(rule) })
	s.siblingsDouble = stage.Learn(books.Settled, "").Doubles
	for part := range slices.Chunk(means.plan(s.Seed, s.options.Payments), wave) {
		progress(lang.T("payments %d to %d", s.payments+1, s.payments+len(part)).In(s.Language))
		for _, p := range stage.play(part, s.options.Concurrency, s.Settle) {
			s.count(p)
		}
		slices.SortStableFunc(s.suspects, func(a, b play) int { return cmp.Compare(a.size(), b.size()) })
	}
	progress(lang.T("shrinking").In(s.Language))
	stage.investigate(s.suspects, &s.findings)
}

// keepUnshrunk makes a finding of each kind of failure that a stopped run saw, and did not come to shrink.
func (s *Storm) keepUnshrunk() {
	for _, p := range s.suspects {
		if !slices.ContainsFunc(s.findings, func(known *finding) bool { return alike(known.shown, p) }) {
			s.findings = append(s.findings, &finding{shown: p, original: p})
		}
	}
}

// count tallies a play under the rules that it tested, if it came to a verdict.
func (s *Storm) count(p play) {
	s.payments++
	switch {
	case p.failed():
		s.suspects = append(s.suspects, p)
	case p.Status == reports.Unobserved && p.Symptom == scenariofile.RateLimited:
		s.rateLimited++
		return
	case p.Status != reports.Pass && p.Symptom != scenariofile.Unseen:
		return
	}
	for _, rule := range p.tested() {
		tally := s.tallies[rule]
		if p.failed() && p.Symptom != scenariofile.SiblingRefused {
			tally.dirty++
		} else {
			tally.clean++
		}
		s.tallies[rule] = tally
	}
}

// has reports whether the provider has a rule, and the run what it needs.
func (s *Storm) has(rule string) bool {
	return slices.ContainsFunc(s.checks, func(check judge.Check) bool { return check.ID == rule })
}
