package reference

import "slices"

// ledger is what has been booked for one payment.
type ledger struct {
	stage   outcome           // the furthest that it has come
	toldBy  map[outcome]event // the first event that told of each fact
	rows    int
	credits int   // more than one only through a defect
	refunds int   // how many partial ones were booked
	back    int64 // the sum refunded
}

// credited is the event that says what was paid.
func (l *ledger) credited() event { return l.toldBy[settled] }

func (l *ledger) heard(what outcome) bool { return l.toldBy[what].outcome != "" }

// book is the one way into the ledger. It guards against late events and against other events of
// the same fact, but on purpose not against a repeat of the same event: that is left to the dedupe,
// so that its defects show.
func (s *store) book(ev event, place turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.payment(ev.paymentID)
	s.link(p, ev.reference)
	p.order.payout = p.order.payout || ev.payout
	if !ev.stated {
		ev.amount = p.order.amount
	}
	if ev.current && ev.outcome == settled && p.stage == disputed {
		ev.outcome = disputeWon
	}
	if s.overlooks(p, ev) {
		return
	}
	ev.outcome = s.mistakes(ev.outcome)

	switch {
	case !p.heard(ev.outcome):
		p.toldBy[ev.outcome] = ev
	case p.toldBy[ev.outcome].id != ev.id && ev.outcome != partRefunded && !s.creditsAgain(p, ev, place):
		return
	}
	late := ev.outcome.before(p.stage) && !s.overwrites(p, ev)
	if !late {
		p.stage = ev.outcome
	}
	switch {
	case ev.outcome == settled && (!late || p.credits > 0):
		s.credit(p)
	case late && (ev.outcome != partRefunded || !s.cfg.has(LastTotalWins)):
	case ev.outcome == failed || ev.outcome == expired:
		s.closeUnpaid(p, ev)
	case ev.outcome == reversed && s.cfg.has(LastRefundTakesAll):
		p.back += p.credited().amount
		p.rows++
	case ev.outcome == reversed:
		p.back = p.credited().amount
		p.rows++
	case settled.before(ev.outcome):
		if p.credits == 0 { // it has overtaken the settlement, and proves that there was one
			p.toldBy[settled] = ev
			s.credit(p)
		}
		if ev.outcome != partRefunded || s.refundPart(p, ev.refunded) {
			p.rows++
		}
	}
}

func (s *store) credit(p *payment) {
	p.credits++
	p.rows += s.cfg.Style.RowsPerSettlement
}

func (s *store) closeUnpaid(p *payment, ev event) {
	if !s.cfg.Style.NoRowOnFailure {
		p.rows++
	}
	undoes := ev.outcome == failed && s.cfg.has(OlderFailureUndoesPaid) || ev.outcome == expired && s.cfg.has(OlderExpiryUndoesPaid)
	for _, other := range p.order.payments {
		if undoes && other.stage == settled {
			other.stage = ev.outcome
		}
	}
}

// refundPart reports whether the running total was news.
func (s *store) refundPart(p *payment, total int64) bool {
	switch {
	case s.cfg.has(SumsRunningTotals) && total != p.back:
		p.back += total
	case total > p.back, s.cfg.has(LastTotalWins) && total != p.back:
		p.back = total
	default:
		return false
	}
	p.refunds++
	return true
}

// overlooks is the defects that drop an event.
func (s *store) overlooks(p *payment, ev event) bool {
	has, what := s.cfg.has, ev.outcome
	refund := what == reversed || what == partRefunded
	return has(UnknownIsFinal) && p.stage == unknown ||
		has(StuckOnPending) && p.stage == open && p.heard(open) ||
		has(FailureIsFinal) && slices.ContainsFunc(p.order.payments, func(attempt *payment) bool { return attempt.stage == failed }) ||
		has(LosesEarlyEvent) && !p.order.prepared ||
		has(DropsSmallAmounts) && ev.amount < 1500 ||
		has(IgnoresRefunds) && refund ||
		has(IgnoresPartialRefunds) && what == partRefunded ||
		has(IgnoresDisputes) && (what == disputed || what == disputeWon || what == disputeLost) ||
		has(IgnoresLostDispute) && what == disputeLost ||
		has(DropsRefundAfterDispute) && refund && p.heard(disputeWon) ||
		has(DropsThirdRefund) && what == partRefunded && p.refunds == 2
}

// mistakes is the defects that take one outcome for another.
func (s *store) mistakes(what outcome) outcome {
	switch {
	case s.cfg.has(map[outcome]Defect{failed: CreditsDeclined, expired: CreditsExpired, open: CreditsPending, unknown: CreditsUnknown}[what]):
		return settled
	case what == partRefunded && s.cfg.has(PartialRefundAsWhole):
		return reversed
	}
	return what
}

// overwrites is the defects that let a late event win.
func (s *store) overwrites(p *payment, ev event) bool {
	return s.cfg.has(LastWriteWins) || p.stage == settled &&
		(ev.outcome == failed && s.cfg.has(LateFailureUndoesPaid) || ev.outcome == open && (s.cfg.has(LatePendingUndoesPaid) || s.cfg.has(SlowLookupUndoesPaid)))
}

// creditsAgain is the defects that credit a payment for a second notice of its settlement.
func (s *store) creditsAgain(p *payment, ev event, place turn) bool {
	switch {
	case ev.outcome != settled || p.stage != settled:
		return false
	case ev.kind == returnPage || p.credited().kind == returnPage:
		return s.cfg.has(ReturnRacesWebhook) && place.foundUnpaid
	}
	return s.cfg.has(SiblingsCreditTwice) || s.cfg.has(TwinCreditsAgain) && ev.kind == p.credited().kind || s.cfg.has(SiblingsRace) && place.foundUnpaid
}
