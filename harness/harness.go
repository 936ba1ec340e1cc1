// Package harness is the sandbox as a Go value: a mock provider that stores events, delivers and
// retries them, and serves the provider's API and the control API. Several can run in one process.
//
// It keeps three times apart. Schedule time, which spaces the retries, is virtual. Signatures
// carry the wall clock's time, because that is what a receiver believes. Deadlines are real.
package harness

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	failingreceiver "github.com/paydrill/paydrill/failing-receiver"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/shared/browserguard"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/sink"
)

// The paths, under a sandbox's base URL, of the receivers that it has for every provider.
const (
	SinkPath            = "/_sink"
	FailingReceiverPath = "/_failing-receiver"
)

// Sandbox is one mock provider with one account. It is safe for concurrent use.
type Sandbox struct {
	config   Config
	provider *dialect.Provider
	outbox   *outbox.Outbox
	sink     *sink.Sink
	failing  *failingreceiver.Receiver
	handler  http.Handler
	lookups  lookupLog
	locks    paymentLocks
	apiCalls atomic.Uint64

	// account is replaced whole, under changing.
	account  atomic.Pointer[account]
	changing sync.Mutex
	// keysReady closes once the account has its keys, or keysErr says why it cannot.
	keysReady chan struct{}
	keysErr   error

	open  context.Context
	close func() error
}

// New starts a sandbox. It listens on no port: serve its Handler if anything has to call it.
func New(config Config) (*Sandbox, error) {
	provider, err := config.provider()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{config: config, provider: provider, keysReady: make(chan struct{})}
	s.outbox, err = outbox.Open(outbox.Options{
		Provider: provider, Dir: config.DataDir, Sending: config.sending(), HTTPSOnly: config.StrictDestinations,
		Keys: s.signingKeys, OnAttempt: s.reportAttempt,
	})
	if err != nil {
		return nil, err
	}
	var stop context.CancelFunc
	s.open, stop = context.WithCancel(context.Background())
	s.close = sync.OnceValue(func() (err error) {
		stop()
		<-s.keysReady
		err = s.outbox.Close()
		if s.failing != nil {
			err = errors.Join(err, s.failing.Close())
		}
		if s.sink != nil {
			err = errors.Join(err, s.sink.Close())
		}
		return err
	})
	if err := s.start(); err != nil {
		close(s.keysReady)
		_ = s.close() // the first error is the one that explains
		return nil, err
	}
	// Making key pairs takes a while, and nothing but signing and the JWKS has to wait for it.
	go func() {
		defer close(s.keysReady)
		s.keysErr = s.addStartingPairs()
	}()
	return s, nil
}

func (s *Sandbox) start() error {
	api, err := s.providerAPI()
	if err != nil {
		return err
	}
	if s.sink, err = sink.New(sink.Options{Provider: s.provider, Keys: s.verifyingKeys, DataDir: s.config.sinkDir()}); err != nil {
		return err
	}
	if s.failing, err = failingreceiver.New(failingreceiver.Options{Provider: s.provider}); err != nil {
		return err
	}
	routes := s.controlRoutes()
	if s.config.Routes != nil {
		routes = append(routes, s.config.Routes(s)...)
	}
	controls := controlapi.New(controlapi.Options{Title: "paydrill serve", Token: s.config.ControlToken}, routes...)
	s.handler = controlapi.Beside(controls, browserguard.Handler(s.besideReceivers(api)))
	return s.loadAccount()
}

// Handler serves the provider's API, the control API under /_control, and the sink and the
// failing receiver at SinkPath and FailingReceiverPath.
func (s *Sandbox) Handler() http.Handler { return s.handler }

// Sink returns the sandbox's sink, which verifies with the sandbox's own keys.
func (s *Sandbox) Sink() *sink.Sink { return s.sink }

// FailingReceiver returns the receiver at FailingReceiverPath.
func (s *Sandbox) FailingReceiver() *failingreceiver.Receiver { return s.failing }

// Advance skips schedule time. It waits for the attempts in flight, stops at each due time to make
// those attempts, retries of retries too, and then returns.
func (s *Sandbox) Advance(ctx context.Context, by time.Duration) error {
	if err := checkSpan(lang.T("the advance"), control.Duration(by), maxSpan); err != nil {
		return err
	}
	return s.outbox.Advance(ctx, by)
}

// WaitIdle returns once no attempt is due or in flight. Retries that are not due yet do not count.
func (s *Sandbox) WaitIdle(ctx context.Context) error { return s.outbox.WaitIdle(ctx) }

// Clock returns schedule time.
func (s *Sandbox) Clock() control.Clock {
	now, scale := s.outbox.Clock()
	return control.Clock{Now: now, Scale: scale}
}

// Reset forgets events, payments, faults, the payment plan and what the sink holds.
// Keys, destinations, options and the clock stay.
func (s *Sandbox) Reset(ctx context.Context) error {
	if err := s.outbox.Reset(ctx); err != nil {
		return err
	}
	s.lookups.clear()
	return errors.Join(s.sink.Clear(), s.change(ctx, func(a *account) error {
		a.Faults, a.Plan = control.Faults{}, nil
		return nil
	}))
}

// Close stops everything that the sandbox started. An attempt in flight is cut off. The next
// sandbox on the same data folder shows it as cancelled, and makes another.
func (s *Sandbox) Close() error { return s.close() }
