package storm

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/scenarios"
)

// allMeans are those of a run that can test every rule of a provider.
func allMeans(provider *dialect.Provider) *means {
	catalogue := scenarios.Catalogue(provider, false)
	return &means{
		provider: provider, usual: provider.NewPayment("", provider.UsualKind(), "").Order, takesAmounts: true, pause: time.Millisecond,
		tests: func(rule string) bool {
			return slices.ContainsFunc(catalogue, func(check judge.Check) bool { return check.ID == rule })
		},
	}
}

func written(g Gomega, stories ...story) (texts []string) {
	for _, s := range stories {
		text, err := s.scenario().YAML()
		g.Expect(err).NotTo(HaveOccurred(), "%+v", s.scenario().Steps)
		texts = append(texts, string(text))
	}
	return texts
}

func TestASeedAlwaysGivesOnePlan(t *testing.T) {
	g := NewWithT(t)
	for _, provider := range providers.All() {
		m := allMeans(provider)
		g.Expect(written(g, m.plan(7, 20)...)).To(And(Equal(written(g, m.plan(7, 40)[:20]...)), Not(Equal(written(g, m.plan(8, 20)...)))))
	}
}

func TestEveryStoryAndReductionIsAScenarioThatSurvivesSaving(t *testing.T) {
	var all []*means
	for _, provider := range providers.All() {
		all = append(all, allMeans(provider))
	}
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomega(func(message string, _ ...int) { t.Fatal(message) })
		m := all[rapid.IntRange(0, len(all)-1).Draw(t, "provider")]
		stories := m.plan(rapid.Int64().Draw(t, "seed"), 4)
		for _, s := range append(stories[3].reductions(), stories...) {
			text := written(g, s)[0]
			g.Expect(s.legal()).To(BeTrue(), text)
			read, err := scenariofile.Parse("found.yaml", []byte(text))
			g.Expect(err).NotTo(HaveOccurred(), text)
			g.Expect(read.Fits(m.provider)).To(Succeed(), text)
			g.Expect(read.Steps).To(Equal(s.scenario().Steps), text)
		}
	})
}

func TestEveryRuleIsInTheCatalogue(t *testing.T) {
	var ids []string
	for _, provider := range providers.All() {
		for _, check := range scenarios.Catalogue(provider, false) {
			ids = append(ids, check.ID)
		}
	}
	NewWithT(t).Expect(ids).To(ContainElements(namedRules()))
}

// The long stories are few in any one storm, so this looks at many seeds without sending anything.
func TestEverySeedTellsTheLongStories(t *testing.T) {
	stripe, _ := providers.Named("stripe")
	m, part := allMeans(stripe), fact{outcome: books.Reversed, percent: plainPercent}
	inOrder := func(facts ...fact) func(story) bool {
		return func(s story) bool {
			for i := 1; i < len(s.facts); i++ {
				if s.firstSent(i) <= s.firstSent(i-1) {
					return false
				}
			}
			return s.livesThrough(facts)
		}
	}
	for seed := range int64(30) {
		stories := m.plan(seed, DefaultPayments)
		for name, tells := range map[string]func(story) bool{
			"three refunds":                inOrder(part, part, part),
			"a refund after a won dispute": inOrder(fact{outcome: books.DisputeWon}, fact{outcome: books.Reversed}),
			"a refund's late repeat": func(s story) bool {
				ending := s.steps[len(s.steps)-1]
				return ending.Repeat != "" && s.last().percent > 0 && s.facts[s.about(ending)[0]].percent > 0 && ending.Repeat != s.last().id
			},
		} {
			if !slices.ContainsFunc(stories, tells) {
				t.Errorf("seed %d has no story with %s", seed, name)
			}
		}
	}
}

func TestADisputeThatStaysOpenDoesNotTestALostOne(t *testing.T) {
	g := NewWithT(t)
	stripe, err := providers.Named("stripe")
	g.Expect(err).NotTo(HaveOccurred())
	open := story{means: &means{provider: stripe}, facts: []fact{{id: "a", outcome: books.Settled}, {id: "b", outcome: books.Disputed}}}
	open.usual.Currency = "MXN"
	g.Expect(open.tested()).NotTo(ContainElement(ruleDisputeLost))
	open.facts = append(open.facts, fact{id: "c", outcome: books.DisputeLost})
	g.Expect(open.tested()).To(ContainElement(ruleDisputeLost))
}
