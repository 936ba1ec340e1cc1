package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Run sends what Plan returned.
type Run struct {
	Client   *sender.Sender
	Redactor *redact.Redactor
	Secret   string
	Language lang.Language
	// KeyDir holds paydrill's own key pairs, for a provider that publishes its keys.
	KeyDir string
	// Resign signs each request with the present time. Print writes each as a curl command, and sends nothing.
	Resign, Print bool
	// Out gets a line for each request as it is answered, and Notes how each differs from the capture.
	Out, Notes io.Writer
}

// Send goes through the items in order, and reports whether the receiver accepted them all.
func (r Run) Send(ctx context.Context, items []Item) (allAccepted bool, err error) {
	keys, err := r.signingKeys(items)
	if err != nil {
		return false, err
	}
	allAccepted = true
	for _, item := range items {
		how := lang.T("as captured")
		if key, signs := keys[item.Provider]; signs && (r.Resign || item.Rebuilt) {
			if item.Request, err = item.Provider.Scheme.Sign(item.Request, time.Now(), key); err != nil {
				return false, err
			}
			how = lang.T("signed afresh")
		}
		for _, note := range item.Notes {
			fmt.Fprintln(r.Notes, lang.T("note: %s", note).In(r.Language))
		}
		if r.Print {
			item.Request.URL = r.Redactor.Typed(item.Request.URL)
			fmt.Fprintln(r.Out, redact.Printable(r.Redactor.Secrets(sender.Curl(item.Request))))
			continue
		}
		exchange := r.Client.Send(ctx, item.Request, item.deadline())
		if err := errors.Join(ctx.Err(), r.Client.Undelivered(exchange)); err != nil {
			return false, err
		}
		fmt.Fprintf(r.Out, "%s, %s: %s (%.0f ms)\n", r.Redactor.Text(item.Label.In(r.Language)), how.In(r.Language), sender.Describe(exchange).In(r.Language), exchange.DurationMs)
		if !item.accepted(exchange) {
			allAccepted = false
			r.tellRefusal(item, exchange)
		}
	}
	return allAccepted, nil
}

func (r Run) tellRefusal(item Item, exchange wire.Exchange) {
	if exchange.Response != nil && len(exchange.Response.Body) > 0 {
		fmt.Fprintln(r.Out, " ", lang.T("it said: %s", redact.Excerpt(r.Redactor.Text(string(exchange.Response.Body)), 200)).In(r.Language))
	}
	if item.stale(time.Now()) {
		fmt.Fprintln(r.Out, " ", lang.T("Its timestamp is stale by now, so a correct receiver refuses it. --resign sends it with the present time.").In(r.Language))
	}
}

// signingKeys finds a key for each provider whose requests are to be signed, before any is sent.
func (r Run) signingKeys(items []Item) (map[*dialect.Provider]dialect.Key, error) {
	keys := map[*dialect.Provider]dialect.Key{}
	for _, item := range items {
		provider := item.Provider
		switch _, have := keys[provider]; {
		case have, !r.Resign && !item.Rebuilt:
			continue
		case provider == nil:
			return nil, lang.Errorf("--resign needs to know whose request this is; pass --provider")
		case provider.PublishesKeys():
			pairs, err := keycache.Load(r.KeyDir, provider.Scheme)
			if err != nil {
				return nil, err
			}
			keys[provider] = pairs.Published[0]
			fmt.Fprintln(r.Notes, lang.T("Signing with paydrill's own key %s. The receiver finds it in the JWKS of `paydrill serve --provider %s`.", keys[provider].ID, provider.Name).In(r.Language))
			continue
		}
		err := provider.CheckSecret(r.Secret, false)
		if err != nil && item.Rebuilt {
			err = lang.Errorf("a dump holds no signature, so its replay is a reconstruction that must be signed; %w", err)
		}
		if err != nil {
			return nil, err
		}
		keys[provider], _ = provider.Scheme.KeyFrom(r.Secret) // CheckSecret has read it
	}
	return keys, nil
}
