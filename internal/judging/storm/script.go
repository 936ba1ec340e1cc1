// Package storm delivers many payments' events as a bad network would, compares each payment with
// a model of what must be true, and cuts what differs down to the fewest steps that show it.
package storm

import (
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// action is what a step does.
type action string

const (
	send       action = "send"        // an event's first attempt or, later, the same bytes again
	retry      action = "retry"       // its next attempt
	together   action = "together"    // several requests, released at once
	cut        action = "cut"         // half of a request
	relabel    action = "relabel"     // a replay under another unsigned id header
	unsigned   action = "unsigned"    // a forgery
	wrongKey   action = "wrong-key"   // a forgery
	other      action = "other"       // a settlement for another payment
	failLookup action = "fail-lookup" // the payment's next lookup gets 503
	rotate     action = "rotate"      // from here on a new key signs
	wait       action = "wait"        // time for the receiver's worker
)

// step is one thing that befalls a payment. A payment has at most one event of each outcome.
type step struct {
	action action
	// events holds the outcome of each request that the step sends.
	events []books.Outcome
}

func do(action action, events ...books.Outcome) step { return step{action, events} }

// delivers reports whether the step is the provider's own, and so is retried until acknowledged.
func (s step) delivers() bool { return s.action == send || s.action == retry || s.action == together }

func (s step) forges() bool { return s.action == unsigned || s.action == wrongKey }

func (s step) equal(other step) bool {
	return s.action == other.action && slices.Equal(s.events, other.events)
}

// script is what befalls one payment. It holds no id, so it can be played again and again.
type script struct {
	kind string
	// variants names each event's variant, where that is not the default.
	variants map[books.Outcome]string
	steps    []step
}

func (s script) with(steps []step) script {
	s.steps = steps
	return s
}

func (s script) has(action action) bool {
	return slices.ContainsFunc(s.steps, func(step step) bool { return step.action == action })
}

// deliveries lists the outcome of each authentic request, in the order sent.
func (s script) deliveries() []books.Outcome {
	var sent []books.Outcome
	for _, step := range s.steps {
		if step.delivers() {
			sent = append(sent, step.events...)
		}
	}
	return sent
}

// life lists the payment's authentic events in the order in which they happened.
func (s script) life() []books.Outcome {
	sent := s.deliveries()
	history := []books.Outcome{books.Unknown, books.Failed, books.Expired, books.Settled, books.Reversed}
	return slices.DeleteFunc(history, func(outcome books.Outcome) bool { return !slices.Contains(sent, outcome) })
}

// late returns an event that arrives after the last one of the life, or together with it.
func (s script) late() (late books.Outcome, ok bool) {
	life, overtaken := s.life(), false
	for _, step := range s.steps {
		if !step.delivers() {
			continue
		}
		last := life[len(life)-1]
		overtaken = overtaken || slices.Contains(step.events, last)
		for _, outcome := range step.events {
			if overtaken && outcome != last {
				return outcome, true
			}
		}
	}
	return "", false
}

// legal reports whether a provider and a network could do this. A correct receiver owes nothing
// to a script that they could not, such as a reversal whose settlement never comes.
func (s script) legal() bool {
	life := s.life()
	if slices.Contains(life, books.Reversed) && !slices.Contains(life, books.Settled) {
		return false
	}
	for i, step := range s.steps {
		switch {
		case step.action == relabel && !slices.Contains(s.with(s.steps[:i]).deliveries(), step.events[0]),
			step.action == cut && !slices.Contains(s.with(s.steps[i:]).deliveries(), step.events[0]):
			return false
		}
	}
	return len(life) > 0 || slices.ContainsFunc(s.steps, step.forges)
}

// holds reports whether all of a smaller script happens in this one, in the same order.
// In a storm, other payments and pauses come between any two steps.
func (s script) holds(smaller script) bool {
	for outcome, variant := range smaller.variants {
		if s.variants[outcome] != variant {
			return false
		}
	}
	rest := s.steps
	for _, step := range smaller.steps {
		if step.action == other || step.action == wait {
			continue
		}
		at := slices.IndexFunc(rest, step.equal)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// flattened returns the script with every authentic request as a plain step of its own, and the
// requests of a race in both orders.
func (s script) flattened() script {
	var steps []step
	for _, step := range s.steps {
		if !step.delivers() && step.action != relabel {
			steps = append(steps, step)
			continue
		}
		outcomes := step.events
		if step.action == together {
			outcomes = slices.Repeat(outcomes, 2)
		}
		for _, outcome := range outcomes {
			steps = append(steps, do(send, outcome))
		}
	}
	return s.with(steps)
}

// event returns the event and the variant that the script means by an outcome.
func (s script) event(provider *dialect.Provider, outcome books.Outcome) (dialect.Event, dialect.Variant) {
	event, _ := provider.EventFor(outcome, s.kind)
	variant, _ := event.Variant(s.variants[outcome])
	return event, variant
}
