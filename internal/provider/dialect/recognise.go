package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// Content is what a body says. Whatever it does not say is zero.
type Content struct {
	// Type is as the body has it, known to us or not.
	Type, EventID, PaymentID string
	// Event and Variant are those whose sample it is most like. There are none for a type or a status that we do not know.
	Event   Event
	Variant Variant
	// Outcome is the event's, unless the provider's bodies look the same for several.
	Outcome   books.Outcome
	Reference string
	Currency  books.Currency
	// Amount is the payment's, Refund is this refund's, and Refunded is their running total, all in minor units.
	Amount, Refund, Refunded int64
}

// Recogniser reads bodies of one provider. It is safe for concurrent use.
type Recogniser struct {
	provider *Provider
	byType   map[string]*family
}

// family is the samples that share a type.
type family struct {
	samples []sample
	// deciding lists the paths, such as a status, at which no two outcomes have the same value.
	deciding []string
	mixed    bool
}

type sample struct {
	event   Event
	variant Variant
	leaves  map[string]string
}

// Recogniser studies the provider's samples once, for reading many bodies.
func (p *Provider) Recogniser() *Recogniser {
	r := &Recogniser{provider: p, byType: map[string]*family{}}
	events := p.Events
	if p.TestEvent != nil {
		events = append(slices.Clip(events), *p.TestEvent)
	}
	for _, event := range events {
		for _, variant := range event.Variants {
			name := field(variant.Body, p.Envelope.Fields.Type)
			r.byType[name] = cmp.Or(r.byType[name], &family{})
			r.byType[name].samples = append(r.byType[name].samples, sample{event, variant, Leaves(variant.Body)})
		}
	}
	for _, f := range r.byType {
		f.mixed = slices.ContainsFunc(f.samples, func(s sample) bool { return s.event.Outcome != f.samples[0].event.Outcome })
		for path := range f.samples[0].leaves {
			if f.mixed && f.decides(path) {
				f.deciding = append(f.deciding, path)
			}
		}
	}
	return r
}

func (f *family) decides(path string) bool {
	outcomes := map[string]books.Outcome{}
	for _, s := range f.samples {
		value, has := s.leaves[path]
		if other, taken := outcomes[value]; !has || taken && other != s.event.Outcome {
			return false
		}
		outcomes[value] = s.event.Outcome
	}
	return true
}

// Read is for one body. For many, keep a Recogniser.
func (p *Provider) Read(body []byte) Content { return p.Recogniser().Read(body) }

// EventIn returns the event that a body announces. A release exported it, through providers.Provider.
func (p *Provider) EventIn(body []byte) (Event, bool) {
	event := p.Read(body).Event
	return event, event.Name != ""
}

// Read says what a body tells of.
func (r *Recogniser) Read(body []byte) Content {
	p, fields := r.provider, r.provider.Envelope.Fields
	content := Content{Type: field(body, fields.Type), EventID: field(body, fields.EventID), PaymentID: p.PaymentIDIn(body)}
	f := r.byType[content.Type]
	if f == nil {
		return content
	}
	leaves, best := Leaves(body), -1
	for _, s := range f.samples {
		decided := len(slices.DeleteFunc(slices.Clone(f.deciding), func(path string) bool { return leaves[path] != s.leaves[path] }))
		if score := decided<<20 + likeness(s.leaves, leaves); score > best && (decided > 0 || f.deciding == nil) {
			content.Event, content.Variant, best = s.event, s.variant, score
		}
	}
	if best < 0 {
		content.readMoney(p, f.samples[0].event, body, p.Money.Currency)
		return content
	}
	alike := func(s sample) bool {
		return s.event.Outcome != content.Event.Outcome && likeness(s.leaves, leaves) == best
	}
	if f.deciding != nil || !slices.ContainsFunc(f.samples, alike) {
		content.Outcome = content.Event.Outcome
	}
	content.readMoney(p, content.Event, body, p.Money.Currency)
	return content
}

// likeness is higher the more of a sample's paths and values another body has.
func likeness(sample, other map[string]string) int {
	score := 1 << 10
	for path, value := range sample {
		switch found, has := other[path]; {
		case !has:
			score--
		case found == value:
			score += 2
		case (found == "null") == (value == "null"):
			score++
		}
	}
	return score
}

func (c *Content) readMoney(p *Provider, event Event, body []byte, usual books.Currency) {
	value := func(hole string) string { return field(body, event.Paths[hole]) }
	c.Reference = value("reference")
	c.Currency = cmp.Or(books.Currency(strings.ToUpper(value("currency"))), usual)
	sum := func(spelled string) int64 {
		sum, _ := p.Money.Parse(spelled, c.Currency) // what is not a sum is not said
		return sum
	}
	c.Amount, c.Refund, c.Refunded = sum(value("amount")), sum(value("refund")), sum(value("refunded"))
	if path := p.Envelope.Fields.Amount; event.Paths["amount"] == "" && event.Paths["refund"] != path {
		c.Amount = sum(field(body, path))
	}
	if event.Outcome != books.Reversed || c.Refund+c.Refunded > 0 {
		return
	}
	// With no holes, a share that a settlement lacks and a reversal has is what went back.
	settled, _ := p.EventFor(books.Settled, event.Kind)
	for _, path := range p.Envelope.Fields.Shares {
		if share := sum(field(body, path)); share > 0 && gjson.GetBytes(settled.Variants[0].Body, path).Float() == 0 {
			c.Refunded = min(cmp.Or(c.Refunded, share), share)
		}
	}
}

// Recount returns a payment after the fact that a stored message tells of. Another event of the same fact adds none.
func (p *Provider) Recount(payment books.Payment, message Message) books.Payment {
	event, err := p.Event(message.Event)
	if err != nil {
		return payment
	}
	var content Content
	content.readMoney(p, event, message.Body, payment.Currency)
	last := payment.Last()
	same := len(payment.Facts) > 0 && last.Outcome == event.Outcome
	if same && event.Outcome == books.Reversed {
		same = event.With != "" && content.Refund == last.Sum || content.Refunded == payment.Refunded()
	}
	if !same {
		payment = payment.With(books.Fact{Outcome: event.Outcome})
	}
	return p.agreeing(payment, message)
}

// agreeing returns a payment whose latest fact is a message's, with the sums that the message says.
func (p *Provider) agreeing(payment books.Payment, message Message) books.Payment {
	event, err := p.Event(message.Event)
	if err != nil {
		return payment
	}
	var said Content
	said.readMoney(p, event, message.Body, payment.Currency)
	last := payment.Last()
	payment.Facts = payment.Facts[:len(payment.Facts)-1]
	if last.Outcome == books.Reversed && last.Sum == payment.Amount-payment.Refunded() {
		last.Sum = 0 // all that is left, whatever the amount now is
	}
	payment.Currency, payment.Reference = said.Currency, cmp.Or(said.Reference, payment.Reference)
	if said.Amount != 0 && said.Amount != payment.Amount {
		payment.Amount, payment.Typed = said.Amount, ""
	}
	if last.Outcome == books.Reversed {
		last.Sum = cmp.Or(max(0, said.Refunded-payment.Refunded()), said.Refund, last.Sum)
	}
	return payment.With(last)
}

// OutcomeInLookup returns the outcome that a reply of the payment lookup shows.
func (p *Provider) OutcomeInLookup(reply []byte) books.Outcome {
	lookup, actual := p.API.Lookup, Leaves(reply)
	payment := p.NewPayment("", "", "")
	payment.CreatedAt = time.Unix(0, 0)
	pending := lookup.Pending(payment)
	found, best := books.Pending, likeness(Leaves(lookup.Reply(pending)), actual)
	try := func(event Event, prelude ...books.Outcome) {
		record, after := pending, payment
		for _, outcome := range append(prelude, event.Outcome) {
			step, _ := p.EventFor(outcome, event.Kind)
			step, after = choose(outcome == event.Outcome, event, step), after.After(outcome)
			if step.With == "" && step.Variants != nil {
				record = lookup.Apply(record, p.Compose(step, step.Variants[0], Details{Payment: after, At: payment.CreatedAt}))
			}
		}
		if score := likeness(Leaves(lookup.Reply(record)), actual); event.With == "" && score > best {
			found, best = event.Outcome, score
		}
	}
	for _, event := range p.Events {
		if try(event, event.Prelude()...); event.Outcome == books.Failed { // the lookup may overrule a settlement, whose fields stay
			try(event, books.Settled)
		}
	}
	return found
}
