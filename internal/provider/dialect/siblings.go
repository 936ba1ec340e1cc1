package dialect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// Condition is something that must be so of a payment for an event to be sent.
type Condition string

// The conditions.
const (
	ByCheckout      Condition = "checkout"
	AfterPending    Condition = "after-pending"
	NotAfterPending Condition = "not-after-pending"
	FirstFact       Condition = "first"
)

// fits reports whether the event is sent for the next fact of a payment.
func (e Event) fits(before books.Payment) bool {
	return !slices.ContainsFunc(e.Only, func(condition Condition) bool {
		switch condition {
		case ByCheckout:
			return !before.Checkout
		case AfterPending:
			return !before.Had(books.Pending)
		case NotAfterPending:
			return before.Had(books.Pending)
		}
		return len(before.Facts) > 0
	})
}

// Prelude lists what must have happened to a payment before this event is sent.
func (e Event) Prelude() []books.Outcome {
	if slices.Contains(e.Only, AfterPending) {
		return append([]books.Outcome{books.Pending}, e.Outcome.Prelude()...)
	}
	return e.Outcome.Prelude()
}

// EventsOfFact lists all that tell of the same fact as one event, when that is a payment's next. It is among them.
func (p *Provider) EventsOfFact(one Event, before books.Payment) []Event {
	lead := cmp.Or(one.With, one.Name)
	events := slices.DeleteFunc(slices.Clone(p.Events), func(e Event) bool {
		return e.Name != one.Name && (cmp.Or(e.With, e.Name) != lead || !e.fits(before))
	})
	if len(events) == 0 { // the test event tells of no fact
		return []Event{one}
	}
	return events
}

// TypeOf returns an event's type as its body has it.
func (p *Provider) TypeOf(event Event) string {
	return cmp.Or(field(event.Variants[0].Body, p.Envelope.Fields.Type), event.Name)
}

// Subscribed returns a copy of p in which events are muted unless a glob matches their type or their name.
func (p *Provider) Subscribed(globs []string) (*Provider, error) {
	if len(globs) == 0 {
		return p, nil
	}
	matches := func(glob string, event Event) bool {
		return slices.ContainsFunc([]string{event.Name, p.TypeOf(event)}, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(strings.TrimSpace(glob)), strings.ToLower(name))
			return matched
		})
	}
	narrowed := *p
	narrowed.Events, narrowed.Subscription = slices.Clone(p.Events), globs
	var names []string
	for i, event := range narrowed.Events {
		names = append(names, event.Name)
		narrowed.Events[i].Muted = !slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, event) })
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(p.Events, func(event Event) bool { return matches(glob, event) }) {
			return nil, lang.Errorf("%s %q matches no event of %s; it has: %s", option.Events, glob, p.Name, strings.Join(names, ", "))
		}
	}
	return &narrowed, nil
}

// Books returns the rules for payments of a kind, with the outcomes of which the endpoint is told.
func (p *Provider) Books(kind string) books.Rules {
	rules := p.Life
	rules.Outcomes = slices.DeleteFunc(books.Outcomes(), func(outcome books.Outcome) bool {
		return !p.Hears(kind, append(outcome.Prelude(), outcome)...)
	})
	return rules
}

// Possible returns the rules for payments of a kind, whatever the endpoint is told of.
func (p *Provider) Possible(kind string) books.Rules {
	rules := p.Life
	rules.Outcomes = slices.DeleteFunc(books.Outcomes(), func(outcome books.Outcome) bool {
		_, has := p.EventFor(outcome, kind)
		return !has
	})
	return rules
}

// Hears reports whether the endpoint is sent an event for each fact of a new payment's story.
func (p *Provider) Hears(kind string, story ...books.Outcome) bool {
	payment := books.Payment{Checkout: true}
	for _, outcome := range story {
		lead, has := p.EventFor(outcome, kind)
		if !has || !slices.ContainsFunc(p.EventsOfFact(lead, payment), func(event Event) bool { return !event.Muted }) {
			return false
		}
		payment = payment.After(outcome)
	}
	return true
}

// Kinds lists the kinds of payment, which for most providers is one with no name.
func (p *Provider) Kinds() (kinds []string) {
	for _, event := range p.Events {
		if !slices.Contains(kinds, event.Kind) && p.Hears(event.Kind, books.Settled) {
			kinds = append(kinds, event.Kind)
		}
	}
	return kinds
}

// UsualKind is the kind of a payment that names none.
func (p *Provider) UsualKind() string {
	if kinds := p.Kinds(); len(kinds) > 0 {
		return kinds[0]
	}
	return ""
}
