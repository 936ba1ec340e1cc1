package storm

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/reports"
)

const (
	leastPatience = 100 * time.Millisecond
	// heldRaces is how many of a wave's races are played alone for each --db-lock table, so that its writes can be held back.
	heldRaces = 4
)

// stage plays stories against the receiver, as paydrill run would play their scenarios.
type stage struct {
	*judge.Trial
	scenarios scenariofile.Stage
}

// play is a story, and what came of playing it once.
type play struct {
	story
	*scenariofile.Playing
}

func (p play) failed() bool { return p.Status == reports.Fail }

// learn delivers each event plainly while the receiver is idle, since under a backlog it would seem to do nothing.
func (s *stage) learn(offered func(rule string) bool) *means {
	for _, kind := range s.Provider.Kinds() {
		for _, outcome := range s.Provider.Books(kind).Outcomes {
			s.Holds(func(t *judge.Trial) { t.Learn(outcome, kind) })
		}
	}
	if rules := s.Provider.Books(s.Provider.UsualKind()); rules.PartialRefunds && rules.Has(books.Reversed) {
		s.Holds(func(t *judge.Trial) { t.LearnPart() })
	}
	s.Quiesce()
	unable := slices.Concat(only(!s.LooksUp(), ruleLookupFails), only(idHeader(s.Provider) == "", ruleOtherIDHeader),
		only(!s.ProbesByReference(), ruleSecondPayment, ruleOlderFails, ruleOlderExpires))
	return &means{
		provider: s.Provider, usual: s.Learn(books.Settled, "").Payment().Order, currencies: s.Currencies[1:],
		tests:        func(rule string) bool { return offered(rule) && !slices.Contains(unable, rule) },
		takesAmounts: s.Holds(func(t *judge.Trial) { t.TakesAmounts() }),
		pause:        min(s.Briskly().Round(10*time.Millisecond), time.Minute),
	}
}

// briskly is a patience that suits a guess: a verdict always waits for --settle.
func (s *stage) briskly() time.Duration { return min(max(s.Briskly(), leastPatience), s.Settle) }

// play plays each story on new ids, width of them at a time. One with a restart is played by
// itself, so that no other is blamed for the crash.
func (s *stage) play(stories []story, width int, patience time.Duration) []play {
	plays := make([]play, len(stories))
	together := func(width int, indexes ...int) {
		var scenarios []*scenariofile.Scenario
		for _, i := range indexes {
			scenarios = append(scenarios, stories[i].scenario())
		}
		for n, playing := range s.scenarios.Play(s.Trial, scenarios, width, patience) {
			plays[indexes[n]] = play{stories[indexes[n]], playing}
		}
	}
	var crowd, held []int
	for i, story := range stories {
		switch {
		case story.has(restarts):
			together(1, i)
		case s.Hold != nil && width > 1 && story.has(step.Races) && len(held) < heldRaces*len(s.EachHold()):
			held = append(held, i)
		default:
			crowd = append(crowd, i)
		}
	}
	together(1, held...)
	together(width, crowd...)
	if slices.ContainsFunc(plays, play.failed) {
		s.Control()
	}
	return plays
}
