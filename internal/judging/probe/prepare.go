package probe

import (
	"context"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Payment is a payment that events will be about, and its order, as the app knows them.
type Payment struct {
	ID        string `json:"id"`
	Reference string `json:"reference"`
	// Amount is as the provider spells it, and AmountMinor is the same sum in the currency's minor unit.
	Amount      string `json:"amount"`
	AmountMinor int64  `json:"amountMinor"`
	Currency    string `json:"currency"`
	// Kind is the provider's word for it where it has several, such as payin and payout.
	Kind string `json:"kind,omitempty"`

	// Customer and Live are the app's to set. Live is false for an order in test mode.
	Customer string `json:"-"`
	Live     *bool  `json:"-"`
	// metadata is JSON, because a map would keep programs from comparing Payments.
	metadata string
}

// SetMetadata gives the order the metadata that its events carry, where the provider has any.
func (p *Payment) SetMetadata(metadata map[string]string) {
	encoded, _ := json.Marshal(metadata) // a map of strings always encodes
	p.metadata = string(encoded)
}

// Metadata returns what SetMetadata was given.
func (p Payment) Metadata() (metadata map[string]string) {
	_ = json.Unmarshal([]byte(p.metadata), &metadata) // none was set
	return metadata
}

func (p Payment) environment() []string {
	return []string{
		"PAYMENT_ID=" + p.ID, "PAYMENT_REFERENCE=" + p.Reference, "PAYMENT_AMOUNT=" + p.Amount,
		"PAYMENT_AMOUNT_MINOR=" + strconv.FormatInt(p.AmountMinor, 10), "PAYMENT_AMOUNT_MAJOR=" + AmountMajor(p),
		"PAYMENT_CURRENCY=" + p.Currency, "PAYMENT_KIND=" + p.Kind,
	}
}

// AmountMajor is the sum as a shop's form takes it, such as 19.99.
func AmountMajor(p Payment) string {
	return books.Currency(strings.ToUpper(p.Currency)).Decimal(p.AmountMinor)
}

// Prepare creates an order in the receiver's app, and returns the proposal with whatever the app chose otherwise.
type Prepare func(ctx context.Context, proposed Payment) (Payment, error)

const maxID = 200

// Prepared reads what the app answered: JSON with any of a Payment's fields, an id alone, or
// anything else, such as "OK" or psql's "INSERT 0 1", which leaves the proposal as it is.
func Prepared(proposed Payment, output string) (Payment, error) {
	text := strings.TrimSpace(output)
	if strings.HasPrefix(text, "{") && gjson.Valid(text) {
		if err := proposed.take(gjson.Parse(text)); err != nil {
			return Payment{}, Unread{error: lang.Errorf("%w\n  it said:  %s", err, Quote(text))}
		}
	} else if line, _, _ := strings.Cut(text, "\n"); looksLikeID(strings.TrimSpace(line)) {
		proposed.ID = strings.Trim(strings.TrimSpace(line), `"`)
	}
	if max(len(proposed.ID), len(proposed.Reference)) > maxID {
		return Payment{}, Unread{error: lang.Errorf("it answered an id longer than %d bytes: %s", maxID, Quote(text))}
	}
	return proposed, nil
}

func (p *Payment) take(answer gjson.Result) error {
	for name, field := range map[string]*string{"id": &p.ID, "reference": &p.Reference, "amount": &p.Amount, "currency": &p.Currency, "customer": &p.Customer} {
		if value := answer.Get(name); value.Type != gjson.JSON && value.String() != "" {
			*field = value.String()
		}
	}
	if minor := answer.Get("amountMinor"); minor.Type != gjson.Null {
		var err error
		if p.AmountMinor, err = books.Scale(minor.String(), big.NewRat(1, 1)); err != nil {
			return lang.Errorf("its amountMinor is not a whole number of minor units")
		}
	}
	if live := answer.Get("live"); live.Type != gjson.Null {
		p.Live = new(live.Bool())
	}
	if given := answer.Get("metadata"); given.IsObject() {
		metadata := map[string]string{}
		for key, value := range given.Map() {
			metadata[key] = value.String()
		}
		p.SetMetadata(metadata)
	}
	return nil
}

func looksLikeID(line string) bool {
	word := strings.ToLower(strings.Trim(line, `"`))
	return !strings.ContainsAny(word, " \t<[{") && !slices.Contains([]string{"", "ok", "created", "accepted", "done", "success", "true", "null"}, word)
}
