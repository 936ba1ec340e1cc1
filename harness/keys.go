package harness

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
)

// maxPairs is how many key pairs stay published after rotations.
const maxPairs = 5

// secret is a rail's key, for a provider that publishes none: shared text, or a private key as PEM.
type secret struct {
	Text string `json:"text"`
	// Old signs too until OldUntil, where the provider lets two secrets overlap.
	Old      string    `json:"old,omitempty"`
	OldUntil time.Time `json:"oldUntil,omitzero"`
	// keys holds Text and Old, parsed.
	keys []dialect.Key
}

func (s *secret) parse(scheme dialect.Scheme) error {
	s.keys = nil
	for _, text := range []string{s.Text, s.Old} {
		if text == "" {
			break
		}
		key, err := scheme.KeyFrom(text)
		if err != nil {
			return err
		}
		s.keys = append(s.keys, key)
	}
	return nil
}

func (s *Sandbox) startingSecret() (string, error) {
	switch {
	case s.provider.PublishesKeys() || s.config.NoKey:
		return "", nil
	case s.config.Secret != "":
		return s.config.Secret, nil
	}
	return s.newSecret()
}

func (s *Sandbox) newSecret() (string, error) {
	key, err := s.provider.Scheme.NewKey()
	if err != nil || key.Private == nil {
		return key.Secret, err
	}
	text, err := dialect.EncodePairs(key)
	return string(text), err
}

// addStartingPairs stores the pairs too, so that a data folder keeps them where the cache does not last.
func (s *Sandbox) addStartingPairs() error {
	if !s.provider.PublishesKeys() || len(s.account.Load().pairs) > 0 {
		return nil
	}
	pairs, err := keycache.Load(s.config.KeyDir, s.provider.Scheme)
	if err != nil {
		return err
	}
	return s.change(context.Background(), func(a *account) error { return a.publish(pairs.Published) })
}

func (a *account) publish(pairs []dialect.Key) error {
	a.pairs = pairs[:min(len(pairs), maxPairs)]
	text, err := dialect.EncodePairs(a.pairs...)
	a.PEM = string(text)
	return err
}

// keyed returns the account once it has its keys.
func (s *Sandbox) keyed() (*account, error) {
	<-s.keysReady
	return s.account.Load(), s.keysErr
}

func (s *Sandbox) signingKeys(rail string) ([]dialect.Key, error) {
	a, err := s.keyed()
	if len(a.pairs) > 0 {
		return a.pairs[:1], err
	}
	current := a.Secrets[rail]
	if current.Old != "" && !s.outbox.Now().Before(current.OldUntil) {
		return current.keys[:1], err
	}
	return current.keys, err
}

func (s *Sandbox) verifyingKeys() []dialect.Key {
	a, _ := s.keyed() // without keys, the sink says that it could not verify
	keys := slices.Clone(a.pairs)
	for _, current := range a.Secrets {
		keys = append(keys, current.keys...)
	}
	return keys
}

// Keys returns what a receiver verifies with: each rail's secret, or else the published keys.
func (s *Sandbox) Keys() (control.Keys, error) {
	a, err := s.keyed()
	keys := control.Keys{Keys: []control.Key{}}
	if err != nil {
		return keys, err
	}
	if !s.provider.PublishesKeys() {
		for _, rail := range s.rails() {
			keys.Keys = append(keys.Keys, a.railKey(rail))
		}
		return keys, nil
	}
	for _, pair := range a.pairs {
		keys.Keys = append(keys.Keys, publicKey(pair))
	}
	keys.JWKS, err = s.provider.Scheme.JWKS(a.pairs...)
	return keys, err
}

func (a *account) railKey(rail string) control.Key {
	var key control.Key
	if parsed := a.Secrets[rail].keys; len(parsed) > 0 {
		key = publicKey(parsed[0])
	}
	key.Rail, key.Secret = rail, a.Secrets[rail].Text
	return key
}

func publicKey(key dialect.Key) control.Key {
	der, err := x509.MarshalPKIXPublicKey(key.Public)
	if err != nil {
		return control.Key{} // a shared secret has no public half
	}
	return control.Key{ID: key.ID, Public: string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))}
}

// SetKey registers or rotates a key, and returns the one that now signs. A secret cuts over at
// once, unless the provider lets the old one overlap. A new key pair is published beside the old ones.
func (s *Sandbox) SetKey(ctx context.Context, key control.Key) (control.Key, error) {
	rails, err := s.railsNamed(key.Rail)
	switch {
	case err != nil:
		return control.Key{}, err
	case cmp.Or(key.ID, key.Public) != "":
		return control.Key{}, dialect.Invalid("a key's id and public half cannot be chosen; leave them out")
	case s.provider.PublishesKeys() && key.Secret != "":
		return control.Key{}, dialect.Invalid("%s signs with key pairs of its own, so it takes no secret; leave it out to rotate the pair", s.provider.Name)
	case s.provider.PublishesKeys():
		return s.rotatePair(ctx)
	case key.Secret == "":
		key.Secret, err = s.newSecret()
	default:
		err = invalid(s.provider.CheckSecret(key.Secret, false))
	}
	if err != nil {
		return control.Key{}, err
	}
	err = s.change(ctx, func(a *account) error {
		for _, rail := range rails {
			next := secret{Text: key.Secret}
			if old, overlap := a.Secrets[rail].Text, s.provider.Scheme.Overlap; overlap > 0 && old != key.Secret {
				next.Old, next.OldUntil = old, s.outbox.Now().Add(overlap)
			}
			a.Secrets[rail] = next
		}
		return nil
	})
	if err != nil {
		return control.Key{}, err
	}
	parsed, err := s.provider.Scheme.KeyFrom(key.Secret)
	made := publicKey(parsed)
	made.Rail, made.Secret = key.Rail, key.Secret
	return made, err
}

func (s *Sandbox) rotatePair(ctx context.Context) (control.Key, error) {
	if _, err := s.keyed(); err != nil {
		return control.Key{}, err
	}
	pair, err := s.provider.Scheme.NewKey()
	if err != nil {
		return control.Key{}, err
	}
	return publicKey(pair), s.change(ctx, func(a *account) error { return a.publish(slices.Concat([]dialect.Key{pair}, a.pairs)) })
}

// RemoveKey leaves a rail, or with "" every rail, as it is before a key is registered.
func (s *Sandbox) RemoveKey(ctx context.Context, rail string) error {
	rails, err := s.railsNamed(rail)
	if err != nil {
		return err
	}
	if !s.provider.UnsignedBeforeKey {
		return dialect.Invalid("%s always signs its events, so its key cannot be removed", s.provider.Name)
	}
	return s.change(ctx, func(a *account) error {
		for _, rail := range rails {
			a.Secrets[rail] = secret{}
		}
		return nil
	})
}
