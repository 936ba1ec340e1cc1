package scenarios

import (
	"bytes"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

func onlySettled() moneyRule {
	return moneyRule{lang.T("Only a settlement pays an order. A payment that is open has moved nothing yet, and one that failed or expired never did."), dialect.Must}
}

func unpaidChecks(provider *dialect.Provider) (checks []judge.Check) {
	for _, outcome := range []books.Outcome{books.Failed, books.Expired, books.Pending, books.Unknown} {
		if slices.ContainsFunc(provider.Kinds(), func(kind string) bool { return provider.Books(kind).Has(outcome) }) {
			checks = append(checks, onlySettled().check(string(outcome), lang.T("Books nothing for %s", outcomeText(outcome)), lang.T("the events of %s", outcomeText(outcome)),
				lang.T("Pay an order only on the one status that means settled, and not on the event's arrival. Give a debited payout back when it fails. If the probe's state does not say whether the order is paid, make it say so."),
				func(t *judge.Trial) { booksNothing(t, outcome) }, judge.NeedsProbe))
		}
	}
	return checks
}

func booksNothing(t *judge.Trial, outcome books.Outcome) {
	kinds := handledKinds(t, outcome)
	if len(kinds) == 0 {
		t.LeaveOut(lang.T("the app has no payments of that kind."))
	}
	for _, event := range t.Provider.Events {
		if event.Outcome != outcome || event.With != "" || !slices.Contains(kinds, event.Kind) {
			continue
		}
		if fact := t.Happen(t.PaymentOf(event.Kind), dialect.Happening{Event: event}); fact.Main != nil {
			t.RequireBooks(t.Offer(fact).Of, judge.Finding{What: movedNoMoney(outcome)})
		}
	}
}

func neverPaid() judge.Finding {
	return judge.Finding{What: lang.T("The payer paid in the end, and the app's books do not show that.")}
}

// thenSettled returns a check's Run in which a payment settles after another outcome.
func thenSettled(first books.Outcome) func(*judge.Trial) {
	return func(t *judge.Trial) {
		needRight(t, first, "money/"+string(first))
		payment := t.Payment()
		t.Lead(payment, first)
		finding := neverPaid()
		if first == books.Pending {
			finding.Fix = withoutUsualEvents(t, payment)
		}
		t.RequireBooks(t.Offer(t.Plain(payment, books.Settled)).Of, finding)
	}
}

// attemptChecks are about orders that are not paid at the first try, or not at once.
func attemptChecks(provider *dialect.Provider) []judge.Check {
	rules := life(provider)
	paidLater := moneyRule{lang.T("An order is paid once any payment for it settles, whatever came before."), dialect.Must}
	staysPaid := moneyRule{noOrder(), dialect.Must}
	undone := judge.Finding{What: lang.T("The order was paid, and a notice of something earlier undid that.")}
	keepOpen := lang.T("Let a failed order still be paid: only a settlement is final.")

	late := func(earlier books.Outcome, attempt func(*judge.Trial, *delivery.Payment) *delivery.Payment) func(*judge.Trial) {
		return func(t *judge.Trial) {
			needRight(t, earlier, "money/"+string(earlier))
			payment := t.Payment()
			first := t.Plain(attempt(t, payment), earlier)
			if first.Of != payment && !namesOrder(t, first) {
				t.LeaveOut(lang.T("the events of a second payment would not say which order they are about. If your app puts the order's id in the payment's metadata, have the prepare step answer that metadata."))
			}
			second, finding := t.Plain(payment, books.Settled), undone
			if first.Of != payment && payment.Of.ThroughAPI && !rules.PayerRetries {
				finding.Level = dialect.Should
				finding.What = lang.Join(" ", undone.What, lang.T("paydrill made that other payment itself, so this matters only if your checkout can make two for one order."))
			}
			overtake(t, first, second)
			t.RequireBooks(payment, finding)
		}
	}
	same := func(_ *judge.Trial, payment *delivery.Payment) *delivery.Payment { return payment }
	older := func(t *judge.Trial, payment *delivery.Payment) *delivery.Payment { return t.Another(payment.Of) }
	ownPayment := lang.T("Keep the id of the payment that paid the order, and ignore what happens to any other.")

	return slices.Concat(when(rules.Tells(books.Pending, books.Settled),
		paidLater.check("pending-then-settled", lang.T("Pays an order that was pending first"), lang.T("a pending notice, and then the settlement"),
			pendingIsOpen(), thenSettled(books.Pending), judge.NeedsProbe),
		staysPaid.check("late-pending", lang.T("Stays paid after a late pending notice"), lang.T("a settlement, and then the pending notice that came before it"),
			forwardOnly(), late(books.Pending, same), judge.NeedsProbe),
	), when(rules.Tells(books.Failed, books.Settled),
		paidLater.check("failed-then-settled", lang.T("Pays an order whose payment failed first"), lang.T("a failure, and then the same payment's settlement"),
			keepOpen, thenSettled(books.Failed), judge.NeedsProbe),
		staysPaid.check("late-failure", lang.T("Stays paid after a late failure"), lang.T("a settlement, and then the failure that came before it"),
			forwardOnly(), late(books.Failed, same), judge.NeedsProbe),
	), when(rules.PayerRetries && rules.Has(books.Failed),
		paidLater.check("second-payment", lang.T("Pays an order at the payer's second try"), lang.T("a failure, and then the settlement of a new payment with the same reference"),
			lang.Join(" ", keepOpen, lang.T("Find the order by its reference, since each try has a new id.")), func(t *judge.Trial) {
				needRight(t, books.Failed, "money/failed")
				payment := t.Payment()
				t.Lead(payment, books.Failed)
				t.RequireBooks(t.Offer(t.Plain(t.Another(payment.Of), books.Settled)).Of, neverPaid())
			}, judge.NeedsReference),
	), when(rules.SecondPayments && rules.Has(books.Failed),
		staysPaid.check("older-attempt-fails", lang.T("Stays paid when an older attempt fails"), lang.T("a settlement, and then the failure of another payment for the same order"),
			ownPayment, late(books.Failed, older), judge.NeedsReference),
	), when(rules.SecondPayments && rules.Has(books.Expired),
		staysPaid.check("older-attempt-expires", lang.T("Stays paid when an older attempt expires"), lang.T("a settlement, and then the expiry of another payment for the same order"),
			ownPayment, late(books.Expired, older), judge.NeedsReference),
	))
}

func pendingIsOpen() lang.Text {
	return lang.T("Treat pending as still open, and do not take a later notice about the same payment for a repeat.")
}

// withoutUsualEvents is the fix for the settlement of a pending payment, if it lacks an event that a plain one has.
func withoutUsualEvents(t *judge.Trial, pending *delivery.Payment) lang.Text {
	typesAfter := func(before books.Payment) (types []string) {
		for _, event := range t.Provider.EventsOfFact(t.Plainly(pending, books.Settled).Event, before) {
			if !event.Muted {
				types = append(types, t.Provider.TypeOf(event))
			}
		}
		return types
	}
	sent := typesAfter(pending.Payment)
	lacking := slices.DeleteFunc(typesAfter(books.Payment{Checkout: pending.Checkout}), func(usual string) bool { return slices.Contains(sent, usual) })
	if len(lacking) == 0 {
		return lang.Text{}
	}
	return lang.Join(" ", lang.T("After a pending notice the settlement has no %s, so act on one that it has: %s.", strings.Join(lacking, ", "), strings.Join(sent, ", ")), pendingIsOpen())
}

// judgeFailureAfterPending judges an event that only tells of a pending payment's failure. No plain failure has it, so money/failed does not.
func judgeFailureAfterPending(t *judge.Trial, event dialect.Event, payment *delivery.Payment, pending probe.Reading) {
	failure := learnIfHeard(t, books.Failed)
	if t.Audit(payment, pending).Wrong() || failure.Moved() && t.Audit(failure.Payment(), failure.After).Wrong() { // the money checks report those
		return
	}
	t.Rest()
	audit := t.Audit(payment, t.Look(payment))
	t.RequireReading(payment, audit.Reading, judge.ReadAs(audit.Expected(), func(reading probe.Reading) bool { return !t.Audit(payment, reading).Wrong() }), judge.Finding{
		What: movedNoMoney(books.Failed), Level: dialect.Must, Fix: lang.T("Pay an order only on the one status that means settled."),
	})
	if !failure.Moved() && learnIfHeard(t, books.Expired).Moved() {
		moved := judge.HaveMovedFrom(pending)
		t.Require(t.Await(payment, moved.Holds), moved, judge.Finding{
			What: lang.T("The app closes an order that expires, and leaves open one whose pending payment fails. No other event will close it."),
			Fix:  lang.T("Close the order on %s too.", t.Provider.TypeOf(event)), Level: dialect.Should,
		})
	}
}

// learnIfHeard returns what an outcome does, which is nothing if its events are refused or not sent.
func learnIfHeard(t *judge.Trial, outcome books.Outcome) (lesson judge.Lesson) {
	if t.Provider.Hears(t.Provider.UsualKind(), outcome) {
		t.Holds(func(t *judge.Trial) { lesson = t.Learn(outcome, "") })
	}
	return lesson
}

func movedNoMoney(outcome books.Outcome) lang.Text {
	return lang.T("The provider moved no money for %s, and the app's books say otherwise.", outcomeText(outcome))
}

// namesOrder reports whether an app could tell which order a fact is about, other than by the payment's id.
func namesOrder(t *judge.Trial, fact *delivery.Fact) bool {
	lookup, order := t.Provider.API.Lookup, fact.Of.Order
	return lookup != nil && lookup.Wins || len(order.Metadata) > 0 || order.Customer != "" ||
		slices.ContainsFunc(fact.Events, func(event *delivery.Event) bool { return bytes.Contains(event.Body, []byte(order.Reference)) })
}
