package mercadopago

import (
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/apis/paypage"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// made reports whether Mercado Pago would have a payment yet: a preference has none until the payer acts.
func made(payment books.Payment) bool { return !payment.Checkout || len(payment.Facts) > 0 }

func (c call) payment(entry dialect.Entry) raw {
	payment := dialect.With(entry.Recorded("payment"), "refunds", c.refunds(entry.Payment))
	if entry.Checkout {
		payment = dialect.With(payment, "order", object{"id": c.Provider.ObjectID("order", entry.Payment), "type": "mercadopago"})
	}
	return payment
}

func (c call) findPayment() (dialect.Entry, error) {
	entry, err := c.store.Find(c.PathValue("id"))
	if dialect.IsMissing(err) || err == nil && entry.ID != c.PathValue("id") {
		return entry, dialect.Refuse(http.StatusNotFound, "2000", "Payment not found")
	}
	return entry, err
}

func (c call) showPayment() (any, error) {
	entry, err := c.findPayment()
	if err != nil {
		return nil, err
	}
	return c.payment(entry), nil
}

func (c call) createPayment() (any, error) {
	switch {
	case c.body.Get("capture").Type == gjson.False:
		return nil, dialect.Unmodelled("capture=false")
	case c.body.Get("payment_method_id").Str == "" && c.body.Get("token").Str == "":
		return nil, dialect.BadParam("payment_method_id", "4001", "payment_method_id attribute can't be null")
	}
	order, err := c.order(c.currencyOfMethod())
	if err != nil {
		return nil, err
	}
	if order.Amount, err = c.sum("transaction_amount", order.Currency); err != nil {
		return nil, err
	}
	payment := c.ordered(order)
	dialect.Give(&payment, nil, "payment.description")
	for _, path := range []string{"description", "installments", "binary_mode", "date_of_expiration", "payer.first_name", "payer.last_name"} {
		c.give(&payment, path, "payment."+path)
	}
	c.give(&payment, "payment_method_id", "payment.payment_method_id", "payment.payment_method.id")
	if c.body.Get("token").Str == "" {
		c.describeVoucher(&payment)
	}
	entry, err := c.store.Attempt(payment, dialect.Step{Event: c.usualEvent()})
	return c.payment(entry), err
}

// currencyOfMethod stands in for the account's country, which gives a direct payment its currency.
func (c call) currencyOfMethod() string {
	return map[string]string{"pix": "BRL", "bolbradesco": "BRL", "oxxo": "MXN", "pse": "COP", "efecty": "COP"}[c.body.Get("payment_method_id").Str]
}

// usualEvent goes by the names that Mercado Pago gives its test cardholders. A token does not tell
// us the holder, so they are read in the token itself or in the payer's name.
func (c call) usualEvent() string {
	names := []string{c.body.Get("token").Str, c.body.Get("payer.first_name").Str}
	switch {
	case names[0] == "":
		return string(books.Pending)
	case slices.Contains(names, "OTHE"):
		return string(books.Failed)
	case slices.Contains(names, "CONT"):
		return "in_process"
	}
	return string(books.Settled)
}

func (c call) describeVoucher(payment *books.Payment) {
	page, method := paypage.URL(c.Call, payment.ID), "ticket"
	dialect.Give(payment, object{}, "payment.card")
	dialect.Give(payment, page, "payment.transaction_details.external_resource_url")
	if c.body.Get("payment_method_id").Str == "pix" {
		method = "bank_transfer"
		dialect.Give(payment, object{"qr_code": page, "qr_code_base64": "", "ticket_url": page}, "payment.point_of_interaction.transaction_data")
	}
	dialect.Give(payment, method, "payment.payment_type_id", "payment.payment_method.type")
}

func (c call) cancelPayment() (any, error) {
	entry, err := c.findPayment()
	if err != nil {
		return nil, err
	}
	if c.body.Get("status").Str != "cancelled" {
		return nil, dialect.Unmodelled("a change other than status=cancelled")
	}
	fact := books.Fact{Outcome: books.Expired}
	if err := c.Provider.Allows(entry.Payment, fact); err != nil {
		return nil, dialect.BadParam("status", "2018", "The action requested is not valid for the current payment state")
	}
	dialect.Give(&entry.Payment, "by_collector", "payment.status_detail")
	entry, err = c.store.Happen(entry.Payment, fact)
	return c.payment(entry), err
}

func (c call) searchPayments() (any, error) {
	entries, err := c.store.List(c.URL.Query().Get("external_reference"))
	if err != nil {
		return nil, err
	}
	var payments []raw
	for _, entry := range entries {
		if made(entry.Payment) {
			payments = append(payments, c.payment(entry))
		}
	}
	results, paging, err := c.found(payments, "external_reference", "id", "status", "payer.email", "payment_method_id", "order.id")
	return object{"paging": paging, "results": results}, err
}

// refunds are oldest first.
func (c call) refunds(payment books.Payment) []raw {
	refunds := []raw{}
	for _, then := range slices.Backward(dialect.Refunds(payment)) {
		refunds = append(refunds, dialect.Fill(c.Provider.Shown("refund", then), "payment_id", payment.ID))
	}
	return refunds
}

func (c call) listRefunds() (any, error) {
	entry, err := c.findPayment()
	return c.refunds(entry.Payment), err
}

func (c call) showRefund() (any, error) {
	entry, err := c.findPayment()
	if err != nil {
		return nil, err
	}
	for _, refund := range c.refunds(entry.Payment) {
		if gjson.GetBytes(refund, "id").String() == c.PathValue("refund") {
			return refund, nil
		}
	}
	return nil, dialect.NoSuch("refund", c.PathValue("refund"))
}

func (c call) createRefund() (any, error) {
	entry, err := c.findPayment()
	if err != nil {
		return nil, err
	}
	fact := books.Fact{Outcome: books.Reversed}
	if err := c.Provider.Allows(entry.Payment, fact); err != nil {
		return nil, dialect.BadParam("", "2063", "The action requested is not valid for the current payment state")
	}
	if c.body.Get("amount").Type != gjson.Null {
		if fact.Sum, err = c.sum("amount", entry.Currency); err != nil {
			return nil, err
		}
	}
	if err := c.Provider.Allows(entry.Payment, fact); err != nil {
		return nil, dialect.BadParam("amount", "2017", "Invalid transaction_amount for update: %v", err)
	}
	dialect.Give(&entry.Payment, dialect.ISOMillis.Format(time.Now()), dialect.OfRefund("refund", entry.Count(books.Reversed)+1)+"date_created")
	if entry, err = c.store.Happen(entry.Payment, fact); err != nil {
		return nil, err
	}
	refunds := c.refunds(entry.Payment)
	return refunds[len(refunds)-1], nil
}
