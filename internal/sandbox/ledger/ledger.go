// Package ledger is a payment's books as the sandbox keeps them: in schedule time, with facts that are still to come.
package ledger

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// MaxEntries is how many entries a payment keeps.
const MaxEntries = 100

// Ledger is one payment. Its JSON is stored in data folders.
type Ledger struct {
	// Payment has no Facts of its own: At gives it those of the Entries.
	Payment books.Payment `json:"payment"`
	Rail    string        `json:"rail,omitempty"`
	// Entries are in the order that they happen.
	Entries []Entry `json:"entries,omitempty"`
}

// Entry is a fact, and how it was told.
type Entry struct {
	books.Fact
	At time.Time `json:"at"`
	// Again says that it tells of the fact before it once more.
	Again bool `json:"again,omitempty"`
	// Event names the event that the lookup follows, and EventID is its id if it was sent.
	Event   string `json:"event,omitempty"`
	EventID string `json:"eventId,omitempty"`
}

// Repeats reports whether the entry adds no fact to a payment.
func (e Entry) Repeats(payment books.Payment) bool {
	return e.Again && len(payment.Facts) > 0 && payment.Last().Outcome == e.Outcome
}

// Enter returns a payment after the entry.
func (e Entry) Enter(payment books.Payment) books.Payment {
	if e.Repeats(payment) {
		payment.Facts = payment.Facts[:len(payment.Facts)-1]
	}
	return payment.With(e.Fact)
}

// Until returns the entries that have happened by a moment.
func (l *Ledger) Until(moment time.Time) []Entry {
	if coming := slices.IndexFunc(l.Entries, func(e Entry) bool { return e.At.After(moment) }); coming >= 0 {
		return l.Entries[:coming]
	}
	return l.Entries
}

// At returns the payment as it stands at a moment.
func (l *Ledger) At(moment time.Time) books.Payment {
	payment := l.Payment
	for _, entry := range l.Until(moment) {
		payment = entry.Enter(payment)
	}
	return payment
}

// CheckLatest refuses a moment after which something is already set to happen, since its events are already written.
func (l *Ledger) CheckLatest(moment time.Time) error {
	if coming := l.Entries[len(l.Until(moment)):]; len(coming) > 0 {
		return lang.Errorf("the payment is set to become %s at %s; advance the clock past that first", coming[0].Outcome, coming[0].At.UTC().Format(time.RFC3339))
	}
	return nil
}

// Presume enters, with no event, whatever must have happened before an event and has not.
func (l *Ledger) Presume(event dialect.Event, at time.Time) {
	for _, outcome := range event.Prelude() {
		if !l.At(at).Had(outcome) {
			l.insert(Entry{Fact: books.Fact{Outcome: outcome}, At: at})
		}
	}
}

// Tell makes a fact happen, and composes its events. An event for the fact that happened last tells of that one again.
func (l *Ledger) Tell(p *dialect.Provider, h dialect.Happening, at time.Time) (dialect.Telling, error) {
	l.Presume(h.Event, at)
	before := l.At(at)
	last := before.Last()
	again := len(before.Facts) > 0 && last.Outcome == h.Event.Outcome
	if again && last.Outcome == books.Reversed {
		if again = h.Sum == 0 && (h.Event.With != "" || before.Moved() == 0); again && before.Moved() > 0 {
			h.Sum = last.Sum
		}
	}
	if again {
		before.Facts = before.Facts[:len(before.Facts)-1]
	}
	telling, err := p.Tell(before, h)
	if err != nil {
		return telling, err
	}
	lead := telling.Lead
	entry := Entry{Fact: lead.Payment.Last(), At: at, Again: again, Event: lead.Event}
	if slices.ContainsFunc(telling.Messages, func(sent dialect.Message) bool { return sent.Event == lead.Event }) {
		entry.EventID = lead.EventID
	}
	l.Payment.Order = lead.Payment.Order
	l.insert(entry)
	return telling, l.trim()
}

func (l *Ledger) insert(entry Entry) {
	l.Entries = slices.Insert(l.Entries, len(l.Until(entry.At)), entry)
}

// trim forgets the oldest entries that later ones make needless. No sum changes.
func (l *Ledger) trim() error {
	for i := 0; len(l.Entries) > MaxEntries; {
		if i == len(l.Entries) {
			return lang.Errorf("the payment has too many refunds; the limit is %d facts", MaxEntries)
		}
		entry := l.Entries[i]
		if (entry.Again || entry.Sum == 0) && slices.ContainsFunc(l.Entries[i+1:], func(later Entry) bool { return later.Outcome == entry.Outcome }) {
			l.Entries = slices.Delete(l.Entries, i, i+1)
		} else {
			i++
		}
	}
	return nil
}

// Record returns what the provider's lookup holds at a moment. It follows the bodies of the payment's
// events, so that it agrees with a variant or an edit.
func (l *Ledger) Record(p *dialect.Provider, events []dialect.StoredEvent, moment time.Time) []byte {
	payment := l.Payment
	record := p.API.Lookup.Pending(payment)
	for _, entry := range l.Until(moment) {
		payment = entry.Enter(payment)
		if sent := slices.IndexFunc(events, func(event dialect.StoredEvent) bool { return event.EventID == entry.EventID }); sent >= 0 {
			lead := events[sent].Message
			lead.Payment = payment
			record = p.API.Lookup.After(record, lead)
		} else if lead, has := p.LeadOf(payment, entry.Event, entry.At); has {
			record = p.API.Lookup.After(record, lead)
		}
	}
	return record
}
