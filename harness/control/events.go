// Package control holds the types of the sandbox's control API, and a client for it.
// Times are schedule time, except inside a wire.Exchange.
package control

import (
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Emit asks for events. Only Event is needed.
type Emit struct {
	// Event is an outcome, such as settled, or the provider's own name for the event.
	Event   string `json:"event"`
	Variant string `json:"variant,omitempty"`
	// PaymentID may be any text, or any id of a known payment. Without it, each event is about a new payment.
	PaymentID string `json:"paymentId,omitempty"`
	Rail      string `json:"rail,omitempty"`
	// Amount also mends the fields that follow from it. A known payment keeps its own by default.
	Amount string `json:"amount,omitempty"`
	// Currency, Reference, Customer and Metadata are the order's. Two payments with one Reference are for one order.
	Currency  string            `json:"currency,omitempty"`
	Reference string            `json:"reference,omitempty"`
	Customer  string            `json:"customer,omitempty"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	// Checkout says that the payment was made on the provider's own page, so that each outcome sends all its events.
	Checkout bool `json:"checkout,omitempty"`
	// AllEvents sends every event that tells of the same fact as Event.
	AllEvents bool `json:"allEvents,omitempty"`
	// Refund is what a reversal gives back, spelled like Amount or as "30.00 MXN". It is all that is left by default.
	Refund string `json:"refund,omitempty"`
	// Body replaces the variant's body, byte for byte. The ids in it become the event's.
	Body string `json:"body,omitempty"`
	// Set gives JSON values by their paths in the body, such as payload.amount.
	Set map[string]any `json:"set,omitempty"`
	// Edits are written path=value, as a person types them: a string in the body stays a string.
	Edits    []string `json:"edits,omitempty"`
	Unsigned bool     `json:"unsigned,omitempty"`
	// After is how much schedule time passes before the event happens.
	After Duration `json:"after,omitempty"`
	// Count is 1 by default.
	Count int `json:"count,omitempty"`
}

// Emitted names the events that were stored.
type Emitted struct {
	Events []EventRef `json:"events"`
}

// EventRef names an event and its payment.
type EventRef struct {
	ID        string `json:"id"`
	PaymentID string `json:"paymentId"`
}

// Preview is the event that an Emit would make.
type Preview struct {
	Type    string `json:"type"`
	Variant string `json:"variant"`
	Rail    string `json:"rail,omitempty"`
	Body    string `json:"body"`
}

// Status is where an event stands.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Published Status = "published"
	Dead      Status = "dead"
)

// Event is a stored event.
type Event struct {
	ID        string `json:"id"`
	PaymentID string `json:"paymentId"`
	// Type is the provider's name for the event, and Outcome the word that all providers share.
	Type     string `json:"type"`
	Outcome  string `json:"outcome"`
	Variant  string `json:"variant"`
	Rail     string `json:"rail,omitempty"`
	Unsigned bool   `json:"unsigned,omitempty"`
	Status   Status `json:"status" jsonschema:"enum=pending,enum=published,enum=dead"`
	// Fault is delay or reorder, if one of them held the first attempt back.
	Fault         string    `json:"fault,omitempty"`
	CreatedAt     time.Time `json:"createdAt"`
	NextAttemptAt time.Time `json:"nextAttemptAt,omitzero"`
	// FinishedAt is when it became published or dead.
	FinishedAt   time.Time `json:"finishedAt,omitzero"`
	AttemptCount int       `json:"attemptCount"`
	// LastStatus is the receiver's latest answer; if it gave none, LastError says why.
	LastStatus int    `json:"lastStatus,omitempty"`
	LastError  string `json:"lastError,omitempty"`
	// Body and Attempts are left out of a brief list. Attempts holds the latest 200, oldest first.
	Body     string    `json:"body,omitempty"`
	Attempts []Attempt `json:"attempts,omitzero"`
}

// Attempt is one delivery, with its exact request and response.
type Attempt struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	OK     bool      `json:"ok"`
	// Fault is drop for an attempt that was never sent, and duplicate for the second copy of one.
	Fault string `json:"fault,omitempty"`
	wire.Exchange
}

// Query picks a page of events, newest first. The zero value is the first page of them all.
type Query struct {
	Status    Status
	Type      string
	PaymentID string
	// Search is a whole id, or text in an event's ids, type, variant, body or last error.
	Search string
	// Cursor is the NextCursor of the page before. Limit is 50 by default, and at most 100.
	Cursor string
	Limit  int
	// Brief leaves bodies and attempts out.
	Brief bool
}

// Page is a Query's answer. Only the last one has no NextCursor; a search may give empty ones before it.
type Page struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"nextCursor,omitempty"`
}

// Requeued counts the dead events that were made pending again.
type Requeued struct {
	Requeued int `json:"requeued"`
}
