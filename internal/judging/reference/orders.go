package reference

import (
	"cmp"
	"slices"
)

// The receiver's own words, unlike any provider's, so that the checks have to learn them.
const (
	pending     = "pending"
	received    = "received"
	checking    = "checking"
	declined    = "declined"
	lapsed      = "lapsed"
	review      = "review"
	chargedBack = "charged-back"
	refunded    = "refunded"
	contested   = "contested"
	partlyBack  = "partly-refunded"
	paid        = "paid"
)

// terms are what the shop wants paid. An order that was never prepared has no amount, and takes any.
type terms struct {
	amount   int64
	currency string
	payout   bool
}

type order struct {
	terms
	prepared bool
	payments []*payment
}

// Reading is what the shop holds for one order.
type Reading struct {
	State   string
	Effects int
	// Balance is the net sum booked, in minor units. A payout makes it negative.
	Balance  int64
	Currency string
}

// order finds or adds the record. The caller holds mu.
func (s *store) order(reference string) *order {
	if s.orders[reference] == nil {
		s.orders[reference] = &order{terms: terms{currency: s.cfg.Style.Currency, payout: s.payouts}}
	}
	return s.orders[reference]
}

// link moves a payment to the first order that is named for it, and no later event moves it again.
func (s *store) link(p *payment, reference string) {
	if reference == "" || p.linked {
		return
	}
	p.order.payments = slices.DeleteFunc(p.order.payments, func(other *payment) bool { return other == p })
	p.order, p.linked = s.order(reference), true
	p.order.payments = append(p.order.payments, p)
}

// paysAnother reports whether the event names an order that is not its payment's.
func (s *store) paysAnother(ev event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payments[ev.paymentID]
	return p != nil && p.linked && p.order != s.orders[ev.reference]
}

// prepare opens a payment, and its order if that is new. What came before them is kept.
func (s *store) prepare(id, reference string, wanted terms) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payment(id)
	p.stage, p.linked = cmp.Or(p.stage, open), false
	if s.link(p, reference); !p.order.prepared {
		p.order.terms, p.order.prepared = wanted, true
	}
}

// paymentFor takes a payment's id, or an order's reference for its newest payment.
func (s *store) paymentFor(key string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.orders[key]; s.payments[key] == nil && o != nil && len(o.payments) > 0 {
		return o.payments[len(o.payments)-1].id
	}
	return key
}

// read takes a payment's id or an order's reference. The state is empty if there is no record.
func (s *store) read(key string) (reading Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.orders[key]
	if p := s.payments[key]; p != nil {
		o = p.order
	}
	if o == nil || s.cfg.Style.KnownPaymentsOnly && !o.prepared {
		return Reading{}
	}
	// An order reads as the best of its payments.
	ranks := []string{pending, checking, declined, lapsed, review, chargedBack, refunded, contested, partlyBack, paid, received}
	reading.Currency = o.currency
	for _, p := range o.payments {
		if state := s.stateOf(p); slices.Index(ranks, state) > slices.Index(ranks, reading.State) {
			reading.State = state
		}
		if !s.holds(p) {
			reading.Effects += p.rows
			reading.Balance += s.worth(p)
			reading.Currency = cmp.Or(reading.Currency, p.credited().currency)
		}
	}
	switch {
	case o.payout:
		reading.Balance = -reading.Balance
	case s.cfg.has(BalanceIsOrderTotal):
		reading.Balance = o.amount
	}
	return reading
}

func (s *store) stateOf(p *payment) string {
	switch {
	case p.unfinished > 0 && s.cfg.Style.ShowReceived:
		return received
	case p.stage.before(reversed) && s.holds(p):
		return review
	}
	return map[outcome]string{
		open: pending, unknown: checking, failed: declined, expired: lapsed, settled: paid, disputed: contested,
		disputeWon: paid, partRefunded: partlyBack, reversed: refunded, disputeLost: chargedBack,
	}[p.stage]
}

// holds reports whether a payment is not what its order asked for, and waits for a person.
func (s *store) holds(p *payment) bool {
	has, got, want := s.cfg.has, p.credited(), p.order.terms
	if has(FloatRefusesCents) {
		got.amount = throughFloat(got.amount)
	}
	otherSum := want.amount != 0 && got.amount != want.amount
	otherCurrency := want.currency != "" && got.currency != "" && got.currency != want.currency
	otherMode := got.mode != "" && (got.mode == liveMode) != s.cfg.Style.Live
	return p.credits > 0 && (otherSum && !has(PaysShortAmount) || otherCurrency && !has(PaysOtherCurrency) || otherMode && !has(PaysOtherMode))
}

// worth is what a payment adds to its order's balance, before a payout's sign.
func (s *store) worth(p *payment) int64 {
	has, got := s.cfg.has, p.credited()
	switch {
	case p.order.payout && s.cfg.Style.DebitsAtCreation && p.stage.before(failed):
		return p.order.amount
	case p.stage == failed && has(BooksDeclined):
		return p.toldBy[failed].amount
	case p.credits == 0, !got.stated && has(BooksZeroWithoutAmount):
		return 0
	}
	amount, back := s.misread(got.amount, got.currency), s.misread(p.back, got.currency)
	switch {
	case has(RefundCreditsAgain):
		back = -back
	case has(RefundKeepsBalance):
		back = 0
	}
	if s.cfg.Style.NetOfFee {
		back += got.fee // it stays booked whatever follows
	}
	return amount*int64(p.credits-s.disputeDebits(p)) - back
}

// disputeDebits is 1 while a dispute is open and once it is lost.
func (s *store) disputeDebits(p *payment) int {
	switch {
	case s.cfg.has(IgnoresLostDispute):
		return 0
	case s.cfg.has(DisputeDebitedTwice) && p.heard(disputed) && p.stage == disputeLost:
		return 2
	case s.cfg.has(WonDisputeStaysDebited) && p.heard(disputed), p.stage == disputed, p.stage == disputeLost:
		return 1
	}
	return 0
}

// misread is the defects of arithmetic.
func (s *store) misread(amount int64, currency string) int64 {
	switch {
	case s.cfg.has(CreditsHundredfold):
		return amount * 100
	case s.cfg.has(DividesZeroDecimal) && decimals(currency) == 0:
		return amount / 100
	case s.cfg.has(FloatLosesCent):
		return throughFloat(amount)
	case s.cfg.has(OverflowsInt32):
		return int64(int32(amount))
	}
	return amount
}

// throughFloat is (int)(19.99 * 100).
func throughFloat(minor int64) int64 { return int64(float64(minor) / 100 * 100) }
