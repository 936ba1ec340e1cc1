package storm

import (
	"math"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// finding is one cause, and the smallest play that has shown it.
type finding struct {
	shown play
	// original is the storm's own play, which it was cut down from.
	original play
	// shrunk says that nothing in shown can be left out.
	shrunk bool
	// recurred counts how many of some plays, on new ids, showed it again.
	recurred, plays int
	// rule is the id of the check that it goes under.
	rule string
}

func (f *finding) showing(plays []play) []play {
	return slices.DeleteFunc(slices.Clone(plays), func(p play) bool { return !alike(f.original, p) })
}

// count notes how many plays of one story show the finding, and keeps the first that does.
func (f *finding) count(plays []play) {
	showing := f.showing(plays)
	if f.recurred, f.plays = len(showing), len(plays); f.recurred > 0 {
		f.shown = showing[0]
	}
}

func (f *finding) races() bool { return f.recurred < f.plays }

// playsFor returns how many plays show the finding at least once with a given certainty.
func (f *finding) playsFor(certainty float64, most int) int {
	if f.recurred == 0 {
		return most
	}
	if !f.races() && !f.shown.has(step.Races) {
		return 1
	}
	// A few hits may be luck, so the chance is taken as if one more play had missed.
	chance := float64(f.recurred) / float64(f.plays+1)
	return min(int(math.Ceil(math.Log(1-certainty)/math.Log(1-chance))), most)
}

// explains reports whether another play has all that this finding needs, and went wrong in the same way.
// What never recurred explains its like, which would not either.
func (f *finding) explains(other play) bool {
	known := f.shown
	if !alike(known, other) {
		return false
	}
	if !f.shrunk {
		return other.Symptom == known.Symptom && slices.Equal(known.blame(known.Playing, false)[:1], other.blame(other.Playing, false)[:1])
	}
	amount := known.amountRules()
	needs := append(known.traits(), amount[:min(1, len(amount))]...)
	has := slices.Concat(other.traits(), other.amountRules())
	// A plain settlement is what shrinking leaves where any fact would do.
	anyLife := len(known.facts) == 1 && known.last().outcome == books.Settled && (len(needs) > 0 || known.again || f.races()) || !known.Why.IsZero() && known.Symptom != scenariofile.Ignored
	return (known.kind == known.usual.Kind || known.kind == other.kind) && (anyLife || other.livesThrough(known.facts)) &&
		(!known.again || other.again || len(other.repeatRules()) > 0) &&
		!slices.ContainsFunc(needs, func(rule string) bool { return !slices.Contains(has, rule) })
}

// livesThrough reports whether some facts are among the story's, in their order. A whole refund stands for any.
func (s story) livesThrough(facts []fact) bool {
	rest := s.facts
	for _, wanted := range facts {
		at := slices.IndexFunc(rest, func(f fact) bool {
			apart, wantedApart := f.second != s.last().second, wanted.second != facts[len(facts)-1].second
			return f.outcome == wanted.outcome && (apart || !wantedApart) && (f.percent > 0 || wanted.percent == 0)
		})
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// level is set where the finding is not as grave as its rule usually is, or is graver.
func (f *finding) level() dialect.Level {
	if statement := f.shown.Finding.Statement; f.rule == ruleDisputeWon && statement != nil && !strings.HasPrefix(statement.Difference, "-") {
		return dialect.Must
	}
	return f.shown.Finding.Level
}

// tell ends a check with the finding and its story.
func (f *finding) tell(t *judge.Trial) {
	told := f.shown.Finding
	told.What, told.Level = lang.Join(" ", f.what(), f.recurrence()), f.level()
	if fix := f.fix(); !fix.IsZero() {
		told.Fix = fix
	}
	t.Story = f.shown.Story
	t.Broken(told)
}

func (f *finding) what() lang.Text {
	switch p := f.shown; {
	case !p.Why.IsZero():
		return p.Why
	case p.Symptom == scenariofile.OtherAnswer:
		return lang.T("The receiver acknowledged %s, and then refused its repeat. The provider would send it again and again.", p.event(p.last().outcome).Name)
	case p.Symptom == scenariofile.EventRefused:
		return lang.T("The receiver refused an authentic %s, and every retry of it. In the end the provider would give up.", p.Refused)
	case f.rule == ruleUnsigned || f.rule == ruleWrongKey:
		return lang.T("The receiver acted on a forgery. Anyone who knows the URL can change a payment.")
	case p.Symptom == scenariofile.Doubled && (len(p.repeatRules()) > 0 || f.rule == ruleSiblings):
		return lang.T("The payment has more effects than its events cause when each comes once: money moved twice.")
	case p.Symptom != scenariofile.WrongRecord:
		return lang.T("The receiver acknowledged every event, and its books differ from what the provider moved.")
	}
	return lang.T("The receiver acknowledged every event, and the order does not read as they left it. The provider will not send them again.")
}

// fix returns advice for the shapes that the rule's own fix does not cover, or nothing.
func (f *finding) fix() lang.Text {
	p := f.shown
	wrong, repeats := p.Symptom == scenariofile.WrongRecord || p.Symptom == scenariofile.WrongSum, p.repeatRules()
	switch {
	case !f.shrunk:
	case wrong && len(p.steps) == 1 && len(p.traits()) == 0 && f.races():
		return lang.T("Store each event before you answer, and look in the receiver's log for a write or a job that fails now and then.")
	case wrong && p.has(cuts):
		return lang.T("Record an event as seen only after its whole body has arrived and is verified.")
	case f.rule == ruleMidBooking:
		return lang.T("Keep %s in the database, and not in the process, which forgets it when it is restarted.", p.provider.Rules.DedupeAdvice)
	case f.rule == ruleOnceLater && len(p.facts) > 1:
		return lang.T("Keep %s for good, in a column with a unique index. A later event of the same payment must not clear or replace the record of an earlier one.", p.provider.Rules.DedupeAdvice)
	case wrong && slices.Contains(repeats, ruleOnceRepeat) && !slices.Contains(repeats, f.rule):
		return lang.T("Without the repeat this works, so look at what the receiver does with a duplicate: it must acknowledge it, and change nothing.")
	case wrong && len(p.facts) > shortLife+1 && len(p.traits()) == 0:
		return lang.T("With any one of these events left out this works, so look at what the earlier ones leave in the order's record, and at how the last one reads that.")
	}
	return lang.Text{}
}

func (f *finding) recurrence() lang.Text {
	switch {
	case !f.shrunk && f.recurred == 0 && f.plays > firstPlays:
		return lang.T("It happened in the storm, and in none of %d plays alone, so it may need the load of other payments. These are all its steps, and the rule is the likeliest.", f.plays)
	case !f.shrunk:
		return lang.T("The run stopped before this was shrunk, so the rule is only the likeliest.")
	case f.races():
		return lang.T("It is a race: these steps showed it in %d of %d plays on new ids.", f.recurred, f.plays)
	}
	return lang.T("These steps showed it in all of %d plays on new ids.", f.plays)
}
