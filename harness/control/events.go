// Package control holds the types of the sandbox's control API, and a client for it.
// Times are schedule time, except inside a wire.Exchange.
package control

import (
	"encoding/json"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Emit asks for events. Only Event is needed.
type Emit struct {
	// Event is an outcome, such as settled, or the provider's own name for the event.
	Event   string `json:"event"`
	Variant string `json:"variant,omitempty"`
	// PaymentID may be any text. Without it, each event is about a new payment.
	PaymentID string `json:"paymentId,omitempty"`
	Rail      string `json:"rail,omitempty"`
	// Amount also mends the fields that follow from it. A known payment keeps its own by default.
	Amount string `json:"amount,omitempty"`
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

// Payment is a payment with what was said and asked about it.
type Payment struct {
	ID string `json:"id"`
	// Outcome is that of the latest event that has happened, or pending.
	Outcome string `json:"outcome"`
	// Record is what the provider's lookup holds, if it has one.
	Record json.RawMessage `json:"record,omitempty"`
	// Events holds the latest 100 in brief, and Lookups the latest 100, both oldest first.
	Events  []Event  `json:"events"`
	Lookups []Lookup `json:"lookups"`
}

// Lookup is one reading of a payment through the provider's API.
type Lookup struct {
	At time.Time `json:"at"`
	// Status is what the sandbox answered, and Outcome where the payment stood if that was 200.
	Status  int    `json:"status"`
	Outcome string `json:"outcome,omitempty"`
}
