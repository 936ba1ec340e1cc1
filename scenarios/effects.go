package scenarios

import (
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// requireEffect waits, if there is a probe, for a payment to read as after one plain delivery of an outcome.
func requireEffect(t *judge.Trial, payment *delivery.Payment, outcome books.Outcome, finding judge.Finding) {
	if t.Probe == nil {
		return
	}
	lesson := t.Learn(outcome, payment.Kind)
	reading := t.Await(payment, t.Like(lesson, payment))
	if !t.Like(lesson, payment)(reading) {
		lesson = t.Relearn(outcome, payment.Kind)
	}
	if finding.What.IsZero() {
		finding.What = notAsPlain()
	}
	t.RequireReading(payment, reading, t.BeLike(lesson, payment), finding)
}

func notAsPlain() lang.Text {
	return lang.T("The receiver accepted the event, but it did not take effect as a plain one does. The provider will not send it again.")
}

// acceptsSettlement sends a settlement for a new payment, with a change to each of its events, and
// requires that all be accepted and that it take effect.
func acceptsSettlement(t *judge.Trial, change delivery.Change) {
	fact := t.Emit(t.Plain(t.Payment(), books.Settled), change)
	for _, event := range fact.Events {
		t.RequireAccepted(event.Answer)
	}
	requireEffect(t, fact.Of, books.Settled, judge.Finding{})
}

// accepting returns a check's Run for a settlement whose requests are made in a special way.
func accepting(build forge) func(*judge.Trial) {
	return func(t *judge.Trial) {
		acceptsSettlement(t, func(event *delivery.Event, sending *delivery.Sending) { sending.Request = build(t, event.Message) })
	}
}

// requireUnpaid requires that an order not read as a settled one, after all that was sent about it.
func requireUnpaid(t *judge.Trial, payment *delivery.Payment, instead books.Outcome, what lang.Text) {
	t.Quiesce()
	settled := t.Learn(books.Settled, payment.Kind)
	reading := t.Look(payment)
	beUnpaid := judge.ReadAs(t.Learn(instead, payment.Kind).After.Text(), func(reading probe.Reading) bool { return !settled.Reached(reading) })
	t.RequireRecord(payment, reading, beUnpaid, judge.Finding{What: what})
}

// needDifference ends the check if the probe reads the same after a settlement as after another outcome.
func needDifference(t *judge.Trial, other books.Outcome) {
	if t.Learn(books.Settled, "").Reached(t.Learn(other, "").After) {
		needState(t, books.Settled, other)
	}
}

// needState returns the receiver's word for an outcome, or ends the check if the probe does not
// tell it from another.
func needState(t *judge.Trial, outcome, other books.Outcome) string {
	word := t.Learn(outcome, "").After.State
	if otherWord := t.Learn(other, "").After.State; word == "" || word == otherWord {
		fix := lang.T("Make the probe answer the payment's state as well, and name it with %s.", option.ProbeState)
		if word != "" || otherWord != "" {
			fix = lang.T("If the receiver drops one of the two events, mend that first. If not, make the probe show a state for each.")
		}
		t.Unobserved(lang.T("The probe shows no state that tells %s from %s.", outcomeText(outcome), outcomeText(other)), fix)
	}
	return word
}

func outcomeText(outcome books.Outcome) lang.Text {
	switch outcome {
	case books.Settled:
		return lang.T("a settled payment")
	case books.Failed:
		return lang.T("a failed payment")
	case books.Reversed:
		return lang.T("a reversed payment")
	case books.Expired:
		return lang.T("an expired payment")
	case books.Pending:
		return lang.T("a payment that is still pending")
	default:
		return lang.T("a payment that is still unknown")
	}
}
