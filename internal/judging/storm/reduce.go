package storm

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
)

func cost(applies bool, points int) int {
	if applies {
		return points
	}
	return 0
}

// size orders stories by how much there is to understand in them. Requests in order are simpler than
// the same ones crossed or in a race, and round sums simpler than others.
func (s story) size() int {
	size := cost(len(s.crossings()) > 0, 1) + cost(s.kind != s.usual.Kind, 1) + cost(s.currency != "", 1) + cost(s.again, 5) +
		cost(s.amount != 0, 1+len(strings.TrimRight(strconv.FormatInt(s.amount, 10), "0")))
	for _, f := range s.facts {
		size += 10 + cost(f.outcome != books.Settled, 1) + cost(f.variant != "", 1) + cost(f.percent > 0, 1) + cost(f.percent%plainPercent > 0, 1)
	}
	for _, step := range s.steps {
		size += 10*max(1, len(step.Together)) + cost(step.Races(), 5) + cost(step.Copies > 1 || step.Overlap != "", 10) +
			cost(step.Retry != "", 1) + cost(relabels(step) || cuts(step), 2)
	}
	return size
}

// spacedBy puts back between the steps what an order met in the storm: time, or other orders.
func (s story) spacedBy(gap step) story {
	var steps []step
	for _, step := range s.steps {
		steps = append(steps, step, gap)
	}
	return s.with(steps[:len(steps)-1]...)
}

// reductions lists the legal stories that are smaller, the smallest first.
func (s story) reductions() (smaller []story) {
	for _, candidate := range slices.Concat(s.withFewerFacts(), s.withFewerSteps(), s.withPlainerTerms()) {
		same := func(other story) bool { return reflect.DeepEqual(candidate, other) }
		if candidate.legal() && candidate.size() < s.size() && !slices.ContainsFunc(smaller, same) {
			smaller = append(smaller, candidate)
		}
	}
	slices.SortStableFunc(smaller, func(a, b story) int { return cmp.Compare(a.size(), b.size()) })
	return smaller
}

func (s story) withFewerFacts() []story {
	dispute := []books.Outcome{books.Disputed, books.DisputeWon, books.DisputeLost}
	smaller := []story{s.keeping(func(_ int, f fact) bool { return !slices.Contains(dispute, f.outcome) })}
	for at := range s.facts {
		alone := s.keeping(func(i int, _ fact) bool { return i == at })
		smaller = append(smaller,
			s.keeping(func(i int, _ fact) bool { return i != at }),
			s.keeping(func(i int, _ fact) bool { return i <= at }),
			alone.changing(0, func(f *fact) { *f = fact{id: f.id, outcome: books.Settled} }))
	}
	return smaller
}

func (s story) withFewerSteps() []story {
	backwards := slices.Clone(s.steps)
	slices.Reverse(backwards)
	once, again := s, s.calm()
	once.again, again.again = false, true
	smaller := []story{once, s.calm(), again, s.with(backwards...)}
	for i, taken := range s.steps {
		replace := func(steps ...step) {
			smaller = append(smaller, s.with(slices.Concat(s.steps[:i], steps, s.steps[i+1:])...))
		}
		replace()
		switch ids := taken.Names(); {
		case forges(taken):
			smaller = append(smaller, s.forgeryAlone(taken.How))
		case len(s.about(taken)) > 1:
			replace(step{Repeat: ids[0]}, step{Repeat: ids[1]})
			replace(step{Repeat: ids[1]}, step{Repeat: ids[0]})
		case len(s.about(taken)) == 1:
			replace(step{Repeat: ids[0]})
			replace(step{Repeat: ids[0]}, step{Repeat: ids[0]})
			replace(step{Repeat: ids[0]}, step{Retry: ids[0]})
			if s.tests(ruleSiblingsTogether) {
				replace(siblingsTogether(ids[0]))
			}
		}
	}
	return smaller
}

func (s story) withPlainerTerms() []story {
	usualKind, usualSum := s, s
	usualKind.kind, usualSum.amount, usualSum.currency = s.usual.Kind, 0, ""
	smaller := []story{usualKind, usualSum}
	for i, f := range s.facts {
		smaller = append(smaller,
			s.changing(i, func(f *fact) { f.variant = "" }),
			s.changing(i, func(f *fact) { f.percent = 0 }),
			s.changing(i, func(plain *fact) { plain.percent = min(f.percent, 1) * plainPercent }))
	}
	if s.amount == 0 {
		return smaller
	}
	amounts := s.awkwardAmounts()
	for unit, least := 10*s.provider.Money.Step(s.usual.Currency), amounts[1]; s.amount-s.amount%unit >= least; unit *= 10 {
		amounts = append(amounts, s.amount-s.amount%unit)
	}
	for _, amount := range amounts {
		rounder := s
		rounder.amount = amount
		smaller = append(smaller, rounder)
	}
	return smaller
}
