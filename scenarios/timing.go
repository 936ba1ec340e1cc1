package scenarios

import (
	"slices"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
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
		ID: deadlineID, Level: dialect.Must, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Answers within the deadline"),
		Sends: lang.T("one event of each outcome; the run's other authentic events count too, except the first"),
		Run:   answersInTime,
	}}, when(provider.API.Lookup != nil, judge.Check{
		ID: "timing/lookup-hangs", Level: dialect.Should, Needs: []judge.Need{judge.NeedsListen}, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Still answers while the payment lookup hangs"),
		Sends: lang.T("two settlements, while the provider's API does not answer"),
		Run:   answersWhileLookupHangs,
	}), []judge.Check{{
		ID: "timing/burst", Level: dialect.Should, Rule: rule, Fix: answerFirst(),
		Title: lang.T("Holds the deadline in a burst"),
		Sends: lang.T("%d settlements for different payments, at once", burstSize),
		Run:   holdsInBurst,
	}})
}

func answersInTime(t *judge.Trial) {
	deadline := t.Provider.Delivery.Deadline
	for _, outcome := range t.Provider.Outcomes() {
		if t.Slowest().Exchange.Duration() > deadline {
			break
		}
		event, _ := t.Provider.EventFor(outcome, "")
		payment := t.PaymentOf(event.Kind)
		if outcome == books.Reversed {
			t.Aside().SettleFirst(payment)
		}
		message := t.Plain(payment, outcome)
		t.Aside().Timed(message, t.Sign(message))
	}
	slowest := t.Slowest()
	t.Keep(lang.Text{}, slowest.Exchange)
	t.Require(slowest.Exchange.Duration(), gomega.BeNumerically("<=", deadline), judge.Finding{
		What:     lang.T("The receiver was too slow with %s. The provider sends it again, though it may have been acted on.", slowest.Message.Event),
		Expected: inTime(t), Got: lateness(t, slowest.Exchange),
	})
}

func inTime(t *judge.Trial) lang.Text {
	return lang.T("%s within %s", t.Provider.Delivery.SuccessText(), span(t.Provider.Delivery.Deadline))
}

func lateness(t *judge.Trial, exchange wire.Exchange) lang.Text {
	if exchange.Response == nil {
		return t.Answer(exchange)
	}
	return lang.T("%s, after %.1f s", t.Answer(exchange), exchange.Duration().Seconds())
}

// underDeadline returns a settlement for a payment, to be awaited no longer than the provider would.
func underDeadline(t *judge.Trial, payment probe.Payment) judge.Sending {
	return judge.Sending{Request: t.Sign(t.Plain(payment, books.Settled)), Timeout: t.Provider.Delivery.Deadline}
}

func answersWhileLookupHangs(t *judge.Trial) {
	needLookups(t)
	payments := []probe.Payment{t.Payment(), t.Payment()}
	defer t.API.HangLookups()()
	for i, payment := range payments {
		exchange := t.SendAll(underDeadline(t, payment))[0]
		t.SkipIfRateLimited(exchange)
		t.Require(exchange, gomega.Satisfy(t.Accepted), judge.Finding{
			What:     lang.T("The receiver waits for the provider's API before it answers, so a slow API makes every delivery fail."),
			Expected: inTime(t), Got: lateness(t, exchange),
		})
		if i == 0 { // the second event must find a lookup already hanging
			t.Within(t.Settle, func() bool { return t.API.Lookups(payment.ID) > 0 })
		}
	}
}

func holdsInBurst(t *judge.Trial) {
	payments, sendings := make([]probe.Payment, burstSize), make([]judge.Sending, burstSize)
	for i := range payments {
		payments[i] = t.Payment()
	}
	for i, payment := range payments {
		sendings[i] = underDeadline(t, payment)
	}
	missed := slices.DeleteFunc(t.Aside().SendAll(sendings...), t.Accepted)
	if len(missed) > 0 {
		t.Keep(lang.Text{}, missed[0])
		t.Broken(judge.Finding{
			What:     lang.T("%d of the %d events were not accepted in time. After an outage the provider sends its whole backlog like this.", len(missed), burstSize),
			Expected: inTime(t), Got: lateness(t, missed[0]),
		})
	}
	for _, payment := range payments {
		requireEffect(t.Aside(), payment, books.Settled, judge.Finding{
			What: lang.T("The receiver accepted the whole burst, but one of its events did not take effect."),
			Fix:  lang.T("Store each event before you answer, and retry work that fails on a lock or a full queue."),
		})
	}
}
