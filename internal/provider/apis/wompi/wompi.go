// Package wompi is the part of Wompi's API in Colombia that deals with transactions.
package wompi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/apis/paypage"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// API returns the routes. The objects that they show are the profile's.
func API() dialect.API {
	page := paypage.Page{Return: func(_ *dialect.Provider, entry dialect.Entry) string {
		return paypage.WithQuery(dialect.Given(entry.Payment, "transaction.redirect_url").Str, url.Values{"id": {entry.ID}})
	}}
	return dialect.API{Needs: []string{"transaction"}, Problem: problem, Routes: append(page.Routes(),
		dialect.Route{Pattern: "POST /v1/transactions", Books: create},
		dialect.Route{Pattern: "GET /v1/transactions", Books: search},
		dialect.Route{Pattern: "GET /v1/transactions/{id}", Books: show},
		dialect.Route{Pattern: "POST /v1/transactions/{id}/void", Books: void},
	)}
}

func invalid(param, format string, args ...any) error {
	return &dialect.Refusal{Status: http.StatusUnprocessableEntity, Param: param, Message: fmt.Sprintf(format, args...)}
}

func problem(refusal dialect.Refusal) []byte {
	wrong := map[string]any{"type": "UNPROCESSABLE", "reason": refusal.Message}
	switch {
	case refusal.Param != "":
		wrong = map[string]any{"type": "INPUT_VALIDATION_ERROR", "messages": map[string][]string{refusal.Param: {refusal.Message}}}
	case refusal.Status == http.StatusNotFound:
		wrong["type"] = "NOT_FOUND_ERROR"
	case refusal.Status >= http.StatusInternalServerError:
		wrong["type"] = "INTERNAL_SERVER_ERROR"
	}
	body, _ := json.Marshal(map[string]any{"error": wrong}) // strings always encode
	return body
}

func answer(status int, data any, err error) (dialect.Reply, error) {
	if err != nil {
		return dialect.Reply{}, err
	}
	return dialect.JSON(status, map[string]any{"data": data, "meta": struct{}{}})
}

// create takes the acceptance token and the integrity signature unverified: it is not given that secret.
func create(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	if err := call.Decode(&struct{}{}); err != nil {
		return dialect.Reply{}, err
	}
	body := gjson.ParseBytes(call.Body)
	order, err := readOrder(call.Provider.Money, body)
	if err != nil {
		return dialect.Reply{}, err
	}
	earlier, err := store.List(order.Reference)
	if err != nil {
		return dialect.Reply{}, err
	}
	if slices.ContainsFunc(earlier, func(entry dialect.Entry) bool { return entry.Last().Outcome != books.Failed }) {
		return dialect.Reply{}, invalid("reference", "the reference %.100q has been used already", order.Reference)
	}
	order.Live = strings.Contains(call.Header.Get("Authorization"), "_prod_")
	payment := call.Provider.Ordered(order)
	for _, name := range []string{"customer_email", "customer_data", "redirect_url", "shipping_address", "payment_source_id", "payment_method"} {
		if value := body.Get(name); value.Exists() {
			dialect.Give(&payment, json.RawMessage(value.Raw), "transaction."+name)
		}
	}
	dialect.Give(&payment, cmp.Or(body.Get("payment_method.type").Str, "CARD"), "transaction.payment_method_type", "transaction.payment_method.type")
	// Wompi answers PENDING whatever follows.
	entry, err := store.Attempt(payment, dialect.Step{Event: string(usualOutcome(body.Get("payment_method"))), After: time.Second})
	return answer(http.StatusCreated, json.RawMessage(entry.Recorded("transaction")), err)
}

// usualOutcome goes by the test data of Wompi's sandbox for Nequi and PSE.
func usualOutcome(method gjson.Result) books.Outcome {
	if method.Get("phone_number").String() == "3992222222" || method.Get("financial_institution_code").String() == "2" {
		return books.Failed
	}
	return books.Settled
}

func readOrder(money dialect.Money, body gjson.Result) (order books.Order, err error) {
	for _, name := range []string{"amount_in_cents", "currency", "customer_email", "reference"} {
		if body.Get(name).String() == "" {
			return order, invalid(name, "%s is missing", name)
		}
	}
	if body.Get("payment_method.type").Str == "" && !body.Get("payment_source_id").Exists() {
		return order, invalid("payment_method", "send payment_method with its type, or payment_source_id")
	}
	if order.Currency, err = money.CurrencyNamed(body.Get("currency").String()); err != nil {
		return order, invalid("currency", "%v", err)
	}
	written := body.Get("amount_in_cents").Raw
	least, _ := money.Limits(order.Currency)
	if order.Amount, err = money.Parse(written, order.Currency); err != nil || order.Amount < least || money.Round(order.Amount, order.Currency) != order.Amount {
		return order, invalid("amount_in_cents", "amount_in_cents is %.50s; it must be a number of centavos, in whole pesos, from %d", written, least)
	}
	order.Reference = body.Get("reference").String()
	if err := paypage.CheckURL("redirect_url", body.Get("redirect_url").Str); err != nil {
		return order, invalid("redirect_url", "%v", err)
	}
	return order, nil
}

func show(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	entry, err := store.Find(call.PathValue("id"))
	return answer(http.StatusOK, json.RawMessage(entry.Recorded("transaction")), err)
}

func search(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	reference := call.URL.Query().Get("reference")
	if reference == "" {
		return dialect.Reply{}, dialect.Unmodelled("a search without a reference")
	}
	entries, err := store.List(reference)
	found := []json.RawMessage{}
	for _, entry := range entries {
		found = append(found, entry.Recorded("transaction"))
	}
	return answer(http.StatusOK, found, err)
}

func void(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	entry, err := store.Find(call.PathValue("id"))
	if err != nil {
		return dialect.Reply{}, err
	}
	fact := books.Fact{Outcome: books.Reversed}
	if amount := gjson.GetBytes(call.Body, "amount_in_cents"); amount.Exists() {
		if fact.Sum, err = call.Provider.Money.Parse(amount.Raw, entry.Currency); err != nil || fact.Sum == 0 {
			return dialect.Reply{}, invalid("amount_in_cents", "amount_in_cents is %.50s; it must be a whole number above 0", amount.Raw)
		}
	}
	if method := dialect.Given(entry.Payment, "transaction.payment_method_type").Str; method != "" && method != "CARD" {
		return dialect.Reply{}, invalid("", "only a card's transaction can be voided, and this one is %.40s", method)
	}
	if err := call.Provider.Allows(entry.Payment, fact); err != nil {
		return dialect.Reply{}, invalid("", "%v", err)
	}
	entry, err = store.Happen(entry.Payment, fact)
	return answer(http.StatusCreated, map[string]any{"status": "APPROVED", "status_message": nil, "transaction": json.RawMessage(entry.Recorded("transaction"))}, err)
}
