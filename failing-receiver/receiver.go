// Package failingreceiver is a webhook receiver that fails on purpose, to force retries.
package failingreceiver

import (
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/tidwall/sjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	// maxEvents is how many events keep their place in the script; the one longest unseen goes first.
	maxEvents = 100_000
	// maxBody is how much of a body is used to recognise its event.
	maxBody = 1 << 20
)

// Options configure a Receiver. The zero value always answers 500.
type Options struct {
	// Script lists the steps that each event goes through, such as "500,timeout,200". The last
	// one repeats. A step is a status, timeout, reset, slow[:DELAY], redirect[:STATUS] or
	// endless, and may end in a count, as "500x3" does.
	Script string
	// Provider, from package providers, says how an event is recognised on its retries.
	Provider *dialect.Provider
	// OnAttempt is called before each step is carried out. Calls may overlap.
	OnAttempt func(Attempt)
}

// Attempt is one delivery of an event.
type Attempt struct {
	// Event numbers the events in the order that they were first seen, and Number counts this
	// one's deliveries. Both start at 1.
	Event, Number int
	Step          string
	Request       wire.Request
}

// Receiver is an http.Handler that follows a script for each event. It is safe for concurrent use.
type Receiver struct {
	options Options
	// open ends with Close, which then waits on serving for the steps under way.
	open    context.Context
	close   context.CancelFunc
	serving sync.RWMutex

	mutex  sync.Mutex
	steps  []step
	events int
	places *simplelru.LRU[[sha256.Size]byte, place]
}

type place struct{ event, attempts int }

// New makes a Receiver. Close it before its server, which would wait for the stalled requests.
func New(options Options) (*Receiver, error) {
	places, err := simplelru.NewLRU[[sha256.Size]byte, place](maxEvents, nil)
	if err != nil {
		return nil, err
	}
	receiver := &Receiver{options: options, places: places}
	if err := receiver.SetScript(options.Script); err != nil {
		return nil, err
	}
	receiver.open, receiver.close = context.WithCancel(context.Background())
	return receiver, nil
}

// SetScript changes the script, and starts every event at its first step.
func (f *Receiver) SetScript(script string) error {
	steps, err := parse(script)
	if err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.steps = steps
	f.places.Purge()
	return nil
}

// ServeHTTP carries out the next step for the request's event, whatever the method and path.
func (f *Receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	if err == nil {
		// Only once the body is read does net/http notice a caller hanging up.
		_, err = io.Copy(io.Discard, r.Body)
	}
	if err != nil {
		http.Error(w, "paydrill failing-receiver: the body broke off", http.StatusBadRequest)
		return
	}
	f.serving.RLock()
	defer f.serving.RUnlock()
	if f.open.Err() != nil {
		http.Error(w, "paydrill failing-receiver: closed", http.StatusServiceUnavailable)
		return
	}
	request := wire.Request{Method: r.Method, URL: "http://" + r.Host + r.URL.RequestURI(), Headers: wire.Header(r.Header), Body: body}
	at, next := f.advance(sha256.Sum256([]byte(f.identify(request))))
	if f.options.OnAttempt != nil {
		f.options.OnAttempt(Attempt{Event: at.event, Number: at.attempts, Step: next.text, Request: request})
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxHold)
	defer cancel()
	defer context.AfterFunc(f.open, cancel)()
	next.act(call{ctx, w})
}

func (f *Receiver) advance(event [sha256.Size]byte) (place, step) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	at, seen := f.places.Get(event)
	if !seen {
		f.events++
		at.event = f.events
	}
	at.attempts++
	f.places.Add(event, at)
	return at, f.steps[min(at.attempts, len(f.steps))-1]
}

// identify returns text that stays the same on every attempt at one event.
func (f *Receiver) identify(request wire.Request) string {
	if provider := f.options.Provider; provider != nil {
		key := provider.Rules.DedupeKey
		if found := key.From(request); found != key.From(wire.Request{}) {
			return "key " + found
		}
	}
	for _, name := range []string{"X-Event-Id", "Webhook-Id", "Svix-Id", "Idempotency-Key"} {
		if id := request.Headers.Get(name); id != "" {
			return "header " + id
		}
	}
	body := string(request.Body)
	if strings.HasPrefix(strings.TrimSpace(body), "{") {
		if rest, err := sjson.Delete(body, "attempt"); err == nil {
			body = rest
		}
	}
	return "body " + body
}

// Close drops the requests that are being held, and returns once they are gone.
func (f *Receiver) Close() error {
	f.close()
	f.serving.Lock()
	defer f.serving.Unlock()
	return nil
}
