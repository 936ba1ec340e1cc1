package storm

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
)

const (
	// mostFruitless bounds the work spent on suspects that show nothing new.
	mostFruitless = 8
	firstPlays    = 3
	mostPlays     = 30
	// reductionsAtOnce is how many smaller stories share one wait.
	reductionsAtOnce = 8
	// confirmations is the least number of plays from which a finding's recurrence is counted.
	confirmations = 5
	racePlays     = 20
)

// investigate shrinks each suspect that no finding explains, and confirms what comes of it. The
// findings are kept up to date as it goes, so that a run that is stopped still reports them.
func (s *stage) investigate(suspects []play, findings *[]*finding) {
	fruitless := 0
	for _, suspect := range suspects {
		if fruitless == mostFruitless || explained(*findings, suspect) {
			continue
		}
		f, known := &finding{shown: suspect, original: suspect}, *findings
		*findings = append(slices.Clip(known), f)
		s.shrink(f, s.briskly())
		if s.confirm(f); f.shrunk && f.recurred == 0 { // haste took a slow effect for a lost one
			*f = finding{shown: suspect, original: suspect}
			s.shrink(f, s.Settle)
			s.confirm(f)
		}
		if f.recurred == 0 {
			f.shown, f.shrunk = suspect, false
			fruitless++
		}
		switch still := suspect.Finding.Still; {
		case f.shrunk && explained(known, f.shown):
			*findings = known
			fruitless++
		case f.shrunk:
			*findings = append(slices.DeleteFunc(known, func(earlier *finding) bool { return f.explains(earlier.shown) }), f)
		case still == nil || !still(s.Trial): // the receiver was only late, or busy
			*findings = known
		}
	}
	// What shows only in the storm is no second cause beside its like that needs another order's event.
	*findings = slices.DeleteFunc(slices.Clone(*findings), func(f *finding) bool {
		return !f.shrunk && slices.ContainsFunc(*findings, func(known *finding) bool {
			return known.shrunk && known.shown.Symptom == f.shown.Symptom && known.shown.has(settlesAnother)
		})
	})
}

func explained(findings []*finding, suspect play) bool {
	return slices.ContainsFunc(findings, func(known *finding) bool { return known.explains(suspect) })
}

// shrink makes a story smaller for as long as it goes wrong in the same way. Stories play one at a
// time, so that none lends another its events.
func (s *stage) shrink(f *finding, patience time.Duration) {
	alone := f.shown.story
	for _, spaced := range []story{alone, alone.spacedBy(settlingAnother()), alone.spacedBy(waiting())} {
		attempt := *f
		if attempt.count(s.play(slices.Repeat([]story{spaced}, firstPlays), 1, patience)); attempt.recurred > f.recurred {
			*f = attempt
		}
		if f.recurred == firstPlays {
			break
		}
	}
	if f.recurred == 0 {
		f.count(s.play(slices.Repeat([]story{alone}, mostPlays), 1, patience))
	}
	for plays := f.playsFor(0.95, mostPlays); f.recurred > 0 && !f.shrunk; {
		f.shrunk = true
		for part := range slices.Chunk(f.shown.reductions(), reductionsAtOnce) {
			var candidates []story
			for _, smaller := range part {
				candidates = append(candidates, slices.Repeat([]story{smaller}, plays)...)
			}
			if showing := f.showing(s.play(candidates, 1, patience)); len(showing) > 0 {
				f.shown, f.shrunk = showing[0], false
				break
			}
		}
	}
}

// confirm plays a shrunk story again with full patience, to count how often it recurs.
func (s *stage) confirm(f *finding) {
	if !f.shrunk {
		return
	}
	plays := confirmations
	if needed := f.playsFor(0.99, 2*mostPlays); needed > 1 {
		plays = max(racePlays, needed)
	}
	f.count(s.play(slices.Repeat([]story{f.shown.story}, plays), 1, s.Settle))
}

// alike reports whether two plays went wrong in the same way. A record that is wrong may be so
// in its state, its count or its sum, by which steps are left.
func alike(a, b play) bool {
	kind := func(p play) scenariofile.Symptom {
		switch p.Symptom {
		case scenariofile.Doubled, scenariofile.WrongSum:
			return scenariofile.WrongRecord
		case scenariofile.OtherAnswer:
			return scenariofile.EventRefused
		}
		return p.Symptom
	}
	return a.failed() && b.failed() && kind(a) == kind(b) && (a.Symptom != scenariofile.SiblingRefused || a.Refused == b.Refused)
}
