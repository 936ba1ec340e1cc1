package alibanca

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

func api() dialect.API {
	return dialect.API{
		JWKSPath:   "/v2/webhook/keys",
		CreatePath: "/v2/payments",
		Lookup: &dialect.Lookup{
			Path:    "/v2/payments/{id}",
			Wins:    true,
			Pending: pendingPayment,
			Apply:   applyEvent,
			Reply:   success,
		},
		Problem:           problem,
		KeyHeader:         "x-api-key",
		IdempotencyHeader: "idempotency-key",
		Routes:            routes(),
		MagicAmounts:      magicAmounts(),
	}
}

// payment is the payload of the webhook and, we assume, of the payment routes.
type payment struct {
	ID          string `json:"id"`
	State       string `json:"state"`
	SubStatus   string `json:"subStatus"`
	AmountMinor string `json:"amountMinor"`
	Currency    string `json:"currency"`
}

func pendingPayment(of books.Payment) []byte {
	record, _ := json.Marshal(payment{ID: of.ID, State: "pending", SubStatus: "submitted", AmountMinor: money().AmountOf(of.Order), Currency: "VES"})
	return record
}

func applyEvent(record []byte, message dialect.Message) []byte {
	if payload := gjson.GetBytes(message.Body, "payload"); payload.IsObject() {
		return []byte(payload.Raw)
	}
	return record
}

type reply struct {
	Status  string            `json:"status"`
	TraceID string            `json:"traceId"`
	Payload json.RawMessage   `json:"payload,omitempty"`
	Error   map[string]string `json:"error,omitempty"`
}

func success(payload []byte) []byte {
	body, _ := json.Marshal(reply{Status: "success", TraceID: newTraceID(), Payload: payload})
	return body
}

// problem's shape is assumed.
func problem(refusal dialect.Refusal) []byte {
	body, _ := json.Marshal(reply{Status: "error", TraceID: newTraceID(), Error: map[string]string{"code": refusal.Code, "message": refusal.Message}})
	return body
}
