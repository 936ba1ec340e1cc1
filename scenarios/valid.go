package scenarios

import (
	"net/http"
	"slices"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func acceptRule(provider *dialect.Provider) lang.Text {
	return lang.T("Answer %s to every authentic event, and act on it. %s retries after any other answer.", provider.Delivery.SuccessText(), provider.Name)
}

func validEvent(provider *dialect.Provider) judge.Check {
	return judge.Check{
		ID: "accept/valid-event", Level: dialect.Must, Role: judge.Opening,
		Title: lang.T("Accepts a valid event"),
		Rule:  acceptRule(provider),
		Sends: lang.T("a settlement, exactly as the provider sends it"),
		Fix:   lang.T("Read the receiver's log for this request."),
		Run: func(t *judge.Trial) {
			fact, before := sendFirst(t)
			if !fact.Acknowledged() {
				// The app may be waking up. A new payment keeps the first one's late effect out of the reading.
				fact, before = sendFirst(t)
			}
			if !fact.Acknowledged() {
				fact, before = outlastRefusal(t, fact.Main)
			}
			t.NoteAccepted(fact)
			if t.Probe == nil || t.Calibrate(fact, before) {
				return
			}
			if at := slices.IndexFunc(fact.Events, (*delivery.Event).Owed); at >= 0 { // it took only those that it does not act on
				t.Require(fact.Events[at].Answer, t.BeAccepted(), diagnoseRefusal(t, fact.Events[at]))
			}
			if again, unpaid := sendFirst(t.Aside()); again.Acknowledged() && t.Calibrate(again, unpaid) {
				t.NoteLost(fact.Of, before)
				return
			}
			diagnoseSilence(t, fact, before)
			t.Abort(t.StillProbe(fact.Of))
		},
	}
}

// outlastRefusal ends the check with a diagnosis, unless the refusals have stopped by the time that it is made.
func outlastRefusal(t *judge.Trial, refused *delivery.Event) (*delivery.Fact, probe.Reading) {
	finding := diagnoseRefusal(t, refused)
	if refused.Answer.Response != nil {
		if fact, before := sendFirst(t.Aside()); fact.Acknowledged() {
			t.Keep(lang.Raw(fact.Main.Event), fact.Main.Answer)
			return fact, before
		}
	}
	t.Require(refused.Answer, t.BeAccepted(), finding)
	return nil, probe.Reading{}
}

func sendFirst(t *judge.Trial) (fact *delivery.Fact, before probe.Reading) {
	payment, timeout := t.Payment(), t.Provider.Delivery.Deadline
	if _, soft := softened(t.Provider, deadlineID); soft {
		timeout = t.Patience()
	}
	before, fact = t.Read(payment), t.Plain(payment, books.Settled)
	inTime := func(_ *delivery.Event, sending *delivery.Sending) { sending.Timeout = timeout }
	for _, event := range fact.Events {
		t.Abort(t.Story.Attempt(t.Context, inTime, event))
		t.Abort(t.Undelivered(event.Answer))
		if event.Answer.Failure == wire.Timeout { // the rest would only wait as long
			fact.Events, fact.Main = []*delivery.Event{event}, event
			return fact, before
		}
	}
	if fact.Acknowledged() { // it may have put one off until it had another
		t.Abort(t.Story.Attempt(t.Context, inTime, slices.DeleteFunc(slices.Clone(fact.Events), func(event *delivery.Event) bool { return event.Acknowledged })...))
	}
	return fact, before
}

func validEventAgain(provider *dialect.Provider) judge.Check {
	return judge.Check{
		ID: "accept/valid-event-again", Level: dialect.Must, Role: judge.Closing,
		Title: lang.T("Still accepts a valid event after all the rest"),
		Rule:  acceptRule(provider),
		Sends: lang.T("one more settlement, last of all"),
		Fix:   lang.T("Look in the receiver's log for a crash, a dead worker, or a lock-out after bad signatures. The last check that was judged shows what came before."),
		Run: func(t *judge.Trial) {
			fact, stalled := t.Offer(t.Plain(t.Payment(), books.Settled)), t.Stalled()
			t.RetryOwed(t.Settle)
			if answer := fact.Main.Answer; answer.Status() == http.StatusServiceUnavailable {
				t.Abort(lang.Errorf("the receiver took valid events at first, and now keeps answering %s, which may be a rate limit or an outage; exempt the webhook route from the limit or wait for the app, and run again", t.Answer(answer)))
			}
			t.Require(fact.Main.Answer, t.BeAccepted(), judge.Finding{What: stopped()})
			if t.Probe != nil {
				requireStillActs(t, fact.Of)
			}
			if stalled {
				t.Abort(lang.Errorf("the receiver stopped handling valid events for a while, and then came back, so some checks were not judged; run again, with a longer %s if its worker is slow", option.Settle))
			}
		},
	}
}

func stopped() lang.Text {
	return lang.T("The receiver handled valid events at first, and then stopped. Its refusals of forgeries may mean nothing.")
}

func requireStillActs(t *judge.Trial, payment *delivery.Payment) {
	settled := t.Learn(books.Settled, "")
	t.ControlProbe()
	working := t.Within(t.Settle, func() bool { return settled.Reached(t.Read(payment)) }) || t.Holds((*judge.Trial).Quiesce)
	t.ControlProbe()
	if reading := t.Look(payment); working && reading.Same(settled.Before) {
		t.NoteLost(payment, settled.Before)
	} else {
		t.Require(reading, judge.ReadAs(settled.After.Text(), settled.Reached), judge.Finding{
			What: stopped(),
			Fix:  lang.T("Look in the receiver's log for a dead worker. If the worker is only far behind, raise %s.", option.Settle),
		})
	}
	t.RequireNoneLost()
}
