// Package books is the one model of a payment: orders, payments, facts and sums, which fact may
// follow which, and what a receiver should then hold. It is pure, and knows no provider.
package books

// Outcome is what happened to a payment, in words shared by all providers.
type Outcome string

// The outcomes. A payment starts as Pending, and some providers tell of that too.
const (
	Pending     Outcome = "pending"
	Unknown     Outcome = "unknown"
	Failed      Outcome = "failed"
	Expired     Outcome = "expired"
	Settled     Outcome = "settled"
	Reversed    Outcome = "reversed" // a refund, of the whole or of a part
	Disputed    Outcome = "disputed"
	DisputeWon  Outcome = "dispute-won"
	DisputeLost Outcome = "dispute-lost"
)

// Outcomes lists every outcome, each after those that can come before it.
func Outcomes() []Outcome {
	return []Outcome{Pending, Unknown, Failed, Expired, Settled, Disputed, DisputeWon, DisputeLost, Reversed}
}

// Open reports whether the payment may still settle or fail.
func (o Outcome) Open() bool { return o == Pending || o == Unknown }

// Prelude lists what must have happened to a payment before this can.
func (o Outcome) Prelude() []Outcome {
	switch o {
	case Reversed, Disputed:
		return []Outcome{Settled}
	case DisputeWon, DisputeLost:
		return []Outcome{Settled, Disputed}
	}
	return nil
}
