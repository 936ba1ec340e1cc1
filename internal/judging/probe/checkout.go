package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Unread is the error of a prepare step that answered, and not as a prepare step should. A checkout
// that made its payment through the provider's API may.
type Unread struct {
	error
	Redirected bool
}

func (u Unread) Unwrap() error { return u.error }

// Cart is what a prepare call posts in place of the proposal. Both are optional.
type Cart struct {
	// Body may hold the proposal's fields as holes, such as {amount}.
	Body        string
	ContentType string
}

const formType = "application/x-www-form-urlencoded"

// PrepareURL returns a Prepare that POSTs the proposed payment, as JSON, to a URL that may hold {id}.
func PrepareURL(via *sender.Sender, template string) (Prepare, error) {
	return Cart{}.PrepareURL(via, template)
}

// PrepareURL returns a Prepare that POSTs the cart. A redirect is not followed.
func (c Cart) PrepareURL(via *sender.Sender, template string) (Prepare, error) {
	if _, err := sender.ParseURL(filled(template, Payment{ID: "id", Reference: "id"})); err != nil {
		return nil, err
	}
	return func(ctx context.Context, proposed Payment) (Payment, error) {
		response, err := call(ctx, via, wire.Request{
			Method: http.MethodPost, URL: filled(template, proposed), Body: c.body(proposed), Headers: wire.Header{"Content-Type": {c.contentType()}},
		})
		switch {
		case err == nil:
			return Prepared(proposed, decode(response.Body))
		case response != nil:
			return Payment{}, Unread{err, response.Status/100 == 3}
		}
		return Payment{}, err
	}, nil
}

func (c Cart) contentType() string {
	if start := strings.TrimSpace(c.Body); start == "" || start[0] == '{' || start[0] == '[' {
		return cmp.Or(c.ContentType, "application/json")
	}
	return cmp.Or(c.ContentType, formType)
}

func (c Cart) body(proposed Payment) []byte {
	form := strings.HasPrefix(strings.ToLower(c.contentType()), formType)
	fields := map[string]string{
		"id": proposed.ID, "reference": proposed.Reference, "amount": proposed.Amount,
		"amountMinor": strconv.FormatInt(proposed.AmountMinor, 10), "amountMajor": AmountMajor(proposed),
		"currency": proposed.Currency, "kind": proposed.Kind,
	}
	var holes []string
	values := url.Values{}
	for name, value := range fields {
		if values.Set(name, value); form {
			value = url.QueryEscape(value)
		}
		holes = append(holes, "{"+name+"}", value)
	}
	switch {
	case c.Body != "":
		return []byte(strings.NewReplacer(holes...).Replace(c.Body))
	case form:
		return []byte(values.Encode())
	}
	body, _ := json.Marshal(proposed) // strings and numbers always encode
	return body
}
