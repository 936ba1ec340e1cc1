package outbox

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	// laneSenders is how many attempts a rail has in flight at most.
	laneSenders = 64
	// A rail takes this many due events from the store, or this many bytes of them, ahead of its senders.
	laneEvents = 1024
	laneBytes  = 32 << 20
)

// lane is one rail's share of the work, so that a slow destination holds up no other.
type lane struct {
	queue chan delivery
	// taken holds the size of each event that is queued, in flight or not yet stored.
	taken   map[int64]int
	bytes   int
	senders int
}

// delivery is an attempt to be made.
type delivery struct {
	row
	lane *lane
	// ctx ends with Reset or Close.
	ctx context.Context
}

// dispatch hands out what is due, and says how long it is until more will be.
func (o *Outbox) dispatch() (time.Duration, error) {
	now, scale := o.Clock()
	sleep := time.Minute
	for rail, webhook := range o.settings.Load().Webhooks {
		if webhook.At(now).URL == "" {
			continue
		}
		if o.lanes[rail] == nil {
			o.lanes[rail] = &lane{queue: make(chan delivery, laneEvents), taken: map[int64]int{}}
		}
		next, err := o.fill(o.lanes[rail], rail, now)
		if err != nil {
			return time.Second, err
		}
		if !next.IsZero() && scale > 0 {
			sleep = time.Duration(min(float64(sleep), float64(next.Sub(now))/scale))
		}
	}
	return sleep, nil
}

// fill returns the next due time, unless the lane is so busy that its results will call it again.
func (o *Outbox) fill(l *lane, rail string, now time.Time) (next time.Time, err error) {
	if len(l.taken) > laneEvents/2 || l.bytes > laneBytes/2 {
		return next, nil
	}
	rows, err := o.prepared.due.Query(rail, seqList(slices.Collect(maps.Keys(l.taken))))
	if err != nil {
		return next, err
	}
	defer rows.Close()
	for len(l.taken) < laneEvents && l.bytes < laneBytes && rows.Next() {
		event, err := scanEvent(rows)
		if err != nil || event.NextAttemptAt.After(now) {
			return event.NextAttemptAt, err
		}
		l.taken[event.seq] = len(event.Body)
		l.bytes += len(event.Body)
		l.queue <- delivery{row: event, lane: l, ctx: o.sending}
		if l.senders < min(len(l.taken), laneSenders) {
			l.senders++
			o.running.Go(func() { o.sendFrom(l) })
		}
	}
	return next, rows.Err()
}

func (o *Outbox) sendFrom(l *lane) {
	for {
		select {
		case next := <-l.queue:
			select {
			case o.jobs <- o.record(next, o.attempt(next)):
			case <-o.open.Done():
			}
		case <-o.open.Done():
			return
		}
	}
}

// record makes the job that stores what came of a delivery. With no attempts, it stays as it was.
func (o *Outbox) record(d delivery, attempts []dialect.Attempt) *job {
	exchanges := make([][]byte, len(attempts))
	for i, attempt := range attempts {
		exchanges[i], _ = json.Marshal(attempt.Exchange) // it holds nothing that can fail
	}
	ended := o.Now()
	var after dialect.StoredEvent
	var stored bool
	return &job{
		persistent: true,
		apply: func(t *tx) (err error) {
			if len(attempts) == 0 {
				return nil
			}
			if o.options.Dir != "" {
				if _, err := t.exec(t.prepared.remove, string(inFlight), d.EventID); err != nil {
					return err
				}
			}
			after = afterAttempt(d.row, attempts[0], o.options.Provider.Delivery.Waits, ended)
			if stored, err = t.finish(d.row, &after); err != nil || !stored {
				return err
			}
			for i, a := range attempts {
				if err := t.addAttempt(d.seq, a, exchanges[i]); err != nil {
					return err
				}
			}
			return o.settings.Load().Faults.releaseOvertaken(t, d.seq)
		},
		done: func(error) {
			d.lane.bytes -= d.lane.taken[d.seq]
			delete(d.lane.taken, d.seq)
			if stored && o.options.OnAttempt != nil {
				for _, attempt := range attempts {
					o.options.OnAttempt(after, attempt)
				}
			}
		},
	}
}

// afterAttempt is the event's state machine. A wait counts from the end of the attempt before it.
func afterAttempt(before row, attempt dialect.Attempt, waits []time.Duration, ended time.Time) dialect.StoredEvent {
	event := before.StoredEvent
	event.AttemptCount, event.LastStatus, event.LastError = attempt.Number, attempt.Exchange.Status(), attempt.Exchange.Error
	switch {
	case attempt.OK:
		event.Status, event.FinishedAt, event.NextAttemptAt = dialect.Published, ended, time.Time{}
	case before.tries >= len(waits):
		event.Status, event.FinishedAt, event.NextAttemptAt = dialect.Dead, ended, time.Time{}
	default:
		event.NextAttemptAt = ended.Add(waits[before.tries])
	}
	return event
}

// finish stores an event's state after an attempt, and reports whether the event still exists.
func (t *tx) finish(before row, after *dialect.StoredEvent) (bool, error) {
	at := after.FinishedAt
	if after.Status == dialect.Waiting {
		at = after.NextAttemptAt
	}
	changed, err := t.exec(t.prepared.finish, string(after.Status), at.UnixMicro(), after.LastStatus, after.LastError, before.seq, before.round, before.EventID)
	if err != nil || changed > 0 {
		t.move(after.Event, dialect.Waiting, after.Status, 1)
		return true, err
	}
	// A redelivery was asked for in the meantime, and is still owed.
	after.Status, after.NextAttemptAt, after.FinishedAt = dialect.Waiting, t.now, time.Time{}
	result, err := t.Exec(`UPDATE events SET attempts = attempts + 1, last_status = ?, last_error = ? WHERE seq = ? AND id = ?`,
		after.LastStatus, after.LastError, before.seq, before.EventID)
	if err != nil {
		return false, err
	}
	changed, err = result.RowsAffected()
	return changed > 0, err
}
