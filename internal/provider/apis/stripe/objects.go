package stripe

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/apis/paypage"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// kind is one of the objects that a payment has.
type kind struct {
	noun, path string
	// of returns those that a payment has so far, newest first.
	of func(call, dialect.Entry) []json.RawMessage
}

func one(exists bool, show func() []byte) []json.RawMessage {
	if !exists {
		return nil
	}
	return []json.RawMessage{show()}
}

func charged(payment books.Payment) bool {
	return payment.Had(books.Pending) || payment.Had(books.Failed) || payment.Had(books.Settled)
}

func sessions() kind {
	return kind{"checkout.session", "/v1/checkout/sessions", func(c call, entry dialect.Entry) []json.RawMessage {
		return one(entry.Checkout, func() []byte { return c.session(entry.Payment) })
	}}
}

func (c call) session(payment books.Payment) []byte {
	session := c.Provider.Shown("session", payment)
	if gjson.GetBytes(session, "status").Str == "open" {
		session = dialect.With(session, "url", paypage.URL(c.Call, c.Provider.ObjectID("session", payment)))
	}
	// Since this version, a session has no intent until the payer tries to pay.
	if version := c.Header.Get("Stripe-Version"); !charged(payment) && (version == "" || version >= "2022-08-01") {
		session = dialect.With(session, "payment_intent", nil)
	}
	return session
}

func intents() kind {
	return kind{"payment_intent", "/v1/payment_intents", func(c call, entry dialect.Entry) []json.RawMessage {
		return one(true, func() []byte { return c.intent(entry) })
	}}
}

func (c call) intent(entry dialect.Entry) []byte {
	if len(entry.Facts) > 0 && entry.Last().Outcome != books.Failed {
		return entry.Recorded("intent")
	}
	intent := c.Provider.Shown("intent", entry.Payment) // its order can still change
	switch confirmed := dialect.Given(entry.Payment, confirmedAt); {
	case confirmed.Exists() && int(confirmed.Int()) == len(entry.Facts):
		return dialect.With(intent, "status", "processing", "last_payment_error", nil)
	case len(entry.Facts) == 0 && gjson.GetBytes(intent, "payment_method").Str != "":
		return dialect.With(intent, "status", "requires_confirmation")
	}
	return intent
}

func charges() kind {
	return kind{"charge", "/v1/charges", func(c call, entry dialect.Entry) []json.RawMessage {
		all := one(charged(entry.Payment), func() []byte { return c.Provider.Shown("charge", entry.Payment) })
		if failed, retried := dialect.FailedTry(entry.Payment); retried && c.Provider.ObjectID("charge", failed) != c.Provider.ObjectID("charge", entry.Payment) {
			all = append(all, c.Provider.Shown("charge", failed))
		}
		return all
	}}
}

func disputes() kind {
	return kind{"dispute", "/v1/disputes", func(c call, entry dialect.Entry) []json.RawMessage {
		return one(entry.Had(books.Disputed), func() []byte { return c.Provider.Shown("dispute", entry.Payment) })
	}}
}

func refunds() kind {
	return kind{"refund", "/v1/refunds", func(c call, entry dialect.Entry) (all []json.RawMessage) {
		for _, then := range dialect.Refunds(entry.Payment) {
			all = append(all, c.Provider.Shown("refund", then))
		}
		return all
	}}
}

// transactionPrefix goes before the id of the charge or the refund that moved the balance.
const transactionPrefix = "txn_"

func transactions() kind {
	return kind{"balance_transaction", "/v1/balance_transactions", func(c call, entry dialect.Entry) (all []json.RawMessage) {
		if !entry.Had(books.Settled) {
			return nil
		}
		paid := c.Provider.Shown("transaction", entry.Payment)
		for _, refund := range refunds().of(c, entry) {
			id, back := gjson.GetBytes(refund, "id").Str, -gjson.GetBytes(refund, "amount").Int()
			all = append(all, dialect.With(paid, "id", transactionPrefix+id, "source", id, "amount", back, "net", back,
				"fee", 0, "fee_details", []any{}, "type", "refund", "reporting_category", "refund"))
		}
		return append(all, paid)
	}}
}

// find returns an object by its id, with its payment.
func (k kind) find(c call, id string) ([]byte, dialect.Entry, error) {
	entry, err := c.store.Find(strings.TrimPrefix(id, transactionPrefix))
	if err != nil && !dialect.IsMissing(err) {
		return nil, entry, err
	}
	if err == nil {
		for _, object := range k.of(c, entry) {
			if gjson.GetBytes(object, "id").String() == id {
				return object, entry, nil
			}
		}
	}
	return nil, entry, noSuch(k.noun, id)
}

func (k kind) retrieve(c call) ([]byte, error) {
	object, _, err := k.find(c, c.PathValue("id"))
	return object, err
}

func (c call) showEvent() ([]byte, error) {
	event, err := c.store.Event(c.PathValue("id"))
	if err == nil && !json.Valid(event.Body) || dialect.IsMissing(err) {
		return nil, noSuch("event", c.PathValue("id"))
	}
	return event.Body, err
}
