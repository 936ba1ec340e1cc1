// Package stripe is the part of Stripe's API that a one-off payment goes through.
package stripe

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// API returns the routes. The objects that they show are the profile's.
func API() dialect.API {
	routes := []dialect.Route{
		route("POST /v1/checkout/sessions", call.createSession),
		route("POST /v1/checkout/sessions/{id}/expire", call.expireSession),
		route("GET /v1/checkout/sessions/{id}/line_items", call.listLineItems),
		route("POST /v1/payment_intents", call.createIntent),
		route("POST /v1/payment_intents/{id}", call.updateIntent),
		route("POST /v1/payment_intents/{id}/confirm", call.confirmIntent),
		route("POST /v1/payment_intents/{id}/cancel", call.cancelIntent),
		route("POST /v1/refunds", call.createRefund),
		route("GET /v1/charges/{id}/refunds", call.listRefundsOfCharge),
		route("POST /v1/customers", call.createCustomer),
		route("GET /v1/customers", call.listCustomers),
		route("GET /v1/customers/search", call.searchCustomers),
		route("GET /v1/customers/{id}", func(c call) ([]byte, error) { return c.customer(c.PathValue("id")) }),
		route("POST /v1/customers/{id}", call.updateCustomer),
		route("GET /v1/payment_methods", call.listSavedMethods),
		route("GET /v1/events", call.listEvents),
		route("GET /v1/events/{id}", call.showEvent),
		route("GET /v1/balance/history/{id}", transactions().retrieve), // the name that it had until 2019
	}
	for _, each := range []kind{sessions(), intents(), charges(), refunds(), disputes(), transactions()} {
		routes = append(routes, route("GET "+each.path, each.list), route("GET "+each.path+"/{id}", each.retrieve))
	}
	for _, path := range []string{intents().path, charges().path} { // or "search" would be taken for an id
		routes = append(routes, route("GET "+path+"/search", func(call) ([]byte, error) { return nil, dialect.Unmodelled("this search") }))
	}
	return dialect.API{
		Routes: append(routes, payPage().Routes()...), Needs: []string{"intent", "charge", "session", "refund", "dispute", "transaction"},
		Hosted: "session", IdempotencyHeader: "Idempotency-Key", Replayed: "Idempotent-Replayed", Problem: problem,
	}
}

// call is a request with its parameters read.
type call struct {
	dialect.Call
	store dialect.Store
	form  form
}

func route(pattern string, answer func(call) ([]byte, error)) dialect.Route {
	return dialect.Route{Pattern: pattern, Books: func(store dialect.Store, request dialect.Call) (dialect.Reply, error) {
		parameters, err := readForm(request)
		if err != nil {
			return dialect.Reply{}, err
		}
		c := call{Call: request, store: store, form: parameters}
		body, err := answer(c)
		if err != nil {
			return dialect.Reply{}, err
		}
		if isDecline(body) { // it is no refusal: the attempt is kept, and its events are sent
			return dialect.Reply{Status: http.StatusPaymentRequired, Body: body}, nil
		}
		body, err = c.expanded(body)
		return dialect.Reply{Status: http.StatusOK, Body: body}, err
	}}
}

// live reports whether the call was made with a live key, as a bearer token or as a user's name.
func (c call) live() bool {
	key, _, basic := c.BasicAuth()
	if !basic {
		key = c.Header.Get("Authorization")
	}
	return strings.Contains(key, "k_live_")
}

// order reads the parameters that sessions and intents share.
func (c call) order(currency string) (order books.Order, err error) {
	if order.Currency, err = c.Provider.Money.CurrencyNamed(currency); err != nil {
		return order, dialect.BadParam("currency", "", "%v", err)
	}
	order.Live, order.Customer = c.live(), c.form.text("customer")
	order.Metadata, err = c.form.metadata("metadata", nil)
	return order, err
}

// sum turns an amount in Stripe's unit into the books'.
func (c call) sum(param, amount string, currency books.Currency) (int64, error) {
	if amount == "" {
		return 0, missing(param)
	}
	sum, err := c.Provider.Money.Parse(amount, currency)
	if err != nil || strings.Trim(amount, "0123456789") != "" {
		return 0, dialect.BadParam(param, "parameter_invalid_integer", "Invalid integer: %.50s", amount)
	}
	return sum, nil
}

// checkAmount holds a payment only to the minimums that the profile lists by currency.
func (c call) checkAmount(order books.Order) error {
	least := int64(1)
	if _, listed := c.Provider.Money.Least[order.Currency]; listed {
		least, _ = c.Provider.Money.Limits(order.Currency)
	}
	if order.Amount < least {
		return dialect.BadParam("amount", "amount_too_small", "Amount must be at least %s", order.Currency.Text(least))
	}
	return nil
}

func missing(param string) error {
	return dialect.BadParam(param, "parameter_missing", "Missing required param: %s.", param)
}

func noSuch(noun, id string) *dialect.Refusal {
	return &dialect.Refusal{Status: http.StatusNotFound, Code: "resource_missing", Param: "id", Message: "No such " + noun + ": '" + id[:min(len(id), 200)] + "'"}
}

func problem(refusal dialect.Refusal) []byte {
	wrong := map[string]string{"type": "invalid_request_error", "message": refusal.Message}
	switch {
	case refusal.Status >= http.StatusInternalServerError:
		wrong["type"] = "api_error"
	case refusal.Code == dialect.KeyReused:
		wrong["type"] = "idempotency_error"
	case refusal.Code != "" && refusal.Code != "not_found" && refusal.Code != "invalid_request":
		wrong["code"] = refusal.Code
	}
	if refusal.Param != "" {
		wrong["param"] = refusal.Param
	}
	body, _ := json.Marshal(map[string]any{"error": wrong}) // strings always encode
	return body
}
