package storm

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/scenarios"
)

func anyPlan(t *rapid.T) (*dialect.Provider, []script) {
	all := providers.All()
	provider := all[rapid.IntRange(0, len(all)-1).Draw(t, "provider")]
	return provider, plan(provider, rapid.Int64().Draw(t, "seed"), 20)
}

func TestASeedAlwaysGivesOnePlan(t *testing.T) {
	g := NewWithT(t)
	for _, provider := range providers.All() {
		g.Expect(plan(provider, 7, 50)).To(Equal(plan(provider, 7, 200)[:50]))
		g.Expect(plan(provider, 7, 50)).NotTo(Equal(plan(provider, 8, 50)))
	}
}

func TestPlansAndTheirReductionsAreLegal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomega(func(message string, _ ...int) { t.Fatal(message) })
		provider, scripts := anyPlan(t)
		var lives []string
		for _, life := range livesOf(provider) {
			lives = append(lives, lifeKey(life))
		}
		for _, s := range scripts {
			for _, candidate := range append(s.reductions(), s) {
				g.Expect(candidate.legal()).To(BeTrue(), "%v", candidate)
				g.Expect(len(candidate.life()) == 0 || slices.Contains(lives, lifeKey(candidate))).To(BeTrue(), "%v", candidate)
			}
		}
	})
}

func TestEveryRuleIsInTheCatalogue(t *testing.T) {
	g := NewWithT(t)
	var ids []string
	for _, provider := range providers.All() {
		for _, check := range scenarios.Catalogue(provider, false) {
			ids = append(ids, check.ID)
		}
	}
	for _, provider := range providers.All() {
		ids = append(ids, variantRule(provider, script{}, books.Settled)) // the opening check may stand for it
		g.Expect(ids).To(ContainElements(testable(provider)))
	}
}

// wordsModel is the model of a receiver whose states are the outcomes' names, with a row for each event.
func wordsModel(provider *dialect.Provider) model {
	m := model{lessons: map[eventOfKind]judge.Lesson{}}
	for _, event := range provider.Events {
		lesson := judge.Lesson{After: probe.Reading{State: string(event.Outcome), Effects: 1}}
		if event.Outcome == books.Reversed {
			lesson.Before, lesson.After.Effects = probe.Reading{State: string(books.Settled), Effects: 1}, 2
		}
		m.lessons[eventOfKind{event.Kind, event.Outcome}] = lesson
	}
	return m
}

func TestTheModelAllowsSkippingAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomega(func(message string, _ ...int) { t.Fatal(message) })
		provider, scripts := anyPlan(t)
		m := wordsModel(provider)
		for _, s := range scripts {
			life := s.life()
			judge := func(state books.Outcome, effects int) symptom {
				return m.compare(s, probe.Reading{State: string(state), Effects: effects}, len(life)+1).symptom
			}
			if len(life) == 0 {
				g.Expect(judge("", 0)).To(Equal(healthy))
				g.Expect(judge(books.Settled, 1)).To(Equal(forged))
				continue
			}
			last := life[len(life)-1]
			for effects := 1; effects <= len(life); effects++ {
				g.Expect(judge(last, effects)).To(Equal(healthy))
			}
			g.Expect(judge(last, len(life)+1)).To(Equal(doubled))
			for _, earlier := range life[:len(life)-1] {
				g.Expect(judge(earlier, 1)).To(Equal(lost))
			}
			if last != books.Reversed {
				g.Expect(judge("", 0)).To(Equal(lost))
			}
		}
	})
}
