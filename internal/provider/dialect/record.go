package dialect

import (
	"encoding/json"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// LeadOf composes the message that leads a payment's latest fact, for a lookup to follow where none was
// sent. It is of the event with that name or, for "", of the outcome's first.
func (p *Provider) LeadOf(payment books.Payment, name string, at time.Time) (Message, bool) {
	event, err := p.Event(name)
	if err != nil {
		var has bool
		if event, has = p.EventFor(payment.Last().Outcome, payment.Kind); !has {
			return Message{}, false
		}
	}
	return p.Compose(event, event.Variants[0], Details{Payment: payment, At: at}), true
}

// RecordAfter returns what the lookup holds once a message's fact has followed the earlier ones of its payment.
func (p *Provider) RecordAfter(lead Message) []byte {
	lookup, earlier := p.API.Lookup, lead.Payment
	earlier.Facts = nil
	record := lookup.Pending(earlier)
	for _, fact := range lead.Payment.Facts[:max(0, len(lead.Payment.Facts)-1)] {
		earlier = earlier.With(fact)
		if message, has := p.LeadOf(earlier, "", earlier.CreatedAt); has {
			record = lookup.After(record, message)
		}
	}
	return lookup.After(record, lead)
}

// After is Apply that keeps the record JSON, though a user's own body need not be.
func (l *Lookup) After(record []byte, lead Message) []byte {
	if applied := l.Apply(record, lead); json.Valid(applied) {
		return applied
	}
	return record
}
