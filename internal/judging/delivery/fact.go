package delivery

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Fact is something that happens to a payment, and the events that tell of it.
type Fact struct {
	Of *Payment
	// Events are in the order that the provider sends them. There are none if the endpoint is subscribed to none.
	Events []*Event
	// Main is the one that was asked for, or another where that one is not sent.
	Main *Event

	lead     dialect.Message
	happened bool
}

// Event is one notice of a Fact, and how its delivery stands.
type Event struct {
	dialect.Message
	Attempts int
	// Last is its latest attempt, and Answer what came of that.
	Last   wire.Request
	Answer wire.Exchange
	// Acknowledged says that the provider took one of its attempts as delivered.
	Acknowledged bool

	first     *wire.Request
	firstKeys []dialect.Key
	firstAt   time.Duration
}

// Owed reports whether the provider would send the event again.
func (e *Event) Owed() bool { return e.Attempts > 0 && !e.Acknowledged }

// Acknowledged reports whether any of the fact's events was.
func (f *Fact) Acknowledged() bool {
	return slices.ContainsFunc(f.Events, func(event *Event) bool { return event.Acknowledged })
}

// Keep leaves out the events that are not wanted, unless that would leave none.
func (f *Fact) Keep(wanted func(*Event) bool) {
	if kept := slices.DeleteFunc(slices.Clone(f.Events), func(event *Event) bool { return !wanted(event) }); len(kept) > 0 {
		if f.Events = kept; !slices.Contains(kept, f.Main) {
			f.Main = kept[0]
		}
	}
}

// Plainly describes an outcome in its default variant and with only ASCII in its free text, so that
// a fault with accents shows in the checks that are about accents.
func Plainly(provider *dialect.Provider, outcome books.Outcome, kind string) (dialect.Happening, error) {
	event, has := provider.EventFor(outcome, kind)
	if !has {
		return dialect.Happening{}, lang.Errorf("%s has no event whose outcome is %s", provider.Name, outcome)
	}
	variant := event.Variants[0]
	variant.Body = dialect.Fill(variant.Body, provider.Envelope.Fields.Text, "Prueba de paydrill")
	return dialect.Happening{Event: event, Variant: variant}, nil
}

// Draft composes a payment's next fact, of which neither the books nor the lookup know until Commit.
// A forger's fact is never committed.
func (e *Engine) Draft(payment *Payment, happening dialect.Happening) (*Fact, error) {
	e.Follow(payment)
	happening.EveryEdit = e.options.Edits
	telling, err := e.options.Provider.Tell(payment.Payment, happening)
	if err != nil {
		return nil, err
	}
	fact := &Fact{Of: payment, lead: telling.Lead}
	for _, message := range telling.Messages {
		fact.Events = append(fact.Events, &Event{Message: message})
		e.use(message.SentID)
	}
	if len(fact.Events) > 0 {
		fact.Main = fact.Events[telling.Main]
	}
	return fact, nil
}

// Commit makes a drafted fact happen, once: from now on the books and the lookup agree with it. It sends nothing.
func (e *Engine) Commit(fact *Fact) {
	if fact.happened {
		return
	}
	payment, told := fact.Of, fact.lead.Payment
	if len(payment.Facts) == 0 {
		e.open(payment)
	}
	told.Facts = payment.Facts // others may have happened since the draft
	payment.Payment, fact.happened = told.With(fact.lead.Payment.Last()), true
	if fact.lead.Payment = payment.Payment; e.API != nil {
		e.API.Apply(fact.lead)
		for _, event := range fact.Events {
			e.API.Authentic(event.Message)
		}
	}
}

// Happen drafts a fact and commits it.
func (e *Engine) Happen(payment *Payment, happening dialect.Happening) (*Fact, error) {
	fact, err := e.Draft(payment, happening)
	if err == nil {
		e.Commit(fact)
	}
	return fact, err
}

// Twin returns an event as the provider sometimes sends it a second time, under a new id.
func (e *Engine) Twin(event *Event) *Event {
	envelope, twin := e.options.Provider.Envelope, &Event{Message: event.Message}
	twin.EventID = envelope.NewEventID()
	twin.Body = dialect.Fill(twin.Body, envelope.Fields.EventID, twin.EventID)
	if e.API != nil {
		e.API.Authentic(twin.Message)
	}
	return twin
}

// Announce makes the lookup agree with a message that was composed elsewhere.
func (e *Engine) Announce(message dialect.Message) {
	if e.API != nil {
		e.API.Announce(message)
	}
}
