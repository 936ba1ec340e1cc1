package alibanca

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

type object = map[string]any

// routes accept a request's x-signature unverified, because its recipe is not published.
func routes() []dialect.Route {
	return []dialect.Route{
		{Pattern: "PUT /v2/webhook", Answer: setWebhook},
		{Pattern: "GET /v2/webhook", Answer: showWebhook},
		{Pattern: "POST /v2/webhook/test", Answer: testWebhook},
		{Pattern: "GET /v2/me", Answer: showAccount},
		{Pattern: "POST /v2/payments", Books: createPayment},
	}
}

func magicAmounts() map[string][]dialect.Step {
	unknown := dialect.Step{Event: "unknown", After: time.Second}
	amounts := builtin.MagicAmounts()
	amounts["4007"] = []dialect.Step{unknown, {Event: "completed", After: 5 * time.Second}}
	amounts["4008"] = []dialect.Step{unknown, {Event: "failed", After: 5 * time.Second}}
	return amounts
}

func succeed(payload any) (dialect.Reply, error) {
	reply, err := dialect.JSON(http.StatusOK, payload)
	reply.Body = success(reply.Body)
	return reply, err
}

func setWebhook(account dialect.Account, call dialect.Call) (dialect.Reply, error) {
	if err := builtin.SetWebhook(account, call); err != nil {
		return dialect.Reply{}, err
	}
	return showWebhook(account, call)
}

func showWebhook(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	return succeed(object{"url": builtin.OrNull(account.Webhook().URL)})
}

// testWebhook's payload is assumed.
func testWebhook(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	message, err := account.QueueTest()
	if err != nil {
		return dialect.Reply{}, err
	}
	return succeed(object{"url": account.Webhook().URL, "paymentId": message.PaymentID})
}

// showAccount's shape of a pending change is assumed.
func showAccount(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	webhook := account.Webhook()
	var change any
	if webhook.NextURL != "" {
		change = object{"url": webhook.NextURL, "effectiveAt": builtin.Moment(webhook.NextAt)}
	}
	return succeed(object{"webhook": object{"url": builtin.OrNull(webhook.URL), "pendingChange": change}})
}

// createPayment's body is assumed to use the webhook's names.
func createPayment(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	var order struct {
		AmountMinor json.RawMessage `json:"amountMinor"`
		Currency    string          `json:"currency"`
	}
	if err := call.Decode(&order); err != nil {
		return dialect.Reply{}, err
	}
	amount, err := builtin.Amount("amountMinor", order.AmountMinor)
	if err != nil {
		return dialect.Reply{}, err
	}
	if order.Currency != "" && order.Currency != "VES" {
		return dialect.Reply{}, dialect.Invalid("currency is %.20q; the only one is VES", order.Currency)
	}
	payment := builtin.NewPayment(newPaymentID(), money(), amount)
	_, err = store.Attempt(payment)
	return dialect.Reply{Status: http.StatusCreated, Body: success(pendingPayment(payment))}, err
}
