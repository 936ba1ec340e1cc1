package judge

import (
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Lesson is what one plain delivery of an event does to a payment, in the receiver's own words.
// For a reversal, Before is the settled payment.
type Lesson struct {
	Before, After probe.Reading
	paymentID     string
}

// Moved reports whether the probe showed anything of the event.
func (l Lesson) Moved() bool { return !l.After.Same(l.Before) }

// Counts reports whether the event adds to the count of effects, without which a double cannot be seen.
func (l Lesson) Counts() bool { return l.After.Effects != l.Before.Effects }

// steadyTime is how long a reading whose count has moved must stay the same to be taken as final.
const steadyTime = 300 * time.Millisecond

// Calibrate learns what a settlement does from the first one, which was just accepted, and proves
// that the probe can be trusted. It reports false if the probe did not move.
func (t *Trial) Calibrate(paymentID string, before probe.Reading) bool {
	after, moved := t.watch(paymentID, t.Settle, differsFrom(before))
	if !moved {
		return false
	}
	// A receiver may show "received" before its worker has run, so wait until the reading rests.
	// Until the count has moved, nothing says that the work is done.
	for range 10 {
		rest := t.Settle
		if after.Effects != before.Effects {
			rest = min(steadyTime, t.Settle)
		}
		if after, moved = t.watch(paymentID, rest, differsFrom(after)); !moved {
			break
		}
	}
	t.tellReading(after)
	lesson := &Lesson{Before: before, After: after, paymentID: paymentID}
	event, _ := t.Provider.EventFor(books.Settled, "")
	t.lessons = map[string]*Lesson{event.Name: lesson}
	t.proveProbe(*lesson)
	return true
}

// proveProbe requires that a second payment start and end like the first.
func (t *Trial) proveProbe(first Lesson) {
	aside := t.Aside()
	payment := aside.Payment()
	if before := t.Read(payment.ID); !before.Same(first.Before) {
		t.Abort(lang.Errorf("the probe read %s for one new payment and %s for the next, so it does not read one payment alone; filter it by the id ({id}, or $PAYMENT_ID)\n  it said:  %s",
			first.Before.Text(), before.Text(), probe.Quote(before.Output)))
	}
	if !t.Accepted(aside.Send(lang.Text{}, aside.Sign(aside.Plain(payment, books.Settled)))) {
		return // the checks will say why
	}
	if after, ok := t.watch(payment.ID, 3*t.Settle, first.After.Same); !ok && !after.Same(first.Before) {
		t.Abort(lang.Errorf("the probe read %s after one settlement and %s after another; its state must be a word such as \"paid\", with no id or time in it\n  it said:  %s",
			first.After.Text(), after.Text(), probe.Quote(after.Output)))
	}
}

// StillProbe is the error for a probe that did not move after an accepted settlement.
func (t *Trial) StillProbe(paymentID string) error {
	reading := t.Read(paymentID)
	return lang.Errorf("the probe never moved: %s after the receiver accepted a settlement for %s, it still read %s\n"+
		"  it said:  %s\n  expected: %s\n"+
		"  next:     check the probe's query, --probe-state and --probe-effects; raise --settle for a slow worker; add --prepare-url if the app only knows its own payments, or --listen if it reads them back; and check the secret, if the receiver discards bad signatures with a 2xx",
		t.Settle, paymentID, reading.Text(), probe.Quote(reading.Output), probe.Expected())
}

// Learn returns what an outcome does to a payment of a kind. The first time, it delivers one to see.
func (t *Trial) Learn(outcome books.Outcome, kind string) Lesson {
	event, _ := t.Provider.EventFor(outcome, kind)
	if t.lessons == nil {
		t.calibrateAside()
	}
	if t.lessons[event.Name] == nil {
		lesson := t.Aside().learn(event)
		t.lessons[event.Name] = &lesson
	}
	return *t.lessons[event.Name]
}

// Relearn is Learn with a fresh look at the payment that it learned from, whose worker may have been slow.
func (t *Trial) Relearn(outcome books.Outcome, kind string) Lesson {
	lesson := t.Learn(outcome, kind)
	lesson.After = t.Read(lesson.paymentID)
	event, _ := t.Provider.EventFor(outcome, kind)
	t.lessons[event.Name] = &lesson
	return lesson
}

// calibrateAside serves runs that do not open with the valid event.
func (t *Trial) calibrateAside() {
	aside := t.Aside()
	payment := aside.Payment()
	before := t.Read(payment.ID)
	aside.Premise(aside.Plain(payment, books.Settled))
	t.NoteAccepted()
	if !aside.Calibrate(payment.ID, before) {
		t.Abort(t.StillProbe(payment.ID))
	}
}

func (t *Trial) learn(event dialect.Event) Lesson {
	payment := t.PaymentOf(event.Kind)
	if event.Outcome == books.Reversed {
		t.SettleFirst(payment)
	}
	before := t.Read(payment.ID)
	t.Premise(t.Plain(payment, event.Outcome))
	t.watch(payment.ID, t.Settle, differsFrom(before))
	t.Quiesce()
	return Lesson{Before: before, After: t.Read(payment.ID), paymentID: payment.ID}
}

// Premise delivers a message that a check rests on but is not about. If it is refused, the check is skipped.
func (t *Trial) Premise(message dialect.Message) {
	if exchange := t.Timed(message, t.Sign(message)); !t.Accepted(exchange) {
		t.SkipIfRateLimited(exchange)
		t.Skipped(lang.T("This rests on a plain %s event, which the receiver refused. The accept checks say more.", message.Event))
	}
}

// SettleFirst settles a payment and, with a probe, waits until that has taken effect.
func (t *Trial) SettleFirst(payment probe.Payment) dialect.Message {
	message := t.Plain(payment, books.Settled)
	t.Premise(message)
	if t.Probe != nil {
		t.Await(payment.ID, t.Learn(books.Settled, payment.Kind).After.Same)
	}
	return message
}

func differsFrom(reading probe.Reading) func(probe.Reading) bool {
	return func(other probe.Reading) bool { return !other.Same(reading) }
}
