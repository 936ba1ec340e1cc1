// Package mercadopago is the part of Mercado Pago's API that Checkout Pro and direct payments go through.
package mercadopago

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// API returns the routes. The objects that they show are the profile's.
func API() dialect.API {
	return dialect.API{
		Needs: []string{"preference", "order", "refund"}, Hosted: "preference", IdempotencyHeader: "X-Idempotency-Key", Problem: problem,
		Routes: append(payPage().Routes(),
			route("POST /checkout/preferences", http.StatusCreated, call.createPreference),
			route("GET /checkout/preferences/{id}", http.StatusOK, call.showPreference),
			route("GET /checkout/preferences/search", http.StatusOK, func(call) (any, error) { return nil, dialect.Unmodelled("this search") }),
			route("POST /v1/payments", http.StatusCreated, call.createPayment),
			route("GET /v1/payments/{id}", http.StatusOK, call.showPayment),
			route("PUT /v1/payments/{id}", http.StatusOK, call.cancelPayment),
			route("GET /v1/payments/search", http.StatusOK, call.searchPayments),
			route("POST /v1/payments/{id}/refunds", http.StatusCreated, call.createRefund),
			route("GET /v1/payments/{id}/refunds", http.StatusOK, call.listRefunds),
			route("GET /v1/payments/{id}/refunds/{refund}", http.StatusOK, call.showRefund),
			route("GET /merchant_orders/{id}", http.StatusOK, call.showOrder),
			route("GET /merchant_orders/search", http.StatusOK, call.searchOrders),
		),
	}
}

type (
	raw    = json.RawMessage
	object = map[string]any
)

// call is a request with its JSON read.
type call struct {
	dialect.Call
	store dialect.Store
	body  gjson.Result
}

func route(pattern string, status int, answer func(call) (any, error)) dialect.Route {
	return dialect.Route{Pattern: pattern, Books: func(store dialect.Store, request dialect.Call) (dialect.Reply, error) {
		if len(request.Body) > 0 {
			if err := request.Decode(&struct{}{}); err != nil {
				return dialect.Reply{}, err
			}
		}
		value, err := answer(call{Call: request, store: store, body: gjson.ParseBytes(request.Body)})
		if err != nil {
			return dialect.Reply{}, err
		}
		return dialect.JSON(status, value)
	}}
}

// problem gives a cause where the refusal has one of Mercado Pago's numbers for its code.
func problem(refusal dialect.Refusal) []byte {
	causes := []object{}
	if code, err := strconv.Atoi(refusal.Code); err == nil {
		causes = append(causes, object{"code": code, "description": refusal.Message, "data": nil})
	}
	name := strings.ReplaceAll(strings.ToLower(http.StatusText(refusal.Status)), " ", "_")
	body, _ := json.Marshal(object{"message": refusal.Message, "error": name, "status": refusal.Status, "cause": causes}) // all of it encodes
	return body
}

// find returns the payment whose object has the id in the path.
func (c call) find(name string) (dialect.Entry, error) {
	id := c.PathValue("id")
	entry, err := c.store.Find(id)
	if dialect.IsMissing(err) || err == nil && (!entry.Checkout || c.Provider.ObjectID(name, entry.Payment) != id) {
		return entry, dialect.NoSuch(name, id)
	}
	return entry, err
}

// order reads what preferences and payments share.
func (c call) order(currency string) (order books.Order, err error) {
	if order.Currency, err = c.Provider.Money.CurrencyNamed(currency); err != nil {
		return order, dialect.Invalid("currency_id is invalid: %v", err)
	}
	order.Reference, order.Metadata = c.body.Get("external_reference").String(), map[string]string{}
	for key, value := range c.body.Get("metadata").Map() {
		order.Metadata[key] = value.String()
	}
	return order, nil
}

// ordered returns a new payment that shows what the call said of it.
func (c call) ordered(order books.Order) books.Payment {
	payment := c.Provider.Ordered(order)
	if order.Reference == "" {
		dialect.Give(&payment, nil, "payment.external_reference")
		dialect.Give(&payment, "", "preference.external_reference", "order.external_reference")
	}
	c.give(&payment, "metadata", "payment.metadata", "preference.metadata") // its values keep their types
	c.give(&payment, "notification_url", "payment.notification_url", "preference.notification_url", "order.notification_url")
	c.give(&payment, "statement_descriptor", "payment.statement_descriptor", "preference.statement_descriptor")
	c.give(&payment, "payer.email", "payment.payer.email")
	c.give(&payment, "payer.identification", "payment.payer.identification")
	return payment
}

// give notes a value of the body, if it has one there.
func (c call) give(payment *books.Payment, path string, keys ...string) {
	if value := c.body.Get(path); value.Type != gjson.Null {
		dialect.Give(payment, raw(value.Raw), keys...)
	}
}

// sum reads an amount, which must be a JSON number above 0 that its currency can express.
func (c call) sum(name string, currency books.Currency) (int64, error) {
	written := c.body.Get(name).Raw
	sum, err := c.Provider.Money.Parse(written, currency)
	if err != nil || sum == 0 || c.Provider.Money.Round(sum, currency) != sum {
		return 0, dialect.BadParam(name, "4037", "Invalid %s: %.50s; send a number above 0, with no more decimals than %s has", name, cmp.Or(written, "it is missing"), currency)
	}
	return sum, nil
}

const usualLimit, maxLimit = 30, 1000

// found filters the objects of a search by the fields that it may name, and cuts its page out.
func (c call) found(objects []raw, fields ...string) (page []raw, paging map[string]int, err error) {
	query := c.URL.Query()
	for name := range query {
		switch {
		case slices.Contains(fields, name):
			objects = slices.DeleteFunc(objects, func(each raw) bool { return gjson.GetBytes(each, name).String() != query.Get(name) })
		case !slices.Contains([]string{"limit", "offset", "sort", "criteria", "access_token"}, name):
			return nil, nil, dialect.Unmodelled("the filter %.40s", name)
		}
	}
	if query.Get("criteria") != "desc" {
		slices.Reverse(objects)
	}
	limit, badLimit := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(usualLimit)))
	offset, badOffset := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))
	if badLimit != nil || badOffset != nil || limit < 0 || limit > maxLimit || offset < 0 {
		return nil, nil, dialect.Invalid("limit must be from 0 to %d, and offset 0 or more", maxLimit)
	}
	page = objects[min(offset, len(objects)):]
	return append([]raw{}, page[:min(limit, len(page))]...), map[string]int{"total": len(objects), "limit": limit, "offset": offset}, nil
}
