package scenarios

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// longestLookup keeps a lookup that is held back inside a client's timeout.
const longestLookup = 1500 * time.Millisecond

// slowLookupChecks put the lookups out of order, since a receiver that goes by them is proof against late events.
func slowLookupChecks(provider *dialect.Provider) []judge.Check {
	slow := moneyRule{lang.T("A lookup's answer is the state of a moment ago, and a slow one can arrive after a newer one."), dialect.Must}.check(
		"slow-lookup", lang.T("Does not let a slow lookup undo a settlement"),
		lang.T("a pending notice whose lookup is answered late, and the settlement meanwhile"),
		lang.T("Move a payment's state only forwards, in one conditional UPDATE, or handle one payment's events one at a time."),
		outlastsSlowLookup, judge.NeedsProbe)
	slow.Company = judge.Alone
	lookup := provider.API.Lookup
	return when(lookup != nil && !lookup.Optional && life(provider).Tells(books.Pending, books.Settled), slow)
}

func outlastsSlowLookup(t *judge.Trial) {
	if !t.LooksUp() { // the confirm checks say so
		t.LeaveOut(lang.Text{})
	}
	needRight(t, books.Pending, "money/pending")
	payment := t.Payment()
	notice := t.Plain(payment, books.Pending).Main
	if notice == nil {
		t.LeaveOut(lang.Text{})
	}
	sending, err := t.Story.Next(notice)
	t.Abort(err)

	release, started := t.API.HoldLookups(payment.ID), time.Now()
	var slow sync.WaitGroup
	defer slow.Wait()
	defer release()
	var answer atomic.Pointer[wire.Exchange]
	sending.Exact = true
	slow.Go(func() { answer.Store(new(t.Politely(t.Context, sending))) })
	lookedUp := func() bool { return t.API.Lookups(payment.ID) > 0 }
	t.Within(t.Settle, func() bool { return lookedUp() || answer.Load() != nil })
	if !t.Within(t.Briskly(), lookedUp) {
		t.LeaveOut(lang.T("the receiver was not seen to read a pending payment back."))
	}
	t.Tell(lang.T("Sent %s. The lookup found the payment pending, and its answer was held back", notice.Event))

	// A correct receiver may make the settlement wait, so the hold ends by the app's own pace, and not with the answer.
	hold := min(2*t.Briskly()+4*time.Since(started), longestLookup)
	slow.Go(func() {
		time.Sleep(hold)
		release()
	})
	t.API.HoldLookups(payment.ID)() // the later lookups go through
	t.Offer(t.Plain(payment, books.Settled))
	slow.Wait()
	t.Tell(lang.T("Let the first lookup have its answer"))
	t.Story.Keep(lang.Text{}, *answer.Load())
	t.Story.Note(notice, *answer.Load())

	if t.Rest(); t.Audit(payment, t.Read(payment)).Wrong() && !t.Holds(thenSettled(books.Pending)) {
		t.Skipped(restsOn("money/pending-then-settled"))
	}
	t.RequireBooks(payment, judge.Finding{What: lang.T("The payment settled, and the older answer then left the order unpaid. No further event will come.")})
}
