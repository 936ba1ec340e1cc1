package ledger

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// Version1 is what a version-1 data folder kept of a payment that was made through the provider's API.
// Of any other, it kept only the events.
type Version1 struct {
	Amount string `json:"amount"`
	// Fields holds the JSON that its events carry, by path.
	Fields map[string]json.RawMessage `json:"fields"`
}

// Recount works the ledger out from the payment's events, in the order that they happen.
func (v Version1) Recount(p *dialect.Provider, id string, events []dialect.StoredEvent) *Ledger {
	l, fields := &Ledger{Payment: p.NewPayment(id, "", "")}, p.Envelope.Fields
	if l.Payment.Given = v.Fields; fields.TextIsReference {
		l.Payment.Reference = cmp.Or(gjson.ParseBytes(v.Fields[fields.Text]).Str, id)
	}
	if v.Amount != "" {
		l.Payment.Order = p.Money.Priced(l.Payment.Order, v.Amount)
	}
	for _, stored := range events {
		if stored.Outcome == "" { // a test event
			continue
		}
		entry := Entry{Fact: books.Fact{Outcome: stored.Outcome}, At: stored.CreatedAt, Event: stored.Event, EventID: stored.EventID}
		if event, err := p.Event(stored.Event); err == nil { // a profile may have lost it since
			l.Presume(event, entry.At)
			before := l.At(entry.At)
			after := p.Recount(before, stored.Message)
			entry.Fact, entry.Again = after.Last(), len(after.Facts) == len(before.Facts)
			l.Payment.Order, l.Payment.Kind = after.Order, event.Kind
		}
		l.Rail, l.Payment.CreatedAt = stored.Rail, cmp.Or(l.Payment.CreatedAt, stored.CreatedAt)
		l.insert(entry)
	}
	return l
}
