package judge

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Payment makes a new pending payment of the provider's first kind.
func (t *Trial) Payment() probe.Payment { return t.PaymentOf("") }

// PaymentOf makes a new pending payment of a kind.
func (t *Trial) PaymentOf(kind string) probe.Payment {
	payment, err := t.NewPayment(t.Context, kind)
	t.Abort(err)
	return payment
}

// Plain makes an outcome happen to a payment, in its default variant and with only ASCII in its
// free text, so that a fault with accents shows in the checks that are about accents.
func (s *Session) Plain(payment probe.Payment, outcome books.Outcome) dialect.Message {
	event, _ := s.Provider.EventFor(outcome, payment.Kind)
	variant := event.Variants[0]
	variant.Body = PlainBody(s.Provider, variant)
	return s.Happen(payment, event, variant)
}

// PlainBody returns a variant's body as Plain sends it.
func PlainBody(provider *dialect.Provider, variant dialect.Variant) []byte {
	return dialect.Fill(variant.Body, provider.Envelope.Fields.Text, "Prueba de paydrill")
}

// Sign returns the first attempt at a message, signed now.
func (t *Trial) Sign(message dialect.Message) wire.Request { return t.SignAt(message, time.Now()) }

// SignAt returns the first attempt at a message, signed at another moment.
func (t *Trial) SignAt(message dialect.Message, at time.Time) wire.Request {
	request, err := t.Signed(message, 1, at)
	t.Abort(err)
	return request
}

// SignWith returns the first attempt at a message, signed now with another key.
func (t *Trial) SignWith(message dialect.Message, key dialect.Key) wire.Request {
	request, err := t.Provider.Scheme.Sign(t.Provider.Request(t.URL, message, 1), time.Now(), key)
	t.Abort(err)
	return request
}

// Retry returns a later attempt as the provider makes it: signed anew, or the first one's bytes.
func (t *Trial) Retry(message dialect.Message, first wire.Request, attempt int) wire.Request {
	if !t.Provider.Delivery.Resign {
		return first
	}
	request, err := t.Signed(message, attempt, time.Now())
	t.Abort(err)
	return request
}

// Sending is a request, and how to send it.
type Sending struct {
	// Label names it in the story.
	Label   lang.Text
	Request wire.Request
	Pause   sender.Pause
	// Timeout is the Session's Patience unless set.
	Timeout time.Duration
}

// Send sends a request and returns what came of it, whatever that is.
func (t *Trial) Send(label lang.Text, request wire.Request) wire.Exchange {
	return t.SendAll(Sending{Label: label, Request: request})[0]
}

// SendAll sends requests at the same time.
func (t *Trial) SendAll(sendings ...Sending) []wire.Exchange {
	exchanges := make([]wire.Exchange, len(sendings))
	var group sync.WaitGroup
	for i, sending := range sendings {
		group.Go(func() { exchanges[i] = t.Politely(t.Context, sending) })
	}
	group.Wait()
	t.Abort(t.Context.Err())
	for i, exchange := range exchanges {
		if exchange.Failure == wire.Forbidden {
			t.Abort(t.Undelivered(exchange))
		}
		t.Keep(sendings[i].Label, exchange)
	}
	return exchanges
}

// Keep adds an exchange to the check's result and story.
func (t *Trial) Keep(label lang.Text, exchange wire.Exchange) {
	t.exchanges = append(t.exchanges, exchange)
	if !label.IsZero() {
		t.Tell(lang.T("Sent %s: %s", label, sender.Describe(exchange)))
	}
}

const (
	rateLimitTries = 6
	// rateLimitWait keeps a four-minute-old timestamp inside its five-minute window.
	rateLimitWait = 30 * time.Second
)

// Politely sends a request, and backs off and sends it again while the answer is 429, which is not a refusal.
func (s *Session) Politely(ctx context.Context, sending Sending) wire.Exchange {
	timeout := sending.Timeout
	if timeout == 0 {
		timeout = s.Patience()
	}
	wait, waited := 125*time.Millisecond, time.Duration(0)
	for try := 1; ; try++ {
		exchange := s.Post(ctx, sending.Request, timeout, sending.Pause)
		if exchange.Status() != http.StatusTooManyRequests || try == rateLimitTries || waited >= rateLimitWait {
			return exchange
		}
		asked, _ := strconv.ParseUint(exchange.Response.Headers.Get("Retry-After"), 10, 16)
		pause := min(max(wait, time.Duration(asked)*time.Second), rateLimitWait-waited)
		if sleep(ctx, pause) != nil {
			return exchange
		}
		wait, waited = wait*2, waited+pause
	}
}

// Together returns the Pause that holds the last byte of each of count copies of a request until
// all are connected. A server that takes one connection at a time gets them after half a second.
func Together(request wire.Request, count int) sender.Pause {
	var waiting atomic.Int64
	all := make(chan struct{})
	return sender.Pause{After: len(request.Body) - 1, Until: func(ctx context.Context) error {
		if waiting.Add(1) == int64(count) {
			close(all)
		}
		select {
		case <-all:
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
		}
		return ctx.Err()
	}}
}

// Deliver sends a message as the provider would, and requires that it be accepted.
func (t *Trial) Deliver(message dialect.Message) wire.Request {
	request := t.Sign(message)
	t.RequireAccepted(t.Timed(message, request))
	return request
}

// Timed sends an authentic request, and counts the time that it took against the deadline.
func (t *Trial) Timed(message dialect.Message, request wire.Request) wire.Exchange {
	exchange := t.Send(lang.Raw(message.Event), request)
	if exchange.Duration() > t.slowest.Exchange.Duration() {
		t.slowest = Slowest{message, exchange}
	}
	return exchange
}

// Slowest is the authentic event that took longest to answer.
type Slowest struct {
	Message  dialect.Message
	Exchange wire.Exchange
}

// Slowest returns the slowest of the events sent through Timed.
func (t *Trial) Slowest() Slowest { return t.slowest }

// RequireAccepted ends the check unless the provider would take the exchange as delivered.
func (t *Trial) RequireAccepted(exchange wire.Exchange) {
	t.SkipIfRateLimited(exchange)
	t.Require(exchange, gomega.Satisfy(t.Accepted), Finding{
		What:     lang.T("The receiver refused an authentic event. The provider would retry it, and in the end give up."),
		Expected: lang.Raw(t.Provider.Delivery.SuccessText()),
		Got:      t.Answer(exchange),
	})
}

// SkipIfRateLimited ends the check if the receiver still answered 429 after every back-off.
func (t *Trial) SkipIfRateLimited(exchange wire.Exchange) {
	if exchange.Status() == http.StatusTooManyRequests {
		t.Unobserved(lang.T("The receiver kept answering 429, which neither accepts nor refuses."), lang.T("Exempt the webhook route from the rate limit, and run again."))
	}
}

// Answer describes an exchange, with the start of what the receiver said.
func (s *Session) Answer(exchange wire.Exchange) lang.Text {
	if exchange.Response == nil {
		return sender.Describe(exchange)
	}
	return lang.Join(": ", sender.Describe(exchange), lang.Raw(redact.Excerpt(s.Quote(string(exchange.Response.Body)), 120)))
}
