package gotarget

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// Run is a judge.Plan whose checks a test framework asks for in order, perhaps leaving some out.
type Run struct {
	// Close releases the ports, for a Run that cannot Finish.
	Close func()

	terms     Terms
	plan      *judge.Plan
	catalogue []judge.Check
	started   time.Time
	// next is the index of the first check that is not judged yet.
	next int
	// stopped says that an Outcome has told why the plan stopped.
	stopped bool
}

// Terms say what fails a run, besides a broken MUST, and what does not.
type Terms struct {
	Strict, RequireObserved bool
	Waivers                 []reports.Waiver
	// Waivable lists ids outside the run's catalogue that a waiver may name.
	Waivable []string
}

// Outcome is what a test makes of a check. One that passes with a Message has a warning or a waiver.
type Outcome struct {
	Failed, Skipped bool
	Message         string
}

// Start serves the receiver and the provider's API, and sends no event.
func Start(ctx context.Context, target Target, catalogue Catalogue) (*Run, error) {
	run, err := start(ctx, target, catalogue)
	if err != nil && !errors.As(err, new(startError)) {
		return nil, inFields(err)
	}
	return run, err
}

func start(ctx context.Context, target Target, catalogue Catalogue) (*Run, error) {
	config, err := target.config()
	if err != nil {
		return nil, err
	}
	stop, err := target.host(ctx, &config)
	if err != nil {
		return nil, err
	}
	if target.ReturnURL != "" {
		if config.Return, err = returnPage(config, target.ReturnURL); err != nil {
			stop()
			return nil, err
		}
	}
	terms := Terms{Strict: target.Strict, RequireObserved: target.RequireObserved, Waivers: target.Waivers}
	r := &Run{terms: terms, started: time.Now(), catalogue: catalogue(config.Provider, config.NoKey)}
	if r.plan, err = judge.Start(ctx, config, r.catalogue); err != nil {
		stop()
		return nil, err
	}
	r.Close = sync.OnceFunc(func() {
		stop()
		r.plan.Close()
	})
	return r, nil
}

// IDs lists the checks that apply, in order.
func (r *Run) IDs() []string { return r.plan.IDs() }

// Expect says beforehand which checks will be asked for, so that they can overlap and the others are never sent.
func (r *Run) Expect(ids []string) error {
	var chosen []string
	for _, id := range r.IDs() {
		if !slices.Contains(ids, id) {
			r.skip(id)
		} else if r.plan.Selects(id) {
			chosen = append(chosen, id)
		}
	}
	switch {
	case len(chosen) > 0 || len(ids) == 0:
		return nil
	case slices.Contains(r.IDs(), ids[0]):
		return lang.Errorf("the only and skip of the settings leave none of the chosen checks")
	}
	return lang.Errorf("none of the chosen checks applies: %s", r.leftOut(ids[0]))
}

func (r *Run) skip(id string) {
	if r.plan.Selects(id) {
		r.plan.Skip = append(slices.Clip(r.plan.Skip), id)
	}
}

// Judge runs one check. If an earlier one that always runs was left out, it runs first, and its failure is this one's.
func (r *Run) Judge(ctx context.Context, id string) Outcome {
	index := slices.Index(r.IDs(), id)
	if index < 0 {
		return Outcome{Skipped: true, Message: r.leftOut(id)}
	}
	if trouble := r.passOver(ctx, index); trouble != "" {
		return Outcome{Failed: true, Message: trouble}
	}
	return r.judge(ctx, index)
}

func (r *Run) leftOut(id string) string {
	var needs []lang.Text
	for _, check := range r.catalogue {
		for _, need := range check.Needs {
			if check.ID == id {
				needs = append(needs, need.Text())
			}
		}
	}
	return lang.T("%s was left out: it needs %s.", id, lang.And(needs...)).In(r.plan.Language)
}

// passOver skips the checks before an index that were never asked for, and describes any that ran anyway and failed.
func (r *Run) passOver(ctx context.Context, index int) string {
	var trouble []string
	for ids := r.IDs(); r.next < index; {
		id := ids[r.next]
		r.skip(id)
		check := r.plan.Judge(ctx, r.next)
		r.next++
		if outcome := r.outcome(check, false); outcome.Failed {
			trouble = append(trouble, outcome.Message)
		}
	}
	return strings.Join(trouble, "\n")
}

func (r *Run) judge(ctx context.Context, index int) Outcome {
	r.next = max(r.next, index+1)
	return r.outcome(r.plan.Judge(ctx, index), r.terms.RequireObserved)
}

func (r *Run) outcome(check reports.Check, requireObserved bool) Outcome {
	if err := r.plan.Err(); err != nil && !r.stopped {
		r.stopped = true
		return Outcome{Failed: true, Message: "paydrill: " + lang.OfError(err).In(r.plan.Language)}
	}
	if check.Status == judge.LeftOut {
		return Outcome{Skipped: true, Message: lang.T("%s was left out: %s", check.ID, check.Finding).In(r.plan.Language)}
	}
	alone := r.plan.NewReport("check", r.started)
	alone.Checks = []reports.Check{check}
	r.conclude(alone)
	check = alone.Checks[0]
	unjudged := check.Status == reports.Skip || check.Status == reports.Unobserved
	return Outcome{
		Failed:  check.Status == reports.Fail || check.Status == reports.Warn && r.terms.Strict || unjudged && requireObserved,
		Skipped: unjudged,
		Message: describe(check, r.plan.Language, r.plan.Seed),
	}
}

// Finish ends the Run. Trouble is what fails it and has been in no Outcome.
func (r *Run) Finish(ctx context.Context) (report *reports.Report, trouble string) {
	defer r.Close()
	trouble = r.passOver(ctx, len(r.IDs()))
	report = r.plan.Finish()
	r.conclude(report)
	if report.Error != "" && !r.stopped {
		trouble += "\npaydrill: " + report.Error
	}
	return report, strings.TrimSpace(trouble + "\n" + strings.Join(report.WaiverProblems, "\n"))
}

// conclude applies the target's own terms to a report.
func (r *Run) conclude(report *reports.Report) {
	report.Strict, report.RequireObserved = r.terms.Strict, r.terms.RequireObserved
	known := slices.Clone(r.terms.Waivable)
	for _, check := range r.catalogue {
		known = append(known, check.ID)
	}
	report.Waive(r.terms.Waivers, known)
}
