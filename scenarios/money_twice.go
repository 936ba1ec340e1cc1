package scenarios

import (
	"context"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// twiceChecks are about one settlement that reaches the app by several ways, none of which is a repeat.
func twiceChecks(provider *dialect.Provider) []judge.Check {
	once := moneyRule{lang.T("An order is paid once, however many notices tell of its payment."), dialect.Must}
	byPayment := lang.T("Dedupe on the payment too, and not only on the event: pay the order in one conditional UPDATE, or put a unique index on the ledger's payment id.")
	return slices.Concat(when(hasSiblings(provider),
		once.check("siblings", lang.T("Pays once for all the events of a settlement"), lang.T("every event of one settlement, in turn"), byPayment, paysOnceForSiblings, judge.NeedsProbe),
		asRace(once.check("siblings-together", lang.T("Pays once for a settlement's events at the same instant"), lang.T("every event of one settlement, released together"), byPayment,
			racing(func(t *judge.Trial, fact *delivery.Fact, _ int) {
				if len(fact.Events) == 1 {
					t.LeaveOut(lang.T("only one event of a settlement is being sent; the other checks say why."))
				}
				_, err := t.Story.Together(t.Context, delivery.Race{}, 1, fact.Events...)
				t.Abort(err)
			}), judge.NeedsProbe)),
	), when(provider.Life.TwinEvents,
		once.check("twin-events", lang.T("Pays once for a notice that comes under two event ids"), lang.T("a settlement, and its events again under new ids"), byPayment, paysOnceForTwins, judge.NeedsProbe),
	), []judge.Check{
		asRace(once.check("return-page", lang.T("Pays once when the payer returns as the webhook arrives"), lang.T("a visit to %s and the settlement, in turn and at once", option.ReturnURL),
			byPayment, paysOnceOnReturn, judge.NeedsReturn, judge.NeedsProbe)),
		onlySettled().check("return-unpaid", lang.T("Does not pay an order because the payer returns"), lang.T("a visit to %s while the payment is still open", option.ReturnURL),
			lang.T("On the return page, read the payment back and pay the order only if it is settled. A checkout can be complete before the money has come."),
			paysNothingOnReturn, judge.NeedsReturn, judge.NeedsProbe),
	})
}

func hasSiblings(provider *dialect.Provider) bool {
	settled, _ := provider.EventFor(books.Settled, provider.UsualKind())
	events := provider.EventsOfFact(settled, books.Payment{Checkout: true})
	return len(slices.DeleteFunc(events, func(event dialect.Event) bool { return event.Muted })) > 1
}

func paidTwice() judge.Finding {
	return judge.Finding{What: lang.T("One payment was credited more than once, through different notices of it.")}
}

// requirePaidOnce goes by the sum where it can, since another way in may rightly leave a row of its own.
func requirePaidOnce(t *judge.Trial, payment *delivery.Payment) {
	paid := t.Learn(books.Settled, "")
	once := func(reading probe.Reading) bool {
		return !t.Audit(payment, reading).Overbooked() && (paid.Booked || reading.Effects <= paid.After.Effects)
	}
	t.RequireReading(payment, t.Look(payment), judge.ReadAs(paid.After.Text(), once), paidTwice())
	right := func(reading probe.Reading) bool { return !t.Audit(payment, reading).Wrong() }
	if !right(t.Read(payment)) {
		t.RequireReading(payment, t.Await(payment, right), judge.ReadAs(paid.After.Text(), right), judge.Finding{What: notAsPlain()})
	}
}

func paysOnceForSiblings(t *judge.Trial) {
	needCount(t)
	payment, paid := t.Payment(), t.Learn(books.Settled, "")
	all := t.Offer(t.Happen(payment, t.Plainly(payment, books.Settled)))
	if paid.Booked {
		t.Rest()
		requirePaidOnce(t, payment)
		return
	}
	// A plain settlement has all these events too, so with no sum only each one alone can show what one credit is.
	aside, alone := t.Aside(), make([]*delivery.Payment, len(all.Events))
	for i, sent := range all.Events {
		event, _ := t.Provider.Event(sent.Event) // it is the provider's own
		alone[i] = aside.Offer(aside.Happen(aside.Payment(), dialect.Happening{Event: event, Alone: true})).Of
	}
	t.Rest()
	var paying []probe.Reading
	for _, other := range alone {
		if reading := t.Read(other); reading.State == paid.After.State && reading.Effects > paid.Before.Effects {
			paying = append(paying, reading)
		}
	}
	if len(paying) > 1 {
		most := slices.MaxFunc(paying, func(a, b probe.Reading) int { return a.Effects - b.Effects })
		t.RequireRecord(payment, t.Look(payment), judge.ReadAs(most.Text(), func(reading probe.Reading) bool { return reading.Effects <= most.Effects }), paidTwice())
	}
}

func paysOnceForTwins(t *judge.Trial) {
	needCount(t)
	needSingleCredit(t)
	if paid := t.Learn(books.Settled, ""); !paid.Booked {
		other := t.Payment()
		sendUnknownType(t.Aside(), other)
		if t.Quiesce(); t.Read(other).Effects != paid.Before.Effects {
			t.LeaveOut(lang.T("the probe counts every event that arrives, so only a balance could show a second credit."))
		}
	}
	fact := settleOnce(t)
	for _, event := range fact.Events {
		t.Abort(t.Story.Attempt(t.Context, func(_ *delivery.Event, sending *delivery.Sending) {
			sending.Label = lang.T("%s, under a new event id", event.Event)
		}, t.Twin(event)))
	}
	t.Rest()
	requirePaidOnce(t, fact.Of)
}

func paysOnceOnReturn(t *judge.Trial) {
	needCount(t)
	fact := t.Plain(t.Payment(), books.Settled)
	if err := t.OpenReturnPage(fact.Of); err != nil {
		t.Abort(lang.Errorf("the page at %s did not open for a payment that had just settled: %w", option.ReturnURL, err))
	}
	t.Tell(lang.T("Opened the return page"))
	t.Offer(fact)
	t.Rest()
	requirePaidOnce(t, fact.Of)

	inRounds(t, func(t *judge.Trial, fact *delivery.Fact, round int) {
		t.Tell(lang.T("Opened the return page as the events arrived"))
		// The page first asks the provider, so in most rounds it gets a head start, and a longer one each time.
		_, err := t.Story.Together(t.Context, delivery.Race{HeadStart: time.Duration(round*round) * 2 * time.Millisecond, Rival: func(ctx context.Context) error {
			_ = t.Return(ctx, fact.Of.Of.Asked) // a page that loses the race may fail, and that costs no money
			return nil
		}}, 1, fact.Events...)
		t.Abort(err)
	}, requirePaidOnce)
}

func paysNothingOnReturn(t *judge.Trial) {
	payment := t.Payment()
	if life(t.Provider).Has(books.Pending) {
		t.Plain(payment, books.Pending) // the lookup shows it, and its events are still on their way
	}
	_ = t.OpenReturnPage(payment) // the page may well refuse an order that is not paid
	t.Tell(lang.T("Opened the return page"))
	t.RequireBooks(payment, judge.Finding{What: lang.T("The return page paid an order whose payment is still open, and may yet fail.")})
}
