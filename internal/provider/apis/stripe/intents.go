package stripe

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// confirmedAt is the key, among what was given, of how many facts a payment had when it was last
// confirmed. Until it has another, it is processing.
const confirmedAt = "confirmedAt"

func (c call) createIntent() ([]byte, error) {
	if c.form.text("currency") == "" {
		return nil, missing("currency")
	}
	if c.form.text("amount") == "" {
		return nil, missing("amount")
	}
	order, err := c.order(c.form.text("currency"))
	if err != nil {
		return nil, err
	}
	payment := c.Provider.Ordered(order)
	describeIntent(&payment, c.form, true)
	if c.form.yes("automatic_payment_methods.enabled") {
		dialect.Give(&payment, tree{"enabled": true, "allow_redirects": cmp.Or(c.form.text("automatic_payment_methods.allow_redirects"), "always")}, "intent.automatic_payment_methods")
	}
	if err := c.change(&payment, nil); err != nil {
		return nil, err
	}
	if c.form.yes("confirm") {
		return c.confirm(payment)
	}
	entry, err := c.store.Put(payment)
	return c.intent(entry), err
}

// describeIntent notes the parameters that an intent and its charge only show. A new one shows null for those left out.
func describeIntent(payment *books.Payment, parameters form, isNew bool) {
	for _, param := range []string{"description", "receipt_email", "shipping", "statement_descriptor", "statement_descriptor_suffix", "transfer_group"} {
		if parameters.Get(param).Exists() || isNew && param == "description" {
			dialect.Give(payment, parameters.value(param), "intent."+param, "charge."+param)
		}
	}
	for _, param := range []string{"payment_method_types", "capture_method", "confirmation_method", "setup_future_usage"} {
		if value := parameters.value(param); value != nil {
			dialect.Give(payment, value, "intent."+param)
		}
	}
}

// change applies the parameters that creating, updating and confirming share.
func (c call) change(payment *books.Payment, before map[string]string) (err error) {
	if err := c.form.refuseAny("capture_method=manual"); err != nil {
		return err
	}
	if currency := c.form.text("currency"); currency != "" {
		spelled := c.Provider.Money.AmountOf(payment.Order)
		if payment.Currency, err = c.Provider.Money.CurrencyNamed(currency); err != nil {
			return dialect.BadParam("currency", "", "%v", err)
		}
		if payment.Amount, err = c.sum("amount", spelled, payment.Currency); err != nil {
			return err
		}
	}
	if amount := c.form.text("amount"); amount != "" {
		if payment.Amount, err = c.sum("amount", amount, payment.Currency); err != nil {
			return err
		}
		payment.Typed = ""
		if err := c.checkAmount(payment.Order); err != nil {
			return err
		}
	}
	if c.form.Get("metadata").Exists() {
		if payment.Metadata, err = c.form.metadata("metadata", before); err != nil {
			return err
		}
		dialect.Give(payment, payment.Metadata, "intent.metadata")
		if !payment.Had(books.Settled) { // a charge keeps what its intent had when it was made
			dialect.Give(payment, payment.Metadata, "charge.metadata")
		}
	}
	payment.Customer = cmp.Or(c.form.text("customer"), payment.Customer)
	describeIntent(payment, c.form, false)
	method := cmp.Or(c.form.text("payment_method"), c.form.text("source"))
	if method == "" && (c.form.Get("payment_method_data").Exists() || c.form.text("confirmation_token") != "") {
		method = newID("pm_")
	}
	if method != "" {
		dialect.Give(payment, method, "intent.payment_method", "charge.payment_method")
	}
	return nil
}

func unexpectedState(action string, intent []byte) error {
	return dialect.BadParam("", "payment_intent_unexpected_state", "You cannot %s this PaymentIntent because it has a status of %s.", action, gjson.GetBytes(intent, "status").Str)
}

func awaitsPayer(intent []byte) bool {
	return strings.HasPrefix(gjson.GetBytes(intent, "status").Str, "requires_")
}

func (c call) updateIntent() ([]byte, error) {
	intent, entry, err := intents().find(c, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if !awaitsPayer(intent) && c.form.text("amount")+c.form.text("currency")+c.form.text("payment_method") != "" {
		return nil, unexpectedState("change the amount, currency or payment method of", intent)
	}
	if err := c.change(&entry.Payment, metadataOf(intent)); err != nil {
		return nil, err
	}
	entry, err = c.store.Put(entry.Payment)
	return c.intent(entry), err
}

func (c call) confirmIntent() ([]byte, error) {
	intent, entry, err := intents().find(c, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if !awaitsPayer(intent) {
		return nil, unexpectedState("confirm", intent)
	}
	if err := c.change(&entry.Payment, metadataOf(intent)); err != nil {
		return nil, err
	}
	return c.confirm(entry.Payment)
}

// confirm goes by the names of Stripe's test payment methods, such as pm_card_visa_chargeDeclined.
func (c call) confirm(payment books.Payment) ([]byte, error) {
	method, usual := dialect.Given(payment, "intent.payment_method").Str, books.Settled
	switch paidBy := c.form.text("payment_method_data.type"); {
	case method == "":
		return nil, dialect.BadParam("payment_method", "payment_intent_unexpected_state", "You cannot confirm this PaymentIntent because it is missing a payment method.")
	case strings.Contains(strings.ToLower(method+c.form.text("payment_method_data.card.token")), "declined"):
		usual = books.Failed
	case paidBy != "" && paidBy != "card" && len(payment.Facts) == 0:
		usual = books.Pending
	}
	if usual == books.Failed && payment.Last().Outcome == books.Failed { // the books hold one failure in a row
		entry, err := c.store.Put(payment)
		return decline(c.intent(entry)), err
	}
	dialect.Give(&payment, len(payment.Facts), confirmedAt)
	event, _ := c.Provider.EventFor(usual, payment.Kind)
	entry, err := c.store.Attempt(payment, dialect.Step{Event: event.Name})
	if err == nil && len(entry.Facts) > len(payment.Facts) && entry.Last().Outcome == books.Failed {
		return decline(c.intent(entry)), nil
	}
	return c.intent(entry), err
}

func decline(intent json.RawMessage) []byte {
	return dialect.With([]byte(`{}`), "error", json.RawMessage(gjson.GetBytes(intent, "last_payment_error").Raw), "error.payment_intent", intent)
}

func isDecline(body []byte) bool { return gjson.GetBytes(body, "error.payment_intent").Exists() }

func (c call) cancelIntent() ([]byte, error) {
	intent, entry, err := intents().find(c, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	fact := books.Fact{Outcome: books.Expired}
	if err := c.Provider.Allows(entry.Payment, fact); err != nil {
		return nil, unexpectedState("cancel", intent)
	}
	dialect.Give(&entry.Payment, c.form.value("cancellation_reason"), "intent.cancellation_reason")
	entry, err = c.store.Happen(entry.Payment, fact)
	return c.intent(entry), err
}

func (c call) createRefund() ([]byte, error) {
	of := intents()
	if c.form.text(of.noun) == "" {
		of = charges()
	}
	if c.form.text(of.noun) == "" {
		return nil, missing("payment_intent")
	}
	_, entry, err := of.find(c, c.form.text(of.noun))
	if dialect.IsMissing(err) {
		return nil, dialect.BadParam(of.noun, "resource_missing", "%v", err)
	} else if err != nil {
		return nil, err
	}
	fact, err := c.refundOf(entry.Payment)
	if err != nil {
		return nil, err
	}
	metadata, err := c.form.metadata("metadata", nil)
	if err != nil {
		return nil, err
	}
	key := dialect.OfRefund("refund", entry.Count(books.Reversed)+1)
	dialect.Give(&entry.Payment, metadata, key+"metadata")
	dialect.Give(&entry.Payment, c.form.value("reason"), key+"reason")
	dialect.Give(&entry.Payment, time.Now().Unix(), key+"created")
	entry, err = c.store.Happen(entry.Payment, fact)
	return c.Provider.Shown("refund", entry.Payment), err
}

func (c call) refundOf(payment books.Payment) (none books.Fact, err error) {
	fact, charge := books.Fact{Outcome: books.Reversed}, c.Provider.ObjectID("charge", payment)
	if amount := c.form.text("amount"); amount != "" {
		if fact.Sum, err = c.sum("amount", amount, payment.Currency); err != nil {
			return none, err
		}
		if fact.Sum == 0 {
			return none, dialect.BadParam("amount", "parameter_invalid_integer", "amount must be at least 1.")
		}
	}
	switch err := c.Provider.Allows(payment, fact); {
	case err == nil:
		return fact, nil
	case !payment.Had(books.Settled):
		return none, dialect.Invalid("This PaymentIntent (%s) does not have a successful charge to refund.", payment.ID)
	case payment.Last().Outcome == books.Disputed || payment.Had(books.DisputeLost):
		return none, dialect.BadParam("", "charge_disputed", "Charge %s has been charged back; cannot issue a refund.", charge)
	case payment.Moved() == 0:
		return none, dialect.BadParam("", "charge_already_refunded", "Charge %s has already been refunded.", charge)
	default:
		return none, dialect.BadParam("amount", "amount_too_large", "%v", err)
	}
}
