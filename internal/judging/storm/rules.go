package storm

import (
	"maps"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// The catalogue's checks whose rules a storm tests, besides one for each variant of each event.
const (
	ruleUnsigned       = "signature/unsigned"
	ruleWrongKey       = "signature/wrong-key"
	ruleAcknowledged   = "duplicate/acknowledged"
	ruleOnceRepeat     = "duplicate/once-repeat"
	ruleOnceRetry      = "duplicate/once-retry"
	ruleOnceLater      = "duplicate/once-later"
	ruleOnceConcurrent = "duplicate/once-concurrent"
	ruleForgeryFirst   = "duplicate/forgery-first"
	ruleOtherIDHeader  = "duplicate/other-id-header"
	ruleReversal       = "order/reversal-after-settlement"
	ruleLateSettlement = "order/late-settlement"
	ruleAfterUnknown   = "order/settlement-after-unknown"
	ruleLateUnknown    = "order/late-unknown"
	ruleRotation       = "keys/rotation"
	ruleLookupFails    = "confirm/lookup-fails-once"
)

// rule returns the one rule that an action exists to test, or "".
func (a action) rule() string {
	return map[action]string{
		unsigned: ruleUnsigned, wrongKey: ruleWrongKey, relabel: ruleOtherIDHeader, rotate: ruleRotation, failLookup: ruleLookupFails,
	}[a]
}

// blame returns the rule that a discrepancy breaks. Every step and variant of a shrunk script is
// needed, so the rarest of them names the cause; for any other script this is a guess.
func blame(provider *dialect.Provider, s script, found discrepancy, shrunk bool) string {
	own := variantRule(provider, s, found.outcome)
	var rules []string
	switch found.symptom {
	case forged:
		rules = s.forgeryRules()
	case doubled:
		rules = slices.Concat(s.repeatRules(), s.forgeryRules(), []string{ruleOnceRetry})
	case repeatRefused:
		rules = []string{ruleAcknowledged}
	default:
		rules = slices.Concat(
			only(found.symptom == refused && found.always || shrunk && s.variants[found.outcome] != "", own),
			only(found.always && found.outcome == books.Reversed, ruleReversal),
			only(s.has(rotate), ruleRotation),
			only(s.has(failLookup), ruleLookupFails),
			only(s.forgedFirst(), ruleForgeryFirst),
			s.forgeryRules(),
			only(s.has(cut), ruleOnceRetry),
			s.orderRules(),
			s.repeatRules(),
			[]string{own},
		)
	}
	return rules[0]
}

// tested lists the rules that a script puts to the test.
func tested(provider *dialect.Provider, s script) []string {
	life := s.life()
	rules := slices.Concat(s.forgeryRules(), s.orderRules(), s.repeatRules(),
		only(len(s.deliveries()) > len(life), ruleAcknowledged),
		only(s.forgedFirst(), ruleForgeryFirst),
		only(s.precedesAnEvent(rotate), ruleRotation),
		only(s.precedesAnEvent(failLookup), ruleLookupFails))
	if len(life) > 0 {
		rules = append(rules, variantRule(provider, s, life[len(life)-1]))
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func variantRule(provider *dialect.Provider, s script, outcome books.Outcome) string {
	event, variant := s.event(provider, outcome)
	if variant.Name == "default" {
		return "accept/" + event.Name
	}
	return "accept/" + event.Name + "-" + variant.Name
}

func (s script) forgeryRules() []string {
	return slices.Concat(only(s.has(wrongKey), ruleWrongKey), only(s.has(unsigned), ruleUnsigned))
}

func (s script) orderRules() []string {
	life := s.life()
	switch late, crossed := s.late(); {
	case crossed && late == books.Unknown:
		return []string{ruleLateUnknown}
	case crossed:
		return []string{ruleLateSettlement}
	case len(life) < 2:
		return nil
	case life[len(life)-1] == books.Reversed:
		return []string{ruleReversal}
	}
	return []string{ruleAfterUnknown}
}

// repeatRules lists the ways in which an event comes more than once, the rarest first.
func (s script) repeatRules() []string {
	found := map[string]bool{ruleOtherIDHeader: s.has(relabel)}
	var sent []books.Outcome // "" stands for another payment's event
	for _, step := range s.steps {
		if step.action == other {
			sent = append(sent, "")
		}
		if !step.delivers() {
			continue
		}
		for i, outcome := range step.events {
			switch {
			case slices.Contains(step.events[:i], outcome):
				found[ruleOnceConcurrent] = true
			case !slices.Contains(sent, outcome):
			case sent[len(sent)-1] != outcome:
				found[ruleOnceLater] = true
			case step.action == retry:
				found[ruleOnceRetry] = true
			default:
				found[ruleOnceRepeat] = true
			}
			sent = append(sent, outcome)
		}
	}
	rules := []string{ruleOtherIDHeader, ruleOnceLater, ruleOnceConcurrent, ruleOnceRetry, ruleOnceRepeat}
	return slices.DeleteFunc(rules, func(rule string) bool { return !found[rule] })
}

// forgedFirst reports whether a forgery comes before the real event with its id.
func (s script) forgedFirst() bool {
	for i, step := range s.steps {
		if step.forges() && slices.Contains(s.life(), step.events[0]) && !slices.Contains(s.with(s.steps[:i]).deliveries(), step.events[0]) {
			return true
		}
	}
	return false
}

// precedesAnEvent reports whether some event is first delivered after an action.
func (s script) precedesAnEvent(action action) bool {
	at := slices.IndexFunc(s.steps, func(step step) bool { return step.action == action })
	return at >= 0 && len(s.with(s.steps[:at]).life()) < len(s.life())
}

func only(applies bool, rule string) []string {
	if applies {
		return []string{rule}
	}
	return nil
}

// testable lists every rule that a storm can test for a provider.
func testable(provider *dialect.Provider) []string {
	rules := []string{
		ruleUnsigned, ruleWrongKey, ruleAcknowledged, ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleForgeryFirst,
		ruleOtherIDHeader, ruleReversal, ruleLateSettlement, ruleAfterUnknown, ruleLateUnknown, ruleRotation, ruleLookupFails,
	}
	return slices.AppendSeq(rules, maps.Keys(variantRules(provider)))
}

// variantRules maps the rule of each variant that a storm sends to its event.
func variantRules(provider *dialect.Provider) map[string]eventOfKind {
	rules := map[string]eventOfKind{}
	for _, life := range livesOf(provider) {
		for _, outcome := range life.life() {
			event, _ := provider.EventFor(outcome, life.kind)
			for _, variant := range event.Variants {
				if followable(variant) {
					life.variants = map[books.Outcome]string{outcome: variant.Name}
					rules[variantRule(provider, life, outcome)] = eventOfKind{life.kind, outcome}
				}
			}
		}
	}
	return rules
}
