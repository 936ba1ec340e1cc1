// Package liveapi serves the provider's API during a run, from the run's own books.
package liveapi

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// DefaultListen is used for a provider whose receivers cannot verify without its JWKS.
const DefaultListen = "127.0.0.1:4780"

// ErrCannotListen means that the address is taken, or is not an address of this machine.
var ErrCannotListen = lang.Errorf("cannot serve the provider's API")

// Server is the part of the provider's API that an app calls during a run: the JWKS, and the routes
// that work on payments. It takes any API key, and counts what it is asked.
type Server struct {
	// URL is its base.
	URL string

	provider *dialect.Provider
	server   *http.Server
	// tell delivers the events of a fact that the app made happen.
	tell func([]dialect.Message)
	// watching lets one prepare call at a time be watched.
	watching sync.Mutex

	mutex sync.Mutex
	memory
	keys     []dialect.Key
	calls    Calls
	holes    Holes
	checkout *checkout
	// hang, if set, holds every lookup until it is closed.
	hang     chan struct{}
	stranger func(id string) dialect.Entry
}

// Calls counts the calls that read payments back, the fetches of the JWKS, and the payments that
// were made. What a prepare call does for its own payment is not counted.
type Calls struct{ Lookups, KeyFetches, Issued int }

// Listen starts a Server that publishes some keys. It passes tell the events of what the app makes happen.
func Listen(address string, provider *dialect.Provider, keys []dialect.Key, tell func([]dialect.Message)) (*Server, error) {
	if host, port, err := net.SplitHostPort(address); err != nil {
		return nil, lang.Errorf("%s takes HOST:PORT, such as %s, not %q", option.Listen, DefaultListen, address)
	} else if host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, lang.Errorf("%w (%w); stop what is using that address, perhaps paydrill serve, or choose another with %s", ErrCannotListen, err, option.Listen)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), provider: provider, keys: keys, tell: tell, holes: Holes{},
		memory: memory{payments: map[string]*kept{}, eventAt: map[string]int{}, replies: map[string]dialect.FirstReply{}},
	}
	routes := slices.DeleteFunc(provider.API.Served(), func(route dialect.Route) bool { return route.Books == nil })
	if path := provider.API.JWKSPath; path != "" {
		routes = append(routes, dialect.Route{Pattern: "GET " + path, Books: s.answerKeys})
	}
	s.server = &http.Server{Handler: http.NewCrossOriginProtection().Handler(provider.Router(routes, s.serve, s.refuseRoute)), ReadTimeout: 10 * time.Second}
	s.server.ErrorLog = log.New(io.Discard, "", 0) // it would tell of each wait for a file handle
	go s.server.Serve(listener)                    //nolint:errcheck // it ends with ErrServerClosed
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

// AnswerStrangers gives any payment that the run has not announced, in place of a 404.
func (s *Server) AnswerStrangers(find func(id string) dialect.Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stranger = find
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

// answerKeys is called with the mutex held, as every route is.
func (s *Server) answerKeys(dialect.Store, dialect.Call) (dialect.Reply, error) {
	s.calls.KeyFetches++
	body, err := s.provider.Scheme.JWKS(s.keys...)
	return dialect.Reply{Status: http.StatusOK, Body: body}, err
}
