// Package liveapi serves the provider's API during a run, from the run's own books.
package liveapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// DefaultListen is used for a provider whose receivers cannot verify without its JWKS.
const DefaultListen = "127.0.0.1:4780"

// ErrCannotListen means that the address is taken, or is not an address of this machine.
var ErrCannotListen = lang.Errorf("cannot serve the provider's API")

// Server is the part of the provider's API that a receiver calls during a run: the JWKS, the
// payment lookup, and the issuing of a payment. It takes any API key, and counts what it is asked.
type Server struct {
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
	payment books.Payment
	record  []byte
	// hold, if set, holds its lookups until it is closed.
	hold     chan struct{}
	lookups  int
	failures int
	issued   bool
}

// Listen starts a Server that publishes some keys.
func Listen(address string, provider *dialect.Provider, keys []dialect.Key) (*Server, error) {
	if host, port, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as %s, not %q", DefaultListen, address)
	} else if host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, lang.Errorf("%w (%w); stop what is using that address, perhaps paydrill serve, or choose another with --listen", ErrCannotListen, err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), provider: provider, keys: keys, payments: map[string]*lookupEntry{}}
	mux := http.NewServeMux()
	api := provider.API
	if api.JWKSPath != "" {
		mux.HandleFunc("GET "+api.JWKSPath, s.serveKeys)
	}
	if api.Lookup != nil {
		mux.HandleFunc("GET "+api.Lookup.Path, s.serveLookup)
		if api.CreatePath != "" {
			mux.HandleFunc("POST "+api.CreatePath, s.serveIssue)
		}
	}
	s.server = &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go s.server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	return s, nil
}

// Close lets an answer that is being written finish.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close() // nothing depends on how the rest end
	}
}

// Calls returns the counts so far.
func (s *Server) Calls() Calls {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.calls
}

// Lookups returns how often one payment was read back.
func (s *Server) Lookups(id string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry := s.payments[id]; entry != nil {
		return entry.lookups
	}
	return 0
}

// Keys returns the published keys.
func (s *Server) Keys() []dialect.Key {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.keys)
}

// Publish adds a key to the JWKS.
func (s *Server) Publish(key dialect.Key) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.ContainsFunc(s.keys, func(known dialect.Key) bool { return known.ID == key.ID }) {
		s.keys = append(slices.Clip(s.keys), key)
	}
}

// FailLookups makes the next lookups of a payment answer 503.
func (s *Server) FailLookups(id string, times int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry := s.payments[id]; entry != nil {
		entry.failures = times
	}
}

// HangLookups holds every lookup until release is called.
func (s *Server) HangLookups() (release func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	hang := make(chan struct{})
	s.hang = hang
	return sync.OnceFunc(func() { close(hang) })
}

// AnswerStrangers gives the record of any payment that the run has not announced, in place of a 404.
func (s *Server) AnswerStrangers(record func(id string) []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stranger = record
}

// HoldLookups holds the lookups of one payment until release is called.
func (s *Server) HoldLookups(id string) (release func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	hold := make(chan struct{})
	if entry := s.payments[id]; entry != nil {
		entry.hold = hold
	}
	return sync.OnceFunc(func() { close(hold) })
}

// Open makes a payment known to the lookup, as pending.
func (s *Server) Open(payment books.Payment) {
	if s.provider.API.Lookup == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entry := cmp.Or(s.payments[payment.ID], &lookupEntry{})
	if entry.issued {
		s.calls.Issued-- // the app issued it because we asked it to prepare one
	}
	entry.payment, entry.record, entry.issued = payment, s.provider.API.Lookup.Pending(payment), false
	s.payments[payment.ID] = entry
}

// Apply makes the lookup agree with the message that leads a fact.
func (s *Server) Apply(message dialect.Message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if entry := s.payments[message.PaymentID]; entry != nil {
		entry.payment, entry.record = message.Payment, s.provider.API.Lookup.After(entry.record, message)
	}
}

// Announce makes a payment known to the lookup, as it stands after a message.
func (s *Server) Announce(message dialect.Message) {
	if s.provider.API.Lookup == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.payments[message.PaymentID] = &lookupEntry{payment: message.Payment, record: s.provider.RecordAfter(message)}
}

func (s *Server) serveKeys(w http.ResponseWriter, _ *http.Request) {
	s.mutex.Lock()
	s.calls.KeyFetches++
	keys := s.keys
	s.mutex.Unlock()
	body, err := s.provider.Scheme.JWKS(keys...)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	dialect.WriteJSON(w, http.StatusOK, body)
}

func (s *Server) serveLookup(w http.ResponseWriter, r *http.Request) {
	lookup, id := s.provider.API.Lookup, r.PathValue("id")
	record, failing, holds := s.lookUp(id)
	for _, hold := range holds {
		if hold != nil {
			select {
			case <-hold:
			case <-r.Context().Done():
			}
		}
	}
	switch {
	case failing:
		s.provider.API.Refused(&dialect.Refusal{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "paydrill failed this lookup on purpose; try again"}).Send(w)
	case record == nil:
		s.provider.API.Refused(&dialect.Refusal{Status: http.StatusNotFound, Code: "not_found", Message: "this run has no such payment"}).Send(w)
	default:
		dialect.WriteJSON(w, http.StatusOK, lookup.Reply(record))
	}
}

func (s *Server) lookUp(id string) (record []byte, failing bool, holds []chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.calls.Lookups++
	entry := s.payments[id]
	if entry == nil {
		if s.stranger != nil {
			record = s.stranger(id)
		}
		return record, false, []chan struct{}{s.hang}
	}
	entry.lookups++
	failing = entry.failures > 0
	if failing {
		entry.failures--
	}
	return entry.record, failing, []chan struct{}{s.hang, entry.hold}
}

func (s *Server) serveIssue(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, io.LimitReader(r.Body, 1<<20)) // only the call matters
	lookup, id := s.provider.API.Lookup, s.provider.Envelope.NewPaymentID()
	record := lookup.Pending(s.provider.NewPayment(id, "", ""))
	s.mutex.Lock()
	s.calls.Issued++
	s.payments[id] = &lookupEntry{record: record, issued: true}
	s.mutex.Unlock()
	dialect.WriteJSON(w, http.StatusCreated, lookup.Reply(record))
}
