// Package books is the one model of a payment: orders, payments, facts and sums, which fact may
// follow which, and what a receiver should then hold. It is pure, and knows no provider.
package books

// Outcome is what happened to a payment, in words shared by all providers.
type Outcome string

// The outcomes. A payment starts as Pending, and some providers tell of that too.
const (
	Pending  Outcome = "pending"
	Settled  Outcome = "settled"
	Failed   Outcome = "failed"
	Reversed Outcome = "reversed"
	Expired  Outcome = "expired"
	Unknown  Outcome = "unknown"
)
