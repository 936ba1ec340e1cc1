package storm

import (
	"fmt"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
)

// symptom is a way in which a payment differs from the model.
type symptom string

const (
	healthy       symptom = ""
	refused       symptom = "refused"        // an event was never acknowledged
	repeatRefused symptom = "repeat-refused" // it was once, and its repeat never
	forged        symptom = "forged"         // a forgery took effect
	doubled       symptom = "doubled"        // more effects than its events cause
	lost          symptom = "lost"           // its last event was acknowledged, and does not show
)

// discrepancy is the model's verdict on a payment.
type discrepancy struct {
	symptom symptom
	// outcome is the event that was refused or lost.
	outcome books.Outcome
	// want is the right reading: for doubled, with the most effects allowed.
	want probe.Reading
	// always says that the event is refused, or does nothing, even when it comes plainly.
	always bool
}

// mayPass reports whether waiting could mend it.
func (d discrepancy) mayPass() bool { return d.symptom == lost }

type eventOfKind struct {
	kind    string
	outcome books.Outcome
}

// model knows, in the receiver's own words, what must be true of a payment.
type model struct {
	// lessons lacks the events that the receiver refuses even when they come plainly.
	lessons map[eventOfKind]judge.Lesson
	// backwards holds the effects of each life when its events come once each, newest first.
	backwards map[string]int
}

func lifeKey(s script) string { return fmt.Sprint(s.kind, s.life()) }

// learn delivers each event plainly, and each longer life backwards.
func (s *stage) learn() {
	s.model = model{lessons: map[eventOfKind]judge.Lesson{}, backwards: map[string]int{}}
	var backwards []script
	for _, life := range livesOf(s.Provider) {
		last := life.life()[len(life.steps)-1]
		s.Holds(func(t *judge.Trial) { s.model.lessons[eventOfKind{life.kind, last}] = t.Learn(last, life.kind) })
		if len(life.steps) > 1 {
			slices.Reverse(life.steps)
			backwards = append(backwards, life.with(slices.Insert(life.steps, 1, do(wait))))
		}
	}
	for _, p := range s.play(backwards, 1, s.briskly()) {
		s.model.backwards[lifeKey(p.script)] = p.reading.Effects
	}
}

// relearn looks again at the payments that the lessons came from, whose worker may have been slow.
func (s *stage) relearn() {
	for event := range s.model.lessons {
		s.model.lessons[event] = s.Relearn(event.outcome, event.kind)
	}
}

func (m model) lesson(s script, outcome books.Outcome) judge.Lesson {
	return m.lessons[eventOfKind{s.kind, outcome}]
}

// knows reports whether the model can say how a script's payment must end.
func (m model) knows(s script) bool {
	return !slices.ContainsFunc(append(s.life(), books.Settled), func(outcome books.Outcome) bool {
		_, learned := m.lessons[eventOfKind{s.kind, outcome}]
		return !learned
	})
}

// start is how a payment reads before any event.
func (m model) start(s script) probe.Reading { return m.lesson(s, books.Settled).Before }

// judge compares a payment's answers and its latest reading with what must be true.
func (m model) judge(p *payment) discrepancy {
	if p.rateLimited() {
		return discrepancy{}
	}
	owed := p.owed()
	for _, e := range owed {
		if !e.acknowledged {
			_, learned := m.lessons[eventOfKind{p.kind, e.message.Outcome}]
			return discrepancy{symptom: refused, outcome: e.message.Outcome, always: !learned}
		}
	}
	if found := m.compare(p.script, p.reading, p.requests); found.symptom != healthy || len(owed) == 0 {
		return found
	}
	return discrepancy{symptom: repeatRefused, outcome: owed[0].message.Outcome}
}

// compare judges the reading of a payment whose events were all acknowledged.
func (m model) compare(s script, got probe.Reading, requests int) discrepancy {
	life := s.life()
	switch {
	case !m.knows(s), len(life) == 0 && got.Same(m.start(s)):
		return discrepancy{}
	case len(life) == 0:
		return discrepancy{symptom: forged, want: m.start(s)}
	}
	last := life[len(life)-1]
	lesson := m.lesson(s, last)
	want := lesson.After
	if m.showsForgery(s, got) {
		return discrepancy{symptom: forged, want: want}
	}
	// However many effects events have when each comes once, those are not too many.
	if most := m.mostEffects(s); got.Effects > most && requests > len(life) {
		want.Effects = most
		return discrepancy{symptom: doubled, want: want}
	}
	mustMove := last == books.Settled || last == books.Reversed
	switch {
	case !lesson.Moved() && mustMove && got.Same(lesson.Before):
		return discrepancy{symptom: lost, outcome: last, want: want, always: true}
	case lesson.Moved() && !m.shows(s, last, got):
		return discrepancy{symptom: lost, outcome: last, want: want}
	}
	return discrepancy{}
}

// showsForgery reports whether a payment is in a state that only a forgery announced.
func (m model) showsForgery(s script, got probe.Reading) bool {
	named := func(outcome books.Outcome) bool {
		lesson := m.lesson(s, outcome)
		return lesson.After.State != lesson.Before.State && lesson.After.State == got.State
	}
	return got.State != m.start(s).State && !slices.ContainsFunc(s.life(), named) &&
		slices.ContainsFunc(s.steps, func(step step) bool { return step.forges() && named(step.events[0]) })
}

func (m model) mostEffects(s script) int {
	most := m.start(s).Effects
	for _, outcome := range s.life() {
		lesson := m.lesson(s, outcome)
		most += max(0, lesson.After.Effects-lesson.Before.Effects)
	}
	return max(most, m.backwards[lifeKey(s)])
}

// shows reports whether a reading shows a life's last event. It asks nothing for the earlier ones,
// which a receiver may skip once a later event, or the lookup, has overtaken them.
func (m model) shows(s script, last books.Outcome, got probe.Reading) bool {
	life, lesson := s.life(), m.lesson(s, last)
	if len(life) == 1 {
		return got.State == lesson.After.State && got.Effects >= lesson.After.Effects
	}
	if last == books.Settled && got.Effects < lesson.After.Effects {
		return false
	}
	if got.State == lesson.After.State || lesson.After.State == lesson.Before.State {
		return true
	}
	// Events that cross may leave a word of their own, so only a word known to be wrong is wrong.
	for _, earlier := range life[:len(life)-1] {
		if got.State == m.lesson(s, earlier).After.State {
			return false
		}
	}
	// A settlement and its reversal may cancel out, and leave the payment as it began.
	start := m.start(s)
	return got.State != start.State || last == books.Reversed && got.Same(start)
}
