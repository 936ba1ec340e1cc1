package control

import (
	"encoding/json"
	"time"
)

// Payment is a payment with what was said and asked about it.
type Payment struct {
	ID string `json:"id"`
	// Outcome is that of the latest fact, or pending.
	Outcome  string `json:"outcome"`
	Order    Order  `json:"order"`
	Checkout bool   `json:"checkout,omitempty"`
	// IDs holds the ids of its objects by their names, such as charge.
	IDs map[string]string `json:"ids,omitempty"`
	// Facts are those that have happened, oldest first.
	Facts []Fact `json:"facts"`
	// Moved is what the provider has moved, before its fee: the amount once it is settled, less Refunded, or nothing after a lost dispute.
	Moved    Sum `json:"moved"`
	Refunded Sum `json:"refunded"`
	// Record is what the provider's lookup holds, if it has one.
	Record json.RawMessage `json:"record,omitempty"`
	// Events holds the latest 100 in brief, and Lookups the latest 100, both oldest first.
	Events  []Event  `json:"events"`
	Lookups []Lookup `json:"lookups"`
}

// Order is what a payment is for.
type Order struct {
	Reference string            `json:"reference"`
	Kind      string            `json:"kind,omitempty"`
	Amount    Sum               `json:"amount"`
	Currency  string            `json:"currency"`
	Customer  string            `json:"customer,omitempty"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	Live      bool              `json:"live,omitempty"`
	// Payments holds the ids of the latest 100 payments with this reference, oldest first.
	Payments []string `json:"payments"`
}

// Fact is one thing that happened to a payment.
type Fact struct {
	Outcome string    `json:"outcome"`
	At      time.Time `json:"at"`
	// Refund is what a reversal gave back, and Moved what had moved after this fact.
	Refund Sum `json:"refund,omitzero"`
	Moved  Sum `json:"moved"`
}

// Sum is some money, in minor units and as a person reads it, such as "1250.00 MXN".
type Sum struct {
	Minor int64  `json:"minor"`
	Text  string `json:"text"`
}

// Lookup is one reading of a payment through the provider's API.
type Lookup struct {
	At time.Time `json:"at"`
	// Status is what the sandbox answered, and Outcome where the payment stood if that was 200.
	Status  int    `json:"status"`
	Outcome string `json:"outcome,omitempty"`
}
