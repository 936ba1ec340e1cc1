package scenariofile

import (
	"slices"
	"strconv"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// demand is one thing that a reading must show.
type demand = judge.Matcher[probe.Reading]

// cannotSee lets the scenario go on, since a later step may still fail, but keeps it from passing.
func (p *play) cannotSee(why, fix lang.Text) {
	if p.unseen == nil {
		p.unseen = &judge.Finding{What: lang.T("Step %d: %s", p.step, why), Fix: fix}
	}
}

func (p *play) expectProbe(expect Expect, name string) {
	t, payment := p.trial, p.payment(name)
	if t.Probe == nil {
		p.cannotSee(lang.T("this is about what the receiver did, which its answers do not show."),
			lang.T("Add --probe-url or --probe-cmd, to read a payment's state and its count of effects."))
		return
	}
	p.requireValidEvents()
	demands := slices.Concat(p.likeDemands(expect, name), p.stateDemands(expect, name), p.countDemands(expect, name))
	t.Await(payment.Payment, func(reading probe.Reading) bool {
		return !slices.ContainsFunc(demands, func(d demand) bool { return !d.Holds(reading) })
	})
	t.Quiesce() // a second effect may still be on its way
	reading := t.Read(payment.Payment)
	p.tell(lang.T("The probe read %s", reading.Text()))
	for _, demand := range demands {
		p.require(reading, demand, lang.T("the receiver's record of payment %s is not as it should be.", name))
	}
}

// lesson is what an outcome does to a payment of this one's kind. Nothing leaves it as it starts.
func (p *play) lesson(outcome, name string) judge.Lesson {
	if word(outcome) == Nothing {
		untouched := p.trial.Learn(books.Settled, "").Before
		return judge.Lesson{Before: untouched, After: untouched}
	}
	event, _ := p.cast.event(name, outcome) // the cast has checked it
	lesson := p.trial.Learn(event.Outcome, event.Kind)
	if event.Outcome == books.Settled || event.Outcome == books.Reversed {
		move := judge.Matcher[judge.Lesson]{
			Expected: lang.T("a change"),
			Holds:    judge.Lesson.Moved,
			Got:      func(lesson judge.Lesson) lang.Text { return lang.T("%s, before and after", lesson.After.Text()) },
		}
		p.require(lesson, move, lang.T("even one plain %s event has no effect, though it moves money.", event.Name))
	}
	return lesson
}

func (p *play) likeDemands(expect Expect, name string) []demand {
	if expect.Like == "" {
		return nil
	}
	lesson := p.lesson(expect.Like, name)
	if word(expect.Like) == Nothing {
		return []demand{judge.ReadAs(lang.T("no effect"), lesson.After.Same)}
	}
	if !lesson.Moved() {
		p.cannotSee(lang.T("a plain %s event moves nothing that the probe shows.", expect.Like), lang.T("Make the probe answer both the state and the count of effects."))
	} else if len(p.payment(name).arrived) > p.eventsOf(name) {
		p.needCount() // with a state alone, a double credit looks like a single one
	}
	return []demand{judge.ReadAs(lang.T("%s, as after one plain %s event", lesson.After.Text(), expect.Like), lesson.After.Same)}
}

func (p *play) eventsOf(name string) int {
	return len(slices.DeleteFunc(p.sent(), func(d *delivery) bool { return d.role.payment != name }))
}

func (p *play) stateDemands(expect Expect, name string) (demands []demand) {
	if expect.State+expect.StateLike+expect.NotState == "" {
		return nil
	}
	if settled := p.trial.Learn(books.Settled, ""); settled.After.State == settled.Before.State {
		p.cannotSee(lang.T("the probe shows no state."), lang.T("Make the probe answer both the state and the count of effects."))
		return nil
	}
	is := func(state string) func(probe.Reading) bool {
		return func(reading probe.Reading) bool { return word(reading.State) == word(state) }
	}
	if expect.State != "" {
		demands = append(demands, judge.ReadAs(lang.T("state %q", expect.State), is(expect.State)))
	}
	if expect.NotState != "" {
		demands = append(demands, judge.ReadAs(lang.T("any state but %q", expect.NotState), func(reading probe.Reading) bool { return !is(expect.NotState)(reading) }))
	}
	if expect.StateLike != "" {
		lesson := p.lesson(expect.StateLike, name)
		if word(expect.StateLike) != Nothing && lesson.After.State == lesson.Before.State {
			p.cannotSee(lang.T("a plain %s event does not change the state that the probe shows.", expect.StateLike), lang.T("Make the probe answer both the state and the count of effects."))
			return demands
		}
		demands = append(demands, judge.ReadAs(lang.T("state %q, as after %s", lesson.After.State, expect.StateLike), is(lesson.After.State)))
	}
	return demands
}

func (p *play) needCount() bool {
	counts := p.trial.Learn(books.Settled, "").Counts()
	if !counts {
		p.cannotSee(lang.T("the probe shows no count of effects."), lang.T("Make the probe answer both the state and the count of effects."))
	}
	return counts
}

func (p *play) countDemands(expect Expect, name string) (demands []demand) {
	add := func(items []string, wording func(int) lang.Text, holds func(got, wanted int) bool) {
		if len(items) > 0 && p.needCount() {
			wanted := p.total(items, name)
			demands = append(demands, judge.ReadAs(wording(wanted), func(reading probe.Reading) bool { return holds(reading.Effects, wanted) }))
		}
	}
	exactly := func(count int) lang.Text { return probe.Reading{Effects: count, Counted: true}.Text() }
	add(expect.Effects, exactly, func(got, wanted int) bool { return got == wanted })
	add(expect.AtMost, func(count int) lang.Text { return lang.T("at most %s", exactly(count)) }, func(got, wanted int) bool { return got <= wanted })
	add(expect.AtLeast, func(count int) lang.Text { return lang.T("at least %s", exactly(count)) }, func(got, wanted int) bool { return got >= wanted })
	return demands
}

// total adds up numbers, and the effects of outcomes on top of those that a new payment starts with.
func (p *play) total(items []string, name string) int {
	total, start := 0, 0
	for _, item := range items {
		count, err := strconv.Atoi(item)
		if err != nil {
			lesson := p.lesson(item, name)
			count, start = lesson.After.Effects-lesson.Before.Effects, p.lesson(Nothing, name).After.Effects
		}
		total += count
	}
	return start + total
}
