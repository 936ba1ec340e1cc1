package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// Lesson is what one plain delivery of a fact does to an order, in the receiver's own words. It
// teaches words, a sign and a unit, and never what is right. Before is after the facts that must come first.
type Lesson struct {
	Before, After probe.Reading
	// Conventions are those by which the balance shows a settlement. There are none if it is wrong, or is not answered.
	Conventions []books.Convention
	// Booked says that the balance was as the books have it.
	Booked bool
	// Doubles says that it was so only for one of a settlement's events alone.
	Doubles bool

	payment *delivery.Payment
}

// Moved reports whether the probe showed anything of the fact.
func (l Lesson) Moved() bool { return !l.After.Unmoved(l.Before) }

// HowToSeeUnpaid is the next step where this is a settlement's lesson, and the probe showed nothing of a fact that pays nothing.
func (l Lesson) HowToSeeUnpaid() lang.Text {
	if l.After.State == "" {
		return lang.T("Make the probe answer the payment's state as well, and name it with %s.", option.ProbeState)
	}
	return lang.T("If the app records this, make the probe show it. If the order is meant to stay open, no money is lost.")
}

// Counts reports whether the fact adds to the count of effects.
func (l Lesson) Counts() bool { return l.After.Effects != l.Before.Effects }

// ShowsDoubles reports whether acting twice would look any different from acting once.
func (l Lesson) ShowsDoubles() bool {
	return l.Counts() || l.Booked && l.After.Sum().Cmp(l.Before.Sum()) != 0
}

// Reached reports whether an order of any amount reads as this one did afterwards.
func (l Lesson) Reached(reading probe.Reading) bool {
	return reading.Same(l.After) && reading.Sum().Sign() == l.After.Sum().Sign()
}

// Payment is the one that it was learned from.
func (l Lesson) Payment() *delivery.Payment { return l.payment }

// Like returns the test that a payment reads as one plain delivery leaves it. The sum is judged too,
// unless the plain delivery got it wrong, which one check of the money reports.
func (t *Trial) Like(lesson Lesson, payment *delivery.Payment) func(probe.Reading) bool {
	return func(reading probe.Reading) bool {
		return lesson.Reached(reading) && (!lesson.Booked || !t.Audit(payment, reading).SumWrong)
	}
}

func (t *Trial) lessonName(outcome books.Outcome, kind string) string {
	return "lesson " + string(outcome) + " " + cmp.Or(kind, t.usualKind)
}

// Learn returns what an outcome does to an order of a kind. The first time, it delivers one to see.
func (t *Trial) Learn(outcome books.Outcome, kind string) Lesson {
	if len(t.settlements()) == 0 {
		t.calibrateAside()
	}
	return Once(t, t.lessonName(outcome, kind), func(t *Trial) Lesson {
		deliver := func() Lesson {
			payment := t.PaymentOf(kind)
			t.Lead(payment, outcome.Prelude()...)
			return t.Observe(payment, t.Plainly(payment, outcome))
		}
		lesson := deliver()
		if first := lesson; !first.Moved() && (outcome == books.Settled || outcome == books.Reversed) { // one lost event must not teach that all are
			if lesson = deliver(); lesson.Moved() {
				t.NoteLost(first.payment, first.Before)
			}
		}
		payment := lesson.payment
		if outcome == books.Settled {
			return t.keepSettlement(t.withConventions(lesson))
		}
		audit := t.Audit(payment, lesson.After)
		lesson.Booked = audit.SumJudged && !audit.SumWrong
		return lesson
	})
}

// Observe delivers a fact, and returns what it did.
func (t *Trial) Observe(payment *delivery.Payment, happening dialect.Happening) Lesson {
	before := t.Read(payment)
	t.Premise(t.Spared(t.Happen(payment, happening)))
	sent := time.Now()
	t.Quiesce()
	// Only a fact that moves money is sure to show, and so worth the whole wait.
	patience := max(t.Briskly()-time.Since(sent), leastQuiet)
	if outcome := happening.Event.Outcome; outcome == books.Settled || outcome == books.Reversed {
		patience = t.Settle
	}
	after, _ := t.watch(payment, patience, movedFrom(before))
	if after.Unmoved(probe.Reading{}) { // no record is also what a probe that has broken says
		t.ControlProbe()
		after = t.Read(payment)
	}
	t.tellReading(after)
	return Lesson{Before: before, After: after, payment: payment}
}

// RefundOf describes a refund of a percentage of the amount, or with 0 of all that is left.
func (t *Trial) RefundOf(payment *delivery.Payment, percent int64) dialect.Happening {
	refund := t.Plainly(payment, books.Reversed)
	refund.Sum = t.Provider.Money.Round(payment.Amount*percent/100, payment.Currency)
	return refund
}

// LearnPart returns what a partial refund does.
func (t *Trial) LearnPart() Lesson {
	return Once(t, "partial refund", func(t *Trial) Lesson {
		payment := t.Payment()
		t.Lead(payment, books.Settled)
		return t.Observe(payment, t.RefundOf(payment, 30))
	})
}

// ActsOnDisputes is false too for an app that refuses their events.
func (t *Trial) ActsOnDisputes() bool {
	return slices.ContainsFunc([]books.Outcome{books.Disputed, books.DisputeLost}, func(outcome books.Outcome) (moved bool) {
		return t.Provider.Books(t.usualKind).Has(outcome) && t.Holds(func(t *Trial) { moved = t.Learn(outcome, "").Moved() }) && moved
	})
}

// Relearn is Learn with a fresh look at the payment that it learned from, whose worker may have been slow.
func (t *Trial) Relearn(outcome books.Outcome, kind string) Lesson {
	lesson := t.Learn(outcome, kind)
	fresh := t.Read(lesson.payment)
	if fresh.Unmoved(lesson.After) || fresh.Same(t.Read(t.Aside().Payment())) { // a probe that says the same of a new order has broken
		return lesson
	}
	lesson.After = fresh
	t.remember(t.lessonName(outcome, kind), lesson)
	return lesson
}

// Lead takes a payment through plain outcomes and, with a probe, waits until each has taken effect.
func (t *Trial) Lead(payment *delivery.Payment, outcomes ...books.Outcome) {
	for _, outcome := range outcomes {
		fact := t.Plain(payment, outcome)
		if outcome == books.Settled {
			t.Premise(fact)
		} else {
			t.Offer(fact)
		}
		switch {
		case t.Probe == nil:
		case outcome == books.Settled:
			t.Await(payment, t.Learn(books.Settled, payment.Kind).Reached)
		default:
			t.Quiesce()
			t.Look(payment)
		}
	}
}

func (s *Session) keepSettlement(lesson Lesson) Lesson {
	s.locked(func() { s.lessons = append(s.lessons, lesson) })
	return lesson
}

func (s *Session) settlements() (lessons []Lesson) {
	s.locked(func() { lessons = slices.Clone(s.lessons) })
	return lessons
}

func movedFrom(reading probe.Reading) func(probe.Reading) bool {
	return func(other probe.Reading) bool { return !other.Unmoved(reading) }
}
