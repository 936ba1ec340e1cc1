package books

import (
	"slices"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Rules say which stories a provider can produce. No other is ever sent.
type Rules struct {
	// Outcomes are those that it tells of.
	Outcomes       []Outcome
	PartialRefunds bool
	// SucceedsAfterFailure says that a failed payment can be tried again under its own id.
	SucceedsAfterFailure bool
	// SecondPayments says that an order can have several payments, and PayerRetries that the payer
	// can make one without the app.
	SecondPayments, PayerRetries bool
	// Mismatches says that an order can be paid in another sum, currency or mode than its own.
	Mismatches bool
	// OtherApps says that an endpoint is told of the payments of other apps on the same account.
	OtherApps bool
	// TwinEvents says that one notice can come under two event ids.
	TwinEvents bool
}

// Has reports whether the provider tells of an outcome.
func (r Rules) Has(outcome Outcome) bool { return slices.Contains(r.Outcomes, outcome) }

// Allows says why a fact cannot be a payment's next, if it cannot.
func (r Rules) Allows(payment Payment, fact Fact) error {
	last, left := payment.Last().Outcome, payment.Moved()
	switch {
	case !r.Has(fact.Outcome):
		return lang.Errorf("this provider has no %s payments", fact.Outcome)
	case !r.follows(payment, fact.Outcome):
		return lang.Errorf("a payment that is %s cannot become %s", last, fact.Outcome)
	case fact.Outcome != Reversed || fact.Sum == 0 || fact.Sum == left:
		return nil
	case fact.Sum < 0 || fact.Sum > left:
		return lang.Errorf("a refund of %s is not within the %s that is left", payment.Currency.Text(fact.Sum), payment.Currency.Text(left))
	case !r.PartialRefunds:
		return lang.Errorf("this provider refunds only the whole %s, not %s", payment.Currency.Text(left), payment.Currency.Text(fact.Sum))
	}
	return nil
}

func (r Rules) follows(payment Payment, next Outcome) bool {
	last := payment.Last().Outcome
	switch next {
	case Pending, Unknown:
		return len(payment.Facts) == 0
	case Settled, Failed, Expired:
		return last.Open() || last == Failed && next != Failed && r.SucceedsAfterFailure
	case Reversed:
		return payment.Moved() > 0 && last != Disputed
	case Disputed:
		return last == Settled
	default:
		return last == Disputed
	}
}

// Next lists the outcomes that can be a payment's next.
func (r Rules) Next(payment Payment) []Outcome {
	return slices.DeleteFunc(slices.Clone(r.Outcomes), func(next Outcome) bool { return !r.follows(payment, next) })
}

// Tells reports whether the provider can produce a new payment's story, with any refund a whole one.
func (r Rules) Tells(story ...Outcome) bool {
	payment := Payment{Order: Order{Amount: 1}}
	for _, outcome := range story {
		if r.Allows(payment, Fact{Outcome: outcome}) != nil {
			return false
		}
		payment = payment.After(outcome)
	}
	return true
}
