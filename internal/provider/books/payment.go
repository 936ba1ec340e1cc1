package books

import (
	"encoding/json"
	"slices"
	"time"
)

// Order is what an app wants paid. Its JSON is stored in data folders.
type Order struct {
	Reference string `json:"reference"`
	// Kind tells apart payments whose events never mix, such as pay-ins and payouts.
	Kind   string `json:"kind,omitempty"`
	Amount int64  `json:"amountMinor"`
	// Typed is the amount as someone wrote it for the provider, where the provider would not spell Amount so.
	Typed    string            `json:"typed,omitempty"`
	Currency Currency          `json:"currency"`
	Customer string            `json:"customer,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Live     bool              `json:"live,omitempty"`
}

// Payment is one attempt at an order. It is a value: With returns a new one.
type Payment struct {
	ID string `json:"id"`
	// Order is as the provider has it. A payer who tampers can make it differ from the app's.
	Order
	// Checkout says that it was made through the provider's own payment page.
	Checkout  bool      `json:"checkout,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// Given holds what else the app told the provider, as JSON by "object.path". No sum depends on it.
	Given map[string]json.RawMessage `json:"given,omitempty"`
	Facts []Fact                     `json:"facts,omitempty"`
}

// Fact is one thing that happened to a payment.
type Fact struct {
	Outcome Outcome `json:"outcome"`
	// Sum is what a refund gave back.
	Sum int64 `json:"sum,omitempty"`
}

// With returns the payment after a fact, whether or not Rules allow it. A refund with no sum is of all that is left.
func (p Payment) With(fact Fact) Payment {
	if fact.Outcome == Reversed && fact.Sum == 0 {
		fact.Sum = p.Amount - p.Refunded()
	}
	p.Facts = append(slices.Clip(p.Facts), fact)
	return p
}

// After returns the payment after some outcomes.
func (p Payment) After(outcomes ...Outcome) Payment {
	for _, outcome := range outcomes {
		p = p.With(Fact{Outcome: outcome})
	}
	return p
}

// Last returns the latest fact, which for a new payment is that it is pending.
func (p Payment) Last() Fact {
	if len(p.Facts) == 0 {
		return Fact{Outcome: Pending}
	}
	return p.Facts[len(p.Facts)-1]
}

// Count says how often something has happened.
func (p Payment) Count(outcome Outcome) (count int) {
	for _, fact := range p.Facts {
		if fact.Outcome == outcome {
			count++
		}
	}
	return count
}

// Had reports whether something has happened.
func (p Payment) Had(outcome Outcome) bool { return p.Count(outcome) > 0 }

// Refunded is the running total of the refunds.
func (p Payment) Refunded() (total int64) {
	for _, fact := range p.Facts {
		if fact.Outcome == Reversed {
			total += fact.Sum
		}
	}
	return min(total, p.Amount)
}

// Moved is what the provider has moved, before its fee. Money in an open dispute still counts.
func (p Payment) Moved() int64 {
	if !p.Had(Settled) || p.Had(DisputeLost) {
		return 0
	}
	return p.Amount - p.Refunded()
}
