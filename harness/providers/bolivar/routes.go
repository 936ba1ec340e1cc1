package bolivar

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

type object = map[string]any

func routes() []dialect.Route {
	return []dialect.Route{
		{Pattern: "PUT /v1/tenant/webhook", Access: dialect.LiveKey, Answer: setWebhook},
		{Pattern: "POST /v1/tenant/webhook/test", Answer: testWebhook},
		{Pattern: "POST /v1/tenant/webhook-secret/rotate", Access: dialect.LiveKey, Answer: rotateSecret},
		{Pattern: "GET /v1/events", Answer: listEvents},
		{Pattern: "GET /v1/events/{id}", Answer: showEvent},
		{Pattern: "POST /v1/events/{id}/retry", Answer: retryEvent},
		{Pattern: "POST /v1/events/retry-dead", Answer: retryDead},
		{Pattern: "POST /v1/payouts", Books: createPayout},
		{Pattern: "POST /payouts", Books: createPayout}, // as the provider's page writes it
		{Pattern: "POST /sandbox/webhooks/failing", Access: dialect.NoKey, Tool: dialect.FailingTool},
		{Pattern: "POST /sandbox/webhooks", Access: dialect.NoKey, Tool: dialect.SinkTool},
		{Pattern: "GET /sandbox/webhooks", Answer: listReceived},
	}
}

func magicAmounts() map[string][]dialect.Step {
	amounts := builtin.MagicAmounts()
	amounts["4004"] = []dialect.Step{{Event: "settled", After: time.Second}, {Event: "reversed", After: 5 * time.Second}}
	amounts["4005"] = []dialect.Step{{Event: "settled", Variant: "reaper", After: time.Second}}
	amounts["4006"] = []dialect.Step{{Event: "settled", Variant: "bare", After: time.Second}}
	return amounts
}

// setWebhook's reply is assumed.
func setWebhook(account dialect.Account, call dialect.Call) (dialect.Reply, error) {
	if err := builtin.SetWebhook(account, call); err != nil {
		return dialect.Reply{}, err
	}
	return dialect.JSON(http.StatusOK, object{"url": builtin.OrNull(account.Webhook().URL)})
}

func testWebhook(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	exchange, err := account.DeliverTest()
	if err != nil {
		return dialect.Reply{}, err
	}
	failure := deliveryError(exchange.Status(), exchange.Error)
	return dialect.JSON(http.StatusOK, object{
		"url": account.Webhook().URL, "entregado": failure == nil, "statusCode": builtin.OrNull(exchange.Status()),
		"durationMs": math.Round(exchange.DurationMs), "error": failure,
	})
}

// rotateSecret's reply is assumed.
func rotateSecret(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	secret, err := account.RotateSecret()
	if err != nil {
		return dialect.Reply{}, err
	}
	return dialect.JSON(http.StatusOK, object{"secret": secret})
}

// createPayout is assumed, from its path to its reply.
func createPayout(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	var order struct {
		Amount    json.RawMessage `json:"amount"`
		Method    string          `json:"method"`
		Reference *string         `json:"reference"`
	}
	if err := call.Decode(&order); err != nil {
		return dialect.Reply{}, err
	}
	amount, err := builtin.Amount("amount", order.Amount)
	if err != nil {
		return dialect.Reply{}, err
	}
	payout := builtin.NewPayment(uuid.NewString(), money(), amount)
	if order.Reference != nil {
		payout.Reference = cmp.Or(*order.Reference, payout.ID)
	}
	// Strings cannot fail.
	method, _ := json.Marshal(cmp.Or(order.Method, usualMethod))
	reference, _ := json.Marshal(order.Reference)
	payout.Given = map[string]json.RawMessage{methodPath: method, referencePath: reference}
	_, err = store.Attempt(payout)
	return dialect.Reply{Status: http.StatusCreated, Body: pendingPayment(payout)}, err
}

// listReceived's reply is assumed.
func listReceived(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	return dialect.JSON(http.StatusOK, account.SinkRequests())
}
