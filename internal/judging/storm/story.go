// Package storm makes up many scenarios from the provider's books, plays them as a bad network
// would, and cuts each that fails down to the fewest steps and the plainest sums that show it.
package storm

import (
	"fmt"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// means is what a storm may do to one receiver.
type means struct {
	provider *dialect.Provider
	// tests reports whether the run can test a rule, and is asked to.
	tests func(rule string) bool
	// usual is an order as the app makes it. takesAmounts says that it makes one for any amount.
	usual        books.Order
	takesAmounts bool
	// currencies are the run's further ones.
	currencies []books.Currency
	// pause is about as long as the receiver's worker takes.
	pause time.Duration
	// heard remembers which lives the endpoint is told of, since the provider takes long to say.
	heard map[string]bool
}

func (m *means) hears(kind string, life ...books.Outcome) bool {
	key := fmt.Sprint(kind, life)
	if m.heard == nil {
		m.heard = map[string]bool{}
	}
	if _, known := m.heard[key]; !known {
		m.heard[key] = m.provider.Hears(kind, life...)
	}
	return m.heard[key]
}

// fact is one thing that happens to an order at the provider.
type fact struct {
	// id is what the story's steps call it.
	id      string
	outcome books.Outcome
	// percent is a refund's share of the amount, or 0 for all that is left.
	percent int64
	variant string
	// second says that it happens to another payment of the order.
	second bool
}

// step is a scenario's own, with facts named by their ids until the story is written out.
type step = scenariofile.Step

// otherPayment marks a step that settles an order of its own.
const otherPayment = "other"

// story is what befalls one order. It holds no payment id, so it can be played again and again.
type story struct {
	*means
	kind string
	// amount is in minor units. Both it and currency are zero for the usual.
	amount   int64
	currency books.Currency
	// facts are in the order that they happen, and steps in the order that the receiver meets them.
	facts []fact
	steps []step
	// again says that the last fact is sent once more when the receiver is at rest, to see that it is acknowledged.
	again bool
}

// about lists the indexes of the facts that a step names. A forgery of what never happened names none.
func (s story) about(step step) (indexes []int) {
	for _, name := range step.Names() {
		if at := slices.IndexFunc(s.facts, func(f fact) bool { return f.id == name }); at >= 0 {
			indexes = append(indexes, at)
		}
	}
	return indexes
}

// sends is about, for the steps that are the provider's own.
func (s story) sends(step step) []int {
	if step.Forge != "" {
		return nil
	}
	return s.about(step)
}

// firstSent returns the index of the step that first sends a fact, or -1.
func (s story) firstSent(fact int) int {
	return slices.IndexFunc(s.steps, func(step step) bool { return slices.Contains(s.sends(step), fact) })
}

func (s story) has(wanted func(step) bool) bool { return slices.ContainsFunc(s.steps, wanted) }

func (s story) had(outcome books.Outcome) bool {
	return slices.ContainsFunc(s.facts, func(f fact) bool { return f.outcome == outcome })
}

func (s story) last() fact { return s.facts[len(s.facts)-1] }

func forges(step step) bool         { return step.Forge != "" }
func cuts(step step) bool           { return step.Cut != "" }
func rotates(step step) bool        { return step.Key != "" }
func restarts(step step) bool       { return step.Restart }
func failsLookup(step step) bool    { return step.Lookup != "" }
func settlesAnother(step step) bool { return step.Payment == otherPayment }
func relabels(step step) bool       { return step.Headers != nil }

// with returns the story with other steps, in which a fact's first plain sending is an emit, and no later one is.
func (s story) with(steps ...step) story {
	s.steps = slices.Clone(steps)
	for i, taken := range s.steps {
		id := taken.Emit + taken.Retry + taken.Repeat
		switch about := s.about(taken); {
		case id == "" || len(about) == 0 || relabels(taken):
		case s.firstSent(about[0]) == i:
			s.steps[i] = step{Emit: id}
		case taken.Emit != "":
			s.steps[i] = step{Retry: id}
		}
	}
	return s
}

// calm returns the story with each fact sent once, in order.
func (s story) calm() story {
	var steps []step
	for _, f := range s.facts {
		steps = append(steps, step{Emit: f.id})
	}
	return s.with(steps...)
}

// keeping returns the story with only some of its facts, and the steps that are about no other.
func (s story) keeping(wanted func(index int, f fact) bool) story {
	kept := s
	kept.facts = nil
	for i, f := range s.facts {
		if wanted(i, f) {
			kept.facts = append(kept.facts, f)
		}
	}
	if !slices.ContainsFunc(kept.facts, func(f fact) bool { return !f.second }) {
		for i := range kept.facts {
			kept.facts[i].second = false
		}
	}
	return kept.with(slices.DeleteFunc(slices.Clone(s.steps), func(step step) bool { return len(kept.about(step)) < len(s.about(step)) })...)
}

func (s story) event(outcome books.Outcome) dialect.Event {
	event, _ := s.provider.EventFor(outcome, s.kind)
	return event
}

// legal reports whether a provider and a network could do this. A correct receiver owes nothing
// to a story that they could not, such as a reversal whose settlement never comes.
func (s story) legal() bool {
	if len(s.facts) == 0 {
		return len(s.steps) == 1 && s.steps[0].Forge == string(books.Settled) && !s.again
	}
	lastFirst := 0
	for i := range s.facts {
		if s.firstSent(i) < 0 {
			return false
		}
		lastFirst = max(lastFirst, s.firstSent(i))
	}
	for i, step := range s.steps {
		invented := books.Outcome(step.Forge)
		switch about := s.about(step); {
		case relabels(step) && s.firstSent(about[0]) == i,
			len(about) > 1 && slices.ContainsFunc(about, func(at int) bool { return s.facts[at].second != s.facts[about[0]].second }),
			forges(step) && len(about) == 0 && (s.had(invented) || !s.hears(s.kind, append(invented.Prelude(), invented)...)),
			(rotates(step) || failsLookup(step)) && (i > lastFirst || s.again),
			rotates(step) && slices.IndexFunc(s.steps, rotates) != i,
			restarts(step) && i == 0:
			return false
		}
	}
	return s.couldHappen()
}

// couldHappen asks the books.
func (s story) couldHappen() bool {
	rules, order := s.provider.Life, s.usual
	rules.Outcomes = slices.DeleteFunc(books.Outcomes(), func(outcome books.Outcome) bool { return !s.hears(s.kind, append(outcome.Prelude(), outcome)...) })
	if s.amount != 0 {
		order.Amount = s.amount
	} else if s.currency != "" {
		order.Amount, order.Currency = s.provider.Money.UsualAmount(s.currency), s.currency
	}
	payments, told := map[bool]books.Payment{false: {Order: order}, true: {Order: order}}, map[bool][]books.Outcome{}
	for _, f := range s.facts {
		next := books.Fact{Outcome: f.outcome, Sum: s.provider.Money.Round(order.Amount*f.percent/100, order.Currency)}
		if f.percent > 0 && next.Sum == 0 || rules.Allows(payments[f.second], next) != nil {
			return false
		}
		// The probe cannot follow a variant with an id of its own.
		if variant, err := s.event(f.outcome).Variant(f.variant); err != nil || variant.OwnPaymentID || variant.Unsigned {
			return false
		}
		payments[f.second], told[f.second] = payments[f.second].With(next), append(told[f.second], f.outcome)
	}
	first, second := payments[false].Had(books.Settled), payments[true].Had(books.Settled)
	return s.hears(s.kind, told[false]...) && s.hears(s.kind, told[true]...) &&
		(len(told[true]) == 0 || rules.SecondPayments && first != second && (first || rules.PayerRetries))
}
