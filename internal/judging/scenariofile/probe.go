package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// demand is one thing that a reading must show.
type demand struct {
	expected lang.Text
	holds    func(probe.Reading) bool
	// symptom is WrongRecord unless set, and explain adds to the finding.
	symptom Symptom
	explain func(*judge.Finding, probe.Reading)
	// atRest says that waiting cannot bring it about, so that it is judged only once the receiver is done.
	atRest bool
}

func (p *play) makeDemands() {
	t, expect, name := p.trial, *p.current().Expect, p.current().payment()
	if p.demands = nil; t.Probe == nil {
		p.cannotSee(lang.T("this is about what the receiver did, which its answers do not show."),
			lang.T("Add %s, to read a payment's state and its count of effects.", option.Probe))
		return
	}
	if !expect.probes() { // a 2xx to what should be refused
		expect.Like = Nothing
	}
	p.requireValidEvents()
	if t.Follow(p.payment(name).Payment); len(p.payment(name).Of.Payments) > 1 && !t.ProbesByReference() {
		p.cannotSee(lang.T("the order has several payments, and the probe reads only one."), lang.T("Have the probe ask by {reference} or $PAYMENT_REFERENCE."))
		return
	}
	p.demands = slices.Concat(p.likeDemands(expect, name), p.stateDemands(expect, name), p.countDemands(expect, name), p.balanceDemands(expect.Balance, name))
}

// unmet returns the first demand that a reading does not meet, or nil.
func (p *play) unmet(reading probe.Reading, atRest bool) *demand {
	for i, d := range p.demands {
		if (atRest || !d.atRest) && !d.holds(reading) {
			return &p.demands[i]
		}
	}
	return nil
}

func (p *play) requireDemands() {
	name := p.current().payment()
	if len(p.demands) > 0 {
		p.Story.Tell(lang.T("The probe read %s", p.reading.Text()))
	}
	unmet := p.unmet(p.reading, true)
	if unmet == nil {
		p.payment(name).factsRead = len(p.payment(name).Facts)
		p.step++
		return
	}
	finding := judge.Finding{
		What: lang.T("the receiver's record of payment %s is not as it should be.", name), Expected: unmet.expected, Got: p.reading.Text(),
		Still: func(t *judge.Trial) bool { return !unmet.holds(t.Read(p.payment(name).Payment)) },
	}
	if unmet.explain != nil {
		unmet.explain(&finding, p.reading)
	}
	finding.What, p.Symptom = stepText(p.step, finding.What), cmp.Or(unmet.symptom, WrongRecord)
	p.trial.Broken(finding)
}

// learn returns what an outcome does to a payment like this one, whose events may go without their siblings.
func (p *play) learn(outcome books.Outcome, name string) judge.Lesson {
	t, kind := p.trial, p.cast.kind(name)
	whole := t.Learn(outcome, kind)
	lead, _ := t.Provider.EventFor(outcome, kind)
	if !p.goesAlone(name) || len(t.Provider.EventsOfFact(lead, books.Payment{Checkout: true})) == 1 && len(outcome.Prelude()) == 0 {
		return whole
	}
	return judge.Once(t, fmt.Sprint("alone ", outcome, " ", kind), func(t *judge.Trial) (lesson judge.Lesson) {
		payment := t.PaymentOf(kind)
		for _, next := range append(outcome.Prelude(), outcome) {
			happening := t.Plainly(payment, next)
			happening.Alone = true
			lesson = t.Observe(payment, happening)
		}
		return lesson
	})
}

// goesAlone reports whether the provider would have sent more events about a payment than the scenario has.
func (p *play) goesAlone(name string) bool {
	return slices.ContainsFunc(p.sent(), func(n *notice) bool {
		return n.of.role.payment == name && n.of.alone && len(p.trial.Provider.EventsOfFact(n.of.role.happening.Event, books.Payment{Checkout: true})) > 1
	})
}

// lesson is learn for an outcome that the scenario names. Nothing leaves a payment as it starts.
func (p *play) lesson(outcome, name string) judge.Lesson {
	t := p.trial
	if word(outcome) == Nothing {
		untouched := t.Learn(books.Settled, p.cast.kind(name)).Before
		return judge.Lesson{Before: untouched, After: untouched}
	}
	event, _ := p.cast.event(name, outcome) // the cast has checked it
	lesson := p.learn(event.Outcome, name)
	switch moves := event.Outcome == books.Settled || event.Outcome == books.Reversed; {
	case moves && !lesson.Moved() && t.Learn(event.Outcome, event.Kind).Moved():
		t.Unobserved(stepText(p.step, lang.T("the receiver acts on another event of this fact than %s, which was sent alone.", event.Name)),
			lang.T("Add \"events: all\" to the step that sends it, or name the endpoint's events with --events."))
	case moves:
		move := judge.Matcher[judge.Lesson]{
			Expected: lang.T("a change"),
			Holds:    judge.Lesson.Moved,
			Got:      func(lesson judge.Lesson) lang.Text { return lang.T("%s, before and after", lesson.After.Text()) },
		}
		p.require(lesson, move, lang.T("even one plain %s event has no effect, though it moves money.", event.Name))
	case event.Outcome.Prelude() == nil: // a receiver teaches its words, and never what is right
		audit := t.Audit(lesson.Payment(), lesson.After)
		unpaid := judge.ReadAs(audit.Expected(), func(probe.Reading) bool { return !audit.Wrong() })
		p.require(lesson.After, unpaid, lang.T("even one plain %s event pays the order, though it moves no money.", event.Name))
	}
	return lesson
}

func (p *play) likeDemands(expect Expect, name string) []demand {
	switch word(expect.Like) {
	case "":
		return nil
	case Books:
		return p.booksDemands(name)
	case Nothing:
		return []demand{{expected: lang.T("no effect"), holds: p.lesson(Nothing, name).Reached}}
	}
	lesson := p.lesson(expect.Like, name)
	if event, _ := p.cast.event(name, expect.Like); !lesson.Moved() && event.Outcome != books.Pending { // a payment starts as pending
		p.cannotSee(lang.T("a plain %s event moves nothing that the probe shows.", expect.Like), lang.T("Make the probe answer both the state and the count of effects."))
	} else if p.cameTwice(name) && !p.trial.Learn(books.Settled, "").Booked {
		p.needCount() // with a state alone, a double credit looks like a single one
	}
	expected := lang.T("%s, as after one plain %s event", lesson.After.Standing(), expect.Like)
	payment, holds := p.payment(name), lesson.After.Same
	if len(payment.Facts) > payment.factsRead+1 && lesson.After.State != lesson.Before.State {
		// A worker that reads the payment back may never have seen it in the state that this fact overtook.
		holds = func(reading probe.Reading) bool {
			skipped := reading.State == lesson.After.State && reading.Effects < lesson.After.Effects && lesson.Before.Effects > 0
			return lesson.After.Same(reading) || skipped && !p.trial.Audit(payment.Payment, reading).SumWrong
		}
	}
	return []demand{{expected: expected, holds: holds, explain: p.withStatement(name)}, p.creditedOnce(name)}
}

// cameTwice reports whether more requests about a payment have arrived than it has events.
func (p *play) cameTwice(name string) bool {
	return len(p.payment(name).arrived) > len(slices.DeleteFunc(p.sent(), func(n *notice) bool { return n.of.role.payment != name }))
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
		demands = append(demands, demand{expected: lang.T("state %q", expect.State), holds: is(expect.State)})
	}
	if expect.NotState != "" {
		demands = append(demands, demand{expected: lang.T("any state but %q", expect.NotState), holds: func(reading probe.Reading) bool { return !is(expect.NotState)(reading) }})
	}
	if expect.StateLike != "" {
		lesson := p.lesson(expect.StateLike, name)
		if word(expect.StateLike) != Nothing && lesson.After.State == lesson.Before.State {
			p.cannotSee(lang.T("a plain %s event does not change the state that the probe shows.", expect.StateLike), lang.T("Make the probe answer both the state and the count of effects."))
			return demands
		}
		demands = append(demands, demand{expected: lang.T("state %q, as after %s", lesson.After.State, expect.StateLike), holds: is(lesson.After.State)})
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
			demands = append(demands, demand{expected: wording(wanted), holds: func(reading probe.Reading) bool { return holds(reading.Effects, wanted) }})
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
