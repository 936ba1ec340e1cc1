package storm

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	// shrinksPerRule bounds the work spent on suspects that turn out to have other causes.
	shrinksPerRule = 3
	firstPlays     = 3
	mostPlays      = 30
	// confirmations is the least number of plays from which a finding's recurrence is counted.
	confirmations = 5
	racePlays     = 20
)

// finding is a discrepancy, and the smallest payment that has shown it.
type finding struct {
	discrepancy
	shown *payment
	// original is the storm's own payment, which it was cut down from.
	original *payment
	// shrunk says that no step of shown can be left out.
	shrunk bool
	// recurred counts how many of some plays, on new ids, showed it again.
	recurred, plays int
}

func (f *finding) rule(provider *dialect.Provider) string {
	return blame(provider, f.shown.script, f.discrepancy, f.shrunk)
}

// playsFor returns how many plays show the finding at least once with a given certainty.
func (f *finding) playsFor(certainty float64, most int) int {
	if f.recurred == 0 {
		return most
	}
	// A few hits may be luck, so the chance is taken as if one more play had missed.
	chance := float64(f.recurred) / float64(f.plays+1)
	if f.recurred == f.plays && !f.shown.has(together) {
		return 1
	}
	return min(int(math.Ceil(math.Log(1-certainty)/math.Log(1-chance))), most)
}

// investigate shrinks the first suspect of each rule, and confirms what comes of it. keep gets
// each finding before it is shrunk, so that a run that is stopped still reports it.
func (s *stage) investigate(suspects []*payment, keep func(*finding)) {
	var findings []*finding
	shrinks := map[string]int{}
	for _, p := range suspects {
		f := s.suspect(p)
		if f.symptom == healthy {
			continue
		}
		guess := f.rule(s.Provider)
		explains := func(known *finding) bool {
			// Each way of repeating an event has a rule of its own only where effects are counted.
			within := p.holds(known.shown.script) || f.symptom != doubled && p.flattened().holds(known.shown.script)
			return known.shrunk && (known.rule(s.Provider) == guess || known.symptom == f.symptom && within)
		}
		if shrinks[guess] == shrinksPerRule || slices.ContainsFunc(findings, explains) {
			continue
		}
		shrinks[guess]++
		keep(f)
		s.shrink(f, s.briskly())
		findings = append(findings, f)
		if !f.shrunk { // its like would not recur either, at the same cost
			shrinks[guess] = shrinksPerRule
		}
	}
	s.confirm(findings)
	for _, f := range findings {
		if f.shrunk && f.recurred == 0 { // haste took a slow effect for a lost one
			*f = *s.suspect(f.original)
			s.shrink(f, s.Settle)
			s.confirm([]*finding{f})
		}
		if !f.shrunk {
			s.lookAgain(f)
		}
	}
}

func (s *stage) suspect(p *payment) *finding {
	return &finding{discrepancy: s.model.judge(p), shown: p, original: p}
}

// lookAgain clears a finding that never recurred, if the receiver has caught up with it since.
func (s *stage) lookAgain(f *finding) {
	payments := []*payment{f.original}
	s.retryUntilAcknowledged(payments, 1, s.briskly())
	s.QuiesceInsisting(markers)
	s.watch(payments, time.Now(), s.briskly())
	f.discrepancy = s.model.judge(f.original)
}

// shrink leaves steps out for as long as the symptom stays. Scripts play one at a time, so that
// none lends another its events.
func (s *stage) shrink(f *finding, patience time.Duration) {
	if f.symptom == healthy {
		return
	}
	alone := f.shown.script
	for _, attempt := range []struct {
		script script
		plays  int
	}{{alone, firstPlays}, {alone.spacedBy(other), firstPlays}, {alone.spacedBy(wait), firstPlays}, {alone, mostPlays}} {
		if s.count(f, s.play(slices.Repeat([]script{attempt.script}, attempt.plays), 1, patience)); f.recurred > 0 {
			break
		}
	}
	if f.recurred == 0 {
		return
	}
	for plays := f.playsFor(0.95, mostPlays); !f.shrunk; {
		var candidates []script
		for _, smaller := range f.shown.reductions() {
			candidates = append(candidates, slices.Repeat([]script{smaller}, plays)...)
		}
		showing := s.showing(f.symptom, s.play(candidates, 1, patience))
		if f.shrunk = len(showing) == 0; !f.shrunk {
			f.shown, f.discrepancy = showing[0], s.model.judge(showing[0])
		}
	}
}

// confirm plays each shrunk script again with full patience, to count how often it recurs.
func (s *stage) confirm(findings []*finding) {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return !f.shrunk })
	var scripts []script
	plays := make([]int, len(findings))
	for i, f := range findings {
		plays[i] = confirmations
		if needed := f.playsFor(0.99, 2*mostPlays); needed > 1 {
			plays[i] = max(racePlays, needed)
		}
		scripts = append(scripts, slices.Repeat([]script{f.shown.script}, plays[i])...)
	}
	if len(scripts) == 0 {
		return
	}
	payments := s.play(scripts, 1, s.Settle)
	for i, f := range findings {
		s.count(f, payments[:plays[i]])
		payments = payments[plays[i]:]
	}
}

// count notes how many plays of one script show a finding, and keeps the first that does.
func (s *stage) count(f *finding, plays []*payment) {
	showing := s.showing(f.symptom, plays)
	if f.recurred, f.plays = len(showing), len(plays); f.recurred > 0 {
		f.shown, f.discrepancy = showing[0], s.model.judge(showing[0])
	}
}

func (s *stage) showing(symptom symptom, payments []*payment) []*payment {
	return slices.DeleteFunc(slices.Clone(payments), func(p *payment) bool { return s.model.judge(p).symptom != symptom })
}

// size orders scripts by their steps. Requests in order are simpler than the same ones crossed, or in a race.
func (s script) size() int {
	size := len(s.variants)
	if _, crossed := s.late(); crossed {
		size++
	}
	for _, step := range s.steps {
		size += 10 * max(1, len(step.events))
		if step.action == together {
			size += 5
		}
	}
	return size
}

// spacedBy puts back between the steps what a payment met in the storm: time, or other payments.
func (s script) spacedBy(gap action) script {
	var steps []step
	for _, step := range s.steps {
		steps = append(steps, step, do(gap))
	}
	return s.with(steps[:len(steps)-1])
}

// reductions lists the legal scripts that are a little smaller, the smallest first.
func (s script) reductions() []script {
	backwards := slices.Clone(s.steps)
	slices.Reverse(backwards)
	smaller := []script{{kind: s.kind, steps: s.steps}, s.with(backwards)}
	for outcome := range s.variants {
		plainer := script{kind: s.kind, variants: maps.Clone(s.variants), steps: s.steps}
		delete(plainer.variants, outcome)
		smaller = append(smaller, plainer)
	}
	for i, taken := range s.steps {
		replace := func(steps ...step) {
			smaller = append(smaller, s.with(slices.Concat(s.steps[:i], steps, s.steps[i+1:])))
		}
		replace()
		if taken.action == together {
			var apart []step
			for _, outcome := range slices.Compact(slices.Clone(taken.events)) {
				apart = append(apart, do(send, outcome))
			}
			replace(apart...)
			slices.Reverse(apart)
			replace(apart...)
		}
	}
	// Some steps can only go in groups: all of one action, or all about one event.
	for _, taken := range s.steps {
		for _, alike := range []func(step) bool{
			func(step step) bool { return step.action == taken.action },
			func(step step) bool { return len(step.events) > 0 && slices.Contains(taken.events, step.events[0]) },
		} {
			smaller = append(smaller, s.with(slices.DeleteFunc(slices.Clone(s.steps), alike)))
		}
	}

	var distinct []script
	for _, candidate := range smaller {
		same := func(other script) bool {
			return slices.EqualFunc(candidate.steps, other.steps, step.equal) && maps.Equal(candidate.variants, other.variants)
		}
		if candidate.legal() && candidate.size() < s.size() && !slices.ContainsFunc(distinct, same) {
			distinct = append(distinct, candidate)
		}
	}
	slices.SortStableFunc(distinct, func(a, b script) int { return cmp.Compare(a.size(), b.size()) })
	return distinct
}
