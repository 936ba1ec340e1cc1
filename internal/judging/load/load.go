// Package load sends distinct, signed events at a fixed rate or flat out, and measures how a
// receiver bears them.
package load

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

// Run is one load on one receiver.
type Run struct {
	*judge.Session
	options Options
	sender  *sender.Sender
	source  *source
	sample  *sample
	// settlement is what the probe shows of a settled payment.
	settlement judge.Lesson
	phase      atomic.Pointer[phase]
}

// phase says how far a part of the run has come, from 0 to 1, and what it is doing.
type phase func() (float64, lang.Text)

// watcher shows a phase until the function that it returns is called.
type watcher func(phase) (done func())

// Start readies a run. It sends no event.
func Start(ctx context.Context, config judge.Config, options Options) (*Run, error) {
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	r := &Run{options: options, sample: &sample{size: options.Sample}}
	pooled := config.Sender
	pooled.IdleConnections = options.Connections // for lines that go through a proxy
	if r.sender, err = sender.New(pooled); err != nil {
		return nil, err
	}
	if r.Session, err = judge.Open(ctx, config); err != nil {
		return nil, err
	}
	if r.source, err = newSource(r.Session); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Progress says how far the present phase has come, from 0 to 1, and what it is doing, or "".
// It may be called while Run runs.
func (r *Run) Progress() (float64, string) {
	current := r.phase.Load()
	if current == nil {
		return 0, ""
	}
	done, text := (*current)()
	return min(1, done), text.In(r.Language)
}

func (r *Run) watch(current phase) (done func()) {
	r.phase.Store(&current)
	return func() { r.phase.Store(nil) }
}

// Run sends the load and closes the run. It returns an error if the load could not begin. One
// that had to stop later says why in the report's Error.
func (r *Run) Run(ctx context.Context) (*Report, error) {
	defer r.Close()
	defer r.sender.Close()
	started := time.Now()
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	report := &Report{Connections: r.options.Connections, DeadlineMs: r.Provider.Delivery.Deadline.Milliseconds()}
	var err error
	if r.options.FindRate {
		report.Search, report.Figures, err = search(r.options.Rate, r.holds, func(rate float64) (Figures, error) { return r.play(ctx, rate) })
	} else {
		report.Figures, err = r.play(ctx, r.options.Rate)
	}
	if err == nil && r.Probe != nil {
		report.Sample, err = r.readBack(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = judge.ErrInterrupted
	}
	if err != nil && report.Sent == 0 && ctx.Err() == nil {
		return nil, lang.Errorf("%s", r.Quote(lang.OfError(err).In(r.Language)))
	}
	report.Report = r.NewReport("load", started)
	r.judge(report, err)
	return report, nil
}

// open sends one event alone, since a load of events that are all refused would measure nothing.
// With a probe, it learns what a settlement looks like.
func (r *Run) open(ctx context.Context) error {
	result, err := r.Try(ctx, judge.Check{Run: func(t *judge.Trial) {
		fact := t.Emit(t.Plain(t.Payment(), books.Settled), func(_ *delivery.Event, sending *delivery.Sending) { sending.Exact = true })
		first := fact.Main.Answer
		t.Abort(t.Undelivered(first))
		if status := first.Status(); !t.Accepted(first) && status != 0 && status < 500 && status != http.StatusTooManyRequests {
			t.Abort(lang.Errorf("the receiver refused a valid event (%s), so no load was sent; check the URL and the secret, or let paydrill check say why", t.Answer(first)))
		}
		if t.Probe == nil {
			return
		}
		if r.settlement = t.Learn(books.Settled, ""); len(fact.Events) > 1 {
			alone := t.Observe(t.Payment(), r.source.settlement)
			if r.settlement.After = alone.After; !alone.Moved() {
				t.Abort(lang.Errorf("load sends one event for each payment, and the receiver does nothing about %s; name the one that it acts on with --events", fact.Main.Event))
			}
		}
	}})
	if err == nil && result.Status != reports.Pass {
		return lang.Errorf("the receiver did not take a valid event, so the probe could not be tried and no load was sent; paydrill check says why")
	}
	return err
}
