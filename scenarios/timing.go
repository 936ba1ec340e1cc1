package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	deadlineID = "timing/deadline"
	burstSize  = 20
)

func answerFirst() lang.Text {
	return lang.T("Verify, store the event and answer at once. Do the work, and any call to another service, in the background.")
}

func timingChecks(provider *dialect.Provider) []judge.Check {
	rule := lang.T("Answer within %s. After that, %s counts the attempt as failed and sends the event again.", span(provider.Delivery.Deadline), provider.Name)
	return slices.Concat([]judge.Check{{
		ID: deadlineID, Level: dialect.Must, Company: judge.AloneOnce, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Answers within the deadline"),
		Sends: lang.T("one event of each outcome; the run's other authentic events count too, except the first"),
		Run:   answersInTime,
	}}, when(provider.API.Lookup != nil, judge.Check{
		ID: "timing/lookup-hangs", Level: dialect.Should, Company: judge.Alone, Needs: []judge.Need{judge.NeedsListen}, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Still answers while the payment lookup hangs"),
		Sends: lang.T("two settlements, while the provider's API does not answer"),
		Run:   answersWhileLookupHangs,
	}), []judge.Check{{
		ID: "timing/burst", Level: dialect.Should, Company: judge.Alone, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Holds the deadline in a burst"),
		Sends: lang.T("%d settlements for different payments, at once", burstSize),
		Run:   holdsInBurst,
	}})
}

func answersInTime(t *judge.Trial) {
	deadline, slowest := t.Provider.Delivery.Deadline, t.TakeSlowest()
	measure := func(name, variant string) judge.Slowest {
		aside := t.Aside()
		event, err := t.Provider.Event(name)
		if err != nil { // only the test event is not among the provider's
			aside.Timed(aside.Happen(aside.Payment(), dialect.Happening{Event: *t.Provider.TestEvent}))
			return t.TakeSlowest()
		}
		payment := aside.PaymentOf(event.Kind)
		for _, outcome := range event.Prelude() {
			aside.Offer(aside.Plain(payment, outcome))
		}
		chosen, _ := event.Variant(variant) // it is the event's own
		aside.Timed(aside.Spared(aside.Happen(payment, dialect.Happening{Event: event, Variant: chosen})))
		return t.TakeSlowest()
	}
	confirmed := func(measured judge.Slowest) judge.Slowest {
		if measured.Exchange.Duration() > deadline { // once may be chance
			return measure(measured.Message.Event, measured.Message.Variant)
		}
		return measured
	}
	slowest = confirmed(slowest)
	for _, outcome := range life(t.Provider).Outcomes {
		if event, _ := t.Provider.EventFor(outcome, t.Provider.UsualKind()); slowest.Exchange.Duration() <= deadline {
			if measured := confirmed(measure(event.Name, "")); measured.Exchange.Duration() > slowest.Exchange.Duration() {
				slowest = measured
			}
		}
	}
	t.Keep(lang.Text{}, slowest.Exchange)
	t.Require(slowest.Exchange, comeInTime(t, func(exchange wire.Exchange) bool { return exchange.Duration() <= deadline }), judge.Finding{
		What: lang.T("The receiver was too slow with %s. The provider sends it again, though it may have been acted on.", slowest.Message.Event),
	})
}

// comeInTime matches an exchange for which holds is true, and words it against the deadline.
func comeInTime(t *judge.Trial, holds func(wire.Exchange) bool) judge.Matcher[wire.Exchange] {
	return judge.Matcher[wire.Exchange]{
		Expected: lang.T("%s within %s", t.Provider.Delivery.SuccessText(), span(t.Provider.Delivery.Deadline)),
		Holds:    holds,
		Got: func(exchange wire.Exchange) lang.Text {
			if exchange.Response == nil {
				return t.Answer(exchange)
			}
			return lang.T("%s, after %.1f s", t.Answer(exchange), exchange.Duration().Seconds())
		},
	}
}

// underDeadline has an attempt awaited no longer than the provider would.
func underDeadline(t *judge.Trial) delivery.Change {
	return func(_ *delivery.Event, sending *delivery.Sending) { sending.Timeout = t.Provider.Delivery.Deadline }
}

func answersWhileLookupHangs(t *judge.Trial) {
	needLookups(t)
	payments := []*delivery.Payment{t.Payment(), t.Payment()}
	// An error in time is as good as success here, since the provider retries it.
	answered := comeInTime(t, func(exchange wire.Exchange) bool { return exchange.Response != nil })
	answered.Expected = lang.T("an answer within %s", span(t.Provider.Delivery.Deadline))
	defer t.API.HangLookups()()
	for i, payment := range payments {
		for _, event := range t.Plain(payment, books.Settled).Events {
			t.Abort(t.Story.Attempt(t.Context, func(event *delivery.Event, sending *delivery.Sending) {
				underDeadline(t)(event, sending)
				sending.Exact = true
			}, event))
			t.SkipIfRateLimited(event.Answer)
			t.Require(event.Answer, answered, judge.Finding{
				What: lang.T("The receiver waits for the provider's API before it answers, so a slow API makes every delivery fail."),
			})
		}
		if i == 0 { // the second event must find a lookup already hanging
			t.Within(t.Settle, func() bool { return t.API.Lookups(payment.ID) > 0 })
		}
	}
}

func holdsInBurst(t *judge.Trial) {
	aside, facts := t.Aside(), make([]*delivery.Fact, burstSize)
	for i := range facts {
		facts[i] = t.Plain(t.Payment(), books.Settled)
	}
	var missed []wire.Exchange
	for turn := range facts[0].Events { // one event of each payment at a time, since a payment's own race is another check's
		sendings := make([]delivery.Sending, burstSize)
		for i, fact := range facts {
			var err error
			sendings[i], err = aside.Story.Next(fact.Events[turn])
			t.Abort(err)
			underDeadline(t)(fact.Events[turn], &sendings[i])
		}
		answers := aside.SendAll(sendings...)
		for i, fact := range facts {
			aside.Story.Note(fact.Events[turn], answers[i])
		}
		if refused := slices.DeleteFunc(answers, t.Accepted); len(refused) > len(missed) {
			missed = refused
		}
	}
	if t.Probe != nil {
		aside.RetryOwed(t.Settle)
	}
	for _, fact := range facts {
		if !slices.ContainsFunc(fact.Events, (*delivery.Event).Owed) {
			requireEffect(t.Aside(), fact.Of, books.Settled, judge.Finding{
				What:  lang.T("The receiver accepted the whole burst, but one of its events did not take effect."),
				Fix:   lang.T("Store each event before you answer, and retry work that fails on a lock or a full queue."),
				Level: dialect.Must,
			})
		}
	}
	if len(missed) > 0 {
		t.Keep(lang.Text{}, missed[0])
		t.Require(missed[0], comeInTime(t, t.Accepted), judge.Finding{
			What: lang.T("%d of the %d events were not accepted in time. After an outage the provider sends its whole backlog like this.", len(missed), burstSize),
		})
	}
}
