// Package send composes the events that a user asks for, and sends each as the provider would.
package send

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// Choice says what to send.
type Choice struct {
	// Event is an outcome, an event's name, or test. It may be "" with AllVariants or a Body.
	Event, Variant string
	// AllVariants sends each authentic variant, and AllEvents every event that tells of the same fact.
	AllVariants, AllEvents bool
	PaymentID, EventID     string
	Order                  dialect.Particulars
	// Refunds are the sums of a reversal's parts, which are sent in turn.
	Refunds []string
	// Edits are written path=value. They and Body, which BodyName labels, change only the event that Event names.
	Edits    []string
	Body     []byte
	BodyName string
	Unsigned bool
}

// facts composes what was chosen, in the order that it is sent.
func (c Choice) facts(provider *dialect.Provider) (facts []dialect.Telling, err error) {
	if c.EventID != "" && len(c.Refunds) > 1 {
		return nil, lang.Errorf("each refund needs an event id of its own; leave --event-id out, or give one --refund")
	}
	events, err := c.events(provider)
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		variants, err := c.variants(event)
		if err != nil {
			return nil, err
		}
		for _, variant := range variants {
			story, err := c.story(provider, event, variant)
			if err != nil {
				return nil, err
			}
			facts = append(facts, story...)
		}
	}
	return facts, nil
}

func (c Choice) events(provider *dialect.Provider) ([]dialect.Event, error) {
	switch test := provider.TestEvent; {
	case c.Event == "" && c.BodyName != "":
		if recognised := provider.Read(c.Body).Event; recognised.Name != "" {
			return []dialect.Event{recognised}, nil
		}
		return provider.Events[:1], nil
	case c.Event == "" && c.AllVariants:
		return slices.DeleteFunc(slices.Clone(provider.Events), func(event dialect.Event) bool { return event.Muted }), nil
	case c.Event == "":
		return nil, lang.Errorf("the EVENT is missing; choose from: %s", strings.Join(provider.EventNames(), ", "))
	case test != nil && (strings.EqualFold(c.Event, "test") || strings.EqualFold(c.Event, test.Name)):
		return []dialect.Event{*test}, nil
	}
	event, err := provider.Event(c.Event)
	return []dialect.Event{event}, err
}

func (c Choice) variants(event dialect.Event) ([]dialect.Variant, error) {
	if c.AllVariants { // once there is a key, an unsigned variant is a forgery
		return slices.DeleteFunc(slices.Clone(event.Variants), func(variant dialect.Variant) bool { return variant.Unsigned }), nil
	}
	variant, err := event.Variant(c.Variant)
	variant.Name = cmp.Or(c.BodyName, variant.Name)
	return []dialect.Variant{variant}, err
}

// story tells of one fact of a new payment, or of each of its refunds.
func (c Choice) story(provider *dialect.Provider, event dialect.Event, variant dialect.Variant) (facts []dialect.Telling, err error) {
	h := dialect.Happening{Event: event, Variant: variant, EventID: c.EventID, Rewrite: c.ownBody(provider)}
	if h.Edits, err = dialect.ParseEdits(c.Edits); err != nil {
		return nil, lang.Errorf("%s: %w", option.Set, err)
	}
	payment, err := provider.PaymentFor(event, cmp.Or(provider.PaymentNamedBy(h), c.PaymentID), c.Order)
	if err != nil {
		return nil, err
	}
	if h.Alone, err = provider.GoesAlone(c.Event, h, payment, c.AllEvents); err != nil {
		return nil, err
	}
	payment = payment.After(event.Prelude()...)
	for i := range max(1, len(c.Refunds)) {
		if len(c.Refunds) > 0 {
			if h.Sum, err = provider.Refund(event, payment, c.Refunds[i]); err != nil {
				return nil, err
			}
		}
		fact, err := provider.Tell(payment, h)
		if err != nil {
			return nil, err
		}
		if len(fact.Messages) == 0 {
			return nil, lang.Errorf("--events leaves no event that tells of %s for this payment; some are sent only with --checkout", event.Outcome)
		}
		for i := range fact.Messages {
			fact.Messages[i].Unsigned = fact.Messages[i].Unsigned || c.Unsigned
		}
		facts, payment = append(facts, fact), fact.Lead.Payment
	}
	return facts, nil
}

// ownBody keeps a user's bytes, but for the ids that they name.
func (c Choice) ownBody(provider *dialect.Provider) func([]byte) ([]byte, error) {
	if c.BodyName == "" {
		return nil
	}
	return func([]byte) ([]byte, error) {
		body := c.Body
		if c.PaymentID != "" {
			body = dialect.Fill(body, provider.PaymentFieldOf(body), c.PaymentID)
		}
		if c.EventID != "" {
			body = dialect.Fill(body, provider.Envelope.Fields.EventID, c.EventID)
		}
		return body, nil
	}
}

// unsaid names the particulars that were given, and that neither an event nor the lookup carries.
func (c Choice) unsaid(provider *dialect.Provider, fact dialect.Telling) (flags []string) {
	var said []string
	note := func(body []byte) {
		for _, raw := range dialect.Leaves(body) {
			said = append(said, gjson.Parse(raw).String())
		}
	}
	for _, message := range fact.Messages {
		note(message.Body)
	}
	if provider.API.Lookup != nil {
		note(provider.RecordAfter(fact.Lead))
	}
	given := map[string][]string{"--reference": {c.Order.Reference}, "--customer": {c.Order.Customer}, "--metadata": slices.Collect(maps.Values(c.Order.Metadata))}
	for _, flag := range slices.Sorted(maps.Keys(given)) {
		if slices.ContainsFunc(given[flag], func(value string) bool { return value != "" && !slices.Contains(said, value) }) {
			flags = append(flags, flag)
		}
	}
	return flags
}
