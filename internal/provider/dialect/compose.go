package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Message is one event about one payment, before it is addressed and signed.
type Message struct {
	Event     string
	Variant   string
	Outcome   books.Outcome
	EventID   string
	PaymentID string
	// SentID is the payment id in the body: PaymentID, unless the variant has its own.
	SentID   string
	Body     []byte
	Unsigned bool
	// Payment is as it stands after the event's fact. It is not stored with the event: Recount restores it.
	Payment books.Payment
}

// Details are the particulars of a Message. All are optional.
type Details struct {
	EventID string
	// Payment is as it stands after the event's fact. Without it, the event is about a plain payment
	// with this PaymentID and this Amount, which is spelled as the provider does.
	Payment   books.Payment
	PaymentID string
	Amount    string
	At        time.Time
}

// NewPayment returns a plain payment of a kind, to which nothing has happened yet. An id or a currency may be "".
func (p *Provider) NewPayment(id, kind string, currency books.Currency) books.Payment {
	if id == "" {
		id = p.Envelope.NewPaymentID()
	}
	currency = cmp.Or(currency, p.Money.Currency)
	order := books.Order{Reference: id, Kind: kind, Amount: p.Money.UsualAmount(currency), Currency: currency, Live: p.Money.Live}
	if p.Money.Sample != "" {
		order = p.Money.Priced(order, p.Money.Sample)
	}
	return books.Payment{ID: id, Order: order}
}

// Compose fills a variant's body in.
func (p *Provider) Compose(event Event, variant Variant, details Details) Message {
	envelope, payment := p.Envelope, details.Payment
	if payment.ID == "" {
		payment = p.NewPayment(details.PaymentID, event.Kind, "")
		if details.Amount != "" {
			payment.Order = p.Money.Priced(payment.Order, details.Amount)
		}
		payment = payment.After(event.Prelude()...).After(event.Outcome)
	}
	message := Message{
		Event: event.Name, Variant: variant.Name, Outcome: event.Outcome, Unsigned: variant.Unsigned,
		EventID: details.EventID, PaymentID: payment.ID, SentID: payment.ID, Payment: payment,
	}
	if message.EventID == "" {
		message.EventID = envelope.NewEventID()
	}
	if variant.OwnPaymentID {
		message.SentID = envelope.NewPaymentID()
	}
	if details.At.IsZero() {
		details.At = time.Now()
	}

	body := variant.Body
	if !variant.Verbatim {
		body = p.withSums(body, payment)
	}
	if variant.Holes {
		shown := payment
		shown.ID = message.SentID
		body = filling{Provider: p, Payment: shown, eventID: message.EventID, now: details.At}.fill(body)
	}
	if event.Object != "" && !variant.Verbatim {
		body = withGiven(body, envelope.Fields.Object, event.Object, payment)
	}
	body = Fill(body, envelope.Fields.EventID, message.EventID)
	body = Fill(body, cmp.Or(event.PaymentField, envelope.Fields.PaymentID), message.SentID)
	for path, format := range envelope.Fields.Times {
		body = Fill(body, path, format.Format(details.At))
	}
	message.Body = body
	return message
}

// withSums serves the samples that hold real values, where others have holes.
func (p *Provider) withSums(body []byte, payment books.Payment) []byte {
	fields, amount := p.Envelope.Fields, p.Money.AmountOf(payment.Order)
	// A profile with no money section may have samples of several amounts, each of which stands.
	if sample := gjson.GetBytes(body, fields.Amount); amount != p.Money.Sample && sample.Exists() && !strings.HasPrefix(sample.Str, "{") {
		body = fields.WithAmount(body, amount)
	}
	if p.Envelope.Finish != nil {
		body = p.Envelope.Finish(body, payment)
	}
	return body
}

// CarriesAmount is false for a settlement's variant that leaves out the amount which its event usually has.
func (p *Provider) CarriesAmount(event Event, variant Variant) bool {
	path := p.Envelope.Fields.Amount
	return event.Outcome != books.Settled || path == "" || gjson.GetBytes(variant.Body, path).Exists() || !gjson.GetBytes(event.Variants[0].Body, path).Exists()
}

// Happening is a fact that is about to happen, and how to tell of it.
type Happening struct {
	Event Event
	// Variant is the event's default if it has no body.
	Variant Variant
	// Sum is what a refund gives back; 0 is all that is left.
	Sum int64
	// Alone leaves the fact's other events out.
	Alone bool
	// Edits change Event's body, and EveryEdit the body of each event. Both are sent as written.
	Edits, EveryEdit []Edit
	// Rewrite changes Event's body in any other way, before the edits.
	Rewrite func(body []byte) ([]byte, error)
	// EventID is Event's; it is a new one by default.
	EventID string
	At      time.Time
}

func (h Happening) variant() Variant {
	if h.Variant.Body == nil {
		return h.Event.Variants[0]
	}
	return h.Variant
}

// Telling is a fact that has happened, and the events that tell of it.
type Telling struct {
	// Messages are in the order that the provider sends them, and Main is the index of the one that was asked for.
	Messages []Message
	Main     int
	// Lead is the message that the lookup follows, whether or not it is sent. Its Payment is the books.
	Lead Message
}

// Tell records a fact in a payment's books, and composes its events. Where a variant or an edit
// says another sum than the books, the books follow it, so that nothing contradicts what is sent.
func (p *Provider) Tell(payment books.Payment, h Happening) (Telling, error) {
	details := Details{Payment: payment.With(books.Fact{Outcome: h.Event.Outcome, Sum: h.Sum}), EventID: h.EventID, At: h.At}
	main, err := p.changed(p.Compose(h.Event, h.variant(), details), h)
	if err != nil {
		return Telling{}, err
	}
	main.Payment = p.agreeing(details.Payment, main)
	details.Payment, details.EventID = main.Payment, ""

	telling := Telling{Lead: main}
	for _, event := range p.EventsOfFact(h.Event, payment) {
		message := main
		if event.Name != h.Event.Name && event.With != "" && (h.Alone || event.Muted) {
			continue // it is neither sent nor followed
		}
		if event.Name == h.Event.Name {
			telling.Main = len(telling.Messages)
		} else if message, err = p.Edited(p.Compose(event, event.Variants[0], details), h.EveryEdit); err != nil {
			return Telling{}, err
		}
		if event.With == "" {
			telling.Lead = message
		}
		if event.Name == h.Event.Name && (h.Alone || !event.Muted) || !h.Alone && !event.Muted {
			telling.Messages = append(telling.Messages, message)
		}
	}
	telling.Main = min(telling.Main, max(0, len(telling.Messages)-1))
	return telling, nil
}

// Edit is a change that a user asked for: a path, and its value as they typed it.
type Edit struct{ Path, Typed string }

// ParseEdits reads changes that are written path=value.
func ParseEdits(written []string) ([]Edit, error) {
	edits := make([]Edit, len(written))
	for i, text := range written {
		path, typed, ok := strings.Cut(text, "=")
		if edits[i] = (Edit{strings.TrimSpace(path), typed}); !ok || edits[i].Path == "" {
			return nil, lang.Errorf("%.100q is not path=value, such as payload.amount=100", text)
		}
	}
	return edits, nil
}

// Edited returns a message with edits made, under the ids that a receiver will then read in it.
func (p *Provider) Edited(message Message, edits []Edit) (_ Message, err error) {
	if len(edits) == 0 {
		return message, nil
	}
	for _, edit := range edits {
		if message.Body, err = edit.Apply(message.Body); err != nil {
			return message, err
		}
	}
	return p.underItsIDs(message), nil
}

// changed makes a user's changes to the event that they asked for.
func (p *Provider) changed(message Message, h Happening) (_ Message, err error) {
	if h.Rewrite != nil {
		if message.Body, err = h.Rewrite(message.Body); err != nil {
			return message, err
		}
		message = p.underItsIDs(message)
	}
	return p.Edited(message, slices.Concat(h.EveryEdit, h.Edits))
}

func (p *Provider) underItsIDs(message Message) Message {
	message.EventID = cmp.Or(field(message.Body, p.Envelope.Fields.EventID), message.EventID)
	message.SentID = cmp.Or(p.PaymentIDIn(message.Body), message.SentID)
	return message
}
