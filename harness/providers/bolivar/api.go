package bolivar

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

func api() dialect.API {
	return dialect.API{
		CreatePath: "/v1/payouts",
		Lookup: &dialect.Lookup{
			Path:    "/v1/payments/{id}",
			Pending: pendingPayment,
			Apply:   applyEvent,
			Reply:   func(record []byte) []byte { return record },
		},
		KeyHeader:         "x-api-key",
		IdempotencyHeader: "idempotency-key", // assumed
		Routes:            routes(),
		MagicAmounts:      magicAmounts(),
	}
}

// payment is the lookup's reply. Its shape is assumed.
type payment struct {
	ID            string  `json:"id"`
	Status        string  `json:"status"`
	Asset         string  `json:"asset"`
	Amount        string  `json:"amount"`
	Method        string  `json:"method"`
	BankReference *string `json:"bankReference"`
	Reference     *string `json:"reference"`
	Reason        *string `json:"reason"`
}

func pendingPayment(of books.Payment) []byte {
	pending := payment{ID: of.ID, Status: "pending", Asset: "BS", Amount: money().AmountOf(of.Order)}
	pending.Method = cmp.Or(gjson.ParseBytes(of.Given[methodPath]).Str, usualMethod)
	if given := gjson.ParseBytes(of.Given[referencePath]); given.Type == gjson.String {
		pending.Reference = &given.Str
	}
	if of.Reference != of.ID {
		pending.Reference = &of.Reference
	}
	record, _ := json.Marshal(pending)
	return record
}

func applyEvent(record []byte, message dialect.Message) []byte {
	record = dialect.Fill(record, "status", string(message.Outcome))
	for _, field := range []string{"asset", "amount", "method", "bankReference", "reference", "reason"} {
		if value := gjson.GetBytes(message.Body, "payload."+field); value.Exists() && value.Type != gjson.Null {
			record = dialect.Fill(record, field, value.String())
		}
	}
	return record
}
