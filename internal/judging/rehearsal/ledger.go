package rehearsal

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// partlyReversed is the one state that is no outcome's name.
const partlyReversed books.Outcome = "partly-reversed"

// ledger holds what the receiver has booked.
type ledger struct {
	payments    map[string]*entry
	byReference map[string][]*entry
}

// entry is one payment.
type entry struct {
	state   books.Outcome
	effects int
	linked  bool
	// amount is 0 while no event has told it. Refunds are told as a running total, or each by its own sum.
	amount, total, parts int64
}

func progress(state books.Outcome) int {
	return slices.Index([]books.Outcome{
		books.Pending, books.Unknown, books.Failed, books.Expired, books.Settled, books.Disputed, books.DisputeWon, partlyReversed, books.Reversed, books.DisputeLost,
	}, state)
}

func (e *entry) refunded() int64 { return max(e.total, e.parts) }

func (e *entry) kept() int64 {
	if progress(e.state) < progress(books.Settled) || progress(e.state) > progress(partlyReversed) {
		return 0
	}
	return e.amount - e.refunded()
}

// book moves a payment only forwards.
func (l ledger) book(told dialect.Content) {
	e := cmp.Or(l.payments[told.PaymentID], &entry{})
	if l.payments[told.PaymentID] = e; !e.linked && told.Reference != "" {
		e.linked, l.byReference[told.Reference] = true, append(l.byReference[told.Reference], e)
	}
	before, state := *e, told.Outcome
	if e.amount == 0 || state == books.Settled {
		e.amount = cmp.Or(told.Amount, e.amount)
	}
	switch {
	case state == books.Reversed && told.Refunded > 0:
		e.total = max(e.total, told.Refunded)
	case state == books.Reversed:
		e.parts += told.Refund
	}
	if state == books.Reversed && told.Refunded+told.Refund > 0 {
		state = partlyReversed
	}
	if progress(state) > progress(e.state) {
		e.state = state
	}
	if e.state == partlyReversed && e.amount > 0 && e.refunded() >= e.amount {
		e.state = books.Reversed
	}
	if e.state != before.state && slices.Contains([]books.Outcome{books.Settled, partlyReversed, books.Reversed, books.DisputeLost}, e.state) ||
		e.state == partlyReversed && e.refunded() > before.refunded() {
		e.effects++
	}
}

// read sums an order up. It reads as its furthest payment, and has no balance while it cannot know one.
func (l ledger) read(asked probe.Payment) probe.Reading {
	entries := slices.Clone(l.byReference[asked.Reference])
	for _, id := range []string{asked.ID, asked.Reference} {
		if e := l.payments[id]; e != nil && !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		return probe.Reading{}
	}
	furthest := slices.MaxFunc(entries, func(a, b *entry) int { return progress(a.state) - progress(b.state) })
	reading, balance := probe.Reading{State: string(furthest.state), Counted: true}, int64(0)
	for _, e := range entries {
		reading.Effects, balance = reading.Effects+e.effects, balance+e.kept()
	}
	if furthest.amount > 0 {
		reading.Balance = strconv.FormatInt(balance, 10)
	}
	return reading
}
