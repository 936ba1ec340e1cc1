package reference

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// raceWindow is the gap that ChecksThenInserts leaves between its two steps.
const raceWindow = 20 * time.Millisecond

var (
	errBroken    = errors.New("the database is down")
	errDuplicate = errors.New("already seen")
)

// store is the receiver's database.
type store struct {
	cfg     Config
	payouts bool // every order is one
	broken  atomic.Bool

	mu       sync.Mutex
	seen     map[string]string // dedupe key → payment id
	refused  map[string]bool   // by dedupe key
	payments map[string]*payment
	orders   map[string]*order // by reference
}

// payment is one attempt at an order.
type payment struct {
	ledger
	id     string
	order  *order // one with the payment's id for its reference, until it is linked
	linked bool

	wedged         bool // RepeatWedgesPayment
	settlementCame bool

	unfinished int             // events admitted and not yet worked
	last       <-chan struct{} // closed when the newest of them is done
}

// turn is an event's place in its payment's queue.
type turn struct {
	previous <-chan struct{}
	done     chan struct{}

	foundUnpaid bool // when the event came; only the racing defects go by it
}

func newStore(cfg Config, payouts bool) *store {
	return &store{
		cfg: cfg, payouts: payouts, seen: map[string]string{}, refused: map[string]bool{},
		payments: map[string]*payment{}, orders: map[string]*order{},
	}
}

// payment finds or adds the record. The caller holds mu.
func (s *store) payment(id string) *payment {
	if s.payments[id] == nil {
		idle := make(chan struct{})
		close(idle)
		p := &payment{ledger: ledger{toldBy: map[outcome]event{}}, id: id, order: s.order(id), last: idle}
		s.payments[id], p.order.payments = p, append(p.order.payments, p)
	}
	return s.payments[id]
}

func (s *store) knows(paymentID, reference string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.payments[paymentID] != nil || s.orders[reference] != nil && s.orders[reference].prepared
}

// refuseOnce reports whether this is the first time that it is asked about the event.
func (s *store) refuseOnce(ev event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.refused[ev.key]
	s.refused[ev.key] = true
	return first
}

func (s *store) awaitsSettlement(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.payments[id] == nil || !s.payments[id].settlementCame
}

func (s *store) markSeen(ev event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[ev.key] = ev.paymentID
}

// admit dedupes the event and queues it, in one step.
func (s *store) admit(ev event) (turn, error) {
	if s.broken.Load() {
		return turn{}, errBroken
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payment(ev.paymentID)
	if _, repeat := s.seen[ev.key]; repeat && !s.cfg.has(NoDedupe) {
		p.wedged = p.wedged || ev.outcome == settled && s.cfg.has(RepeatWedgesPayment)
		if ev.outcome == partRefunded && s.cfg.has(RepeatedRefundRewinds) {
			p.back = min(p.back, ev.refunded)
		}
		if ev.outcome == reversed && s.cfg.has(RepeatRefundsAgain) {
			p.back += p.credited().amount
		}
		return turn{}, errDuplicate
	}
	switch {
	case p.wedged && ev.outcome == reversed:
		return turn{}, errDuplicate
	case s.cfg.has(ChecksThenInserts):
		s.mu.Unlock()
		time.Sleep(raceWindow)
		s.mu.Lock()
	case s.cfg.has(RemembersLastOnly):
		clear(s.seen)
	case s.cfg.has(ReversalForgetsSeen) && ev.outcome == reversed:
		maps.DeleteFunc(s.seen, func(_, paymentID string) bool { return paymentID == ev.paymentID })
	}
	s.seen[ev.key] = ev.paymentID
	p.settlementCame = p.settlementCame || ev.outcome == settled
	place := turn{previous: p.last, done: make(chan struct{}), foundUnpaid: p.credits == 0}
	p.last = place.done
	p.unfinished++
	return place, nil
}

func (s *store) finish(ev event, place turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.payment(ev.paymentID).unfinished--
	close(place.done)
}
