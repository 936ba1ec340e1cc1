package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Store keeps the payments behind a provider's routes: the sandbox is one, and the API of a run is
// another. It is as one Call sees it, and calls that write take turns.
type Store interface {
	// Put keeps a new payment, or a change to a known one's order or to what was given for it.
	Put(payment books.Payment) (Entry, error)
	// Find takes the id of a payment or of any of its objects. NoSuch says that there is none.
	Find(id string) (Entry, error)
	// List returns the latest MaxListed payments of an order, or of all if reference is "", newest first.
	List(reference string) ([]Entry, error)
	// Happen puts a payment and makes a fact happen to it. Its events go out after the reply.
	Happen(payment books.Payment, fact books.Fact) (Entry, error)
	// Attempt puts a payment whose money the app has asked to move. The store decides what becomes
	// of it; usual is what the provider would do, if that depends on the call.
	Attempt(payment books.Payment, usual ...Step) (Entry, error)

	// Save keeps an object that belongs to no payment, such as a customer. Saved returns the one
	// with an id or, for "", the latest MaxListed, newest first.
	Save(id string, object json.RawMessage) error
	Saved(id string) ([]json.RawMessage, error)

	Event(id string) (StoredEvent, error)
	// LatestEvents returns at most MaxListed, newest first.
	LatestEvents() ([]StoredEvent, error)
}

// MaxListed is how far back a list or a search goes.
const MaxListed = 1000

// Entry is a payment as a Store has it.
type Entry struct {
	books.Payment
	// Record is what the Lookup shows of it.
	Record []byte
}

// NoSuch makes the Refusal of an id that names nothing.
func NoSuch(noun, id string) error {
	return Refuse(http.StatusNotFound, "not_found", "there is no %s %.100q", lang.Recognise(noun, lang.T("payment"), lang.T("event")), id)
}

// IsMissing reports whether an error says that an id names nothing.
func IsMissing(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Status == http.StatusNotFound
}

// NewEntry returns a payment to which nothing has happened, with its record.
func (p *Provider) NewEntry(payment books.Payment) Entry {
	if p.API.Lookup == nil {
		return Entry{Payment: payment}
	}
	return Entry{Payment: payment, Record: p.API.Lookup.Pending(payment)}
}

// Ordered returns a new payment for an order that an app made through the API.
func (p *Provider) Ordered(order books.Order) books.Payment {
	id := p.Envelope.NewPaymentID()
	order.Reference, order.Live = cmp.Or(order.Reference, id), order.Live || p.Money.Live
	return books.Payment{ID: id, Order: order, CreatedAt: time.Now()}
}

// Allows says why a fact cannot be a payment's next, if it cannot.
func (p *Provider) Allows(payment books.Payment, fact books.Fact) error {
	return p.Possible(payment.Kind).Allows(payment, fact)
}

// Give notes a value that the app gave, at each key such as "charge.description".
func Give(payment *books.Payment, value any, keys ...string) {
	encoded, _ := json.Marshal(value) // it was decoded from a request, so it encodes
	given := map[string]json.RawMessage{}
	maps.Copy(given, payment.Given) // other copies of the payment share the old map
	for _, key := range keys {
		given[key] = encoded
	}
	payment.Given = given
}

// Given returns what Give noted.
func Given(payment books.Payment, key string) gjson.Result {
	return gjson.ParseBytes(payment.Given[key])
}

// Shown returns one of a payment's objects, the same each time that it is asked for.
func (p *Provider) Shown(name string, payment books.Payment) []byte {
	object, _ := p.Object(name)
	return p.Show(object, payment, cmp.Or(payment.CreatedAt, time.Now()))
}

// Recorded returns a payment's record, with what the app gave for the object that it stands for.
func (e Entry) Recorded(object string) []byte { return withGiven(e.Record, "", object, e.Payment) }

// Refunds returns a payment as it stood after each of its refunds, newest first.
func Refunds(payment books.Payment) (after []books.Payment) {
	for i, fact := range slices.Backward(payment.Facts) {
		if fact.Outcome == books.Reversed {
			then := payment
			then.Facts = payment.Facts[:i+1]
			after = append(after, then)
		}
	}
	return after
}

// With returns an object with values set, given as a path and its value in turn.
func With(object []byte, pairs ...any) []byte {
	for pair := range slices.Chunk(pairs, 2) {
		value, _ := json.Marshal(pair[1]) // callers pass only what encodes
		if changed, err := SetJSON(object, pair[0].(string), value); err == nil {
			object = changed
		}
	}
	return object
}
