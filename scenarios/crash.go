package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

const (
	// A receiver is killed among this many events.
	firstBurst, largestBurst = 32, 512
	// spareBursts is how many more are sent while the kill falls before or after them.
	spareBursts = 3
)

func crashChecks() []judge.Check {
	needs := []judge.Need{judge.NeedsRestart, judge.NeedsProbe}
	return []judge.Check{{
		ID: "crash/after-ack", Level: dialect.Must, Company: judge.AloneOnce, Needs: needs,
		Title: lang.T("Books an event that it acknowledged just before a crash"),
		Rule:  lang.T("An event that was acknowledged is never sent again."),
		Sends: lang.T("settlements, and a hard kill once they are acknowledged"),
		Fix:   lang.T("Store the event in the database or a durable queue before you answer, and take up unfinished work at start-up. If your queue hands it out again only after a time-out, raise %s above that.", option.Settle),
		Run:   survivesAfterAck,
	}, {
		ID: "crash/mid-booking", Level: dialect.Must, Company: judge.AloneOnce, Needs: needs,
		Title: lang.T("Books a payment once and whole across a crash"),
		Rule:  lang.T("An event that was cut off is sent again, and must then be booked once."),
		Sends: lang.T("settlements, a hard kill while they are being booked, and the provider's retries"),
		Fix:   lang.T("Mark the event as done, change the state and write the ledger in one transaction."),
		Run:   survivesMidBooking,
	}}
}

// casualty is a settlement that was under way when the receiver was killed.
type casualty struct {
	*delivery.Fact
	// acknowledged says that the provider owed it no retry.
	acknowledged bool
}

func survivesAfterAck(t *judge.Trial) {
	wanted := 2
	if t.Hold != nil {
		wanted = 1
	}
	hit := crashInBursts(t, wanted, func(casualties []casualty) {
		requireWhole(t, slices.DeleteFunc(casualties, func(c casualty) bool { return !c.acknowledged }))
	})
	for _, hold := range t.EachHold() {
		if held := crashHeld(t, hold, true); held.acknowledged {
			requireWhole(t, []casualty{held})
		}
	}
	if !hit && t.Hold == nil {
		missedEveryBurst(t, wanted)
	}
}

func survivesMidBooking(t *judge.Trial) {
	// Only a hold on each table in turn stops a booking between any two of its writes.
	wanted := 3
	if len(t.HoldParts) > 0 {
		wanted = 1
	}
	hit := crashInBursts(t, wanted, func(casualties []casualty) { requireWhole(t, casualties) })
	for _, hold := range t.EachHold() {
		requireWhole(t, []casualty{crashHeld(t, hold, false)})
	}
	if !hit && len(t.HoldParts) == 0 {
		missedEveryBurst(t, wanted)
	}
}

func missedEveryBurst(t *judge.Trial, wanted int) {
	t.Unobserved(lang.T("No kill fell while the receiver was booking, in %d bursts.", wanted+spareBursts),
		lang.T("Name the tables that a settlement writes with %s, or make %s kill at once.", option.Hold, option.Restart))
}

// crashInBursts kills the receiver until enough kills have fallen among a burst's events, and reports whether any did.
// A miss doubles the next burst, since a quick receiver can answer a whole one while the kill is on its way.
func crashInBursts(t *judge.Trial, wanted int, require func([]casualty)) bool {
	hits, size := 0, firstBurst
	for burst := 0; hits < wanted && burst < wanted+spareBursts; burst++ {
		casualties, hit := crashInBurst(t, size)
		if require(casualties); hit {
			hits++
		} else {
			size = min(2*size, largestBurst)
		}
	}
	return hits > 0
}

// crashInBurst begins a story of its own, as crashHeld does, so that a finding tells of one crash.
func crashInBurst(t *judge.Trial, size int) (casualties []casualty, hit bool) {
	t.Learn(books.Settled, "")
	t.Story = t.Aside().Story
	var facts []*delivery.Fact
	for events := 0; events < size; events += len(facts[0].Events) {
		facts = append(facts, t.Plain(t.Payment(), books.Settled))
	}
	hit, err := t.Story.CrashAmong(t.Context, facts...)
	t.Abort(err)
	return retried(t, facts...), hit
}

func crashHeld(t *judge.Trial, hold delivery.Hold, onlyAcknowledged bool) casualty {
	t.Story = t.Aside().Story
	fact := t.Plain(t.Payment(), books.Settled)
	t.Abort(t.Story.CrashHeld(t.Context, hold, fact, onlyAcknowledged))
	return retried(t, fact)[0]
}

// retried sends again only what the provider would, and lets the receiver come to rest.
func retried(t *judge.Trial, facts ...*delivery.Fact) (casualties []casualty) {
	for _, fact := range facts {
		casualties = append(casualties, casualty{fact, !slices.ContainsFunc(fact.Events, (*delivery.Event).Owed)})
	}
	if owed, lines, exchanges := len(t.Story.Owed()), t.Story.Lines, t.Story.Exchanges; owed > 0 {
		t.RetryOwed(t.Settle)
		t.Story.Lines, t.Story.Exchanges = slices.Clip(lines), slices.Clip(exchanges)
		t.Tell(lang.T("Once it was back, sent again the events that it had not acknowledged: %d", owed))
	}
	t.Quiesce()
	return casualties
}

func requireWhole(t *judge.Trial, casualties []casualty) {
	var refused *delivery.Event
	for _, c := range casualties {
		if at := slices.IndexFunc(c.Events, (*delivery.Event).Owed); at >= 0 {
			refused = c.Events[at]
			continue
		}
		settled := t.Learn(books.Settled, "")
		whole := t.BeLike(settled, c.Of)
		if whole.Holds(t.Read(c.Of)) {
			continue
		}
		t.Keep(lang.T("the event of payment %s", c.Of.Of.Asked.ID), c.Main.Answer)
		reading := t.Await(c.Of, whole.Holds)
		t.RequireReading(c.Of, reading, whole, judge.Finding{What: damage(t, c, reading)})
	}
	if refused != nil {
		t.Keep(lang.Text{}, refused.Answer)
		t.Unobserved(lang.T("After its restart, the receiver still refused the retry of an event that was cut off, with %s. The provider would keep trying.", t.Answer(refused.Answer)),
			lang.T("If it waits for the dead process's claim to expire, raise %s above that time. A claim that never expires loses the payment.", option.Settle))
	}
}

func damage(t *judge.Trial, c casualty, reading probe.Reading) lang.Text {
	settled := t.Learn(books.Settled, "")
	switch {
	case reading.Effects > settled.After.Effects || t.Audit(c.Of, reading).Overbooked():
		return lang.T("The receiver was killed while it booked a payment, and booked it again afterwards.")
	case !reading.Same(settled.Before):
		return lang.T("The receiver was killed while it booked a payment, and never finished: only a part of it is booked.")
	case c.acknowledged:
		return lang.T("The receiver acknowledged a settlement, was killed, and never booked it. The provider will not send it again, so the payment is lost.")
	}
	return lang.T("The receiver was killed before it had booked a settlement, and then acknowledged the retry without booking it. The payment is lost.")
}
