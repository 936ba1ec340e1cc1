package delivery

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	firstBackOff = 40 * time.Millisecond
	longestPause = 2 * time.Second
	// longestBackOff keeps a four-minute-old timestamp inside its five-minute window.
	longestBackOff = 30 * time.Second
	// shortBackOff is for an answer that may well be the app's own, and tokenBackOff for one that waiting has failed to cure.
	shortBackOff = 5 * time.Second
	tokenBackOff = 300 * time.Millisecond
)

// page tells a proxy's answer from an app's own of the same status. It leaves out the text, which may hold a request's id.
type page struct {
	status, length int
	contentType    string
}

func pageOf(exchange wire.Exchange) page {
	if exchange.Response == nil {
		return page{}
	}
	return page{exchange.Status(), len(exchange.Response.Body), exchange.Response.Headers.Get("Content-Type")}
}

// Politely sends a request, and backs off and sends it again while the answer neither accepts nor
// refuses it: a rate limit, a proxy whose app is away, or this machine's own want of file handles.
func (e *Engine) Politely(ctx context.Context, sending Sending) wire.Exchange {
	exchange := e.postAwake(ctx, sending)
	if e.backOffFor(exchange, sending.Exact) == 0 {
		return exchange
	}
	e.backingOff.Lock()
	defer e.backingOff.Unlock()
	first, started := exchange, time.Now()
	for pause := firstBackOff; ; pause = min(2*pause, longestPause) {
		limit := e.backOffFor(exchange, sending.Exact)
		left := limit - time.Since(started)
		if left <= 0 || Sleep(ctx, min(max(pause, retryAfter(exchange)), left)) != nil {
			if cured := limit == 0; cured || !sending.Exact || !fromGateway(first) {
				e.mutex.Lock()
				e.cured[pageOf(first)] = cured
				e.mutex.Unlock()
			}
			return exchange
		}
		exchange = e.postAwake(ctx, sending)
	}
}

// backOffFor says how long an answer is worth waiting out, which is 0 for one that stands.
func (e *Engine) backOffFor(exchange wire.Exchange, exact bool) time.Duration {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.heard = e.heard || e.Accepted(exchange)
	cured, met := e.cured[pageOf(exchange)]
	switch {
	case !sender.Busy(exchange), exact && fromGateway(exchange) && !cured:
		return 0
	case met && !cured:
		return tokenBackOff
	case exchange.Response == nil, exact && fromGateway(exchange), !e.heard && retryAfter(exchange) == 0:
		return shortBackOff
	}
	return longestBackOff
}

func retryAfter(exchange wire.Exchange) time.Duration {
	if exchange.Response == nil {
		return 0
	}
	seconds, _ := strconv.ParseUint(exchange.Response.Headers.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}

func fromGateway(exchange wire.Exchange) bool {
	return exchange.Status() >= http.StatusBadGateway && exchange.Status() <= http.StatusGatewayTimeout
}

const (
	heartbeat = 100 * time.Millisecond
	// leastFreeze is the shortest gap between heartbeats that shows this process was not running.
	leastFreeze = 500 * time.Millisecond
	mostFreezes = 3
)

// postAwake sends a request again if its answer came late while this process was paused, since that time is not the receiver's.
func (e *Engine) postAwake(ctx context.Context, sending Sending) (exchange wire.Exchange) {
	timeout := cmp.Or(sending.Timeout, e.Patience())
	for range mostFreezes {
		frozen := freezes(func() { exchange = e.Post(ctx, sending.Request, timeout, sending.Pause) })
		if !frozen || exchange.Failure != wire.Timeout && exchange.Duration() < min(timeout, e.options.Provider.Delivery.Deadline) {
			break
		}
	}
	return exchange
}

// freezes does some work, and reports whether this process stopped running meanwhile.
func freezes(work func()) (frozen bool) {
	done, last := make(chan struct{}), time.Now()
	go func() {
		defer close(done)
		work()
	}()
	for working := true; working; last = time.Now() {
		select {
		case <-done:
			working = false
		case <-time.After(heartbeat):
		}
		frozen = frozen || time.Since(last) > leastFreeze
	}
	return frozen
}
