package dialect

import (
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	_ "crypto/md5" // crypto.Hash.New needs each hash linked in
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Algorithm is the cryptography of a Scheme.
type Algorithm string

// The algorithms.
const (
	HMACSHA256 Algorithm = "hmac-sha256"
	HMACSHA512 Algorithm = "hmac-sha512"
	HMACSHA1   Algorithm = "hmac-sha1"
	SHA256     Algorithm = "sha256"
	SHA512     Algorithm = "sha512"
	SHA1       Algorithm = "sha1"
	MD5        Algorithm = "md5"
	RSASHA256  Algorithm = "rsa-sha256" // PKCS#1 v1.5
	RSASHA512  Algorithm = "rsa-sha512" // PKCS#1 v1.5
	Ed25519    Algorithm = "ed25519"
)

// Algorithms lists every algorithm.
func Algorithms() []Algorithm {
	return []Algorithm{HMACSHA256, HMACSHA512, HMACSHA1, SHA256, SHA512, SHA1, MD5, RSASHA256, RSASHA512, Ed25519}
}

// Shared reports whether both sides hold one secret, as opposed to a key pair.
func (a Algorithm) Shared() bool { return !a.isRSA() && a != Ed25519 }

// Plain reports whether a is a hash that takes no key, so that the secret must be among the signed bytes.
func (a Algorithm) Plain() bool { return a.Shared() && !strings.HasPrefix(string(a), "hmac-") }

func (a Algorithm) isRSA() bool { return a == RSASHA256 || a == RSASHA512 }

// hash is zero for Ed25519, which signs the whole message.
func (a Algorithm) hash() crypto.Hash {
	switch a {
	case HMACSHA256, SHA256, RSASHA256:
		return crypto.SHA256
	case HMACSHA512, SHA512, RSASHA512:
		return crypto.SHA512
	case HMACSHA1, SHA1:
		return crypto.SHA1
	case MD5:
		return crypto.MD5
	}
	return 0
}

func (a Algorithm) digest(message []byte) []byte {
	if a == Ed25519 {
		return message
	}
	hash := a.hash().New()
	hash.Write(message)
	return hash.Sum(nil)
}

func (a Algorithm) sign(message, secret []byte, key Key) ([]byte, error) {
	switch {
	case a.hash() == 0 && a != Ed25519:
		return nil, lang.Errorf("unknown algorithm %q", a)
	case a.Plain():
		return a.digest(message), nil
	case a.Shared():
		mac := hmac.New(a.hash().New, secret)
		mac.Write(message)
		return mac.Sum(nil), nil
	case key.Private == nil:
		return nil, lang.Errorf("signing needs a private key")
	}
	return key.Private.Sign(nil, a.digest(message), a.hash())
}

// verifier does the work on message once, however many signatures are then tried.
func (a Algorithm) verifier(message, secret []byte, key Key) func(signature []byte) bool {
	if a.Shared() {
		expected, err := a.sign(message, secret, key)
		return func(signature []byte) bool { return err == nil && hmac.Equal(expected, signature) }
	}
	digest := a.digest(message)
	return func(signature []byte) bool {
		switch public := key.Public.(type) {
		case *rsa.PublicKey:
			return a.isRSA() && rsa.VerifyPKCS1v15(public, a.hash(), digest, signature) == nil
		case ed25519.PublicKey:
			return a.fits(public) && ed25519.Verify(public, digest, signature)
		}
		return false
	}
}

// fits reports whether a public key is of the kind that a uses.
func (a Algorithm) fits(public crypto.PublicKey) bool {
	switch public := public.(type) {
	case *rsa.PublicKey:
		return a.isRSA()
	case ed25519.PublicKey:
		return a == Ed25519 && len(public) == ed25519.PublicKeySize
	}
	return false
}

func (a Algorithm) newPair() (crypto.Signer, error) {
	if a == Ed25519 {
		_, private, err := ed25519.GenerateKey(rand.Reader)
		return private, err
	}
	return rsa.GenerateKey(rand.Reader, 2048)
}

// jose returns the algorithm's name in a JWKS.
func (a Algorithm) jose() string {
	switch a {
	case Ed25519:
		return "EdDSA"
	case RSASHA512:
		return "RS512"
	}
	return "RS256"
}
