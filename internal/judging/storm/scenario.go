package storm

import (
	"fmt"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const secondPayment = "b"

// scenario writes the story out. The storm plays this, and saves this.
func (s story) scenario() *scenariofile.Scenario {
	var steps []step
	if len(s.facts) == 0 { // the lookup confirms it, so that only the signature can stop it
		steps = append(steps, step{Happen: s.event(books.Settled).Name, Events: s.allEvents()})
	}
	happened := 0
	for _, taken := range s.steps {
		about := s.about(taken)
		if len(about) == 0 {
			steps = append(steps, s.aside(taken, len(steps)))
			continue
		}
		// A fact happens as late as it can, and in the step that sends it if that is about no other.
		last := slices.Max(about)
		describes := len(about) == 1 && last >= happened && !forges(taken)
		for ; happened <= last; happened++ {
			if !describes || happened < last {
				steps = append(steps, s.describing(step{Happen: s.facts[happened].id}, happened))
			}
		}
		if describes {
			steps = append(steps, s.describing(taken, last))
		} else {
			steps = append(steps, s.naming(taken))
		}
	}
	s.describeOrder(steps)
	return &scenariofile.Scenario{Provider: s.provider.Name, Steps: append(steps, s.expectations()...)}
}

func (s story) allEvents() string {
	if slices.ContainsFunc(s.provider.Events, func(event dialect.Event) bool { return event.With != "" }) {
		return scenariofile.AllEvents
	}
	return ""
}

func (f fact) payment() string {
	if f.second {
		return secondPayment
	}
	return ""
}

// name is the provider's for the fact's event, or one of its own for a partial refund, of which there may be several.
func (s story) name(index int) string {
	if s.facts[index].percent == 0 {
		return s.event(s.facts[index].outcome).Name
	}
	return fmt.Sprint("refund-", len(slices.DeleteFunc(slices.Clone(s.facts[:index+1]), func(f fact) bool { return f.percent == 0 })))
}

func renamed(taken step, names ...string) step {
	for _, name := range []*string{&taken.Emit, &taken.Happen, &taken.Retry, &taken.Repeat, &taken.Overlap, &taken.Cut, &taken.Forge} {
		if *name != "" {
			*name = names[0]
		}
	}
	if taken.Together != nil {
		taken.Together = names
	}
	return taken
}

// naming puts the scenario's names in place of the facts' ids.
func (s story) naming(taken step) step {
	var names []string
	for _, index := range s.about(taken) {
		names, taken.Payment = append(names, s.name(index)), s.facts[index].payment()
	}
	return renamed(taken, names...)
}

// describing is naming for the first step about a fact.
func (s story) describing(taken step, index int) step {
	f := s.facts[index]
	taken = renamed(taken, s.event(f.outcome).Name)
	if taken.Payment, taken.Events, taken.Variant = f.payment(), s.allEvents(), f.variant; f.percent > 0 {
		taken.As, taken.Refund = s.name(index), fmt.Sprint(f.percent, "%")
	}
	return taken
}

// aside completes a step that is about none of the facts.
func (s story) aside(taken step, number int) step {
	switch {
	case forges(taken):
		taken.Forge, taken.Events = s.event(books.Outcome(taken.Forge)).Name, s.allEvents()
	case settlesAnother(taken):
		taken.Payment, taken.Events = fmt.Sprint(otherPayment, "-", number), s.allEvents()
	case failsLookup(taken):
		taken.Payment = s.last().payment()
	case taken.Wait > 0:
		taken.Wait = s.pause
	}
	return taken
}

func (s story) describeOrder(steps []step) {
	first := func(payment string) *step {
		if at := slices.IndexFunc(steps, func(step step) bool { return step.Payment == payment && len(step.Names()) > 0 }); at >= 0 {
			return &steps[at]
		}
		return &step{}
	}
	first(secondPayment).Order, first("").Currency = "a", string(s.currency)
	if s.amount != 0 {
		first("").Amount = s.usual.Currency.Text(s.amount)
	}
}

// expectations are what the books say, and no more: any correct receiver meets them.
func (s story) expectations() []step {
	expect := func(expect scenariofile.Expect) step { return step{Expect: &expect} }
	if len(s.facts) == 0 {
		return []step{expect(scenariofile.Expect{Like: scenariofile.Nothing})}
	}
	steps := []step{{Retry: scenariofile.Unaccepted}}
	if s.abandoned() == "" {
		steps = append(steps, expect(scenariofile.Expect{Event: scenariofile.AllEvents, Status: scenariofile.Published, Like: scenariofile.Books}))
	} else { // an app may not know the attempt that was abandoned, and refuse its events
		for i, f := range s.facts {
			if !f.second {
				steps = append(steps, expect(scenariofile.Expect{Event: s.name(i), Status: scenariofile.Published}))
			}
		}
		steps = append(steps, expect(scenariofile.Expect{Like: scenariofile.Books}))
	}
	if s.again {
		accepted := expect(scenariofile.Expect{Response: scenariofile.Accepted})
		accepted.Payment = s.last().payment()
		steps = append(steps, s.naming(step{Retry: s.last().id}), accepted)
	}
	return steps
}

// abandoned returns what became of an attempt that the payer gave up before the app's own, if there was one.
func (s story) abandoned() books.Outcome {
	if len(s.facts) > 0 && s.facts[0].second {
		return s.facts[0].outcome
	}
	return ""
}
