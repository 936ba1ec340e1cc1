package bolivar

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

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
			Problem: problem,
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

func pendingPayment(id, amount string) []byte {
	record, _ := json.Marshal(payment{ID: id, Status: "pending", Asset: "BS", Amount: cmp.Or(amount, "1275000"), Method: "pago_movil"})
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

// problem's shape is assumed.
func problem(code, message string) []byte {
	body, _ := json.Marshal(map[string]string{"error": code, "message": message})
	return body
}
