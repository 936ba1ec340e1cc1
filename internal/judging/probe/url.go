package probe

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// URL returns a probe that GETs a URL, in which {id} stands for the payment and {reference} for its order.
func URL(via *sender.Sender, template string, paths Paths) (Func, error) {
	if !namesPayment(template) {
		return nil, lang.Errorf("the probe's URL must hold {id} or {reference}, as in http://localhost:3000/admin/payments/{id}")
	}
	if _, err := sender.ParseURL(filled(template, Payment{ID: "id", Reference: "id"})); err != nil {
		return nil, err
	}
	return func(ctx context.Context, payment Payment) (Reading, error) {
		response, err := call(ctx, via, wire.Request{Method: http.MethodGet, URL: filled(template, payment)})
		if response != nil && response.Status == http.StatusNotFound {
			return Reading{Output: "404 " + string(response.Body)}, nil
		}
		if err != nil {
			return Reading{}, lang.Errorf("%w\n  expected: %s", err, Expected())
		}
		return Parse(decode(response.Body), paths)
	}, nil
}

// Visit opens the page that a payer's browser comes back to.
type Visit func(ctx context.Context, payment Payment) error

// ReturnURL returns a Visit that GETs a URL which holds {id} or {reference}. A redirect is not followed.
func ReturnURL(via *sender.Sender, template string) (Visit, error) {
	if !namesPayment(template) {
		return nil, lang.Errorf("the return page's URL must hold {id} or {reference}, as in http://localhost:3000/thanks?payment={id}")
	}
	if _, err := sender.ParseURL(filled(template, Payment{ID: "id", Reference: "id"})); err != nil {
		return nil, err
	}
	return func(ctx context.Context, payment Payment) error {
		response, err := call(ctx, via, wire.Request{Method: http.MethodGet, URL: filled(template, payment), Headers: wire.Header{"Accept": {"text/html,*/*"}}})
		if response != nil && response.Status < http.StatusBadRequest {
			return nil
		}
		return err
	}, nil
}

func namesPayment(template string) bool {
	return strings.Contains(template, "{id}") || strings.Contains(template, "{reference}")
}

// filled escapes each value so that it stays one, in a path and in a query alike.
func filled(template string, payment Payment) string {
	escape := func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
	return strings.NewReplacer("{id}", escape(payment.ID), "{reference}", escape(payment.Reference)).Replace(template)
}

// call returns an error for anything but a whole 2xx answer, and the response if there was one.
func call(ctx context.Context, via *sender.Sender, request wire.Request) (*wire.Response, error) {
	target, err := sender.ParseURL(request.URL)
	if err != nil {
		return nil, err
	}
	request.URL, request.Headers = target.String(), request.Headers.Clone()
	request.Headers.Set("Accept", cmp.Or(request.Headers.Get("Accept"), "application/json"))
	exchange := sendPolitely(ctx, via, request)
	if err := via.Undelivered(exchange); err != nil {
		return nil, err
	}
	switch response := exchange.Response; {
	case response == nil:
		return nil, lang.Errorf("%s %s got %s", request.Method, request.URL, sender.Describe(exchange))
	case response.Status/100 == 3 && response.Headers.Get("Location") != "":
		page, _, _ := strings.Cut(response.Headers.Get("Location"), "?") // a query may hold a token
		return response, lang.Errorf("%s %s got %s, a redirect to %s", request.Method, request.URL, sender.Describe(exchange), Quote(page))
	case response.Status/100 != 2:
		return response, lang.Errorf("%s %s got %s\n  it said:  %s", request.Method, request.URL, sender.Describe(exchange), Quote(string(response.Body)))
	case response.Truncated:
		return response, lang.Errorf("its answer did not end within the limit of %d KiB\n  it said:  %s", MaxOutput>>10, Quote(string(response.Body)))
	}
	return exchange.Response, nil
}

// sendPolitely waits out a rate limit or a restart, since the app's own routes are often behind the same proxy as its webhook.
func sendPolitely(ctx context.Context, via *sender.Sender, request wire.Request) wire.Exchange {
	started := time.Now()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		exchange := via.Send(ctx, request, TimeLimit)
		if !sender.Busy(exchange) || time.Since(started) > TimeLimit/2 {
			return exchange
		}
		select {
		case <-ctx.Done():
			return exchange
		case <-time.After(pause):
		}
	}
}
