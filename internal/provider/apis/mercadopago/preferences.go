package mercadopago

import (
	"cmp"
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/apis/paypage"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const maxTotal = 1 << 50

func (c call) createPreference() (any, error) {
	order, err := c.order(c.body.Get("items.0.currency_id").Str)
	if err != nil {
		return nil, err
	}
	items, err := c.readItems(&order)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"back_urls.success", "back_urls.pending", "back_urls.failure"} {
		if address := c.body.Get(name).Str; paypage.CheckURL(name, withScheme(address)) != nil {
			return nil, paypage.CheckURL(name, address)
		}
	}
	if c.body.Get("auto_return").Str != "" && c.body.Get("back_urls.success").Str == "" {
		return nil, dialect.Invalid("auto_return invalid. back_url.success must be defined")
	}
	payment := c.ordered(order)
	payment.Checkout = true
	// A second payment of the preference is a copy of this one, and so keeps these ids.
	dialect.Give(&payment, c.Provider.ObjectID("preference", payment), "preference.id")
	dialect.Give(&payment, json.Number(c.Provider.ObjectID("order", payment)), "order.id")
	dialect.Give(&payment, items, "preference.items", "order.items")
	c.give(&payment, "items.0.title", "payment.description")
	for _, path := range []string{
		"back_urls.success", "back_urls.pending", "back_urls.failure", "auto_return", "binary_mode", "additional_info", "shipments.cost",
		"payer.name", "payer.surname", "payer.email", "payer.identification", "expires", "expiration_date_from", "expiration_date_to", "date_of_expiration",
	} {
		c.give(&payment, path, "preference."+path)
	}
	entry, err := c.store.Put(payment)
	return c.preference(entry.Payment), err
}

// readItems adds the cart up. A price is rounded to its currency, since apps work it out in floats.
func (c call) readItems(order *books.Order) (items []raw, err error) {
	if !c.body.Get("items").IsArray() || !c.body.Get("items.0").Exists() {
		return nil, dialect.Invalid("items needed")
	}
	step := float64(c.Provider.Money.Step(order.Currency))
	minor := func(price gjson.Result) float64 {
		return math.Round(price.Float()*float64(order.Currency.Major())/step) * step
	}
	total := minor(c.body.Get("shipments.cost"))
	for i, item := range c.body.Get("items").Array() {
		quantity, price := item.Get("quantity"), item.Get("unit_price")
		switch currency := item.Get("currency_id").Str; {
		case quantity.Type != gjson.Number || quantity.Num < 1 || quantity.Num != math.Trunc(quantity.Num):
			return nil, dialect.Invalid("items.%d.quantity is %.50s; it must be a whole number from 1", i, cmp.Or(quantity.Raw, "missing"))
		case price.Type != gjson.Number:
			return nil, dialect.Invalid("items.%d.unit_price is %.50s; it must be a number", i, cmp.Or(price.Raw, "missing"))
		case currency != "" && currency != string(order.Currency):
			return nil, dialect.Invalid("items.%d.currency_id is %.20q, but the preference is in %s", i, currency, order.Currency)
		}
		total += quantity.Num * minor(price)
		shown := []byte(item.Raw)
		for _, name := range []string{"id", "title", "description", "category_id"} {
			shown = dialect.With(shown, name, item.Get(name).String())
		}
		items = append(items, dialect.With(shown, "currency_id", order.Currency))
	}
	if !(total > 0 && total <= maxTotal) {
		return nil, dialect.Invalid("the items add up to %v minor units; the total must be from 1 to %d", total, int64(maxTotal))
	}
	order.Amount = int64(total)
	return items, nil
}

func (c call) preference(payment books.Payment) raw {
	page := paypage.URL(c.Call, c.Provider.ObjectID("preference", payment))
	return dialect.With(c.Provider.Shown("preference", payment), "init_point", page, "sandbox_init_point", page)
}

func (c call) showPreference() (any, error) {
	entry, err := c.find("preference")
	if err != nil {
		return nil, err
	}
	return c.preference(entry.Payment), nil
}

// attempts returns the payments of one payment's preference, newest first.
func attempts(store dialect.Store, provider *dialect.Provider, of dialect.Entry) ([]dialect.Entry, error) {
	entries, err := store.List(of.Reference)
	entries = slices.DeleteFunc(entries, func(entry dialect.Entry) bool {
		return provider.ObjectID("preference", entry.Payment) != provider.ObjectID("preference", of.Payment)
	})
	if len(entries) == 0 {
		entries = []dialect.Entry{of}
	}
	return entries, err
}

func payPage() paypage.Page {
	return paypage.Page{Current: currentPayment, Return: backURL, Leave: func(payment books.Payment) string { return backTo(payment, "failure") }}
}

// currentPayment makes a new payment for a payer who tries again after a rejection.
func currentPayment(store dialect.Store, provider *dialect.Provider, entry dialect.Entry) (books.Payment, error) {
	entries, err := attempts(store, provider, entry)
	payment := entries[0].Payment
	if payment.Checkout && payment.Last().Outcome == books.Failed {
		payment.ID, payment.CreatedAt, payment.Facts = provider.Envelope.NewPaymentID(), time.Now(), nil
	}
	return payment, err
}

func backTo(payment books.Payment, which string) string {
	return withScheme(dialect.Given(payment, "preference.back_urls."+which).Str)
}

// withScheme allows for an address without one, as Mercado Pago's own examples have.
func withScheme(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}

func backURL(provider *dialect.Provider, entry dialect.Entry) string {
	which := cmp.Or(map[books.Outcome]string{books.Settled: "success", books.Pending: "pending"}[entry.Last().Outcome], "failure")
	payment := gjson.ParseBytes(entry.Recorded("payment"))
	status := payment.Get("status").Str
	return paypage.WithQuery(backTo(entry.Payment, which), url.Values{
		"collection_id": {entry.ID}, "collection_status": {status}, "payment_id": {entry.ID}, "status": {status},
		"external_reference": {cmp.Or(payment.Get("external_reference").Str, "null")}, "payment_type": {payment.Get("payment_type_id").Str},
		"merchant_order_id": {provider.ObjectID("order", entry.Payment)}, "preference_id": {provider.ObjectID("preference", entry.Payment)},
		"processing_mode": {"aggregator"}, "merchant_account_id": {"null"},
	})
}
