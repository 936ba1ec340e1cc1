package stripe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/apis/paypage"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	maxLineItems, maxQuantity, maxUnitAmount = 100, 999_999, 99_999_999_999
	// cart is the key, among what was given, of a session's line items.
	cart = "cart"
)

func (c call) createSession() ([]byte, error) {
	if err := c.checkSession(); err != nil {
		return nil, err
	}
	items, err := c.readLineItems()
	if err != nil {
		return nil, err
	}
	order, err := c.order(gjson.GetBytes(items[0], "currency").Str)
	if err != nil {
		return nil, err
	}
	// The payer is taken to choose the first way of shipping.
	shipping, subtotal := c.form.Get("shipping_options.0.shipping_rate_data.fixed_amount.amount").Int(), int64(0)
	for _, item := range items {
		subtotal += gjson.GetBytes(item, "amount_total").Int()
	}
	if order.Amount, err = c.sum("line_items", strconv.FormatInt(subtotal+shipping, 10), order.Currency); err != nil {
		return nil, err
	}
	if err := c.checkAmount(order); err != nil {
		return nil, err
	}
	order.Reference = c.form.text("client_reference_id")
	payment := c.Provider.Ordered(order)
	payment.Checkout = true
	if err := c.describeSession(&payment, items); err != nil {
		return nil, err
	}
	if shipping != 0 {
		dialect.Give(&payment, subtotal, "session.amount_subtotal")
		dialect.Give(&payment, shipping, "session.total_details.amount_shipping")
	}
	_, err = c.store.Put(payment)
	return c.session(payment), err
}

func (c call) checkSession() error {
	switch mode := c.form.text("mode"); mode {
	case "":
		return missing("mode")
	case "payment", "subscription", "setup":
	default:
		return dialect.BadParam("mode", "", "Invalid mode %.40q: must be one of payment, setup, or subscription", mode)
	}
	for _, param := range []string{"success_url", "cancel_url", "return_url"} {
		if err := paypage.CheckURL(param, c.form.text(param)); err != nil {
			return err
		}
	}
	return c.form.refuseAny("mode=subscription", "mode=setup", "discounts", "shipping_options.0.shipping_rate", "payment_intent_data.capture_method=manual")
}

func (c call) describeSession(payment *books.Payment, items []json.RawMessage) error {
	// As at Stripe, a session's metadata does not reach its intent: only payment_intent_data does.
	ofIntent, err := c.form.metadata("payment_intent_data.metadata", nil)
	if err != nil {
		return err
	}
	dialect.Give(payment, payment.Metadata, "session.metadata")
	dialect.Give(payment, ofIntent, "intent.metadata", "charge.metadata")
	if len(payment.Metadata) == 0 {
		payment.Metadata = ofIntent
	}
	describeIntent(payment, form{c.form.Get("payment_intent_data")}, true)
	for _, param := range []string{"client_reference_id", "success_url", "cancel_url", "customer_email"} {
		dialect.Give(payment, c.form.value(param), "session."+param)
	}
	for _, param := range []string{"return_url", "ui_mode", "locale", "submit_type", "payment_method_types"} {
		if value := c.form.value(param); value != nil {
			dialect.Give(payment, value, "session."+param)
		}
	}
	if email := c.form.text("customer_email"); email != "" {
		payer := gjson.GetBytes(c.Provider.Shown("session", payment.After(books.Settled)), "customer_details")
		dialect.Give(payment, json.RawMessage(dialect.With([]byte(payer.Raw), "email", email)), "session.customer_details")
		dialect.Give(payment, email, "charge.billing_details.email")
	}
	if expires := c.form.Get("expires_at").Int(); expires != 0 {
		dialect.Give(payment, expires, "session.expires_at")
	}
	if c.form.text("ui_mode") != "" && !strings.HasPrefix(c.form.text("ui_mode"), "hosted") {
		dialect.Give(payment, c.Provider.ObjectID("session", *payment)+"_secret_test", "session.client_secret")
	}
	dialect.Give(payment, items, cart)
	return nil
}

func (c call) readLineItems() (items []json.RawMessage, err error) {
	lines := c.form.Get("line_items")
	if !lines.IsArray() {
		return nil, missing("line_items")
	}
	if len(lines.Array()) > maxLineItems {
		return nil, dialect.BadParam("line_items", "", "A session has at most %d line items.", maxLineItems)
	}
	for i, line := range lines.Array() {
		param := fmt.Sprintf("line_items[%d]", i)
		quantity, err := strconv.ParseInt(line.Get("quantity").Str, 10, 64)
		if err != nil || quantity < 1 || quantity > maxQuantity {
			return nil, dialect.BadParam(param+"[quantity]", "parameter_invalid_integer", "%s[quantity] is %.20q; it must be from 1 to %d.", param, line.Get("quantity").Str, maxQuantity)
		}
		price, err := c.price(param, form{line})
		if err != nil {
			return nil, err
		}
		if i > 0 && gjson.GetBytes(price, "currency").Str != gjson.GetBytes(items[0], "currency").Str {
			return nil, dialect.BadParam(param, "", "All line items must have the same currency.")
		}
		items = append(items, lineItem(price, quantity, cmp.Or(line.Get("price_data.product_data.name").Str, gjson.GetBytes(price, "id").Str)))
	}
	return items, nil
}

func newID(prefix string) string { return dialect.RandomIDs(prefix, dialect.Alphanumeric, 14)() }

func lineItem(price json.RawMessage, quantity int64, description string) []byte {
	total := quantity * gjson.GetBytes(price, "unit_amount").Int()
	return dialect.With([]byte(`{"object":"item","amount_discount":0,"amount_tax":0,"metadata":{}}`), "id", newID("li_"), "amount_subtotal", total, "amount_total", total,
		"currency", gjson.GetBytes(price, "currency").Str, "description", description, "price", price, "quantity", quantity)
}

// price takes a price that is named by its id from the profile, since it was made in a dashboard that we lack.
func (c call) price(param string, line form) ([]byte, error) {
	if err := line.refuseAny("price_data.recurring", "tax_rates"); err != nil {
		return nil, err
	}
	if id := line.text("price"); id != "" {
		return c.Provider.Sample("/v1/prices/", id)
	}
	param += "[price_data]"
	written := cmp.Or(line.text("price_data.unit_amount"), line.text("price_data.unit_amount_decimal"))
	amount, err := strconv.ParseInt(written, 10, 64)
	switch {
	case line.text("price_data.currency") == "":
		return nil, missing(param + "[currency]")
	case written == "":
		return nil, missing(param + "[unit_amount]")
	case err != nil || amount < 0 || amount > maxUnitAmount:
		return nil, dialect.BadParam(param+"[unit_amount]", "parameter_invalid_integer", "Invalid integer: %.50s", written)
	}
	product := line.text("price_data.product")
	if product == "" {
		if product, err = c.saveProduct(form{line.Get("price_data.product_data")}); err != nil {
			return nil, err
		}
	}
	price, err := c.Provider.Sample("/v1/prices/", newID("price_"))
	return dialect.With(price, "currency", strings.ToLower(line.text("price_data.currency")), "unit_amount", amount, "unit_amount_decimal", written, "product", product), err
}

func (c call) saveProduct(data form) (string, error) {
	if data.text("name") == "" {
		return "", missing("line_items[price_data][product_data][name]")
	}
	metadata, err := data.metadata("metadata", nil)
	if err != nil {
		return "", err
	}
	id := newID("prod_")
	product, err := c.Provider.Sample("/v1/products/", id)
	if err != nil {
		return "", err
	}
	return id, c.store.Save(id, dialect.With(product, "name", data.text("name"), "description", data.value("description"), "metadata", metadata))
}

func (c call) product(id string) ([]byte, error) {
	saved, err := c.store.Saved(id)
	if err != nil || len(saved) == 0 {
		return c.Provider.Sample("/v1/products/", id)
	}
	return saved[0], nil
}

func (c call) lineItems(sessionID string) (items []json.RawMessage, err error) {
	session, entry, err := sessions().find(c, sessionID)
	if err != nil {
		return nil, err
	}
	if given, has := entry.Given[cart]; has {
		err = json.Unmarshal(given, &items)
		return items, err
	}
	price, err := c.Provider.Sample("/v1/prices/", "price_"+entry.ID)
	total := gjson.GetBytes(session, "amount_total")
	price = dialect.With(price, "currency", gjson.GetBytes(session, "currency").Str, "unit_amount", total.Int(), "unit_amount_decimal", total.String())
	return []json.RawMessage{dialect.With(lineItem(price, 1, entry.Reference), "id", "li_"+entry.ID)}, err
}

func (c call) listLineItems() ([]byte, error) {
	items, err := c.lineItems(c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return c.page(items)
}

func (c call) expireSession() ([]byte, error) {
	session, entry, err := sessions().find(c, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	status := gjson.GetBytes(session, "status").Str
	fact := books.Fact{Outcome: books.Expired}
	if err := c.Provider.Allows(entry.Payment, fact); err != nil || status != "open" {
		return nil, dialect.Invalid("Only Checkout Sessions with a status of open can be expired. This one is %s.", status)
	}
	entry, err = c.store.Happen(entry.Payment, fact)
	return c.session(entry.Payment), err
}

func payPage() paypage.Page {
	leave := func(payment books.Payment) string { return dialect.Given(payment, "session.cancel_url").Str }
	return paypage.Page{Leave: leave, Return: func(provider *dialect.Provider, entry dialect.Entry) string {
		switch entry.Last().Outcome {
		case books.Failed: // the payer stays, to try another card
			return ""
		case books.Expired:
			return leave(entry.Payment)
		}
		address := cmp.Or(dialect.Given(entry.Payment, "session.success_url").Str, dialect.Given(entry.Payment, "session.return_url").Str)
		return strings.ReplaceAll(address, "{CHECKOUT_SESSION_ID}", provider.ObjectID("session", entry.Payment))
	}}
}
