package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// moneyChecks judge what the receiver booked by paydrill's own books, and never by what the receiver does elsewhere.
func moneyChecks(provider *dialect.Provider) []judge.Check {
	return slices.Concat(sumChecks(provider), unpaidChecks(provider), refundChecks(provider), disputeChecks(provider),
		attemptChecks(provider), slowLookupChecks(provider), twiceChecks(provider), repeatChecks(provider), strangerChecks(provider), checkoutChecks(provider))
}

// moneyRule makes the checks that share a rule.
type moneyRule struct {
	rule  lang.Text
	level dialect.Level
}

func (m moneyRule) check(name string, title, sends, fix lang.Text, run func(*judge.Trial), needs ...judge.Need) judge.Check {
	return judge.Check{ID: "money/" + name, Level: m.level, Rule: m.rule, Title: title, Sends: sends, Fix: fix, Run: run, Needs: needs}
}

// handledKinds lists the kinds of payment that can have an outcome, and whose settlement the app acts on. The accept checks report the rest.
func handledKinds(t *judge.Trial, outcome books.Outcome) []string {
	return slices.DeleteFunc(t.Provider.Kinds(), func(kind string) bool {
		handled := false
		return !t.Provider.Books(kind).Has(outcome) || !t.Holds(func(t *judge.Trial) { handled = t.Learn(books.Settled, kind).Moved() }) || !handled
	})
}

// needRight skips a story if one of its facts is already booked wrongly when it comes alone.
func needRight(t *judge.Trial, outcome books.Outcome, id string) {
	needSingleCredit(t)
	wrong := false
	t.Holds(func(t *judge.Trial) {
		lesson := t.Learn(outcome, "")
		wrong = t.Audit(lesson.Payment(), lesson.After).Wrong()
	})
	if wrong {
		t.Skipped(restsOn(id))
	}
}

// needSingleCredit skips a story with several notices of a settlement, if the app is known to credit each.
func needSingleCredit(t *judge.Trial) {
	if t.Learn(books.Settled, "").Doubles {
		t.Skipped(restsOn("money/siblings"))
	}
}

func restsOn(id string) lang.Text { return lang.T("This rests on %s, which did not hold.", id) }
