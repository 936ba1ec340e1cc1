package scenarios

import (
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// longestHold keeps a create call that is held back well inside an SDK's timeout, and the prepare step's.
const longestHold = 2 * time.Second

func checkoutChecks(provider *dialect.Provider) []judge.Check {
	race := moneyRule{lang.T("A call that moves money can have its outcome delivered before the call itself is answered."), dialect.Must}.check(
		"outcome-before-answer", lang.T("Does not lose an outcome that comes before the create call is answered"),
		lang.T("a settlement while the app still waits for the answer that gives it the payment's id, and its retries"),
		lang.T("Store the order before you call the provider, and find it by your own reference; or refuse an event for an unknown payment, so that it is retried. Never let the call's answer overwrite a later state."),
		keepsOutcomeBeforeAnswer, judge.NeedsPrepare, judge.NeedsProbe)
	race.Company = judge.Alone
	return when(provider.API.Creates(), race)
}

func keepsOutcomeBeforeAnswer(t *judge.Trial) {
	if t.API == nil {
		t.LeaveOut(lang.Text{})
	}
	noRace := lang.T("the prepare step makes no call to the provider's API that moves money.")
	if !t.Learn(books.Settled, "").Payment().Of.Moves {
		t.LeaveOut(noRace)
	}
	payment := t.Propose(delivery.Wanted{})
	raced, err := t.PlaceRacing(t.Context, payment, longestHold, func() {
		t.Tell(lang.T("The app asked for payment %s, and the answer was held back", payment.ID))
		fact := t.Plain(payment, books.Settled)
		if offerOnce(t, fact); fact.Acknowledged() {
			t.Sleep(t.Briskly()) // so that a worker meets the event before the order has its id
		}
	})
	if t.Abort(err); !raced {
		t.LeaveOut(noRace)
	}
	t.Tell(lang.T("Answered the app's call"))
	what := lang.T("The receiver acknowledged the settlement, and the order was never paid. The money has moved, and the provider will not send the event again.")
	if len(t.Story.Owed()) > 0 {
		what = lang.T("The receiver refused the event before it had the order, and its retry did not pay the order either.")
	}
	t.RetryOwed(t.Settle)
	t.RequireBooks(payment, judge.Finding{What: what})
}
