package delivery

import (
	"cmp"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Forgery is what is wrong with a forged request.
type Forgery string

// The forgeries.
const (
	WrongKey Forgery = "wrong-key"
	// Unsigned has neither a signature nor a timestamp. NoSignature has a fresh timestamp.
	Unsigned    Forgery = "unsigned"
	NoSignature Forgery = "no-signature"
	ChangedBody Forgery = "changed-body"
	Stale       Forgery = "stale"
)

// ErrAmountNotSigned means that a changed amount would be no forgery, since the signature still holds.
var ErrAmountNotSigned = lang.Errorf("this provider does not sign the amount")

// Forged returns a request about a message that the receiver must not act on.
func (s *Story) Forged(message dialect.Message, how Forgery) (wire.Request, error) {
	provider, key := s.engine.options.Provider, s.engine.Key
	if len(s.Keys) > 0 {
		key = s.Keys[0]
	}
	request, at := provider.Request(s.engine.options.URL, message, 1), time.Now()
	switch how {
	case Unsigned:
		return request, nil
	case WrongKey:
		named := key.ID
		key = s.engine.Stranger
		key.ID = named
	case Stale:
		at = at.Add(-provider.Scheme.Timestamp.Window - time.Minute)
	}
	request, err := provider.Scheme.Sign(request, at, key)
	switch {
	case err != nil:
	case how == NoSignature:
		provider.Scheme.WriteSignature(&request)
	case how == ChangedBody:
		request.Body, err = dialect.Edit{Path: cmp.Or(provider.Envelope.Fields.Amount, "amount"), Typed: "999999999"}.Apply(request.Body)
		if err != nil || provider.Scheme.Verify(request, key) {
			err = ErrAmountNotSigned
		}
	}
	return request, err
}
