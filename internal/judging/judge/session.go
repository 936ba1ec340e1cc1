package judge

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Session is one run against one receiver. Its methods are safe for concurrent use.
type Session struct {
	Config
	// API is nil when nothing is served.
	API *Callbacks
	// Key signs every authentic event. Stranger is a key that the receiver must not know.
	Key, Stranger dialect.Key
	// NextKey returns a key pair made for this run, to rotate to.
	NextKey func() (dialect.Key, error)

	sender   *sender.Sender
	redactor *redact.Redactor

	mutex      sync.Mutex
	paymentIDs []string
	used       map[string]bool
	sent       int

	// What trials have learned. Trials run one at a time.
	memory
}

// Open starts a Session. It sends no event.
func Open(ctx context.Context, config Config) (*Session, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	s := &Session{Config: config, redactor: config.Redactor(), used: map[string]bool{}}
	if s.sender, err = sender.New(config.Sender); err != nil {
		return nil, err
	}
	// A target that is out of reach is refused before any payment is prepared for it.
	if err := s.sender.Permits(ctx, config.URL); err != nil {
		return nil, err
	}
	published, err := s.loadKeys()
	if err != nil {
		return nil, err
	}
	if config.Listen != "" {
		if s.API, err = listenForCallbacks(config.Listen, config.Provider, published); err != nil {
			return nil, err
		}
	}
	if s.API != nil && s.OnAPI != nil {
		if err := s.OnAPI(s.API.URL); err != nil {
			s.Close()
			return nil, err
		}
	}
	if err := s.awaitStart(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Redactor hides the secrets that the Config holds.
func (c Config) Redactor() *redact.Redactor {
	return redact.New(c.URL, c.Sender.Headers, append([]string{c.Secret, c.OtherSecret}, c.Hidden...)...)
}

func (s *Session) loadKeys() (published []dialect.Key, err error) {
	scheme := s.Provider.Scheme
	s.NextKey = sync.OnceValues(scheme.NewKey)
	if !s.Provider.PublishesKeys() {
		if !s.NoKey {
			if s.Key, err = scheme.KeyFrom(s.Secret); err != nil {
				return nil, err
			}
		}
		s.Stranger, err = scheme.NewKey()
		return nil, err
	}
	pairs, err := keycache.Load(s.KeyDir, scheme)
	if err != nil {
		return nil, err
	}
	s.Key, s.Stranger = pairs.Published[0], pairs.Stranger
	return pairs.Published, nil
}

// awaitStart waits for an HTTP answer, since a container's port takes connections before its app does.
func (s *Session) awaitStart(ctx context.Context) error {
	if s.Wait == 0 {
		return nil
	}
	for deadline := time.Now().Add(s.Wait); ; {
		exchange := s.sender.Send(ctx, wire.Request{Method: http.MethodGet, URL: s.URL}, max(time.Until(deadline), time.Second))
		starting := exchange.Response == nil || slices.Contains([]int{502, 503, 504}, exchange.Status())
		switch {
		case exchange.Failure == wire.Forbidden || exchange.Failure == wire.TLS:
			return s.sender.Undelivered(exchange)
		case !starting:
			return nil
		case time.Now().After(deadline) && exchange.Failure == wire.Unreachable:
			return lang.Errorf("after waiting %s, %w", s.Wait, s.sender.Undelivered(exchange))
		case time.Now().After(deadline):
			return nil // something is there, and the valid event will say what is wrong with it
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return ErrInterrupted
		}
	}
}

// Close stops what the Session serves.
func (s *Session) Close() {
	if s.API != nil {
		s.API.close()
	}
	s.sender.Close()
}

// NewPayment makes a pending payment of a kind, prepared in the app if the Config says how.
func (s *Session) NewPayment(ctx context.Context, kind string) (probe.Payment, error) {
	settled, _ := s.Provider.EventFor(books.Settled, kind)
	payment := probe.Payment{ID: s.Provider.Envelope.NewPaymentID(), Kind: settled.Kind}
	payment.Amount = s.Provider.Money.AmountOf(s.Provider.NewPayment(payment.ID, kind, "").Order)
	if s.Prepare != nil {
		var err error
		if payment, err = s.Prepare(ctx, payment); err != nil {
			return payment, lang.Errorf("preparing a payment failed: %w", err)
		}
	}
	if !s.use(payment.ID) {
		return payment, lang.Errorf("preparing a payment answered the id %q twice; it must answer each new payment's id, or nothing", payment.ID)
	}
	if s.servesLookup() {
		s.API.open(payment.ID, payment.Amount)
	}
	return payment, nil
}

func (s *Session) servesLookup() bool { return s.API != nil && s.Provider.API.Lookup != nil }

// use notes a payment id for the report, and says whether it is new.
func (s *Session) use(id string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.used[id] {
		return false
	}
	s.used[id], s.paymentIDs = true, append(s.paymentIDs, id)
	return true
}

// Happen makes an event happen to a payment at the provider: it returns the message, not yet
// sent, and from now on the lookup agrees with it.
func (s *Session) Happen(payment probe.Payment, event dialect.Event, variant dialect.Variant) dialect.Message {
	message := s.Provider.Compose(event, variant, dialect.Details{PaymentID: payment.ID, Amount: payment.Amount})
	s.use(message.SentID)
	if s.servesLookup() {
		s.API.apply(message)
	}
	return message
}

// Announce makes the lookup agree with a message that was composed elsewhere.
func (s *Session) Announce(message dialect.Message) {
	if s.servesLookup() {
		s.API.mutex.Lock()
		defer s.API.mutex.Unlock()
		s.API.payments[message.PaymentID] = &lookupEntry{record: s.Provider.RecordAfter(message)}
	}
}

// Signed returns one attempt at a message, counted from 1, signed at a moment with the Session's key.
func (s *Session) Signed(message dialect.Message, attempt int, at time.Time) (wire.Request, error) {
	request := s.Provider.Request(s.URL, message, attempt)
	if s.NoKey || message.Unsigned {
		return request, nil
	}
	return s.Provider.Scheme.Sign(request, at, s.Key)
}

// Patience is how long an answer is awaited. It is longer than the deadline, so that a slow
// receiver is told once that it is slow, and the other checks can still be judged.
func (s *Session) Patience() time.Duration { return s.Provider.Delivery.Deadline * 3 / 2 }

// Post sends a request once.
func (s *Session) Post(ctx context.Context, request wire.Request, timeout time.Duration, pause sender.Pause) wire.Exchange {
	s.mutex.Lock()
	s.sent++
	s.mutex.Unlock()
	return s.sender.SendPaused(ctx, request, timeout, pause)
}

// Complete returns a request with the headers that are added to it when it is sent.
func (s *Session) Complete(request wire.Request) wire.Request { return s.sender.Complete(request) }

// Undelivered explains an exchange that never reached the receiver. For any other it returns nil.
func (s *Session) Undelivered(exchange wire.Exchange) error { return s.sender.Undelivered(exchange) }

// Accepted reports whether the provider would take an exchange as delivered.
func (s *Session) Accepted(exchange wire.Exchange) bool {
	return s.Provider.Delivery.Succeeds(exchange.Status())
}

// Usage returns how many requests were sent, and the ids of the payments used.
func (s *Session) Usage() (sent int, paymentIDs []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.sent, slices.Clone(s.paymentIDs)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
