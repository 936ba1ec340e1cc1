package dialect

import (
	"crypto"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"errors"
	"fmt"
)

// Algorithm is the cryptography of a Scheme.
type Algorithm string

// The algorithms.
const (
	HMACSHA256 Algorithm = "hmac-sha256"
	RSASHA256  Algorithm = "rsa-sha256" // PKCS#1 v1.5
)

// Shared reports whether both sides hold one secret, as opposed to a key pair.
func (a Algorithm) Shared() bool { return a != RSASHA256 }

func (a Algorithm) sign(message, secret []byte, key Key) ([]byte, error) {
	switch a {
	case HMACSHA256:
		mac := hmac.New(sha256.New, secret)
		mac.Write(message)
		return mac.Sum(nil), nil
	case RSASHA256:
		if key.Private == nil {
			return nil, errors.New("signing needs a private key")
		}
		digest := sha256.Sum256(message)
		return key.Private.Sign(nil, digest[:], crypto.SHA256)
	}
	return nil, fmt.Errorf("unknown algorithm %q", a)
}

// verifier does the work on message once, however many signatures are then tried.
func (a Algorithm) verifier(message, secret []byte, key Key) func(signature []byte) bool {
	if a.Shared() {
		expected, err := a.sign(message, secret, key)
		return func(signature []byte) bool { return err == nil && hmac.Equal(expected, signature) }
	}
	public, ok := key.Public.(*rsa.PublicKey)
	digest := sha256.Sum256(message)
	return func(signature []byte) bool {
		return ok && rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], signature) == nil
	}
}

func (a Algorithm) newPair() (crypto.Signer, error) {
	return rsa.GenerateKey(rand.Reader, 2048)
}

// jose returns the algorithm's name in a JWKS.
func (a Algorithm) jose() string { return "RS256" }
