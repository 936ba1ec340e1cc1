package scenariofile

import (
	"net"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// builtInReceiver is a correct receiver on loopback. Its methods do nothing on nil.
type builtInReceiver struct {
	receiver *rehearsal.Receiver
	listener net.Listener
	server   *http.Server
	// Both are set before the first request is served.
	session    *judge.Session
	nextSecret string
}

// newBuiltInReceiver points config at the receiver, with secrets made for the run.
func newBuiltInReceiver(config *Config) (*builtInReceiver, error) {
	provider := config.Provider
	if !provider.PublishesKeys() && !config.NoKey {
		for _, secret := range []*string{&config.Secret, &config.NextSecret} {
			var err error
			if *secret, err = newSecret(provider.Scheme); err != nil {
				return nil, err
			}
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &builtInReceiver{listener: listener}
	b.receiver = rehearsal.New(rehearsal.Config{Provider: provider, Keys: b.keys, APIBase: func() string { return b.session.API.URL }})
	b.server = &http.Server{Handler: b.receiver, ReadTimeout: time.Minute}
	config.URL, config.Listen, config.Probe = "http://"+listener.Addr().String(), "127.0.0.1:0", b.receiver.Probe
	config.Sender, config.Wait, config.Prepare = sender.Options{}, 0, nil
	config.Hold, config.HoldParts, config.Restart = nil, nil, nil
	return b, nil
}

func newSecret(scheme dialect.Scheme) (string, error) {
	key, err := scheme.NewKey()
	if err != nil || key.Private == nil {
		return key.Secret, err
	}
	pem, err := dialect.EncodePairs(key)
	return string(pem), err
}

func (b *builtInReceiver) keys() []dialect.Key {
	switch provider := b.session.Provider; {
	case b.session.NoKey:
		return nil
	case provider.PublishesKeys():
		return b.session.API.Keys()
	default:
		next, _ := provider.Scheme.KeyFrom(b.nextSecret) // it was made for this scheme
		return []dialect.Key{b.session.Key, next}
	}
}

func (b *builtInReceiver) serve(session *judge.Session, nextSecret string) {
	if b != nil {
		b.session, b.nextSecret = session, nextSecret
		go b.server.Serve(b.listener) //nolint:errcheck // it ends with ErrServerClosed
	}
}

func (b *builtInReceiver) close() {
	if b != nil {
		_, _ = b.server.Close(), b.listener.Close() // nothing depends on how they end
		b.receiver.Close()
	}
}
