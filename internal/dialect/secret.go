package dialect

import "fmt"

// CheckSecret says why events cannot be signed with a secret, or sent with no key at all.
func (p *Provider) CheckSecret(secret string, noKey bool) error {
	switch {
	case noKey && !p.UnsignedBeforeKey:
		return fmt.Errorf("%s always signs its events, so --no-key does not apply", p.Name)
	case noKey || !p.Scheme.Algorithm.Shared():
		return nil
	case secret == "":
		orNoKey := ""
		if p.UnsignedBeforeKey {
			orNoKey = " (or --no-key, if none is registered yet)"
		}
		return fmt.Errorf("%s needs the secret that your receiver verifies with: pass --secret or --secret-file, or set PAYDRILL_SECRET%s", p.Name, orNoKey)
	}
	_, err := p.Scheme.Secret.Decode(secret)
	return err
}
