package outbox

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// lastMicro is the start of the year 9000. The clock stops there, since JSON has no year past 9999.
const lastMicro = 221845392000000000

// clock is schedule time: it stood at Now at the moment Wall, and runs Scale times as fast.
type clock struct {
	mutex sync.Mutex
	reading
}

type reading struct {
	Now   time.Time `json:"now"`
	Wall  time.Time `json:"wall"`
	Scale float64   `json:"scale"`
}

func (r reading) at(wall time.Time) time.Time {
	passed := max(0, float64(wall.Sub(r.Wall).Nanoseconds())/1000*r.Scale)
	return fromMicro(min(r.Now.UnixMicro()+int64(min(passed, lastMicro)), lastMicro))
}

func fromMicro(micro int64) time.Time { return time.UnixMicro(micro).UTC() }

func (c *clock) adjust(by time.Duration, scale float64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	wall := time.Now()
	c.reading = reading{Now: c.at(wall).Add(by), Wall: wall, Scale: scale}
}

// Clock returns schedule time, and how many times as fast as the wall clock it runs.
func (o *Outbox) Clock() (time.Time, float64) {
	o.clock.mutex.Lock()
	defer o.clock.mutex.Unlock()
	return o.clock.at(time.Now()), o.clock.Scale
}

// Now returns schedule time.
func (o *Outbox) Now() time.Time {
	now, _ := o.Clock()
	return now
}

// SetScale sets the clock's speed. At 0 it moves only when it is advanced.
func (o *Outbox) SetScale(ctx context.Context, scale float64) error {
	return o.submit(ctx, job{vital: true, apply: func(t *tx) error {
		t.scale = scale
		return nil
	}}, func() {})
}

// saveClock is part of every commit, so no stored time is ever ahead of the stored clock.
func (t *tx) saveClock() error {
	return t.put(Document{Kind: Setting, Name: "clock", Value: reading{Now: t.now, Wall: time.Now(), Scale: t.scale}})
}

func (o *Outbox) loadClock() error {
	wall := time.Now()
	stored := reading{Now: wall, Wall: wall, Scale: 1}
	if _, err := o.Load(o.open, Setting, "clock", &stored); err != nil {
		return err
	}
	// Time spent stopped passes at wall speed at most, or a night would age a fast clock by years.
	stopped := stored
	stopped.Scale = min(stored.Scale, 1)
	o.clock.reading = reading{Now: stopped.at(wall), Wall: wall, Scale: stored.Scale}
	return nil
}

// Advance skips schedule time. It waits for the attempts that are due, and stops at each later
// due time to make those attempts too. Real time spent on them comes on top of by.
func (o *Outbox) Advance(ctx context.Context, by time.Duration) error {
	select {
	case o.advancing <- struct{}{}:
		defer func() { <-o.advancing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for finished := false; !finished; {
		newest, err := o.settle(ctx)
		if err != nil {
			return err
		}
		var step time.Duration
		err = o.do(ctx, func(t *tx) error {
			due, found, err := o.earliest(context.Background(), t, newest, t.now)
			finished = !found || due.Sub(t.now) > by
			if step = by; !finished {
				step = max(0, due.Sub(t.now))
			}
			t.now = t.now.Add(step)
			return err
		})
		if err != nil {
			return err
		}
		by -= step
	}
	return nil
}

// WaitIdle returns once no attempt is due or in flight.
func (o *Outbox) WaitIdle(ctx context.Context) error {
	_, err := o.settle(ctx)
	return err
}

// settle waits only for the events that exist when it starts, and returns the newest of them.
// A steady stream of new ones would otherwise keep it waiting for ever.
func (o *Outbox) settle(ctx context.Context) (newest int64, err error) {
	if newest, err = newestSeq(ctx, o.db.Reader); err != nil {
		return 0, o.explain(err)
	}
	for {
		_, changed := o.Changes()
		now := o.Now()
		due, found, err := o.earliest(ctx, o.db.Reader, newest, now)
		if err != nil || !found || due.After(now) {
			return newest, o.explain(err)
		}
		if err := o.Trouble(); err != nil {
			return 0, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-o.open.Done():
			return 0, ErrClosed
		}
	}
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func newestSeq(ctx context.Context, db querier) (seq int64, err error) {
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM events`).Scan(&seq)
	return seq, err
}

// earliest finds the first due time on a rail that has a URL, leaving out the events after newest
// that are due already. An attempt in flight is still due.
func (o *Outbox) earliest(ctx context.Context, db querier, newest int64, now time.Time) (first time.Time, found bool, err error) {
	for rail, webhook := range o.settings.Load().Webhooks {
		if webhook.At(now).URL == "" {
			continue
		}
		var due sql.NullInt64
		err := db.QueryRowContext(context.WithoutCancel(ctx), `SELECT min(at) FROM events INDEXED BY events_due
			WHERE status = 'pending' AND rail = ? AND (seq <= ? OR at > ?)`, rail, newest, now.UnixMicro()).Scan(&due)
		if err != nil {
			return first, false, err
		}
		if at := fromMicro(due.Int64); due.Valid && (!found || at.Before(first)) {
			first, found = at, true
		}
	}
	return first, found, nil
}
