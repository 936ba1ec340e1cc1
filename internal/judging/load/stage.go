package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	// lead is how long before it is due an event is signed, at most, so that its timestamp is fresh.
	lead = 100 * time.Millisecond
	// redialPause keeps a flat-out run from spinning on a port that refuses it.
	redialPause = 10 * time.Millisecond
)

// stage sends one schedule's events, each connection taking the next when it is free.
type stage struct {
	*Run
	plan  schedule
	stock []event
	tally *tally

	start time.Time
	next  atomic.Int64
}

// play runs a stage at a rate. With an error, the figures are those so far, if any event was due.
func (r *Run) play(parent context.Context, rate float64) (Figures, error) {
	s := &stage{Run: r, plan: newSchedule(rate, r.options.Duration, r.options.Count), tally: newTally(r.Provider.Delivery.Deadline)}
	var err error
	if s.stock, err = r.source.ahead(parent, &s.plan, r.watch); err != nil {
		return s.tally.figures(s.plan, 0), err
	}
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)

	busy := cpuMeter()
	s.start = time.Now()
	defer r.watch(s.progress)()
	var workers sync.WaitGroup
	for range min(int64(r.options.Connections), s.plan.events) {
		workers.Go(func() {
			if err := s.work(ctx); err != nil {
				abort(err)
			}
		})
	}
	workers.Wait()

	elapsed, err := time.Since(s.start), context.Cause(ctx)
	if err == nil && s.next.Load() == 0 {
		err = lang.Errorf("the load ended before any event was sent, so nothing was measured; raise --duration")
	}
	if err == nil && !s.plan.flat() {
		s.tally.giveUp(s.plan, s.next.Load(), elapsed)
		elapsed = max(elapsed, s.plan.duration) // the last event has its share of the time too
	}
	figures := s.tally.figures(s.plan, elapsed)
	figures.MadeAhead, figures.CPU = len(s.stock), busy()
	figures.Limit = s.tally.limit(figures)
	return figures, err
}

func (s *stage) work(ctx context.Context) error {
	line, err := s.sender.NewLine(ctx, s.URL)
	if err != nil {
		return err
	}
	defer line.Close()
	// A backlog is sent for as long as any of it could still meet the deadline.
	end := s.plan.duration
	if !s.plan.flat() {
		end += s.Provider.Delivery.Deadline
	}
	for free := time.Since(s.start); free < end && ctx.Err() == nil; free = time.Since(s.start) {
		index := s.next.Add(1) - 1
		if index >= s.plan.events {
			break
		}
		if err := s.send(ctx, line, index, free); err != nil {
			return err
		}
	}
	return nil
}

// send sends one event on a line that has been free since a time.
func (s *stage) send(ctx context.Context, line *sender.Line, index int64, free time.Duration) error {
	due := free
	if !s.plan.flat() {
		due = s.plan.due(index)
	}
	now := s.start.Add(free)
	if due-free > lead {
		line.Idle(s.start.Add(due - lead))
		now = time.Now()
	}
	e, err := s.event(ctx, index, now)
	if err != nil {
		return err
	}
	if due > free {
		if line.Idle(s.start.Add(due)); ctx.Err() != nil {
			return nil //nolint:nilerr // a run that is stopped still has its report
		}
	}

	exchange := line.Send(e.request, s.Patience())
	switch exchange.Failure {
	case wire.Cancelled:
		return nil
	case wire.Forbidden:
		return s.Undelivered(exchange)
	}
	sent := exchange.StartedAt.Sub(s.start)
	result := result{due: due, free: free, sent: sent, done: sent + exchange.Duration(), flatOut: s.plan.flat(), accepted: s.Accepted(exchange)}
	s.tally.add(result, exchange)
	if result.accepted && s.Probe != nil {
		s.sample.offer(e.payment)
	}
	if exchange.Failure == wire.Unreachable && s.plan.flat() {
		line.Idle(time.Now().Add(redialPause))
	}
	return nil
}

func (s *stage) event(ctx context.Context, index int64, now time.Time) (event, error) {
	if index < int64(len(s.stock)) {
		return s.source.refresh(s.stock[index], now)
	}
	return s.source.make(ctx, now)
}

func (s *stage) progress() (float64, lang.Text) {
	elapsed := time.Since(s.start)
	events, accepted, p99 := s.tally.glance()
	done := float64(events) / float64(s.plan.events)
	if s.plan.flat() {
		done = max(done, elapsed.Seconds()/s.plan.duration.Seconds())
	}
	return done, lang.Join(" · ", describeRate(s.plan.rate),
		lang.T("%d sent, %s/s accepted, %d errors, p99 %s", events, perSecond(float64(accepted)/elapsed.Seconds()), events-accepted, millis(p99)))
}
