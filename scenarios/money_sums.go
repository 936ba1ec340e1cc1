package scenarios

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// beyondInt32 is a sum in minor units that a 32-bit column cannot hold.
const beyondInt32 = 3_000_000_000

func sumChecks(provider *dialect.Provider) []judge.Check {
	sums := moneyRule{lang.T("Book exactly the sum that the provider moved, in the payment's own currency."), dialect.Must}
	money := provider.Money
	wide := lang.T("Keep sums as 64-bit integers of the minor unit, or in a decimal column that is wide enough, and take every amount that the provider allows.")
	bare, hasBare := withoutAmount(provider)
	return slices.Concat([]judge.Check{
		sums.check("settlement", lang.T("Books the sum of a plain settlement"), lang.T("a settlement of each kind"),
			lang.T("Book the amount once, and convert between minor and major units once. If the balance is meant to be in another unit, such as credits, say so with %s.", option.BalanceUnit),
			booksPlainSum, judge.NeedsBalance),
	}, when(!money.Guessed && !money.Whole,
		sums.check("amount-cents", lang.T("Books an amount that a float cannot hold"), lang.T("a settlement of an amount such as 19.99"),
			roundFloats(),
			paying(money.FloatTrap)),
	), when(!money.Guessed,
		sums.check("amount-smallest", lang.T("Books the smallest amount"), lang.T("a settlement of the least that the provider allows"), wide,
			paying(func(currency books.Currency) int64 { least, _ := money.Limits(currency); return least })),
		sums.check("amount-largest", lang.T("Books a very large amount"), lang.T("a settlement of a very large amount that the provider allows"), wide,
			paying(func(currency books.Currency) int64 { _, most := money.Limits(currency); return min(most, beyondInt32) })),
	), when(money.AnyCurrency || money.Guessed || len(money.Others) > 0,
		sums.check("currency", lang.T("Books each currency in its own unit"), lang.T("a settlement in each further %s", option.Currency),
			lang.T("Take the number of decimals from the currency, as the provider defines it. JPY and CLP have none, so do not divide every amount by 100."),
			paysEachCurrency, judge.NeedsCurrency, judge.NeedsProbe),
	), when(hasBare,
		sums.check("no-amount", lang.T("Books a settlement that carries no amount"), lang.Join(", ", lang.Raw(bare.Event.Name), bare.Variant.About),
			lang.T("Take the amount from your own order, or from the provider's lookup, when the event has none."),
			func(t *judge.Trial) {
				if t.NeedRightBalance(); t.Prepare == nil && !t.LooksUp() {
					t.LeaveOut(lang.T("the app can know the amount only from %s or a lookup at %s.", option.Prepare, option.Listen))
				}
				requirePaid(t, t.Offer(t.Happen(t.Payment(), bare)))
			}, judge.NeedsBalance),
	))
}

func roundFloats() lang.Text {
	return lang.T("Never turn a float into an integer by cutting it off: 19.99 * 100 is 1998.999… Round it, or keep sums as integers or decimals throughout.")
}

func booksPlainSum(t *judge.Trial) {
	for _, kind := range handledKinds(t, books.Settled) {
		lesson := t.Learn(books.Settled, kind)
		payment, balance := lesson.Payment(), lesson.After.Balance
		if balance == "" {
			continue
		}
		finding := judge.Finding{
			What:      lang.T("The app booked %s for a payment of %s, which is not that sum in any unit that this run allows.", balance, payment.Currency.Text(payment.Amount)),
			Statement: t.StatementOf(lesson),
		}
		if strings.TrimPrefix(finding.Statement.Difference, "-") == payment.Currency.Decimal(1) {
			finding.Fix = roundFloats()
		}
		t.Require(lesson, showTheSum(payment, func(lesson judge.Lesson) bool { return lesson.Booked }), finding)
		finding.What = lang.T("The app booked %s for a payment of %s. Two decimals suggest major units, and then that is %d times too much.",
			balance, payment.Currency.Text(payment.Amount), payment.Currency.Major())
		finding.Level, finding.Fix = dialect.Should, lang.T("Convert the amount to major units before you book it. If the balance is meant to be in minor units, pass %s minor.", option.BalanceUnit)
		t.Require(lesson, showTheSum(payment, func(lesson judge.Lesson) bool { return !t.LooksMajor(lesson) }), finding)
	}
}

func showTheSum(payment *delivery.Payment, holds func(judge.Lesson) bool) judge.Matcher[judge.Lesson] {
	return judge.Matcher[judge.Lesson]{
		Expected: lang.T("a balance that stands for %s", payment.Currency.Text(payment.Amount)),
		Holds:    holds,
		Got:      func(lesson judge.Lesson) lang.Text { return lesson.After.Text() },
	}
}

// paying returns a check's Run that settles an order of an awkward amount.
func paying(amountIn func(books.Currency) int64) func(*judge.Trial) {
	return func(t *judge.Trial) {
		usual := t.TakesAmounts()
		amount := amountIn(usual.Currency)
		if amount == 0 {
			t.LeaveOut(lang.T("%s has no such amount.", usual.Currency))
		}
		payment := t.Propose(delivery.Wanted{Amount: amount, Currency: usual.Currency})
		if t.Place(payment) != nil || payment.Amount != amount {
			t.LeaveOut(lang.T("the prepare step does not take an order of %s.", usual.Currency.Text(amount)))
		}
		requirePaid(t, t.Offer(t.Plain(payment, books.Settled)))
	}
}

// requirePaid requires that a settlement which was just sent be taken, and its sum booked.
func requirePaid(t *judge.Trial, fact *delivery.Fact) {
	sum := fact.Of.Currency.Text(fact.Of.Amount)
	t.RetryOwed(t.Briskly())
	for _, event := range t.Story.Owed() {
		t.SkipIfRateLimited(event.Answer)
		t.Require(event.Answer, t.BeAccepted(), judge.Finding{What: lang.T("The receiver refused a settlement of %s. The payer has paid, and the order never will be.", sum)})
	}
	t.NeedProbe()
	t.RequireBooks(fact.Of, judge.Finding{What: lang.T("The provider settled %s, and the app's books do not show that.", sum)})
}

func paysEachCurrency(t *judge.Trial) {
	paid := false
	for _, currency := range t.Currencies[1:] {
		if payment := t.Propose(delivery.Wanted{Currency: currency}); t.Place(payment) == nil && payment.Currency == currency {
			if paid = true; payment.Amount == t.Provider.Money.UsualAmount(currency) { // the app did not name a price
				t.TakesAmounts()
			}
			requirePaid(t, t.Offer(t.Plain(payment, books.Settled)))
		}
	}
	if !paid {
		t.LeaveOut(lang.T("the prepare step does not take an order in another currency."))
	}
}

func withoutAmount(provider *dialect.Provider) (dialect.Happening, bool) {
	event, _ := provider.EventFor(books.Settled, provider.UsualKind())
	at := slices.IndexFunc(event.Variants, func(variant dialect.Variant) bool { return !provider.CarriesAmount(event, variant) })
	if at < 0 {
		return dialect.Happening{}, false
	}
	return dialect.Happening{Event: event, Variant: event.Variants[at]}, true
}
