package judge

import (
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// This file is the delivery engine as a check uses it: a fault in the set-up ends the run.

// Payment makes a new order of the usual kind, and returns its first payment.
func (t *Trial) Payment() *delivery.Payment { return t.PaymentOf("") }

// PaymentOf makes a new order of a kind, and returns its first payment.
func (t *Trial) PaymentOf(kind string) *delivery.Payment {
	payment := t.Propose(delivery.Wanted{Kind: kind})
	t.Abort(t.Place(payment))
	return payment
}

// Place creates a proposed order in the app. The app may refuse an unusual one. Once the step
// has worked, a failure may only be a database that the app's worker has locked, so it is tried again.
func (t *Trial) Place(payment *delivery.Payment) error {
	for try, started := 1, time.Now(); ; try++ {
		t.turn.Lock()
		err := t.Engine.Place(t.Context, payment)
		t.turn.Unlock()
		t.Abort(t.Context.Err())
		if err == nil {
			t.placed.Store(true)
			t.backlog.add(payment)
			return nil
		}
		if !t.placed.Load() || try == provenTries || time.Since(started) > probe.TimeLimit {
			return err
		}
		t.Sleep(time.Duration(try) * leastQuiet)
	}
}

// OpenReturnPage opens the page that a payment's payer comes back to, while nothing else calls the app.
func (t *Trial) OpenReturnPage(payment *delivery.Payment) error {
	t.turn.Lock()
	defer t.turn.Unlock()
	return t.Return(t.Context, payment.Of.Asked)
}

// Happen makes a fact happen to a payment. None of its events is sent yet.
func (t *Trial) Happen(payment *delivery.Payment, happening dialect.Happening) *delivery.Fact {
	fact, err := t.Engine.Happen(payment, happening)
	t.Abort(err)
	return fact
}

// Plainly describes an outcome of a payment in its plainest form.
func (t *Trial) Plainly(payment *delivery.Payment, outcome books.Outcome) dialect.Happening {
	happening, err := delivery.Plainly(t.Provider, outcome, payment.Kind)
	t.Abort(err)
	return happening
}

// Plain makes an outcome happen in its plainest form.
func (t *Trial) Plain(payment *delivery.Payment, outcome books.Outcome) *delivery.Fact {
	return t.Spared(t.Happen(payment, t.Plainly(payment, outcome)))
}

// Spared takes out of a fact the events of a settlement that the receiver refuses, or books twice,
// even when they are plain. One check reports that, and the others go on without them.
func (s *Session) Spared(fact *delivery.Fact) *delivery.Fact {
	s.locked(func() { fact.Keep(func(event *delivery.Event) bool { return !s.unsent[event.Event] }) })
	return fact
}

func (s *Session) spare(fact *delivery.Fact, wanted func(*delivery.Event) bool) {
	s.locked(func() {
		if s.unsent == nil {
			s.unsent = map[string]bool{}
		}
		for _, event := range fact.Events {
			s.unsent[event.Event] = !wanted(event)
		}
	})
}

// Sign returns the first attempt at a message, signed now.
func (t *Trial) Sign(message dialect.Message) wire.Request { return t.SignAt(message, time.Now()) }

// SignAt returns the first attempt at a message, signed at another moment.
func (t *Trial) SignAt(message dialect.Message, at time.Time) wire.Request {
	request, err := t.Signed(message, 1, at)
	t.Abort(err)
	return request
}

// SignWith returns the first attempt at a message, signed now with other keys.
func (t *Trial) SignWith(message dialect.Message, keys ...dialect.Key) wire.Request {
	request, err := t.Provider.Attempt(t.URL, message, dialect.Turn{Number: 1, Keys: keys})
	t.Abort(err)
	return request
}

// Send sends a request and returns what came of it, whatever that is.
func (t *Trial) Send(label lang.Text, request wire.Request) wire.Exchange {
	return t.SendAll(delivery.Sending{Label: label, Request: request})[0]
}

// SendAll sends requests at the same time.
func (t *Trial) SendAll(sendings ...delivery.Sending) []wire.Exchange {
	exchanges, err := t.Story.Send(t.Context, sendings...)
	t.Abort(err)
	return exchanges
}

// PostInTurn sends each request once, with no back-off and nothing between them.
func (t *Trial) PostInTurn(requests ...wire.Request) (exchanges []wire.Exchange) {
	t.turn.Lock()
	defer t.turn.Unlock()
	for _, request := range requests {
		exchanges = append(exchanges, t.Post(t.Context, request, t.Patience(), sender.Pause{}))
	}
	return exchanges
}

// Keep adds an exchange to the check's result and story.
func (t *Trial) Keep(label lang.Text, exchange wire.Exchange) { t.Story.Keep(label, exchange) }

// Emit sends the next attempt of each of a fact's events, whatever comes of them. change may be nil.
func (t *Trial) Emit(fact *delivery.Fact, change delivery.Change) *delivery.Fact {
	t.Abort(t.Story.Emit(t.Context, change, fact))
	return fact
}

// Offer sends a fact that the receiver may rightly put off, with any status.
func (t *Trial) Offer(fact *delivery.Fact) *delivery.Fact {
	t.Emit(fact, func(_ *delivery.Event, sending *delivery.Sending) { sending.Exact = true })
	t.SkipIfRateLimited(fact.Main.Answer)
	return fact
}

// RetryOwed gives the events that were put off the retries that the provider would, for as long as patience.
func (t *Trial) RetryOwed(patience time.Duration) { t.Abort(t.Story.RetryOwed(t.Context, patience)) }

// Timed sends a fact as the provider would, and counts the time that each event took against the deadline.
func (t *Trial) Timed(fact *delivery.Fact) *delivery.Fact {
	t.Emit(fact, nil)
	t.locked(func() {
		for _, event := range fact.Events {
			if event.Answer.Duration() > t.slowest.Exchange.Duration() {
				t.slowest = Slowest{event.Message, event.Answer}
			}
		}
	})
	return fact
}

// Slowest is the authentic event that took longest to answer.
type Slowest struct {
	Message  dialect.Message
	Exchange wire.Exchange
}

// TakeSlowest returns the slowest of the events sent through Timed since it was last called.
func (t *Trial) TakeSlowest() (slowest Slowest) {
	t.locked(func() { slowest, t.slowest = t.slowest, Slowest{} })
	return slowest
}

// Deliver sends a fact as the provider would, and requires that the receiver take one of its events.
func (t *Trial) Deliver(fact *delivery.Fact) *delivery.Fact {
	if !t.Timed(fact).Acknowledged() {
		t.RequireAccepted(fact.Main.Answer)
	}
	return fact
}

// Premise delivers a fact that a check rests on but is not about. If it is refused, the check is skipped.
func (t *Trial) Premise(fact *delivery.Fact) *delivery.Fact {
	if !t.Timed(fact).Acknowledged() {
		t.SkipIfRateLimited(fact.Main.Answer)
		t.Skipped(lang.T("This rests on a plain %s event, which the receiver refused. The accept checks say more.", fact.Main.Event))
	}
	return fact
}

// RequireAccepted ends the check unless the provider would take the exchange as delivered.
func (t *Trial) RequireAccepted(exchange wire.Exchange) {
	t.SkipIfRateLimited(exchange)
	t.Require(exchange, t.BeAccepted(), Refusal())
}

// Refusal is the finding about an authentic event that was refused.
func Refusal() Finding {
	return Finding{What: lang.T("The receiver refused an authentic event. The provider would retry it, and in the end give up.")}
}

// SkipIfRateLimited ends the check if the receiver still answered 429 after every back-off.
func (t *Trial) SkipIfRateLimited(exchange wire.Exchange) {
	if exchange.Status() == http.StatusTooManyRequests {
		t.Unobserved(lang.T("The receiver kept answering 429, which neither accepts nor refuses."), lang.T("Exempt the webhook route from the rate limit, and run again."))
	}
}

// Answer describes an exchange, with the gist of what the receiver said.
func (s *Session) Answer(exchange wire.Exchange) lang.Text {
	if exchange.Response == nil {
		return sender.Describe(exchange)
	}
	return lang.Join(": ", sender.Describe(exchange), lang.Raw(s.Quote(gist(s.Quote(string(exchange.Response.Body))))))
}
