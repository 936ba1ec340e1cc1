package reference

import (
	"context"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
)

var (
	errUnknownKid      = errors.New("unknown kid")
	errCoolingDown     = fmt.Errorf("%w, and it is too soon to fetch the keys again", errUnknownKid)
	errKeysUnavailable = errors.New("cannot fetch the JWKS")
)

// keyring caches the provider's JWKS.
type keyring struct {
	cfg  Config
	api  *api
	keys atomic.Pointer[map[string]*rsa.PublicKey] // replaced whole, so that a known kid never waits for a fetch

	fetching  sync.Mutex
	refetched time.Time
}

func (k *keyring) find(ctx context.Context, kid string) (*rsa.PublicKey, error) {
	if key := k.cached(kid); key != nil {
		return key, nil
	}
	k.fetching.Lock()
	defer k.fetching.Unlock()
	if key := k.cached(kid); key != nil {
		return key, nil // another request fetched it meanwhile
	}
	if k.current() != nil {
		if k.cfg.has(NeverRefetchesKeys) {
			return nil, errUnknownKid
		}
		if time.Since(k.refetched) < k.cfg.Style.KeyCooldown && !k.cfg.has(AlwaysRefetchesKeys) {
			return nil, errCoolingDown
		}
		k.refetched = time.Now()
	}
	if err := k.fetch(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", errKeysUnavailable, err)
	}
	if key := k.cached(kid); key != nil {
		return key, nil
	}
	return nil, errUnknownKid
}

func (k *keyring) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	body, err := k.api.call(ctx, http.MethodGet, "/v2/webhook/keys", "")
	if err != nil {
		return err
	}
	var set jose.JSONWebKeySet
	if err := json.Unmarshal(body, &set); err != nil {
		return err
	}
	keys := map[string]*rsa.PublicKey{}
	for _, jwk := range set.Keys {
		if key, ok := jwk.Key.(*rsa.PublicKey); ok {
			keys[jwk.KeyID] = key
		}
		if k.cfg.has(UsesFirstKey) {
			break
		}
	}
	k.keys.Store(&keys)
	return nil
}

func (k *keyring) current() map[string]*rsa.PublicKey {
	if keys := k.keys.Load(); keys != nil {
		return *keys
	}
	return nil
}

func (k *keyring) cached(kid string) *rsa.PublicKey { return k.current()[kid] }

func (k *keyring) all() []*rsa.PublicKey { return slices.Collect(maps.Values(k.current())) }
