package scenarios

import (
	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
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
			payment, before, exchange := sendFirst(t)
			if exchange.Failure == wire.Timeout {
				// The app may be waking up. A new payment keeps the first one's late effect out of the reading.
				payment, before, exchange = sendFirst(t)
			}
			if !t.Accepted(exchange) {
				t.Broken(diagnoseRefusal(t, exchange))
			}
			t.NoteAccepted()
			if t.Probe != nil && !t.Calibrate(payment.ID, before) {
				diagnoseSilence(t, exchange)
				t.Abort(t.StillProbe(payment.ID))
			}
		},
	}
}

func sendFirst(t *judge.Trial) (payment probe.Payment, before probe.Reading, exchange wire.Exchange) {
	payment = t.Payment()
	before = t.Read(payment.ID)
	message := t.Plain(payment, books.Settled)
	sending := judge.Sending{Label: lang.Raw(message.Event), Request: t.Sign(message), Timeout: t.Provider.Delivery.Deadline}
	if _, soft := softened(t.Provider, deadlineID); soft {
		sending.Timeout = t.Patience()
	}
	exchange = t.SendAll(sending)[0]
	t.Abort(t.Undelivered(exchange))
	return payment, before, exchange
}

func validEventAgain(provider *dialect.Provider) judge.Check {
	return judge.Check{
		ID: "accept/valid-event-again", Level: dialect.Must, Role: judge.Closing,
		Title: lang.T("Still accepts a valid event after all the rest"),
		Rule:  acceptRule(provider),
		Sends: lang.T("one more settlement, last of all"),
		Fix:   lang.T("Look in the receiver's log for a crash, a dead worker, or a lock-out after bad signatures. The last check that was judged shows what came before."),
		Run: func(t *judge.Trial) {
			stopped := lang.T("The receiver handled valid events at first, and then stopped. Its refusals of forgeries may mean nothing.")
			payment := t.Payment()
			message := t.Plain(payment, books.Settled)
			exchange := t.Send(lang.Raw(message.Event), t.Sign(message))
			t.Require(exchange, gomega.Satisfy(t.Accepted), judge.Finding{
				What: stopped, Expected: lang.Raw(provider.Delivery.SuccessText()), Got: t.Answer(exchange),
			})
			if t.Probe != nil {
				settled := t.Learn(books.Settled, "").After
				t.Within(3*t.Settle, func() bool { return t.Read(payment.ID).Same(settled) })
				reading := t.Look(payment.ID)
				t.Require(reading, readAs(settled), judge.Finding{What: stopped, Expected: settled.Text(), Got: reading.Text()})
			}
			if t.Stalled() {
				t.Abort(lang.Errorf("the receiver stopped handling valid events for a while, and then came back, so some checks were not judged; run again, with a longer --settle if its worker is slow"))
			}
		},
	}
}
