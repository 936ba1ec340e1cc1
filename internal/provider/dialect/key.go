package dialect

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Key is a shared Secret, or else a key pair with an ID. A key read from a JWKS has no Private half.
type Key struct {
	Secret  string
	ID      string
	Private crypto.Signer
	Public  crypto.PublicKey
}

// SecretFormat says what a secret looks like, and which bytes it stands for.
type SecretFormat struct {
	// Prefix starts every secret, as "whsec_" does.
	Prefix string
	// StripPrefix says that the prefix is not part of the key.
	StripPrefix bool
	// Encoding is how the rest is decoded.
	Encoding Encoding
}

// Decode returns the bytes that a secret stands for. Its error never holds the secret.
func (f SecretFormat) Decode(secret string) ([]byte, error) {
	if f.StripPrefix {
		secret = strings.TrimPrefix(secret, f.Prefix)
	}
	key, err := f.Encoding.Decode(secret)
	if err != nil {
		if f.StripPrefix {
			return nil, lang.Errorf("the secret should be %s followed by %s, and it is not; copy it again, whole", f.Prefix, f.Encoding)
		}
		return nil, lang.Errorf("the secret should be %s, and it is not; copy it again, whole", f.Encoding)
	}
	return key, nil
}

// NewKey makes a random key of the kind that the scheme uses.
func (s Scheme) NewKey() (Key, error) {
	if !s.Algorithm.Shared() {
		private, err := s.Algorithm.newPair()
		if err != nil {
			return Key{}, err
		}
		return pairKey(private)
	}
	random := make([]byte, 32)
	rand.Read(random)
	encoding := Hex
	if s.Secret.Encoding == Base64 {
		encoding = Base64
	}
	return Key{Secret: s.Secret.Prefix + encoding.Encode(random)}, nil
}

// pairKey names a pair after its public half, so that a kid never names two keys.
func pairKey(private crypto.Signer) (Key, error) {
	der, err := x509.MarshalPKIXPublicKey(private.Public())
	if err != nil {
		return Key{}, err
	}
	digest := sha256.Sum256(der)
	return Key{ID: "wk_" + hex.EncodeToString(digest[:8]), Private: private, Public: private.Public()}, nil
}

// EncodePairs writes private keys as PEM.
func EncodePairs(keys ...Key) ([]byte, error) {
	var text []byte
	for _, key := range keys {
		der, err := x509.MarshalPKCS8PrivateKey(key.Private)
		if err != nil {
			return nil, err
		}
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
	}
	return text, nil
}

// DecodePairs reads what EncodePairs wrote.
func DecodePairs(text []byte) ([]Key, error) {
	var keys []Key
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		if err != nil {
			return nil, err
		}
		private, ok := parsed.(crypto.Signer)
		if !ok {
			return nil, lang.Errorf("this kind of key cannot sign")
		}
		key, err := pairKey(private)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// JWKS publishes the public halves of keys.
func (s Scheme) JWKS(keys ...Key) ([]byte, error) {
	set := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{}}
	for _, key := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.Public, KeyID: key.ID, Use: "sig", Algorithm: s.Algorithm.jose()})
	}
	return json.Marshal(set)
}

// ParseJWKS reads published keys. As RFC 7517 asks, it ignores any that it cannot use.
func ParseJWKS(text []byte) (keys []Key, err error) {
	var set struct{ Keys []json.RawMessage }
	if err := json.Unmarshal(text, &set); err != nil {
		return nil, lang.Errorf("not a JWKS: %w", err)
	}
	if len(set.Keys) == 0 {
		return nil, lang.Errorf(`not a JWKS: it has no "keys"`)
	}
	var why error
	for _, written := range set.Keys {
		var key jose.JSONWebKey
		if err := key.UnmarshalJSON(written); err != nil || key.Public().Key == nil {
			why = cmp.Or(why, err)
			continue
		}
		keys = append(keys, Key{ID: key.KeyID, Public: key.Public().Key})
	}
	if keys == nil {
		return nil, lang.Errorf("no key of the JWKS can be used: %w", cmp.Or(why, lang.Errorf("none is a public key")))
	}
	return keys, nil
}
