package dialect

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// Event is one thing that a provider can announce.
type Event struct {
	// Name is the provider's own name for it, unique within the provider.
	Name string
	// Type is what {event} stands for, if that is not Name.
	Type    string
	Outcome books.Outcome
	// Kind tells apart payments whose events never mix, such as pay-ins and payouts.
	Kind string
	// Rails lists the only rails that carry it. Empty means all.
	Rails []string
	// PaymentField is where this event has the payment's id, if that is not Envelope.Fields.PaymentID.
	PaymentField string
	// With names the event whose fact this one tells of too. Only says when it is sent at all.
	With string
	Only []Condition
	// Optional says that a receiver need not know this type, so that refusing it only warns.
	Optional bool
	// Muted says that the endpoint is not subscribed to it.
	Muted bool
	// Object names the Object that its body holds, if any.
	Object string
	// Paths says where its body has each hole, such as amount, by the hole's name.
	Paths map[string]string
	// Variants holds every shape of its payload. The first is the default.
	Variants []Variant
}

// Variant is one shape of an event's payload.
type Variant struct {
	Name  string
	About lang.Text
	// Body is a whole sample body. Envelope.Fields says which of its values change per event.
	Body []byte
	// Holes says that strings in Body hold BodyHoles, which Compose fills in.
	Holes bool
	// Verbatim says that Body is a user's own, of which only the ids and the times are replaced.
	Verbatim bool
	// Assumed names what in this payload the provider does not document.
	Assumed lang.Text
	// OwnPaymentID says that the body carries a new id in place of the payment's.
	OwnPaymentID bool
	// Unsigned marks the event as it is sent before a key is registered.
	Unsigned bool
}

// Event finds an event by the provider's name for it, or by its outcome.
func (p *Provider) Event(name string) (Event, error) {
	name = strings.TrimSpace(name)
	for _, event := range p.Events {
		if strings.EqualFold(event.Name, name) {
			return event, nil
		}
	}
	if event, ok := p.EventFor(books.Outcome(strings.ToLower(name)), ""); ok {
		return event, nil
	}
	return Event{}, suggest.Unknown(lang.T("%s event", p.Name), name, p.EventNames())
}

// EventFor finds the first event that leads a fact with an outcome, of the given kind unless that is "".
func (p *Provider) EventFor(outcome books.Outcome, kind string) (Event, bool) {
	for _, event := range p.Events {
		if event.Outcome == outcome && event.With == "" && (kind == "" || event.Kind == kind) {
			return event, true
		}
	}
	return Event{}, false
}

// Outcomes lists the outcomes that the provider has.
func (p *Provider) Outcomes() []books.Outcome {
	var outcomes []books.Outcome
	for _, event := range p.Events {
		if !slices.Contains(outcomes, event.Outcome) {
			outcomes = append(outcomes, event.Outcome)
		}
	}
	return outcomes
}

// EventNames lists everything that Event accepts: the outcomes, then the provider's own names.
func (p *Provider) EventNames() []string {
	var names []string
	for _, outcome := range p.Outcomes() {
		names = append(names, string(outcome))
	}
	for _, event := range p.Events {
		if !slices.Contains(names, event.Name) {
			names = append(names, event.Name)
		}
	}
	return names
}

// Variant finds a variant by name; "" is the default.
func (e Event) Variant(name string) (Variant, error) {
	name = strings.TrimSpace(name)
	for _, variant := range e.Variants {
		if name == "" || strings.EqualFold(variant.Name, name) {
			return variant, nil
		}
	}
	return Variant{}, suggest.Unknown(lang.T("%s variant", e.Name), name, e.VariantNames())
}

// VariantNames lists the event's variants.
func (e Event) VariantNames() []string {
	names := make([]string, len(e.Variants))
	for i, variant := range e.Variants {
		names[i] = variant.Name
	}
	return names
}
