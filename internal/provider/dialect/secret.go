package dialect

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// PublishesKeys reports whether paydrill makes the provider's key pairs and serves them as a JWKS.
// Any other provider signs with what the user gives: a shared secret, or a private key as PEM.
func (p *Provider) PublishesKeys() bool { return !p.Scheme.Algorithm.Shared() && p.API.JWKSPath != "" }

// CheckSecret says why events cannot be signed with a secret, or sent with no key at all.
func (p *Provider) CheckSecret(secret string, noKey bool) error {
	switch {
	case noKey && !p.UnsignedBeforeKey:
		return lang.Errorf("%s always signs its events, so %s does not apply", p.Name, option.NoKey)
	case noKey || p.PublishesKeys():
		return nil
	case secret == "" && !p.Scheme.Algorithm.Shared():
		return lang.Errorf("%s signs with a private key: make one with `%s`, pass it with %s, and give your receiver its public half",
			p.Name, p.Scheme.Algorithm.keyCommand(), option.SecretFile)
	case secret == "":
		var orNoKey lang.Text
		if p.UnsignedBeforeKey {
			orNoKey = lang.T(" (or %s, if none is registered yet)", option.NoKey)
		}
		return lang.Errorf("%s needs the secret that your receiver verifies with: pass %s%s", p.Name, option.AnySecret, orNoKey)
	}
	key, err := p.Scheme.KeyFrom(secret)
	if err == nil && !p.Scheme.Algorithm.Shared() && key.Private == nil {
		return lang.Errorf("the secret is a public key; signing needs the private one")
	}
	return err
}

// KeyFrom returns the key that a user's secret stands for: a shared secret, or either half of a
// key pair as PEM. Its error never holds the secret.
func (s Scheme) KeyFrom(secret string) (Key, error) {
	if s.Algorithm.Shared() {
		_, err := s.Secret.Decode(secret)
		return Key{Secret: secret}, err
	}
	block, _ := pem.Decode([]byte(secret))
	if block == nil {
		return Key{}, lang.Errorf("%s takes a key as PEM, which starts with -----BEGIN; `%s` makes one", s.Algorithm, s.Algorithm.keyCommand())
	}
	key, err := parsePEM(block)
	if err != nil {
		return Key{}, lang.Errorf("cannot read the %s: %w", block.Type, err)
	}
	if !s.Algorithm.fits(key.Public) {
		return Key{}, lang.Errorf("the key is not one for %s; `%s` makes one", s.Algorithm, s.Algorithm.keyCommand())
	}
	return key, nil
}

func parsePEM(block *pem.Block) (Key, error) {
	var parsed any
	var err error
	switch block.Type {
	case "PRIVATE KEY":
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "RSA PRIVATE KEY":
		parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "PUBLIC KEY":
		parsed, err = x509.ParsePKIXPublicKey(block.Bytes)
	case "RSA PUBLIC KEY":
		parsed, err = x509.ParsePKCS1PublicKey(block.Bytes)
	default:
		err = lang.Errorf("it should be a PRIVATE KEY with no passphrase, or a PUBLIC KEY")
	}
	if private, ok := parsed.(crypto.Signer); ok && err == nil {
		return pairKey(private)
	}
	return Key{Public: parsed}, err
}

func (a Algorithm) keyCommand() string {
	if a == Ed25519 {
		return "openssl genpkey -algorithm ed25519 -out key.pem"
	}
	return "openssl genpkey -algorithm rsa -out key.pem"
}
