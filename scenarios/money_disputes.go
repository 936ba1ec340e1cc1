package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func disputeChecks(provider *dialect.Provider) []judge.Check {
	rules := life(provider)
	rule := lang.T("While a dispute is open the balance may be the amount or nothing. Once it is lost it is nothing, and once it is won it is the amount.")
	return slices.Concat(when(rules.Has(books.DisputeLost),
		moneyRule{rule, dialect.Must}.check("dispute-lost", lang.T("Takes a lost dispute off the balance"), lang.T("a settlement, a dispute, and its loss"),
			lang.T("Take the sum off once, either when the dispute opens or when it is lost. Give it back only if the dispute closes as won."), losesDispute, judge.NeedsProbe),
	), when(rules.Has(books.DisputeWon),
		moneyRule{rule, dialect.Should}.check("dispute-won", lang.T("Has the money again after a dispute is won"), lang.T("a settlement, a dispute, and its winning"),
			lang.T("When a dispute is won, give back exactly what you took off when it opened."), winsDispute, judge.NeedsBalance),
	))
}

func wrongDispute() judge.Finding {
	return judge.Finding{What: lang.T("The app acts on disputes, and its books differ from what this one left of the payment."), Level: dialect.Must}
}

func losesDispute(t *judge.Trial) {
	payment, paid := t.Payment(), t.Learn(books.Settled, "")
	t.Lead(payment, books.Settled)
	settled := t.Read(payment)
	t.Lead(payment, books.Disputed, books.DisputeLost)
	if !t.ActsOnDisputes() {
		reading := t.Read(payment)
		t.Require(reading, judge.HaveMovedFrom(settled), judge.Finding{
			What: lang.T("The app does nothing about a dispute, so its books keep money that the bank took back."), Level: dialect.Should,
			Statement: t.Audit(payment, reading).Statement(),
			Fix:       lang.T("Take a lost dispute off the balance. If you handle disputes by hand and do not subscribe to their events, name those that you do with %s.", option.Events),
		})
	}
	if paid.Booked {
		t.RequireBooks(payment, wrongDispute())
		return
	}
	t.Rest()
	t.RequireRecord(payment, t.Look(payment), judge.HaveMoved(func(reading probe.Reading) bool { return !reading.Same(paid.After) }), wrongDispute())
}

func winsDispute(t *judge.Trial) {
	if t.NeedRightBalance(); !t.ActsOnDisputes() {
		t.LeaveOut(lang.T("the app does not act on a dispute; see %s.", "money/dispute-lost"))
	}
	payment := t.Payment()
	t.Lead(payment, books.Settled, books.Disputed)
	if t.Audit(payment, t.Read(payment)).SumWrong {
		t.RequireBooks(payment, wrongDispute())
	}
	t.Lead(payment, books.DisputeWon)
	finding := judge.Finding{What: lang.T("The dispute was won, and the app keeps the payment debited.")}
	if t.Audit(payment, t.Read(payment)).Overbooked() {
		finding = wrongDispute()
	}
	t.RequireBooks(payment, finding)

	again := t.Payment()
	t.Lead(again, books.Settled)
	opening := t.Offer(t.Plain(again, books.Disputed))
	t.Quiesce()
	repeat(t, opening, nil)
	t.Quiesce()
	t.Lead(again, books.DisputeWon)
	t.RequireBooks(again, repeatedFact(lang.T("A dispute that is won leaves the books wrong if the event that opened it came twice.")))
}
