package judge

import (
	"math/big"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// Audit compares a reading with what the books say that an order should hold.
type Audit struct {
	books.Holding
	Reading probe.Reading
	// StateJudged and SumJudged say what the probe can show. Only that can be wrong.
	StateJudged, SumJudged bool
	StateWrong, SumWrong   bool

	paid     Lesson
	currency books.Currency
}

// Wrong reports whether the reading departs from the books.
func (a Audit) Wrong() bool { return a.StateWrong || a.SumWrong }

// Overbooked reports whether the balance is wrong, and above what it should be.
func (a Audit) Overbooked() bool {
	return a.SumWrong && a.booked().Cmp(big.NewRat(a.Sums[0], 1)) > 0
}

func (a Audit) booked() *big.Rat { return a.paid.Conventions[0].Minor(a.Reading.Sum(), a.currency) }

// Audit judges a reading of a payment's order, once the receiver has been told all that happened to it.
func (t *Trial) Audit(payment *delivery.Payment, reading probe.Reading) Audit {
	order, paid := payment.Of, t.Learn(books.Settled, payment.Kind)
	audit := Audit{Holding: books.Hold(nil, order.Books()...), Reading: reading, paid: paid, currency: payment.Currency, SumJudged: paid.Booked}
	if paid.Booked {
		if paid.Conventions[0].Net {
			audit.Holding = books.Hold(t.Provider.Money.Fee, order.Books()...)
		}
		if audit.Open && paid.Before.Sum().Sign() != 0 { // a payout that is debited when it is made
			audit.Sums = []int64{order.Amount, order.Amount - t.Provider.Money.Fee(payment.Payment)}
		}
		audit.SumWrong = !slices.ContainsFunc(audit.Sums, func(sum int64) bool { return paid.Shows(reading, sum, payment.Currency) })
	}
	switch worded := paid.After.State != paid.Before.State; {
	case audit.Standing == books.Unpaid && worded:
		audit.StateJudged, audit.StateWrong = true, reading.State == paid.After.State
	case audit.Standing == books.Paid && worded:
		// Where the sum is right, an app may have a second word for paid, as for one that came late.
		audit.StateJudged = true
		audit.StateWrong = reading.State != paid.After.State && (!paid.Booked || audit.SumWrong || t.meansUnpaid(reading.State, payment.Kind))
	case audit.Standing == books.Paid && !paid.Booked && paid.Counts():
		audit.StateJudged, audit.StateWrong = true, reading.Effects < paid.After.Effects
	}
	return audit
}

// Shows reports whether a reading's balance stands for a sum, by the conventions of a settlement's lesson.
func (l Lesson) Shows(reading probe.Reading, sum int64, currency books.Currency) bool {
	return slices.ContainsFunc(l.Conventions, func(c books.Convention) bool { return c.Shows(reading.Sum(), sum, currency) })
}

func (t *Trial) meansUnpaid(state, kind string) bool {
	return state == t.Learn(books.Settled, kind).Before.State || slices.ContainsFunc(t.Provider.Books(kind).Outcomes, func(outcome books.Outcome) (means bool) {
		if outcome != books.Settled && (outcome.Prelude() == nil || outcome == books.Reversed) {
			t.Holds(func(t *Trial) { means = t.Learn(outcome, kind).After.State == state })
		}
		return means
	})
}

// Expected says what the order should read as.
func (a Audit) Expected() lang.Text {
	var state, sum lang.Text
	switch {
	case !a.StateJudged:
	case a.Standing == books.Unpaid:
		state = lang.T("any state but %q", a.paid.After.State)
	case a.paid.After.State != a.paid.Before.State:
		state = lang.T("state %q", a.paid.After.State)
	default:
		state = a.paid.After.Standing()
	}
	if a.SumJudged {
		sum = lang.T("a balance that stands for %s", a.currency.Text(a.Sums[0]))
	}
	return lang.Join(", ", state, sum)
}

// Statement sets what the app booked beside what the provider moved, if they differ.
func (a Audit) Statement() *reports.Statement {
	if !a.SumWrong {
		return nil
	}
	return NewStatement(a.Sums[0], a.booked(), a.currency)
}

// NewStatement compares two sums in minor units.
func NewStatement(moved int64, booked *big.Rat, currency books.Currency) *reports.Statement {
	major := func(minor *big.Rat) string {
		decimals := currency.Decimals()
		if !minor.IsInt() {
			decimals += 2
		}
		return new(big.Rat).Quo(minor, big.NewRat(currency.Major(), 1)).FloatString(decimals)
	}
	difference := new(big.Rat).Sub(booked, big.NewRat(moved, 1))
	return &reports.Statement{Currency: string(currency), Moved: currency.Decimal(moved), Booked: major(booked), Difference: major(difference)}
}

// Rest gives the receiver the retries that it is owed, and the time to act on them.
func (t *Trial) Rest() {
	if t.Quiesce(); len(t.Story.Owed()) > 0 {
		t.RetryOwed(t.Briskly())
		t.Quiesce()
	}
}

// RequireBooks lets the receiver come to rest, and requires that a payment's order then be as the books have it.
func (t *Trial) RequireBooks(payment *delivery.Payment, finding Finding) {
	t.Rest()
	t.Follow(payment)
	right := func(reading probe.Reading) bool { return !t.Audit(payment, reading).Wrong() }
	audit := t.Audit(payment, t.Await(payment, right))
	if !audit.StateJudged && !audit.SumJudged {
		t.NeedRightBalance()
	}
	t.RequireReading(payment, audit.Reading, ReadAs(audit.Expected(), right), finding)
}

// RequireReading is RequireRecord for an order whose events were all sent. The finding gets a statement if the sum is wrong.
func (t *Trial) RequireReading(payment *delivery.Payment, reading probe.Reading, matcher Matcher[probe.Reading], finding Finding) {
	right := matcher.Holds
	if finding.Statement == nil && !right(reading) {
		finding.Statement = t.Audit(payment, reading).Statement()
	}
	if !right(reading) && reading.Same(t.Learn(books.Settled, "").Before) && reading.Sum().Sign() == 0 {
		finding.lost = &loss{payment, reading}
	}
	t.RequireRecord(payment, reading, matcher, finding)
}

// RequireRecord requires that a reading of a payment's order match. While that record stays wrong, no second playing clears the receiver.
func (t *Trial) RequireRecord(payment *delivery.Payment, reading probe.Reading, matcher Matcher[probe.Reading], finding Finding) {
	finding.Still = func(t *Trial) bool { return !matcher.Holds(t.Read(payment)) }
	t.Require(reading, matcher, finding)
}
