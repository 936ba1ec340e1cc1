package judge

import (
	"context"
	"sync"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/liveapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// ErrCannotListen means that Config.Listen is taken, or is not an address of this machine.
var ErrCannotListen = liveapi.ErrCannotListen

// Session is one run against one receiver. Its methods are safe for concurrent use.
type Session struct {
	Config
	*delivery.Engine

	redactor  *redact.Redactor
	usualKind string
	// turn lets one Trial at a time call the receiver, and none while a probe reads, so that
	// Trials which overlap share only their waits, and an app that does one thing at a time cannot tell.
	turn sync.RWMutex
	// probing holds a token for each probe that is running.
	probing chan struct{}
	memory
}

const mostProbes = 4

// Open starts a Session. It sends no event.
func Open(ctx context.Context, config Config) (*Session, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	s := &Session{Config: config, redactor: config.Redactor(), usualKind: config.Provider.UsualKind(), probing: make(chan struct{}, mostProbes)}
	s.Engine, err = delivery.Open(ctx, delivery.Options{
		Provider: config.Provider, URL: config.URL, Secret: config.Secret, NoKey: config.NoKey, Sender: config.Sender,
		Listen: config.Listen, KeyDir: config.KeyDir, Prepare: config.Prepare, Currency: config.Currencies[0], Edits: config.Edits, Hold: config.Hold, Restart: config.Restart,
	})
	if err != nil {
		return nil, err
	}
	if s.API != nil && s.OnAPI != nil {
		err = s.OnAPI(s.API.URL)
	}
	if err == nil && s.Wait > 0 {
		if err = s.AwaitStart(ctx, s.Wait); ctx.Err() != nil {
			err = ErrInterrupted
		}
	}
	if err == nil && s.Hold != nil {
		err = s.tryHold(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// tryHold finds a mistyped table before any event is sent.
func (s *Session) tryHold(ctx context.Context) error {
	release, err := s.Hold(ctx)
	if err != nil {
		return lang.Errorf("holding the receiver's writes back failed: %w", err)
	}
	release()
	return nil
}

// Redactor hides the secrets that the Config holds.
func (c Config) Redactor() *redact.Redactor {
	return redact.ForURLs(append([]string{c.URL}, c.OtherURLs...), c.Sender.Headers, append([]string{c.Secret, c.OtherSecret}, c.Hidden...)...)
}

func (s *Session) servesLookup() bool { return s.API != nil && s.Provider.API.Lookup != nil }
