package scenarios

import (
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/dialect"
	"github.com/paydrill/paydrill/internal/drill"
	"github.com/paydrill/paydrill/internal/lang"
	"github.com/paydrill/paydrill/internal/probe"
)

// readAs matches a reading with the same state and count.
func readAs(reading probe.Reading) types.GomegaMatcher { return gomega.Satisfy(reading.Same) }

// requireEffect waits, if there is a probe, for a payment to read as after one plain delivery of an outcome.
func requireEffect(t *drill.Trial, payment probe.Payment, outcome dialect.Outcome, finding drill.Finding) {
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
func acceptsSettlement(t *drill.Trial, build func(dialect.Message) drill.Sending) {
	payment := t.Payment()
	message := t.Plain(payment, dialect.Settled)
	sending := build(message)
	sending.Label = lang.Raw(message.Event)
	t.RequireAccepted(t.SendAll(sending)[0])
	requireEffect(t, payment, dialect.Settled, drill.Finding{})
}

// accepting returns a check's Run for a settlement whose request is made in a special way.
func accepting(build func(*drill.Trial, dialect.Message) wire.Request) func(*drill.Trial) {
	return func(t *drill.Trial) {
		acceptsSettlement(t, func(message dialect.Message) drill.Sending { return drill.Sending{Request: build(t, message)} })
	}
}

// needState returns the receiver's word for an outcome, or ends the check if the probe does not
// tell it from another.
func needState(t *drill.Trial, outcome, other dialect.Outcome) string {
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

func outcomeText(outcome dialect.Outcome) lang.Text {
	switch outcome {
	case dialect.Settled:
		return lang.T("a settled payment")
	case dialect.Failed:
		return lang.T("a failed payment")
	case dialect.Reversed:
		return lang.T("a reversed payment")
	case dialect.Expired:
		return lang.T("an expired payment")
	default:
		return lang.T("a payment that is still unknown")
	}
}
