// Package discover writes a probe for an app. It takes a few payments through their lives, watches
// what changes in the app's database, and goes by that alone, so names may be in any language.
package discover

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// App is how payments are made, and how the app is told of them.
type App struct {
	NewPayment func(context.Context) (Payment, error)
	// Deliver makes an outcome happen, and delivers its event. It returns nil if the provider has
	// none, or if the app refuses anything but a settlement.
	Deliver func(context.Context, Payment, books.Outcome) (*Event, error)
	// Settle is how long an effect may take to show.
	Settle time.Duration
}

// Payment is a payment, with the provider's fee on it in minor units.
type Payment struct {
	probe.Payment
	Fee int64
}

// Event is how the app was told of an outcome, which for some providers takes several notices.
type Event struct {
	IDs, Names []string
	Bodies     string
	// Repeat delivers them again.
	Repeat func(context.Context) error
}

// namedIn reports whether a text holds the id of one of the notices.
func (e *Event) namedIn(text string) bool {
	return slices.ContainsFunc(e.IDs, func(id string) bool { return telling(id) && strings.Contains(text, id) })
}

// Result is what was found. A part that could not be told is left out of the probe, and is among the Doubts.
type Result struct {
	// ProbeSQL is empty if no part could be told.
	ProbeSQL string
	Lock     []string
	// Reasons say why the probe is as it is.
	Reasons, Doubts []lang.Text
	// Samples are the payments that were made, for the user to see what the probe reads.
	Samples []Sample
}

// Sample is a payment whose story is known.
type Sample struct {
	Story   lang.Text
	Payment probe.Payment
}

// subject is a payment, and its latest event.
type subject struct {
	Payment
	event *Event
}

// study is the payments, and the database at three moments.
type study struct {
	db     *appdb.DB
	tables []*appdb.Table

	// Three are settled. Then one of them has its event repeated, and one is reversed.
	untouched, repeated, failed, paid, reversed *subject
	// reversal is nil if there was none.
	reversal *Event
	// before is after prepare, after is after the settlements and the failure, and last is at the end.
	before, after, last snapshot
}

func (s *study) all() []*subject {
	return []*subject{s.untouched, s.repeated, s.failed, s.paid, s.reversed}
}

// settled is not in the order of all, so that rows made later are not numbered as the orders are.
func (s *study) settled() []*subject { return []*subject{s.reversed, s.repeated, s.paid} }

// Run finds out where the app keeps a payment. It only reads the database.
func Run(ctx context.Context, db *appdb.DB, app App) (Result, error) {
	w, err := watch(ctx, db)
	if err != nil {
		return Result{}, err
	}
	s := &study{db: db, tables: w.readable()}
	for _, step := range []func(context.Context, App, *watcher) error{s.prepare, s.settleAndFail, s.repeatAndReverse} {
		if err := step(ctx, app, w); err != nil {
			return Result{}, err
		}
	}
	result := s.conclude()
	if len(result.Doubts) > 0 {
		result.Doubts = append(result.Doubts, w.blindSpots()...)
	}
	return result, nil
}

func (s *study) prepare(ctx context.Context, app App, watcher *watcher) (err error) {
	for _, place := range []**subject{&s.untouched, &s.repeated, &s.failed, &s.paid, &s.reversed} {
		payment, err := app.NewPayment(ctx)
		if err != nil {
			return err
		}
		*place = &subject{Payment: payment}
	}
	s.before, err = watcher.look(ctx, s.all())
	return err
}

func (s *study) settleAndFail(ctx context.Context, app App, watcher *watcher) (err error) {
	if s.failed.event, err = app.Deliver(ctx, s.failed.Payment, books.Failed); err != nil {
		return err
	}
	for _, subject := range s.settled() {
		if subject.event, err = app.Deliver(ctx, subject.Payment, books.Settled); err != nil {
			return err
		}
	}
	// A worker that is still among the settlements gets longer.
	for range 3 {
		if s.after, err = watcher.lookAfter(ctx, app.Settle, s.all()); err != nil {
			return err
		}
		if s.last = s.after; !s.halfDone() {
			break
		}
	}
	if len(s.states(s.traces())) == 0 && watcher.search(ctx, s.all()) {
		s.after, err = watcher.look(ctx, s.all())
	}
	return err
}

// halfDone reports whether some table shows the first settlement and not yet the last.
func (s *study) halfDone() bool {
	return slices.ContainsFunc(s.routes(), func(r *route) bool {
		return s.changed(r, s.settled()[0]) && !s.changed(r, s.settled()[2])
	})
}

func (s *study) repeatAndReverse(ctx context.Context, app App, watcher *watcher) (err error) {
	if err := s.repeated.event.Repeat(ctx); err != nil {
		return err
	}
	if s.reversal, err = app.Deliver(ctx, s.reversed.Payment, books.Reversed); err != nil {
		return err
	}
	s.last, err = watcher.lookAfter(ctx, app.Settle, s.all())
	return err
}

func (s *study) samples() []Sample {
	samples := []Sample{
		{lang.T("not paid yet"), s.untouched.Payment.Payment},
		{lang.T("paid"), s.paid.Payment.Payment},
		{lang.T("paid, and told twice"), s.repeated.Payment.Payment},
	}
	if s.failed.event != nil {
		samples = append(samples, Sample{lang.T("a failed payment"), s.failed.Payment.Payment})
	}
	if s.reversal != nil {
		samples = append(samples, Sample{lang.T("paid, then reversed"), s.reversed.Payment.Payment})
	}
	return samples
}
