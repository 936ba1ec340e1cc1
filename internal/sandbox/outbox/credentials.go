package outbox

import (
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// redactors are kept by target and secrets, since making one costs more than an attempt.
type redactors = lru.Cache[string, *redact.Redactor]

func newRedactors() *redactors {
	cache, _ := lru.New[string, *redact.Redactor](64) // it fails only for a size below 1
	return cache
}

func (o *Outbox) redactorFor(rail, target string) *redact.Redactor {
	keys, _ := o.options.Keys(rail) // the attempt reports that error
	parts := []string{target}
	for _, key := range keys {
		parts = append(parts, key.Secret)
	}
	name := strings.Join(parts, "\x00")
	redactor, kept := o.redactors.Get(name)
	if !kept {
		redactor = redact.New(target, o.options.Sending.Headers, parts[1:]...)
		o.redactors.Add(name, redactor)
	}
	return redactor
}

// withoutCredentials hides what the user added to reach the receiver, and any of it or of the
// secret that the receiver echoed. What the provider sends stays exact.
func (o *Outbox) withoutCredentials(hide *redact.Redactor, exchange wire.Exchange) wire.Exchange {
	for name := range o.options.Sending.Headers {
		exchange.Request.Headers.Set(name, redact.Mask)
	}
	if strings.ContainsAny(exchange.Request.URL, "@?") {
		exchange.Request.URL = hide.Typed(exchange.Request.URL)
	}
	if exchange.Error = hide.Text(exchange.Error); exchange.Response != nil {
		exchange.Response = hide.Answer(*exchange.Response)
	}
	return exchange
}
