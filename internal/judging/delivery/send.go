package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Sending is a request, and how to send it.
type Sending struct {
	// Label names it in a Story.
	Label   lang.Text
	Request wire.Request
	Pause   sender.Pause
	// Timeout is the Engine's Patience unless set.
	Timeout time.Duration
	// Exact takes a 502, 503 or 504 as the receiver's own answer, where one is expected, unless it is a page that waiting has cured before.
	Exact bool
}

// Patience is how long an answer is awaited. It is longer than the deadline, so that a slow
// receiver is told once that it is slow, and the other checks can still be judged.
func (e *Engine) Patience() time.Duration { return e.options.Provider.Delivery.Deadline * 3 / 2 }

// Post sends a request once.
func (e *Engine) Post(ctx context.Context, request wire.Request, timeout time.Duration, pause sender.Pause) wire.Exchange {
	e.mutex.Lock()
	if e.sent++; e.unansweredSince.IsZero() {
		e.unansweredSince = time.Now()
	}
	e.mutex.Unlock()
	exchange := e.sender.SendPaused(ctx, request, timeout, pause)
	if exchange.Failure != wire.Timeout {
		e.mutex.Lock()
		e.unansweredSince = time.Time{}
		e.mutex.Unlock()
	}
	return exchange
}

// Complete returns a request with the headers that are added to it when it is sent.
func (e *Engine) Complete(request wire.Request) wire.Request { return e.sender.Complete(request) }

// Undelivered explains an exchange that never reached the receiver. For any other it returns nil.
func (e *Engine) Undelivered(exchange wire.Exchange) error { return e.sender.Undelivered(exchange) }

// Accepted reports whether the provider would take an exchange as delivered.
func (e *Engine) Accepted(exchange wire.Exchange) bool {
	return e.options.Provider.Delivery.Succeeds(exchange.Status())
}

// OnlyHTTP2 reports whether the receiver speaks HTTP/2 and not HTTP/1.1.
func (e *Engine) OnlyHTTP2(ctx context.Context) bool {
	return e.sender.OnlyHTTP2(ctx, e.options.URL, time.Second)
}

// SendAll sends requests at the same time.
func (e *Engine) SendAll(ctx context.Context, sendings ...Sending) ([]wire.Exchange, error) {
	exchanges := make([]wire.Exchange, len(sendings))
	var group sync.WaitGroup
	for i, sending := range sendings {
		group.Go(func() { exchanges[i] = e.Politely(ctx, sending) })
	}
	group.Wait()
	for _, exchange := range exchanges {
		if exchange.Failure == wire.Forbidden || sender.OutOfHandles(exchange) {
			return nil, e.Undelivered(exchange)
		}
	}
	return exchanges, ctx.Err()
}
