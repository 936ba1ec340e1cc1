package scenarios

import (
	"context"
	"slices"
	"sync"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func confirmChecks(provider *dialect.Provider) []judge.Check {
	failedWrite := judge.Check{
		ID: "confirm/failed-write", Level: dialect.Must, Company: judge.Alone, Needs: []judge.Need{judge.NeedsFault, judge.NeedsProbe},
		Title: lang.T("Does not lose an event when its database fails"),
		Rule:  lang.T("An event that is acknowledged is never sent again, so store it before you answer."),
		Sends: lang.T("a settlement while the database is broken and, if it is refused, its retry afterwards"),
		Fix:   lang.T("Store the event and mark it as seen in one transaction, and answer with an error if that fails."),
		Run:   survivesFailedWrite,
	}
	lookup := provider.API.Lookup
	if lookup == nil {
		return []judge.Check{failedWrite}
	}
	listen, both := []judge.Need{judge.NeedsListen}, []judge.Need{judge.NeedsListen, judge.NeedsProbe}
	rule := lang.T("Confirm a payment with GET %s before you close it.", lookup.Path)
	checks := slices.Concat(when(!lookup.Optional, judge.Check{
		ID: "confirm/reads-back", Level: dialect.Should, Needs: listen, Rule: rule,
		Title: lang.T("Reads the payment back from the provider"),
		Sends: lang.T("a settlement"),
		Fix:   lang.T("Call GET %s in the background, before you close the payment.", lookup.Path),
		Run:   readsBack,
	}), when(has(provider, books.Unknown) && provider.API.CreatePath != "", judge.Check{
		ID: "confirm/no-new-payment", Level: dialect.Must, Company: judge.Alone, Needs: listen,
		Title: lang.T("Issues no new payment for one that is unknown"),
		Rule:  lang.T("An unknown payment may already have been debited. Never issue it again."),
		Sends: lang.T("an unknown"),
		Fix:   lang.T("Leave an unknown payment open, and wait for its next event or poll it. Only a failed one may be tried again."),
		Run:   issuesNothingOnUnknown,
	}), when(lookup.Wins && has(provider, books.Failed), judge.Check{
		ID: "confirm/polled-state-wins", Level: dialect.Should, Needs: both,
		Title: lang.T("Believes the lookup over the webhook"),
		Rule:  lang.T("Where the webhook and GET %s disagree, the lookup is right.", lookup.Path),
		Sends: lang.T("a settlement for a payment that the lookup shows as failed"),
		Fix:   lang.T("Act on the state that the lookup answers, and treat the webhook only as a reason to look."),
		Run:   believesLookup,
	}), []judge.Check{{
		ID: "confirm/lookup-fails-once", Level: dialect.Must, Needs: both, Rule: rule,
		Title: lang.T("Does not lose an event when the lookup fails once"),
		Sends: lang.T("a settlement whose first lookup gets 503 and, if it is refused, its retry"),
		Fix:   lang.T("Keep the event queued and try the lookup again, or answer with an error without marking it as seen. If your worker does retry, but later, raise %s.", option.Settle),
		Run:   survivesFailedLookup,
	}})
	for i, check := range checks {
		if lookup.Optional {
			checks[i] = ifSeenToCall(check)
		}
	}
	return append(checks, failedWrite)
}

// ifSeenToCall leaves a check out for a receiver that does not call the API while it handles an event, as it need not.
func ifSeenToCall(check judge.Check) judge.Check {
	run, needsProbe := check.Run, slices.Contains(check.Needs, judge.NeedsProbe)
	check.Needs, check.Run = nil, func(t *judge.Trial) {
		switch {
		case t.API == nil:
			t.LeaveOut(lang.Text{})
		// The return page calls the API too, so go by the plain settlement, whose payer never came back.
		case !t.LooksUp(), t.Probe != nil && t.API.Lookups(t.Learn(books.Settled, "").Payment().ID) == 0:
			t.LeaveOut(lang.T("the receiver was not seen to call the provider's API while it handles an event."))
		case needsProbe:
			t.NeedProbe()
		}
		run(t)
	}
	return check
}

func pointAtListen(t *judge.Trial) lang.Text {
	return lang.T("Point the receiver's API base URL at %s during the run, and have it call GET %s before it closes a payment.", t.API.URL, t.Provider.API.Lookup.Path)
}

func needLookups(t *judge.Trial) {
	if !t.LooksUp() {
		t.Unobserved(lang.T("These rules are about the receiver's calls to the provider, and none came to %s.", option.Listen), pointAtListen(t))
	}
}

// haveCalled matches a count of the receiver's requests to a route of the provider: some, or none.
func haveCalled(route string, wanted bool) judge.Matcher[int] {
	words := map[bool]lang.Text{true: lang.Raw(route), false: lang.T("no such request")}
	return judge.Matcher[int]{
		Expected: words[wanted],
		Holds:    func(calls int) bool { return calls > 0 == wanted },
		Got:      func(calls int) lang.Text { return words[calls > 0] },
	}
}

func readsBack(t *judge.Trial) {
	payment := t.Payment()
	t.Premise(t.Plain(payment, books.Settled))
	if t.LooksUp() {
		t.Within(3*t.Settle, func() bool { return t.API.Lookups(payment.ID) > 0 })
	}
	t.Require(t.API.Lookups(payment.ID), haveCalled("GET "+t.Provider.API.Lookup.Path, true), judge.Finding{
		What: lang.T("No lookup came for the payment. Either the receiver never reads payments back, or its API base URL does not point at %s.", option.Listen),
		Fix:  pointAtListen(t),
	})
}

func issuesNothingOnUnknown(t *judge.Trial) {
	followable := t.Probe != nil || t.LooksUp()
	if followable { // an earlier failure may rightly lead to a new payment
		t.Quiesce()
	}
	payment := t.Payment()
	before := t.API.Calls().Issued
	t.Premise(t.Plain(payment, books.Unknown))
	if followable {
		t.Quiesce()
	} else if before > 0 {
		t.Within(t.Settle, func() bool { return t.API.Calls().Issued > before })
	}
	finding := judge.Finding{What: lang.T("The receiver issued a new payment. If the first one then completes, the payer is charged twice.")}
	if followable || before == 0 { // no earlier event can account for it
		finding.Still = judge.Irrevocable
	}
	t.Require(t.API.Calls().Issued-before, haveCalled("POST "+t.Provider.API.CreatePath, false), finding)
	if before == 0 { // silence proves nothing if its calls go elsewhere
		needLookups(t)
	}
}

func believesLookup(t *judge.Trial) {
	needLookups(t)
	needDifference(t, books.Failed)
	payment := t.Payment()
	settlement := t.Plain(payment, books.Settled)
	t.Plain(payment, books.Failed) // it happens at the provider, and is never sent
	t.Tell(lang.T("The lookup shows the payment as failed"))
	t.Offer(settlement)
	requireUnpaid(t, payment, books.Failed, lang.T("The receiver credited a payment that the provider shows as failed."))
}

func survivesFailedLookup(t *judge.Trial) {
	needLookups(t)
	fact := t.Plain(t.Payment(), books.Settled)
	// Each event may bring a lookup of its own, and a later one would hide the loss of the first.
	t.API.FailLookups(fact.Of.ID, len(fact.Events))
	t.Tell(lang.T("The next lookup is set to answer 503"))
	offerOnce(t, fact)
	requireNotLost(t, fact)
}

// offerOnce sends only the first attempt of each event.
func offerOnce(t *judge.Trial, fact *delivery.Fact) {
	t.Abort(t.Story.Attempt(t.Context, func(_ *delivery.Event, sending *delivery.Sending) { sending.Exact = true }, fact.Events...))
}

func survivesFailedWrite(t *judge.Trial) {
	t.Quiesce()
	fact := t.Plain(t.Payment(), books.Settled)

	// The database is mended whatever happens, an interrupt included.
	mend := sync.OnceFunc(func() {
		if err := t.Recover(context.WithoutCancel(t.Context)); err != nil {
			t.Abort(lang.Errorf("%s failed, so the database may still be broken: %w", option.Recover, err))
		}
	})
	defer mend()
	if err := t.Fault(t.Context); err != nil {
		t.Abort(lang.Errorf("%s failed: %w", option.Fault, err))
	}
	t.Tell(lang.T("Broke the database"))
	if offerOnce(t, fact); fact.Acknowledged() {
		t.Sleep(t.Briskly()) // the probe may be broken too, so there is nothing to await
	}
	mend()
	t.Tell(lang.T("Mended the database"))
	requireNotLost(t, fact)
}

// requireNotLost retries as the provider would, which is only after a refusal, and requires the effect.
func requireNotLost(t *judge.Trial, fact *delivery.Fact) {
	lost := lang.T("The receiver answered with success, and then lost the event. The provider will not send it again.")
	if len(t.Story.Owed()) > 0 {
		lost = lang.T("The first attempt failed, and its retry was taken for a repeat: the event was marked as seen before it was handled.")
		t.RetryOwed(t.Settle) // a pool may need a moment to reconnect, and the provider waits longer than this
	}
	for _, event := range t.Story.Owed() {
		t.RequireAccepted(event.Answer)
	}
	requireEffect(t, fact.Of, books.Settled, judge.Finding{What: lost})
}
