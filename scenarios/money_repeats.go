package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const givesBackID = "money/gives-back-once"

// repeatChecks do for money that goes back what the duplicate area does for a settlement.
func repeatChecks(provider *dialect.Provider) []judge.Check {
	once := moneyRule{lang.T("A refund, or the failure of a payout, gives the money back once, however often its event arrives."), dialect.Must}
	return when(life(provider).Has(books.Reversed) || slices.ContainsFunc(provider.Kinds(), provider.Money.IsPayout),
		asRace(once.check("gives-back-once", lang.T("Gives money back once when the event is repeated"), lang.T("a reversal or a payout's failure, then again, and in copies at once"),
			lang.T("Dedupe these events as you do a settlement, in the same transaction that gives the money back."), givesBackOnce, judge.NeedsBalance)))
}

func givesBackOnce(t *judge.Trial) {
	t.NeedRightBalance()
	judged := false
	for _, outcome := range []books.Outcome{books.Reversed, books.Failed} {
		for _, kind := range handledKinds(t, outcome) {
			if outcome == books.Failed && t.Learn(books.Settled, kind).Before.Sum().Sign() == 0 { // nothing was debited
				continue
			}
			if t.Learn(outcome, kind).Booked { // other checks report a single one that is wrong
				judged = true
				repeatGivingBack(t, outcome, kind)
			}
		}
	}
	if !judged {
		t.LeaveOut(lang.T("the app was not seen to give money back rightly for a single event."))
	}
}

// repeatGivingBack sends the first round's events twice in turn, and those of the other rounds in copies.
func repeatGivingBack(t *judge.Trial, outcome books.Outcome, kind string) {
	holds := slices.Concat(make([]delivery.Hold, 3), t.EachHold())
	rounds, payments := make([]*judge.Trial, len(holds)), make([]*delivery.Payment, len(holds))
	for i := range rounds {
		rounds[i], payments[i] = t.Aside(), t.PaymentOf(kind)
		if outcome == books.Reversed {
			rounds[i].Premise(t.Plain(payments[i], books.Settled))
		}
	}
	for i, round := range rounds {
		if outcome == books.Reversed {
			round.Await(payments[i], t.Learn(books.Settled, kind).Reached)
		}
		round.Story.HoldWith(holds[i])
		if fact := t.Plain(payments[i], outcome); i == 0 {
			round.Offer(fact)
			round.Rest()
			round.Offer(fact)
		} else {
			sendCopies(round, fact, i)
		}
		round.RetryOwed(t.Settle)
	}
	t.Quiesce()
	for i, round := range rounds {
		if t.Story = round.Story; t.Audit(payments[i], t.Read(payments[i])).SumWrong {
			t.RequireBooks(payments[i], judge.Finding{What: lang.T("The event came more than once, and the app's books differ from what one delivery leaves.")})
		}
	}
}
