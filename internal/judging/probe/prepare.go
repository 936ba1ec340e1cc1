package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Payment is a payment that events will be about.
type Payment struct {
	ID     string `json:"id"`
	Amount string `json:"amount"`
	// Kind is the provider's word for it where it has several, such as payin and payout.
	Kind string `json:"kind,omitempty"`
}

// Prepare creates a payment in the receiver's app, and returns it with any id or amount that the app chose.
type Prepare func(ctx context.Context, proposed Payment) (Payment, error)

const maxID = 200

// prepared reads what the app answered: JSON with an id and perhaps an amount, an id alone, or
// anything else, such as "OK" or psql's "INSERT 0 1", which leaves the proposal as it is.
func prepared(proposed Payment, output string) (Payment, error) {
	text := strings.TrimSpace(output)
	if strings.HasPrefix(text, "{") && gjson.Valid(text) {
		if id := gjson.Get(text, "id").String(); id != "" {
			proposed.ID = id
		}
		if amount := gjson.Get(text, "amount").String(); amount != "" {
			proposed.Amount = amount
		}
	} else if line, _, _ := strings.Cut(text, "\n"); looksLikeID(strings.TrimSpace(line)) {
		proposed.ID = strings.Trim(strings.TrimSpace(line), `"`)
	}
	if len(proposed.ID) > maxID {
		return Payment{}, lang.Errorf("it answered an id longer than %d bytes: %s", maxID, Quote(text))
	}
	return proposed, nil
}

func looksLikeID(line string) bool {
	word := strings.ToLower(strings.Trim(line, `"`))
	return !strings.ContainsAny(word, " \t<[{") && !slices.Contains([]string{"", "ok", "created", "accepted", "done", "success", "true", "null"}, word)
}
