package judge

import (
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
)

// backlog holds the run's latest orders. Their events may fill the receiver's queue,
// and while any of them still moves, its worker is busy and not dead.
type backlog struct {
	sync.Mutex
	orders []*backlogged
}

type backlogged struct {
	payment *delivery.Payment
	// last is nil until the first look.
	last *probe.Reading
	// moves is capped, so that a probe which wavers cannot keep a run waiting for ever.
	moves int
}

const (
	mostMoves = 4
	// mostBacklogged is above a whole check's orders and a storm's wave, and bounds the reads of one look.
	mostBacklogged = 1000
)

func (b *backlog) add(payment *delivery.Payment) {
	b.Lock()
	defer b.Unlock()
	b.orders = append(b.orders[max(0, len(b.orders)+1-mostBacklogged):], &backlogged{payment: payment})
}

// workedSince reports whether the receiver has been seen at work since a moment.
func (t *Trial) workedSince(moment time.Time) bool {
	t.backlog.Lock()
	defer t.backlog.Unlock()
	if t.progressedSince(moment) {
		return true
	}
	for _, order := range t.backlog.orders {
		if order.moves == mostMoves {
			continue
		}
		reading := t.Read(order.payment)
		if order.last != nil && !reading.Unmoved(*order.last) {
			order.moves++
			t.noteProgress()
		}
		order.last = &reading
	}
	return t.progressedSince(moment)
}

func (m *memory) noteProgress() { m.locked(func() { m.progress = time.Now() }) }

func (m *memory) progressedSince(moment time.Time) (progressed bool) {
	m.locked(func() { progressed = m.progress.After(moment) })
	return progressed
}
