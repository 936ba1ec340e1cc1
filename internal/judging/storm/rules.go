package storm

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// The catalogue's checks whose rules a storm tests, besides one for each variant of each event, and each outcome that pays nothing.
const (
	ruleUnsigned         = "signature/unsigned"
	ruleWrongKey         = "signature/wrong-key"
	ruleAcknowledged     = "duplicate/acknowledged"
	ruleOnceRepeat       = "duplicate/once-repeat"
	ruleOnceRetry        = "duplicate/once-retry"
	ruleOnceLater        = "duplicate/once-later"
	ruleOnceConcurrent   = "duplicate/once-concurrent"
	ruleOnceOverlap      = "duplicate/once-overlap"
	ruleForgeryFirst     = "duplicate/forgery-first"
	ruleOtherIDHeader    = "duplicate/other-id-header"
	ruleReversal         = "order/reversal-after-settlement"
	ruleLateSettlement   = "order/late-settlement"
	ruleAfterUnknown     = "order/settlement-after-unknown"
	ruleLateUnknown      = "order/late-unknown"
	ruleRotation         = "keys/rotation"
	ruleLookupFails      = "confirm/lookup-fails-once"
	ruleAfterAck         = "crash/after-ack"
	ruleMidBooking       = "crash/mid-booking"
	ruleSettlement       = "money/settlement"
	ruleCents            = "money/amount-cents"
	ruleSmallest         = "money/amount-smallest"
	ruleLargest          = "money/amount-largest"
	ruleCurrency         = "money/currency"
	ruleNoAmount         = "money/no-amount"
	ruleWholeRefund      = "money/refund-whole"
	rulePart             = "money/refund-part"
	ruleParts            = "money/refund-parts"
	rulePartsReordered   = "money/refund-parts-reordered"
	rulePartsWhole       = "money/refund-parts-whole"
	ruleDisputeLost      = "money/dispute-lost"
	ruleDisputeWon       = "money/dispute-won"
	ruleAfterPending     = "money/pending-then-settled"
	ruleLatePending      = "money/late-pending"
	ruleAfterFailure     = "money/failed-then-settled"
	ruleLateFailure      = "money/late-failure"
	ruleSecondPayment    = "money/second-payment"
	ruleOlderFails       = "money/older-attempt-fails"
	ruleOlderExpires     = "money/older-attempt-expires"
	ruleSiblings         = "money/siblings"
	ruleSiblingsTogether = "money/siblings-together"
)

func namedRules() []string {
	return []string{
		ruleUnsigned, ruleWrongKey, ruleAcknowledged, ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleOnceOverlap, ruleForgeryFirst,
		ruleOtherIDHeader, ruleReversal, ruleLateSettlement, ruleAfterUnknown, ruleLateUnknown, ruleRotation, ruleLookupFails, ruleAfterAck, ruleMidBooking,
		ruleSettlement, ruleCents, ruleSmallest, ruleLargest, ruleCurrency, ruleNoAmount, ruleWholeRefund, rulePart, ruleParts, rulePartsReordered, rulePartsWhole,
		ruleDisputeLost, ruleDisputeWon, ruleAfterPending, ruleLatePending, ruleAfterFailure, ruleLateFailure, ruleSecondPayment, ruleOlderFails, ruleOlderExpires,
		ruleSiblings, ruleSiblingsTogether, unpaidRule(books.Failed), unpaidRule(books.Expired), unpaidRule(books.Pending), unpaidRule(books.Unknown),
	}
}

// testable reports whether a storm can test a rule.
func testable(provider *dialect.Provider, rule string) bool {
	_, ofVariant := eventOf(provider, rule)
	return ofVariant || slices.Contains(namedRules(), rule)
}

func unpaidRule(outcome books.Outcome) string { return "money/" + string(outcome) }

func variantRule(event, variant string) string {
	return strings.TrimSuffix("accept/"+event+"-"+variant, "-default")
}

// eventOf returns the event whose variant a rule is about.
func eventOf(provider *dialect.Provider, rule string) (dialect.Event, bool) {
	for _, event := range provider.Events {
		if slices.ContainsFunc(event.VariantNames(), func(variant string) bool { return variantRule(event.Name, variant) == rule }) {
			return event, true
		}
	}
	return dialect.Event{}, false
}

func (s story) variant(f fact) dialect.Variant {
	variant, _ := s.event(f.outcome).Variant(f.variant) // the story is legal
	return variant
}

func (s story) acceptRule(f fact) string {
	return variantRule(s.event(f.outcome).Name, s.variant(f).Name)
}

func only(applies bool, rules ...string) []string {
	if applies {
		return rules
	}
	return nil
}

// blame lists the rules that a failed playing may break. Everything in a shrunk story is needed,
// so the rarest thing in it names the cause; for any other story this is a guess.
func (s story) blame(played *scenariofile.Playing, siblingsDouble bool) []string {
	var last fact
	if len(s.facts) > 0 {
		last = s.last()
	}
	symptom, repeats := played.Symptom, s.repeatRules()
	doubled, sumAlone := symptom == scenariofile.Doubled, symptom == scenariofile.WrongSum
	switch symptom {
	case scenariofile.WrongUnit:
		return []string{ruleSettlement}
	case scenariofile.Ignored:
		return append(only(s.had(books.DisputeLost), ruleDisputeLost), rulePart)
	case scenariofile.OtherAnswer:
		return []string{ruleAcknowledged}
	case scenariofile.SiblingRefused:
		return []string{variantRule(played.Refused, "default")}
	case scenariofile.EventRefused:
		if at := slices.IndexFunc(s.facts, func(f fact) bool { return s.event(f.outcome).Name == played.Refused }); at >= 0 {
			last = s.facts[at]
		}
		return slices.Concat(s.upsetRules(), s.forgeryRules(false), s.variantRules(), s.amountRules(), only(s.has(cuts), ruleOnceRetry),
			only(len(repeats) > 0, ruleAcknowledged), s.crossingRules(), []string{s.attemptRule(), s.acceptRule(last)})
	}
	rules := slices.Concat(only(doubled && s.has(restarts), ruleMidBooking), s.upsetRules(), s.forgeryRules(doubled),
		only(sumAlone && s.hidesAmount(), ruleNoAmount), s.variantRules(), s.amountRules(), only(s.has(cuts), ruleOnceRetry),
		only(doubled, repeats...), only(siblingsDouble && s.had(books.Settled), ruleSiblings), s.crossingRules(), []string{s.attemptRule()})
	if len(s.facts) == 0 {
		return rules
	}
	bookedWrongly := sumAlone || doubled
	if len(s.facts) == 1 { // nothing was left out, so a repeat is the cause if there is one
		rules = append(rules, repeats...)
	}
	return slices.Concat(rules, s.endingRules(bookedWrongly), repeats, []string{s.acceptRule(last)})
}

// tested lists the rules that a story puts to the test.
func (s story) tested() []string {
	rules := slices.Concat(s.traits(), s.amountRules(), s.forgeryRules(true), only(s.again, ruleAcknowledged), only(s.hidesAmount(), ruleNoAmount))
	if len(s.facts) > 0 {
		rules = slices.Concat(rules, s.endingRules(true), s.endingRules(false), []string{s.attemptRule(), s.acceptRule(s.last())},
			only(s.had(books.Settled), ruleSiblings))
	}
	// Either sum is right while a dispute is open, so only one that is lost tests that rule.
	rules = slices.DeleteFunc(rules, func(rule string) bool { return rule == ruleDisputeLost && !s.had(books.DisputeLost) })
	slices.Sort(rules)
	return slices.Compact(rules)
}

// traits lists the rules for all that sets a story's delivery apart from a calm one.
func (s story) traits() []string {
	return slices.Concat(s.upsetRules(), s.forgeryRules(false), s.variantRules(), s.repeatRules(), s.crossingRules(), only(s.has(cuts), ruleOnceRetry))
}

// purposes lists the rules without which some part of a story has no reason to be sent.
func (s story) purposes() []string {
	amount := s.amountRules()
	own := slices.DeleteFunc(s.repeatRules(), func(rule string) bool {
		return !slices.Contains([]string{ruleOtherIDHeader, ruleOnceOverlap, ruleSiblingsTogether}, rule)
	})
	return slices.Concat(s.upsetRules(), s.forgeryRules(true), s.variantRules(), amount[:min(1, len(amount))], own)
}

func (s story) upsetRules() []string {
	return slices.Concat(only(s.has(restarts), ruleAfterAck), only(s.has(rotates), ruleRotation), only(s.has(failsLookup), ruleLookupFails))
}

// forgeryRules starts with the rule for a forgery that uses up a real event's id, unless it is known to have been acted on.
func (s story) forgeryRules(actedOn bool) (rules []string) {
	for i, step := range s.steps {
		if !forges(step) {
			continue
		}
		if about := s.about(step); !actedOn && len(about) > 0 && s.firstSent(about[0]) > i {
			rules = slices.Insert(rules, 0, ruleForgeryFirst)
		}
		rules = append(rules, map[delivery.Forgery]string{delivery.NoSignature: ruleUnsigned, delivery.WrongKey: ruleWrongKey}[step.How])
	}
	return rules
}

func (s story) variantRules() (rules []string) {
	for _, f := range s.facts {
		rules = append(rules, only(f.variant != "", s.acceptRule(f))...)
	}
	return rules
}

func (s story) hidesAmount() bool {
	return slices.ContainsFunc(s.facts, func(f fact) bool { return !s.provider.CarriesAmount(s.event(f.outcome), s.variant(f)) })
}

func (s story) amountRules() []string {
	if s.amount == 0 {
		return only(s.currency != "", ruleCurrency)
	}
	major := s.usual.Currency.Major()
	least, _ := s.provider.Money.Limits(s.usual.Currency)
	return slices.Concat(only(s.amount <= max(least, major), ruleSmallest), only(s.amount%major != 0, ruleCents),
		only(s.amount >= s.usual.Amount, ruleLargest), only(s.amount < s.usual.Amount, ruleSmallest))
}

// repeatRules lists the ways in which a fact is told more than once, the rarest first. The rarer include the plainer.
func (s story) repeatRules() []string {
	found, previous := map[string]bool{}, -1
	note := func(applies bool, rules ...string) {
		for _, rule := range only(applies, rules...) {
			found[rule] = true
		}
	}
	for i, step := range s.steps {
		if settlesAnother(step) {
			previous = -1
		}
		for _, fact := range s.sends(step) {
			repeated := s.firstSent(fact) < i
			note(relabels(step), ruleOtherIDHeader)
			note(repeated && previous != fact, ruleOnceLater)
			note(step.Overlap != "", ruleOnceOverlap, ruleOnceRetry, ruleOnceRepeat)
			note(step.Copies > 1, ruleOnceConcurrent, ruleOnceRepeat)
			note(step.Events != "", ruleSiblingsTogether)
			note(repeated && step.Repeat == "", ruleOnceRetry)
			note(repeated, ruleOnceRepeat)
			previous = fact
		}
	}
	rules := []string{ruleOtherIDHeader, ruleOnceLater, ruleOnceOverlap, ruleOnceConcurrent, ruleSiblingsTogether, ruleOnceRetry, ruleOnceRepeat}
	return slices.DeleteFunc(rules, func(rule string) bool { return !found[rule] })
}

// crossings lists each pair of facts of which the earlier arrives after the later, or together with it.
func (s story) crossings() (pairs [][2]fact) {
	for i, step := range s.steps {
		for _, earlier := range s.sends(step) {
			for later := earlier + 1; later < len(s.facts); later++ {
				if s.firstSent(later) <= i {
					pairs = append(pairs, [2]fact{s.facts[earlier], s.facts[later]})
				}
			}
		}
	}
	return pairs
}

func (s story) crossingRules() (rules []string) {
	for _, pair := range s.crossings() {
		earlier, later := pair[0].outcome, pair[1].outcome
		if pair[0].second != pair[1].second {
			rules = append(rules, olderRule(earlier))
			continue
		}
		rules = slices.Concat(rules,
			only(earlier == books.Unknown, ruleLateUnknown),
			only(earlier == books.Pending && later == books.Settled, ruleLatePending),
			only(earlier == books.Failed && later == books.Settled, ruleLateFailure),
			only(earlier == books.Settled && later == books.Reversed, ruleLateSettlement),
			only(earlier == books.Reversed, rulePartsReordered))
	}
	return rules
}

// attemptRule is "" for an order with one payment.
func (s story) attemptRule() string {
	if len(s.facts) > 0 && s.last().second {
		return ruleSecondPayment
	}
	return olderRule(s.abandoned())
}

func olderRule(outcome books.Outcome) string {
	return map[books.Outcome]string{books.Failed: ruleOlderFails, books.Expired: ruleOlderExpires}[outcome]
}

// endingRules lists the rules about a story's last fact: those about its sum, or else those about its showing at all.
func (s story) endingRules(ofSum bool) []string {
	switch last := s.last(); {
	case last.outcome == books.Settled:
		return slices.Concat(only(s.had(books.Unknown), ruleAfterUnknown), only(s.had(books.Failed) && s.attemptRule() == "", ruleAfterFailure),
			only(s.had(books.Pending), ruleAfterPending), only(ofSum, ruleSettlement))
	case last.outcome.Prelude() == nil:
		return append(only(len(s.facts) > 1 && s.had(books.Unknown), ruleAfterUnknown), unpaidRule(last.outcome))
	case last.outcome == books.DisputeWon:
		return []string{ruleDisputeWon}
	case last.outcome != books.Reversed:
		return []string{ruleDisputeLost}
	case last.percent > 0:
		return append(only(s.refunds() > 1, ruleParts), rulePart)
	case s.refunds() > 1:
		return []string{rulePartsWhole}
	case ofSum:
		return []string{ruleWholeRefund}
	}
	return []string{ruleReversal}
}
