package judge

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// ErrCannotListen means that Config.Listen is taken, or is not an address of this machine.
var ErrCannotListen = lang.Errorf("cannot serve the provider's API")

// Callbacks is the part of the provider's API that a receiver calls during a run: the JWKS, the
// payment lookup, and the issuing of a payment. It takes any API key, and counts what it is asked.
type Callbacks struct {
	// URL is its base.
	URL string

	provider *dialect.Provider
	server   *http.Server

	mutex    sync.Mutex
	keys     []dialect.Key
	payments map[string]*lookupEntry
	calls    Calls
	// hang, if set, holds every lookup until it is closed.
	hang     chan struct{}
	stranger func(id string) []byte
}

// Calls counts the requests to each route.
type Calls struct{ Lookups, KeyFetches, Issued int }

type lookupEntry struct {
	record   []byte
	lookups  int
	failures int
	issued   bool
}

func listenForCallbacks(address string, provider *dialect.Provider, keys []dialect.Key) (*Callbacks, error) {
	if host, port, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as %s, not %q", DefaultListen, address)
	} else if host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, lang.Errorf("%w (%w); stop what is using that address, perhaps paydrill serve, or choose another with --listen", ErrCannotListen, err)
	}
	c := &Callbacks{URL: "http://" + listener.Addr().String(), provider: provider, keys: keys, payments: map[string]*lookupEntry{}}
	mux := http.NewServeMux()
	api := provider.API
	if api.JWKSPath != "" {
		mux.HandleFunc("GET "+api.JWKSPath, c.serveKeys)
	}
	if api.Lookup != nil {
		mux.HandleFunc("GET "+api.Lookup.Path, c.serveLookup)
		if api.CreatePath != "" {
			mux.HandleFunc("POST "+api.CreatePath, c.serveIssue)
		}
	}
	c.server = &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go c.server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	return c, nil
}

// close lets an answer that is being written finish.
func (c *Callbacks) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	if c.server.Shutdown(ctx) != nil {
		_ = c.server.Close() // nothing depends on how the rest end
	}
}

// Calls returns the counts so far.
func (c *Callbacks) Calls() Calls {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.calls
}

// Lookups returns how often one payment was read back.
func (c *Callbacks) Lookups(id string) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if entry := c.payments[id]; entry != nil {
		return entry.lookups
	}
	return 0
}

// Keys returns the published keys.
func (c *Callbacks) Keys() []dialect.Key {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.keys)
}

// Publish adds a key to the JWKS.
func (c *Callbacks) Publish(key dialect.Key) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.keys = append(slices.Clip(c.keys), key)
}

// FailLookups makes the next lookups of a payment answer 503.
func (c *Callbacks) FailLookups(id string, times int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if entry := c.payments[id]; entry != nil {
		entry.failures = times
	}
}

// HangLookups holds every lookup until release is called.
func (c *Callbacks) HangLookups() (release func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	hang := make(chan struct{})
	c.hang = hang
	return sync.OnceFunc(func() { close(hang) })
}

// AnswerStrangers gives the record of any payment that the run has not announced, in place of a 404.
func (c *Callbacks) AnswerStrangers(record func(id string) []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stranger = record
}

// open makes a payment known to the lookup, as pending.
func (c *Callbacks) open(id, amount string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if entry := c.payments[id]; entry != nil && entry.issued {
		c.calls.Issued-- // the app issued it because we asked it to prepare one
	}
	payment := c.provider.NewPayment(id, "", "")
	payment.Typed = amount
	c.payments[id] = &lookupEntry{record: c.provider.API.Lookup.Pending(payment)}
}

// apply makes the lookup agree with a message.
func (c *Callbacks) apply(message dialect.Message) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if entry := c.payments[message.PaymentID]; entry != nil {
		entry.record = c.provider.API.Lookup.Apply(entry.record, message)
	}
}

func (c *Callbacks) serveKeys(w http.ResponseWriter, _ *http.Request) {
	c.mutex.Lock()
	c.calls.KeyFetches++
	keys := c.keys
	c.mutex.Unlock()
	body, err := c.provider.Scheme.JWKS(keys...)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	dialect.WriteJSON(w, http.StatusOK, body)
}

func (c *Callbacks) serveLookup(w http.ResponseWriter, r *http.Request) {
	lookup, id := c.provider.API.Lookup, r.PathValue("id")
	record, failing, hang := c.lookUp(id)
	if hang != nil {
		select {
		case <-hang:
		case <-r.Context().Done():
		}
	}
	switch {
	case failing:
		c.provider.API.Refused(&dialect.Refusal{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "paydrill failed this lookup on purpose; try again"}).Send(w)
	case record == nil:
		c.provider.API.Refused(&dialect.Refusal{Status: http.StatusNotFound, Code: "not_found", Message: "this run has no such payment"}).Send(w)
	default:
		dialect.WriteJSON(w, http.StatusOK, lookup.Reply(record))
	}
}

func (c *Callbacks) lookUp(id string) (record []byte, failing bool, hang <-chan struct{}) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.calls.Lookups++
	entry := c.payments[id]
	if entry == nil {
		if c.stranger != nil {
			record = c.stranger(id)
		}
		return record, false, c.hang
	}
	entry.lookups++
	failing = entry.failures > 0
	if failing {
		entry.failures--
	}
	return entry.record, failing, c.hang
}

func (c *Callbacks) serveIssue(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, io.LimitReader(r.Body, 1<<20)) // only the call matters
	lookup, id := c.provider.API.Lookup, c.provider.Envelope.NewPaymentID()
	record := lookup.Pending(c.provider.NewPayment(id, "", ""))
	c.mutex.Lock()
	c.calls.Issued++
	c.payments[id] = &lookupEntry{record: record, issued: true}
	c.mutex.Unlock()
	dialect.WriteJSON(w, http.StatusCreated, lookup.Reply(record))
}
