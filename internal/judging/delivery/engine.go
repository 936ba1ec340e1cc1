// Package delivery is the one engine under checks, scenarios and storms. It makes orders, makes facts
// happen to their payments, and delivers the events in every way that a provider, a network or a forger can.
// It judges nothing, and returns errors only for faults in the set-up.
package delivery

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/liveapi"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Options say where events go, and how their orders come to be.
type Options struct {
	Provider    *dialect.Provider
	URL, Secret string
	NoKey       bool
	Sender      sender.Options
	// Listen is where the provider's API is served, if anywhere, and KeyDir where key pairs are kept.
	Listen, KeyDir string
	Prepare        probe.Prepare
	// Currency is that of an order which names none. It is the provider's usual one by default.
	Currency books.Currency
	// Edits change every event.
	Edits []dialect.Edit
	// Hold, if set, holds the receiver's writes back until release is called, so that a race is certain.
	Hold Hold
	// Restart, if set, kills the receiver hard. It may return before the receiver is back, or only with ctx.
	Restart func(context.Context) error
}

// Hold holds some of the receiver's writes back until release is called.
type Hold = func(ctx context.Context) (release func(), err error)

// Engine plays the provider against one receiver. It is safe for concurrent use.
type Engine struct {
	// API is nil when nothing is served.
	API *liveapi.Server
	// Key signs every authentic event. Stranger is a key that the receiver must not know.
	Key, Stranger dialect.Key
	// NextKey returns a key pair made for this run, to rotate to.
	NextKey func() (dialect.Key, error)

	options   Options
	usualKind string
	sender    *sender.Sender
	// backingOff lets requests that met a busy receiver try again one at a time.
	backingOff  sync.Mutex
	stopTelling context.CancelFunc
	// checksOut says that a prepare call has made a payment through the API, and preparesAlone that one has not.
	checksOut, preparesAlone atomic.Bool

	mutex      sync.Mutex
	paymentIDs []string
	used       map[string]bool
	sent       int
	// cured says of each busy answer whether waiting cured it the last time.
	cured map[page]bool
	// heard says that the receiver has accepted an event.
	heard           bool
	unansweredSince time.Time
	aim             aim
}

// Open starts an Engine. It sends no event.
func Open(ctx context.Context, options Options) (_ *Engine, err error) {
	e := &Engine{options: options, usualKind: options.Provider.UsualKind(), used: map[string]bool{}, cured: map[page]bool{}}
	if e.sender, err = sender.New(options.Sender); err != nil {
		return nil, err
	}
	// A target that is out of reach is refused before any payment is prepared for it.
	if err := e.sender.Permits(ctx, options.URL); err != nil {
		return nil, err
	}
	published, err := e.loadKeys()
	if err != nil {
		return nil, err
	}
	if options.Listen != "" {
		open, stop := context.WithCancel(context.WithoutCancel(ctx))
		e.stopTelling = stop
		tell := func(messages []dialect.Message) { go e.tellApp(open, messages) }
		if e.API, err = liveapi.Listen(options.Listen, options.Provider, published, tell); err != nil {
			stop()
			return nil, err
		}
	}
	return e, nil
}

func (e *Engine) loadKeys() (published []dialect.Key, err error) {
	scheme := e.options.Provider.Scheme
	e.NextKey = sync.OnceValues(scheme.NewKey)
	if !e.options.Provider.PublishesKeys() {
		if !e.options.NoKey {
			if e.Key, err = scheme.KeyFrom(e.options.Secret); err != nil {
				return nil, err
			}
		}
		e.Stranger, err = scheme.NewKey()
		return nil, err
	}
	pairs, err := keycache.Load(e.options.KeyDir, scheme)
	if err != nil {
		return nil, err
	}
	e.Key, e.Stranger = pairs.Published[0], pairs.Stranger
	return pairs.Published, nil
}

// AwaitStart waits for an HTTP answer, since a container's port takes connections before its app does.
// If something is there that never answers well, the first event will say what is wrong with it.
func (e *Engine) AwaitStart(ctx context.Context, wait time.Duration) error {
	var exchange wire.Exchange
	deadline := time.Now().Add(wait)
	_, err := Poll(ctx, wait, time.Second, func() bool {
		exchange = e.sender.Send(ctx, wire.Request{Method: http.MethodGet, URL: e.options.URL}, max(time.Until(deadline), time.Second))
		return exchange.Response != nil && !fromGateway(exchange) || exchange.Failure == wire.Forbidden || exchange.Failure == wire.TLS
	})
	switch {
	case err != nil:
		return err
	case exchange.Failure == wire.Unreachable:
		return lang.Errorf("after waiting %s, %w", wait, e.sender.Undelivered(exchange))
	}
	return e.sender.Undelivered(exchange)
}

// Close stops what the Engine serves.
func (e *Engine) Close() {
	if e.API != nil {
		e.stopTelling()
		e.API.Close()
	}
	e.sender.Close()
}

// Usage returns how many requests were sent, and the ids of the payments used.
func (e *Engine) Usage() (sent int, paymentIDs []string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.sent, slices.Clone(e.paymentIDs)
}

// Heard reports whether the receiver has accepted anything.
func (e *Engine) Heard() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.heard
}

// Silence is how long ago the oldest request was sent, of those since the receiver's last answer.
func (e *Engine) Silence() time.Duration {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.unansweredSince.IsZero() {
		return 0
	}
	return time.Since(e.unansweredSince)
}

// use notes a payment id for the report, and says whether it is new.
func (e *Engine) use(id string) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.used[id] {
		return false
	}
	e.used[id], e.paymentIDs = true, append(e.paymentIDs, id)
	return true
}

func (e *Engine) keys() []dialect.Key {
	if e.options.NoKey {
		return nil
	}
	return []dialect.Key{e.Key}
}

// Signed returns one attempt at a message, counted from 1, signed at a moment with the Engine's key.
func (e *Engine) Signed(message dialect.Message, attempt int, at time.Time) (wire.Request, error) {
	return e.options.Provider.Attempt(e.options.URL, message, dialect.Turn{Number: attempt, Keys: e.keys(), At: at})
}
