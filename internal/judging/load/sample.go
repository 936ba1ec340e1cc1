package load

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// sample keeps some payments, of which each one offered is as likely as any other.
type sample struct {
	size int

	mutex    sync.Mutex
	offered  int64
	payments []*delivery.Payment
}

func (s *sample) offer(payment *delivery.Payment) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.offered++
	if len(s.payments) < s.size {
		s.payments = append(s.payments, payment)
	} else if at := rand.Int64N(s.offered); at < int64(s.size) {
		s.payments[at] = payment
	}
}

// Sample is what the probe showed of some of the accepted events.
type Sample struct {
	Size int `json:"size"`
	// Lost lists the payments that never read as settled, and Doubled those with too many effects.
	Lost    []string `json:"lost"`
	Doubled []string `json:"doubled"`
	// WrongSum lists those whose balance is not their amount.
	WrongSum []string `json:"wrongSum,omitempty"`
	// Stuck says that no event sent after the load took effect either, so the lost ones may only be queued.
	Stuck bool `json:"stuck"`
}

// readBack waits until the sample reads as settled, or the receiver has shown that it will not.
func (r *Run) readBack(ctx context.Context) (*Sample, error) {
	found, waiting := &Sample{Size: len(r.sample.payments), Lost: []string{}, Doubled: []string{}}, slices.Clone(r.sample.payments)
	var read atomic.Int64
	defer r.watch(func() (float64, lang.Text) {
		return float64(read.Load()) / float64(max(1, found.Size)), lang.T("reading the sample back: %d of %d have taken effect", read.Load(), found.Size)
	})()
	result, err := r.Try(ctx, judge.Check{Run: func(t *judge.Trial) {
		queue := queueWatch{Trial: t, lesson: r.settlement}
		for started, moved := time.Now(), time.Now(); ; t.Sleep(min(time.Since(started)/4, 250*time.Millisecond)) {
			// Noted first, so that the last look is after the limit.
			rested := !queue.drained.IsZero() && time.Since(moved) > t.Settle && time.Since(queue.drained) > t.Settle
			overdue := time.Since(started) > r.options.Drain+t.Settle
			waiting = slices.DeleteFunc(waiting, func(payment *delivery.Payment) bool {
				switch reading, id := t.Read(payment), payment.Of.Asked.ID; {
				case reading.Effects > r.settlement.After.Effects:
					found.Doubled = append(found.Doubled, id)
				case !r.settlement.Reached(reading):
					return false
				case t.Audit(payment, reading).SumWrong || reading.Balance != "" && !r.settlement.Booked:
					found.WrongSum = append(found.WrongSum, id)
				}
				read.Add(1)
				moved, rested = time.Now(), false
				return true
			})
			if len(waiting) == 0 || rested || overdue {
				t.ControlProbe()
				for _, payment := range waiting {
					found.Lost = append(found.Lost, payment.Of.Asked.ID)
				}
				found.Stuck = len(found.Lost) > 0 && queue.drained.IsZero()
				return
			}
			queue.look()
		}
	}})
	if err != nil {
		return nil, err
	} else if result.Status != reports.Pass {
		return nil, lang.Errorf("%s", result.Finding)
	}
	return found, nil
}

// queueWatch tells a long queue from a loss: once an event sent after the load has taken effect,
// the load's own have had their turn.
type queueWatch struct {
	*judge.Trial
	lesson judge.Lesson
	// markers are several, since a receiver that loses events may lose one of these.
	markers       []*delivery.Payment
	sent, drained time.Time
}

func (q *queueWatch) look() {
	const mostMarkers = 8
	switch {
	case !q.drained.IsZero():
	case slices.ContainsFunc(q.markers, func(marker *delivery.Payment) bool { return q.lesson.Reached(q.Read(marker)) }):
		q.drained = time.Now()
	case time.Since(q.sent) > q.Settle:
		aside := q.Aside()
		payment := aside.Payment()
		if aside.Emit(aside.Plain(payment, books.Settled), nil).Acknowledged() {
			q.markers = append(q.markers[:min(len(q.markers), mostMarkers)], payment)
		}
		q.sent = time.Now()
	}
}
