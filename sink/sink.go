// Package sink records HTTP requests byte for byte.
package sink

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// The limits of a Sink whose Options leave them at zero.
const (
	DefaultMaxRequests = 10_000
	DefaultMaxBytes    = 128 << 20
)

// Options configure a Sink. The zero value records in memory and answers 200.
type Options struct {
	// Provider, from package providers, lets the sink read events and verify them with Secret:
	// a shared secret, or a public key as PEM.
	Provider *dialect.Provider
	Secret   string
	// Forward is the URL of a receiver that gets each request, and whose answer is passed back.
	Forward string
	// DataDir is a folder that keeps the requests between runs.
	DataDir string
	// Past MaxRequests or MaxBytes, the oldest requests are dropped.
	MaxRequests int
	MaxBytes    int64
	// OnRequest is called once a request is recorded, and before it is answered. Calls may overlap.
	OnRequest func(Request)

	// Keys returns the provider's current keys, in place of Secret. Sending is how requests are
	// forwarded. Both are for paydrill's own use, and their types may change.
	Keys    func() []dialect.Key
	Sending sender.Options
}

// Sink is an http.Handler that records every request. It is safe for concurrent use.
type Sink struct {
	options   Options
	forwarder *forwarder
	store     *store
	// journal is nil without a data folder.
	journal *journal

	// open ends with Close, which then waits on serving for the requests in flight.
	open    context.Context
	close   context.CancelFunc
	serving sync.RWMutex
}

var errClosed = lang.Errorf("the sink is closed")

// New makes a Sink. Close it when done.
func New(options Options) (*Sink, error) {
	if options.MaxRequests < 0 || options.MaxBytes < 0 {
		return nil, lang.Errorf("the sink's limits are %d requests and %d bytes; neither may be negative", options.MaxRequests, options.MaxBytes)
	}
	if options.Secret != "" {
		key, err := keyFrom(options.Provider, options.Secret)
		if err != nil {
			return nil, err
		}
		keys := []dialect.Key{key}
		options.Keys = func() []dialect.Key { return keys }
	}
	s := &Sink{options: options}
	var err error
	if options.Forward != "" {
		if s.forwarder, err = newForwarder(options); err != nil {
			return nil, err
		}
	}
	s.store = &store{maxRequests: cmp.Or(options.MaxRequests, DefaultMaxRequests), maxBytes: cmp.Or(options.MaxBytes, DefaultMaxBytes)}
	if options.DataDir != "" {
		if s.journal, err = openJournal(options.DataDir, s.store); err != nil {
			return nil, err
		}
	}
	s.open, s.close = context.WithCancel(context.Background())
	return s, nil
}

func keyFrom(provider *dialect.Provider, secret string) (dialect.Key, error) {
	if provider == nil {
		return dialect.Key{}, lang.Errorf("a secret needs a provider, whose scheme says what is signed")
	}
	key, err := provider.Scheme.KeyFrom(secret)
	if err != nil && provider.PublishesKeys() {
		err = lang.Errorf("%s signs with a private key, so no secret can verify it; use its JWKS, or a public key as PEM", provider.Name)
	}
	key.ID = "" // the provider's name for a key pair is not known
	return key, err
}

// List returns the requests that a query picks.
func (s *Sink) List(query Query) Page {
	held, dropped := s.store.after(query.After)
	held = slices.DeleteFunc(held, func(r *Request) bool { return !query.matches(r) })
	page := Page{Total: len(held), Requests: []Request{}, Dropped: dropped}
	if query.NewestFirst {
		slices.Reverse(held)
	}
	for _, request := range held {
		if query.Cursor != 0 && (request.ID == query.Cursor || request.ID > query.Cursor == query.NewestFirst) {
			continue
		}
		if query.Limit > 0 && len(page.Requests) == query.Limit {
			page.NextCursor = page.Requests[query.Limit-1].ID
			break
		}
		page.Requests = append(page.Requests, *request)
	}
	return page
}

// Wait is List once count requests have matched. If ctx ends first, it returns what there is,
// and an error.
func (s *Sink) Wait(ctx context.Context, count int, query Query) (Page, error) {
	for matched, last := 0, query.After; ; {
		changed := s.store.changed()
		fresh, _ := s.store.after(last)
		for _, request := range fresh {
			if last = request.ID; query.matches(request) {
				matched++
			}
		}
		if matched >= count {
			return s.List(query), nil
		}
		select {
		case <-changed:
		case <-s.open.Done():
			return s.List(query), errClosed
		case <-ctx.Done():
			return s.List(query), lang.Errorf("the sink got %d of %d requests: %w", matched, count, ctx.Err())
		}
	}
}

// Get returns the request with an ID, if it is still held.
func (s *Sink) Get(id int64) (Request, bool) { return s.store.get(id) }

// Clear forgets every request, and the count of those dropped. IDs count on.
func (s *Sink) Clear() error {
	if s.journal != nil {
		return s.journal.clear()
	}
	s.store.clear()
	return nil
}

// Close ends waits and forwards, and releases the data folder. What was recorded can still be listed.
func (s *Sink) Close() error {
	s.close()
	s.serving.Lock()
	defer s.serving.Unlock()
	if s.forwarder != nil {
		s.forwarder.sender.Close()
	}
	if s.journal != nil {
		return s.journal.db.Close()
	}
	return nil
}
