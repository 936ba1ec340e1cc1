package reference

import (
	"cmp"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// The receiver's own words, unlike any provider's, so that the checks have to learn them.
const (
	pending  = "pending"
	received = "received"
	paid     = "paid"
	declined = "declined"
	refunded = "refunded"
	lapsed   = "lapsed"
	checking = "checking"
)

// raceWindow is the gap that ChecksThenInserts leaves between its two steps.
const raceWindow = 20 * time.Millisecond

var (
	errBroken    = errors.New("the database is down")
	errDuplicate = errors.New("already seen")
)

// store is the receiver's database.
type store struct {
	cfg    Config
	broken atomic.Bool

	mu       sync.Mutex
	seen     map[string]string // dedupe key → payment id
	payments map[string]*payment
}

type payment struct {
	state    string
	rows     int
	credited bool
	early    outcome // booked from a lookup, before its own webhook came
	wedged   bool    // RepeatWedgesPayment

	settlementCame bool

	unfinished int             // events admitted and not yet worked
	last       <-chan struct{} // closed when the newest of them is done
}

// turn is an event's place in its payment's queue.
type turn struct {
	previous <-chan struct{}
	done     chan struct{}
}

func newStore(cfg Config) *store {
	return &store{cfg: cfg, seen: map[string]string{}, payments: map[string]*payment{}}
}

// payment finds or adds the record. The caller holds mu.
func (s *store) payment(id string) *payment {
	if s.payments[id] == nil {
		idle := make(chan struct{})
		close(idle)
		s.payments[id] = &payment{last: idle}
	}
	return s.payments[id]
}

func (s *store) prepare(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payment(id)
	p.state = cmp.Or(p.state, pending)
}

func (s *store) knows(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.payments[id] != nil
}

func (s *store) awaitsSettlement(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.payments[id] == nil || !s.payments[id].settlementCame
}

// read returns an empty state if there is no record.
func (s *store) read(id string) (state string, effects int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch p := s.payments[id]; {
	case p == nil:
		return "", 0
	case p.unfinished > 0 && s.cfg.Style.ShowReceived:
		return received, p.rows
	default:
		return p.state, p.rows
	}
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
	place := turn{previous: p.last, done: make(chan struct{})}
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

// apply books the confirmed outcome, which a lookup may have put in place of the event's own.
func (s *store) apply(ev event, confirmed outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payment(ev.paymentID)
	switch {
	case p.state == checking && s.cfg.has(UnknownIsFinal):
	case confirmed != ev.outcome:
		// Dedupe cannot tell that two different events led to the same polled state.
		if p.state != stateAfter(confirmed) {
			s.book(p, confirmed)
			p.early = confirmed
		}
	case confirmed == p.early:
		p.early = ""
	default:
		s.book(p, confirmed)
	}
}

// book guards against late events, but on purpose not against repeated ones: that is left to the
// dedupe, so that its defects show.
func (s *store) book(p *payment, what outcome) {
	late := rank(stateAfter(what)) < rank(p.state) && !s.cfg.has(LastWriteWins)
	if !late {
		p.state = stateAfter(what)
	}
	switch {
	case what == settled && (!late || p.credited):
		p.rows += s.cfg.Style.RowsPerSettlement
		p.credited = true
	case late || what == unknown:
	case what == reversed || !s.cfg.Style.NoRowOnFailure:
		p.rows++
	}
}

func stateAfter(what outcome) string {
	return map[outcome]string{settled: paid, failed: declined, reversed: refunded, expired: lapsed, unknown: checking}[what]
}

// rank orders the states: a payment never moves to a lower one.
func rank(state string) int {
	return map[string]int{checking: 1, declined: 2, lapsed: 2, paid: 3, refunded: 4}[state]
}
