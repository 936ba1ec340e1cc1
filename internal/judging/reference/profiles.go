package reference

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// These providers are the ones that paydrill ships as profiles.

func stripeRules() provider {
	return provider{
		deadline:      10 * time.Second,
		sharedAccount: true,
		authentic: func(in inbound, secret string) (string, bool) {
			header := in.header.Get("Stripe-Signature")
			timestamp := cmp.Or(listed(header, ",", "t=")...)
			want := hex.EncodeToString(mac([]byte(secret), timestamp+"."+string(in.body)))
			return timestamp, anyEqual(want, listed(header, ",", "v1=")...)
		},
		parseTimestamp: unixSeconds,
		typePath:       "type",
		read:           readStripeEvent,
		shift:          stripeShift,
		lookupPath:     "/v1/payment_intents/",
		readLookup: func(intent gjson.Result) event {
			ev := readStripeObject(intent)
			if intent.Get("status").Str == "succeeded" {
				ev.outcome = settled
			}
			return ev
		},
	}
}

// stripeShift holds the currencies on whose decimals Stripe disagrees with ISO 4217.
func stripeShift(currency string) int {
	return map[string]int{"ISK": -2, "UGX": -2, "MGA": 2}[currency]
}

// readStripeEvent has no use for refund.created: charge.refunded tells of the same refund, with the running total.
func readStripeEvent(kind string, body gjson.Result, _ inbound) event {
	object := body.Get("data.object")
	ev := readStripeObject(object)
	ev.id = body.Get("id").Str
	switch kind {
	case "payment_intent.succeeded", "charge.succeeded", "checkout.session.async_payment_succeeded":
		ev.outcome = settled
	case "checkout.session.completed":
		ev.outcome = map[string]outcome{"paid": settled, "unpaid": open}[object.Get("payment_status").Str]
	case "payment_intent.processing":
		ev.outcome = open
	case "payment_intent.payment_failed", "charge.failed", "checkout.session.async_payment_failed":
		ev.outcome = failed
	case "payment_intent.canceled", "checkout.session.expired":
		ev.outcome = expired
	case "charge.refunded":
		return ev.withRefunds(shifted(object.Get("amount_refunded"), stripeShift(ev.currency)))
	case "charge.dispute.created":
		ev.outcome = disputed
	case "charge.dispute.closed":
		ev.outcome = map[string]outcome{"won": disputeWon, "lost": disputeLost}[object.Get("status").Str]
	}
	return ev
}

func readStripeObject(object gjson.Result) event {
	ev := event{
		paymentID: cmp.Or(object.Get("payment_intent").Str, object.Get("id").Str),
		reference: cmp.Or(object.Get("client_reference_id").Str, object.Get("metadata."+orderKey).Str),
		currency:  currencyIn(object.Get("currency")),
		mode:      modeOf(object.Get("livemode")),
	}
	amount := object.Get("amount_total") // a session's
	if !amount.Exists() {
		amount = object.Get("amount")
	}
	ev.sum = sumOf(amount, stripeShift(ev.currency))
	ev.fee = feeAt(360, ev.amount, tenTo(stripeShift(ev.currency)))
	return ev
}

func mercadoPagoRules() provider {
	return provider{
		deadline:      22 * time.Second,
		only200:       true,
		sharedAccount: true,
		authentic: func(in inbound, secret string) (string, bool) {
			header := in.header.Get("x-signature")
			timestamp := cmp.Or(listed(header, ",", "ts=")...)
			signed := "id:" + in.query.Get("data.id") + ";request-id:" + in.header.Get("x-request-id") + ";ts:" + timestamp + ";"
			return timestamp, anyEqual(hex.EncodeToString(mac([]byte(secret), signed)), listed(header, ",", "v1=")...)
		},
		typePath: "action",
		// The body is not signed, so the payment's id comes from the query.
		read: func(kind string, body gjson.Result, in inbound) event {
			if !strings.HasPrefix(kind, "payment.") {
				return event{}
			}
			paymentID := in.query.Get("data.id")
			return event{outcome: notified, paymentID: paymentID, id: joined(paymentID, body.Get("id").String())}
		},
		shift:      decimals,
		lookupPath: "/v1/payments/",
		readLookup: readMercadoPagoPayment,
		confirms:   true,
		lookupWins: true,
	}
}

func readMercadoPagoPayment(payment gjson.Result) event {
	ev := event{
		outcome: map[string]outcome{
			"pending": open, "in_process": open, "approved": settled, "rejected": failed, "cancelled": expired,
			"refunded": reversed, "in_mediation": disputed, "charged_back": disputeLost,
		}[payment.Get("status").Str],
		reference: payment.Get("external_reference").Str,
		currency:  currencyIn(payment.Get("currency_id")),
		mode:      modeOf(payment.Get("live_mode")),
		current:   true,
	}
	step := int64(1)
	if ev.currency == "COP" { // whole pesos
		step = 100
	}
	ev.sum = sumOf(payment.Get("transaction_amount"), decimals(ev.currency))
	ev.fee = feeAt(410, ev.amount, step)
	if total := shifted(payment.Get("transaction_amount_refunded"), decimals(ev.currency)); total > 0 && ev.outcome == settled {
		return ev.withRefunds(total)
	}
	return ev
}

func wompiRules() provider {
	return provider{
		deadline:      10 * time.Second,
		only200:       true,
		sharedAccount: true,
		authentic:     wompiAuthentic,
		typePath:      "event",
		read: func(kind string, body gjson.Result, _ inbound) event {
			if kind != "transaction.updated" {
				return event{}
			}
			ev := readWompiTransaction(body.Get("data.transaction"))
			ev.mode = map[string]mode{"test": testMode, "prod": liveMode}[body.Get("environment").Str]
			return ev
		},
		shift:      alreadyMinor,
		lookupPath: "/v1/transactions/",
		readLookup: func(body gjson.Result) event { return readWompiTransaction(body.Get("data")) },
		confirms:   true, // for the reference and the currency, which are not signed
	}
}

func wompiAuthentic(in inbound, secret string) (string, bool) {
	body := gjson.ParseBytes(in.body)
	var signed strings.Builder
	// The list is not signed itself, so it must be seen to cover what is acted on.
	needed := []string{"transaction.id", "transaction.status", "transaction.amount_in_cents"}
	for _, property := range body.Get("signature.properties").Array() {
		signed.WriteString(body.Get("data." + property.Str).String())
		needed = slices.DeleteFunc(needed, func(path string) bool { return path == property.Str })
	}
	timestamp := body.Get("timestamp").String()
	want := sha256.Sum256([]byte(signed.String() + timestamp + secret))
	return timestamp, len(needed) == 0 && anyEqual(hex.EncodeToString(want[:]), strings.ToLower(body.Get("signature.checksum").Str))
}

func readWompiTransaction(transaction gjson.Result) event {
	id, status := transaction.Get("id").Str, transaction.Get("status").Str
	return event{
		outcome:   map[string]outcome{"PENDING": open, "APPROVED": settled, "DECLINED": failed, "ERROR": failed, "VOIDED": reversed}[status],
		id:        joined(id, status),
		paymentID: id,
		reference: transaction.Get("reference").Str,
		currency:  currencyIn(transaction.Get("currency")),
		sum:       sumOf(transaction.Get("amount_in_cents"), 0),
	}
}

func standardRules() provider {
	outcomes := map[string]outcome{"payment.succeeded": settled, "payment.failed": failed, "payment.refunded": reversed, "payment.expired": expired}
	return provider{
		deadline: 15 * time.Second,
		authentic: func(in inbound, secret string) (string, bool) {
			key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
			timestamp := in.header.Get("webhook-timestamp")
			want := base64.StdEncoding.EncodeToString(mac(key, in.header.Get("webhook-id")+"."+timestamp+"."+string(in.body)))
			return timestamp, err == nil && anyEqual(want, listed(in.header.Get("webhook-signature"), " ", "v1,")...)
		},
		parseTimestamp: unixSeconds,
		typePath:       "type",
		read: func(kind string, body gjson.Result, in inbound) event {
			data := body.Get("data")
			return event{
				outcome: outcomes[kind], id: in.header.Get("webhook-id"), paymentID: data.Get("id").String(),
				reference: data.Get("reference").Str, currency: currencyIn(data.Get("currency")), sum: sumOf(data.Get("amount"), 0),
			}
		},
		shift: alreadyMinor,
	}
}

func mac(key []byte, signed string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(signed))
	return h.Sum(nil)
}

// listed returns what follows the prefix in each of a header's items that has it.
func listed(header, separator, prefix string) (values []string) {
	for item := range strings.SplitSeq(header, separator) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(item), prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

func anyEqual(want string, signatures ...string) bool {
	return slices.ContainsFunc(signatures, func(got string) bool { return hmac.Equal([]byte(got), []byte(want)) })
}

func unixSeconds(text string) (time.Time, error) {
	seconds, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0), err
}
