package scenarios

import (
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// readAs matches a reading with the same state and count.
func readAs(reading probe.Reading) types.GomegaMatcher { return gomega.Satisfy(reading.Same) }

// requireEffect waits, if there is a probe, for a payment to read as after one plain delivery of an outcome.
func requireEffect(t *judge.Trial, payment probe.Payment, outcome books.Outcome, finding judge.Finding) {
	if t.Probe == nil {
		return
	}
	lesson := t.Learn(outcome, payment.Kind)
	reading := t.Await(payment.ID, lesson.After.Same)
	if !reading.Same(lesson.After) {
		lesson = t.Relearn(outcome, payment.Kind)
	}
	if finding.What.IsZero() {
		finding.What = lang.T("The receiver accepted the event, but it did not take effect as a plain one does. The provider will not send it again.")
	}
	finding.Expected, finding.Got = lesson.After.Text(), reading.Text()
	t.Require(reading, readAs(lesson.After), finding)
}

// acceptsSettlement sends a settlement for a new payment, as build makes it, and requires that it
// be accepted and take effect.
func acceptsSettlement(t *judge.Trial, build func(dialect.Message) judge.Sending) {
	payment := t.Payment()
	message := t.Plain(payment, books.Settled)
	sending := build(message)
	sending.Label = lang.Raw(message.Event)
	t.RequireAccepted(t.SendAll(sending)[0])
	requireEffect(t, payment, books.Settled, judge.Finding{})
}

// accepting returns a check's Run for a settlement whose request is made in a special way.
func accepting(build func(*judge.Trial, dialect.Message) wire.Request) func(*judge.Trial) {
	return func(t *judge.Trial) {
		acceptsSettlement(t, func(message dialect.Message) judge.Sending { return judge.Sending{Request: build(t, message)} })
	}
}

// needState returns the receiver's word for an outcome, or ends the check if the probe does not
// tell it from another.
func needState(t *judge.Trial, outcome, other books.Outcome) string {
	word := t.Learn(outcome, "").After.State
	if otherWord := t.Learn(other, "").After.State; word == "" || word == otherWord {
		fix := lang.T("Make the probe answer the payment's state as well, and name it with --probe-state.")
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
	default:
		return lang.T("a payment that is still unknown")
	}
}
