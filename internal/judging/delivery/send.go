package delivery

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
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
	// Exact takes a 502, 503 or 504 as the receiver's own answer, where one is expected.
	Exact bool
}

// Patience is how long an answer is awaited. It is longer than the deadline, so that a slow
// receiver is told once that it is slow, and the other checks can still be judged.
func (e *Engine) Patience() time.Duration { return e.options.Provider.Delivery.Deadline * 3 / 2 }

// Post sends a request once.
func (e *Engine) Post(ctx context.Context, request wire.Request, timeout time.Duration, pause sender.Pause) wire.Exchange {
	e.mutex.Lock()
	e.sent++
	e.mutex.Unlock()
	return e.sender.SendPaused(ctx, request, timeout, pause)
}

// Complete returns a request with the headers that are added to it when it is sent.
func (e *Engine) Complete(request wire.Request) wire.Request { return e.sender.Complete(request) }

// Undelivered explains an exchange that never reached the receiver. For any other it returns nil.
func (e *Engine) Undelivered(exchange wire.Exchange) error { return e.sender.Undelivered(exchange) }

// Accepted reports whether the provider would take an exchange as delivered.
func (e *Engine) Accepted(exchange wire.Exchange) bool {
	return e.options.Provider.Delivery.Succeeds(exchange.Status())
}

const (
	firstBackOff = 40 * time.Millisecond
	backOffs     = 7
	// longestBackOff keeps a four-minute-old timestamp inside its five-minute window.
	longestBackOff = 30 * time.Second
)

// Politely sends a request, and backs off and sends it again while the answer neither accepts nor
// refuses it: a rate limit, a proxy whose app is away, or this machine's own want of file handles.
func (e *Engine) Politely(ctx context.Context, sending Sending) wire.Exchange {
	post := func() wire.Exchange {
		return e.Post(ctx, sending.Request, cmp.Or(sending.Timeout, e.Patience()), sending.Pause)
	}
	exchange, started := post(), time.Now()
	if !e.busy(exchange, sending.Exact) {
		return exchange
	}
	e.backingOff.Lock()
	defer e.backingOff.Unlock()
	for try := 0; e.busy(exchange, sending.Exact); try++ {
		pause := firstBackOff << try
		if exchange.Response != nil {
			asked, _ := strconv.ParseUint(exchange.Response.Headers.Get("Retry-After"), 10, 16)
			pause = max(pause, time.Duration(asked)*time.Second)
		}
		left := longestBackOff - time.Since(started)
		if try == backOffs || left <= 0 || Sleep(ctx, min(pause, left)) != nil {
			e.mutex.Lock()
			e.lasting[exchange.Status()] = true
			e.mutex.Unlock()
			break
		}
		exchange = post()
	}
	return exchange
}

func (e *Engine) busy(exchange wire.Exchange, exact bool) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return exchange.Status() == http.StatusTooManyRequests || outOfHandles(exchange) || fromGateway(exchange) && !exact && !e.lasting[exchange.Status()]
}

func fromGateway(exchange wire.Exchange) bool {
	return exchange.Status() >= http.StatusBadGateway && exchange.Status() <= http.StatusGatewayTimeout
}

func outOfHandles(exchange wire.Exchange) bool {
	return strings.Contains(exchange.Error, syscall.EMFILE.Error())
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
		if exchange.Failure == wire.Forbidden {
			return nil, e.Undelivered(exchange)
		}
		if outOfHandles(exchange) {
			return nil, lang.Errorf("paydrill ran out of file handles, which is no fault of the receiver; raise the limit, as with ulimit -n 1024")
		}
	}
	return exchanges, ctx.Err()
}
