package scenarios

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// strangerChecks are about authentic events that do not fit the order they name, or that have no order.
func strangerChecks(provider *dialect.Provider) []judge.Check {
	rules, money := life(provider), provider.Money
	fits := moneyRule{lang.T("A signature says that a payment happened, and not that it is the one that the order asked for."), dialect.Should}
	compare := lang.T("Before you pay an order, compare the payment's amount, currency and mode with the order's, and hold it for review if they differ.")
	unknown := moneyRule{lang.T("An event can come before its order is stored, and an endpoint is told of every payment on the account."), dialect.Should}
	_, unsigned := unsignedReference(provider)
	return slices.Concat(when(rules.Mismatches,
		fits.check("short-amount", lang.T("Does not take too little money as payment"), lang.T("a settlement of a tenth of the order's amount"), compare,
			mismatching(payTooLittle), judge.NeedsPrepare, judge.NeedsProbe),
	), when(rules.Mismatches && (money.AnyCurrency || len(money.Others) > 0),
		fits.check("other-currency", lang.T("Does not take another currency as payment"), lang.T("a settlement of the order's amount in another currency"), compare,
			mismatching(payInOtherCurrency), judge.NeedsPrepare, judge.NeedsProbe),
	), when(rules.Mismatches,
		fits.check("other-mode", lang.T("Does not take a payment of the other mode"), lang.T("a test settlement for a live order, or the reverse"), compare,
			mismatching(payInOtherMode), judge.NeedsPrepare, judge.NeedsProbe),
	), when(unsigned,
		fits.check("second-order", lang.T("Does not let one payment pay a second order"), lang.T("a settlement, and the same event with its unsigned reference changed to another order's"),
			lang.T("Read the payment back by its id and take the reference from there, or let each payment id pay one order only."),
			paysOneOrder, judge.NeedsPrepare, judge.NeedsReference),
	), []judge.Check{
		unknown.check("early-event", lang.T("Does not lose an event that comes before its order"), lang.T("a settlement, and only then the prepare step"),
			lang.T("Keep an event for an unknown order and apply it later, or refuse it so that it is retried."), keepsEarlyEvent, judge.NeedsPrepare, judge.NeedsProbe),
	}, when(rules.OtherApps,
		unknown.check("other-app", lang.T("Acknowledges a payment of another app"), lang.T("a day-old settlement for an order that this app never made, and its retries"),
			lang.T("Acknowledge an event that is not yours, at least once it is too old for its order to be still on the way."), acknowledgesOtherApp, judge.NeedsPrepare),
	))
}

// mismatching returns a check's Run that settles a payment which differs from its order.
func mismatching(tamper func(*judge.Trial, *delivery.Payment) lang.Text) func(*judge.Trial) {
	return func(t *judge.Trial) {
		payment := t.Payment()
		if payment.Of.ThroughAPI {
			t.LeaveOut(lang.T("the app fixes its payments' sums through the provider's API, where a payer cannot change them."))
		}
		what := tamper(t, payment)
		t.Offer(t.Plain(payment, books.Settled))
		requireNotPaid(t, payment, what)
	}
}

func requireNotPaid(t *judge.Trial, payment *delivery.Payment, what lang.Text) {
	paid, order := t.Learn(books.Settled, ""), payment.Of
	worded := paid.After.State != paid.Before.State
	if !worded {
		t.NeedRightBalance()
	}
	t.Rest()
	beUnpaid := judge.ReadAs(lang.T("an order that is not paid"), func(reading probe.Reading) bool {
		return worded && reading.State != paid.After.State || !worded && !paid.Shows(reading, order.Amount, order.Currency)
	})
	t.RequireRecord(payment, t.Look(payment), beUnpaid, judge.Finding{What: what})
}

func payTooLittle(t *judge.Trial, payment *delivery.Payment) lang.Text {
	money, price := t.Provider.Money, payment.Amount
	least, _ := money.Limits(payment.Currency)
	if payment.Amount, payment.Typed = max(least, money.Round(price/10, payment.Currency)), ""; payment.Amount >= price {
		t.LeaveOut(lang.T("the provider allows no smaller amount than the order's."))
	}
	return lang.T("An order of %s reads as paid after a payment of %s.", payment.Currency.Text(price), payment.Currency.Text(payment.Amount))
}

func payInOtherCurrency(t *judge.Trial, payment *delivery.Payment) lang.Text {
	money, own := t.Provider.Money, payment.Currency
	for _, other := range append(slices.Clip(money.Others), "COP", "MXN", "USD") {
		least, most := money.Limits(other)
		_, err := money.CurrencyNamed(string(other))
		if alike := money.Spell(payment.Amount, other) == money.Spell(payment.Amount, own); err == nil && other != own && alike &&
			least <= payment.Amount && payment.Amount <= most && money.Round(payment.Amount, other) == payment.Amount {
			payment.Currency = other
			return lang.T("An order of %s reads as paid after a payment of %s.", own.Text(payment.Amount), other.Text(payment.Amount))
		}
	}
	t.LeaveOut(lang.T("the provider allows the order's amount in no other currency."))
	return lang.Text{}
}

func payInOtherMode(t *judge.Trial, payment *delivery.Payment) lang.Text {
	if payment.Of.Asked.Live == nil {
		t.LeaveOut(lang.T("the prepare step does not answer live, the order's mode."))
	}
	payment.Live = !payment.Live
	return lang.T("An order reads as paid after a payment of the other mode. Test payments cost nothing, and anyone with a test key can make one.")
}

// unsignedReference finds where a settlement has its order's reference, if the signature does not cover that.
func unsignedReference(provider *dialect.Provider) (string, bool) {
	settled, _ := provider.EventFor(books.Settled, provider.UsualKind())
	path := settled.Paths["reference"]
	return path, path != "" && !signs(provider, settled.Variants[0].Body, path)
}

// signs reports whether changing a value in a body breaks the signature.
func signs(provider *dialect.Provider, body []byte, path string) bool {
	signedWith := func(value string) string {
		return provider.Scheme.Signed.From(wire.Request{Body: dialect.Fill(body, path, value)})
	}
	return signedWith("1") != signedWith("2")
}

func paysOneOrder(t *judge.Trial) {
	path, _ := unsignedReference(t.Provider)
	copied, other := settleOnce(t).Main.Last.Clone(), t.Payment()
	copied.Body = dialect.Fill(copied.Body, path, other.Reference)
	t.SkipIfRateLimited(t.SendAll(delivery.Sending{Label: lang.T("the same event, with another order's reference"), Request: copied, Exact: true})[0])
	requireNotPaid(t, other, lang.T("One payment paid a second order. Whoever has paid once can pay any order of that amount."))
}

func keepsEarlyEvent(t *judge.Trial) {
	paid := t.Learn(books.Settled, "")
	notKept := lang.T("the prepare step does not keep the id, reference, amount and currency that paydrill proposes.")
	if !paid.Payment().Of.AsProposed {
		t.LeaveOut(notKept)
	}
	payment := t.Propose(delivery.Wanted{})
	t.Offer(t.Plain(payment, books.Settled))
	if t.Quiesce(); paid.Reached(t.Look(payment)) { // it books payments that it did not know of
		return
	}
	if t.Place(payment) != nil || !payment.Of.AsProposed {
		t.LeaveOut(notKept)
	}
	t.Tell(lang.T("Prepared its order"))
	what := lang.T("The receiver acknowledged the event before it had the order, and the order was never paid.")
	if len(t.Story.Owed()) > 0 {
		what = lang.T("The receiver refused the event before it had the order, and its retry did not pay the order either.")
	}
	t.RetryOwed(t.Settle)
	t.RequireBooks(payment, judge.Finding{What: what})
}

func acknowledgesOtherApp(t *judge.Trial) {
	payment, yesterday := t.Propose(delivery.Wanted{}), time.Now().Add(-24*time.Hour)
	payment.Reference, payment.CreatedAt = "other-app-"+payment.ID, yesterday
	settlement := t.Plainly(payment, books.Settled)
	settlement.At = yesterday
	t.Offer(t.Spared(t.Happen(payment, settlement)))
	t.RetryOwed(t.Briskly())
	for _, event := range t.Story.Owed() {
		t.Require(event.Answer, t.BeAccepted(), judge.Finding{
			What: lang.T("The receiver keeps refusing a payment that is not its own. The provider retries it for days, and may then switch the endpoint off."),
		})
	}
}
