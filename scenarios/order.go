package scenarios

import (
	"slices"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const reversalID = "order/reversal-after-settlement"

func reversalFix(provider *dialect.Provider) lang.Text {
	return lang.T("Let a settled payment become reversed, and dedupe on %s, not on the payment's id alone.", provider.Rules.DedupeAdvice)
}

func orderChecks(provider *dialect.Provider) []judge.Check {
	needs := []judge.Need{judge.NeedsProbe}
	noOrder := lang.T("No order is promised: a retry can arrive after a later event.")
	forwardOnly := lang.T("Move a payment's state only forwards, in one conditional UPDATE, and ignore an event that has been overtaken.")
	return slices.Concat(when(has(provider, books.Reversed),
		judge.Check{
			ID: reversalID, Level: dialect.Must, Needs: needs,
			Title: lang.T("Acts on a reversal after a settlement"),
			Rule:  lang.T("A settled payment can still be reversed, by a new event about the same payment."),
			Sends: lang.T("a settlement, and then its reversal"),
			Fix:   reversalFix(provider),
			Run:   actsOnReversal,
		},
		judge.Check{
			ID: "order/late-settlement", Level: dialect.Should, Needs: needs, Rule: noOrder, Fix: forwardOnly,
			Title: lang.T("Does not let a late settlement undo a reversal"),
			Sends: lang.T("a reversal, and then the settlement that came before it"),
			Run:   overtaking(books.Settled, books.Reversed, lang.T("The late settlement won: money that went back counts as paid.")),
		},
	), when(has(provider, books.Unknown),
		judge.Check{
			ID: "order/settlement-after-unknown", Level: dialect.Must, Needs: needs,
			Title: lang.T("Acts on a settlement after an unknown"),
			Rule:  lang.T("An unknown payment resolves later, by a new event about the same payment."),
			Sends: lang.T("an unknown, and then the settlement"),
			Fix:   lang.T("Treat unknown as still open, and dedupe on %s, not on the payment's id alone.", provider.Rules.DedupeAdvice),
			Run:   actsAfterUnknown,
		},
		judge.Check{
			ID: "order/late-unknown", Level: dialect.Should, Needs: needs, Rule: noOrder, Fix: forwardOnly,
			Title: lang.T("Does not let a late unknown undo a settlement"),
			Sends: lang.T("a settlement, and then the unknown that came before it"),
			Run:   overtaking(books.Unknown, books.Settled, lang.T("The late unknown won: a paid payment is open again, and nothing will close it.")),
		},
	))
}

func actsOnReversal(t *judge.Trial) {
	payment := t.Payment()
	t.SettleFirst(payment)
	settled := t.Read(payment.ID)
	t.Deliver(t.Plain(payment, books.Reversed))
	reading := t.Await(payment.ID, func(reading probe.Reading) bool { return !reading.Same(settled) })
	t.Require(reading, gomega.Not(readAs(settled)), judge.Finding{
		What:     lang.T("The reversal was accepted and lost: the money went back, and the payment still counts as paid."),
		Expected: lang.T("a change of state, or an effect"), Got: reading.Text(),
	})
}

func actsAfterUnknown(t *judge.Trial) {
	settled := t.Learn(books.Settled, "")
	payment := t.Payment()
	t.Premise(t.Plain(payment, books.Unknown))
	t.Quiesce()
	t.Look(payment.ID)
	t.Deliver(t.Plain(payment, books.Settled))
	// The unknown may have left a row of its own, so the count may be higher.
	resolved := func(reading probe.Reading) bool {
		return reading.State == settled.After.State && reading.Effects >= settled.After.Effects
	}
	if unknown := t.Learn(books.Unknown, ""); resolved(unknown.After) {
		needState(t, books.Settled, books.Unknown)
	}
	reading := t.Await(payment.ID, resolved)
	t.Require(reading, gomega.Satisfy(resolved), judge.Finding{
		What:     lang.T("The settlement was accepted and lost: the money moved, and the payment is still open."),
		Expected: settled.After.Text(), Got: reading.Text(),
	})
}

// overtaking returns a check's Run that delivers two events in the opposite order to that in which they happened.
func overtaking(earlier, later books.Outcome, undone lang.Text) func(*judge.Trial) {
	return func(t *judge.Trial) {
		want, wrong := needState(t, later, earlier), t.Learn(earlier, "").After.State
		payment := t.Payment()
		first, second := t.Plain(payment, earlier), t.Plain(payment, later)

		request := t.Sign(second)
		answer := t.Send(lang.Raw(second.Event), request)
		t.Quiesce()
		t.Look(payment.ID)
		t.SkipIfRateLimited(t.Send(lang.T("the earlier %s", first.Event), t.Sign(first)))
		if !t.Accepted(answer) { // a receiver may put off an event that it is not ready for
			t.Quiesce()
			t.RequireAccepted(t.Send(lang.T("%s again, as the provider would", second.Event), t.Retry(second, request, 2)))
		}
		t.Quiesce()
		reading := t.Await(payment.ID, func(reading probe.Reading) bool { return reading.State != wrong })
		t.Require(reading.State, gomega.Not(gomega.Equal(wrong)), judge.Finding{
			What: undone, Expected: probe.Reading{State: want}.Text(), Got: reading.Text(),
		})
	}
}
