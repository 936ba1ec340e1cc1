package builtin

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// MagicAmounts returns the ones that mean the same for every provider.
func MagicAmounts() map[string][]dialect.Step {
	return map[string][]dialect.Step{
		"4001": {{Event: "failed", After: time.Second}},
		"4002": {{Event: "pending"}},
		"4003": {{Event: "settled", After: 10 * time.Minute}},
	}
}

var wholeAmount = regexp.MustCompile(`^[1-9]\d{0,17}$`)

// Amount reads a positive whole amount, sent as a string or as a number.
func Amount(name string, raw json.RawMessage) (string, error) {
	if raw == nil {
		return "", dialect.Invalid(`%s is missing; send a whole number above 0, such as "1275000"`, name)
	}
	amount := strings.Trim(string(raw), `"`)
	if !wholeAmount.MatchString(amount) {
		return "", dialect.Invalid(`%s is %.50s; it must be a whole number above 0, such as "1275000"`, name, string(raw))
	}
	return amount, nil
}

// NewPayment returns a payment of an amount that is spelled as the provider does.
func NewPayment(id string, money dialect.Money, amount string) books.Payment {
	return books.Payment{ID: id, Order: money.Priced(books.Order{Reference: id, Currency: money.Currency}, amount)}
}

// SetWebhook registers the url in a call's body. Only null clears it, so a misspelt field cannot.
func SetWebhook(account dialect.Account, call dialect.Call) error {
	var body struct {
		URL json.RawMessage `json:"url"`
	}
	if err := call.Decode(&body); err != nil {
		return err
	}
	url := gjson.ParseBytes(body.URL)
	if string(body.URL) != "null" && !strings.Contains(url.Str, "://") {
		return dialect.Invalid("url must be a whole URL, such as https://example.com/webhook, or null")
	}
	return account.SetWebhook(url.Str)
}

// OrNull returns what JSON writes as null for a zero value.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Moment writes a time as the providers do, and a zero one as null.
func Moment(at time.Time) *string {
	if at.IsZero() {
		return nil
	}
	return new(dialect.ISOMillis.Format(at))
}
