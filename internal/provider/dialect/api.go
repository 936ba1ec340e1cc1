package dialect

import (
	"github.com/paydrill/paydrill/internal/provider/books"
)

// API is the part of a provider that receivers call.
type API struct {
	// JWKSPath is where public keys are published, if they are.
	JWKSPath string
	// CreatePath is where a POST issues a new payment, if there is such a route.
	CreatePath string
	Lookup     *Lookup

	// KeyHeader carries the API key, and IdempotencyHeader the key that makes a write safe to repeat.
	KeyHeader         string
	IdempotencyHeader string
	// Routes are the sandbox's routes besides JWKSPath and Lookup, which it serves by itself.
	Routes []Route
	// Hosted names the object by which an app knows a payment that is made on the provider's own page.
	Hosted string
	// Reads are those among the Routes that a profile declares.
	Reads []Read
	// Needs lists the objects that the Routes show.
	Needs []string
	// Problem words a refusal in the provider's style. It is optional.
	Problem func(Refusal) []byte
	// Replayed, if set, is the header that marks a repeated answer. A key is then refused for another request than its first.
	Replayed string
	// MagicAmounts give a created payment another life than the usual one.
	MagicAmounts map[string][]Step
}

// Lookup is the route that reads a payment back. A payment is kept as a record: JSON in the
// provider's own shape.
type Lookup struct {
	// Path holds {id}.
	Path string
	// Wins says that the state read back overrules the webhook's.
	Wins bool
	// Optional says that a receiver need not read payments back.
	Optional bool
	// Pending returns the record of a payment that has had no event.
	Pending func(payment books.Payment) []byte
	// Apply returns a record as it stands after the message that leads a fact.
	Apply func(record []byte, message Message) []byte
	// Reply wraps a record as the route answers it.
	Reply func(record []byte) []byte
}
