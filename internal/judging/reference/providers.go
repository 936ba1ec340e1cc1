package reference

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	bolivar          = "bolivar"
	rivopay          = "rivopay"
	alibanca         = "alibanca"
	stripe           = "stripe"
	mercadopago      = "mercadopago"
	wompi            = "wompi"
	standardWebhooks = "standard-webhooks"
)

// inbound is a request to the webhook.
type inbound struct {
	header http.Header
	query  url.Values
	body   []byte
}

// provider is what a receiver's author learns from one provider's documentation.
// Header names are spelled as the provider sends them.
type provider struct {
	deadline      time.Duration
	outcomes      []outcome
	only200       bool // it takes 202 and 204 for failures
	payouts       bool // all its payments are
	sharedAccount bool // it also tells of other apps' payments

	// authentic checks a scheme that has no defects. Without it, the fields below describe the scheme.
	authentic         func(in inbound, secret string) (timestamp string, ok bool)
	signatureHeader   string
	keyIDHeader       string // set for RSA, empty for HMAC
	timestampHeader   string
	typeHeader        string
	separator         string
	otherSeparator    string
	parseTimestamp    func(string) (time.Time, error) // nil where an event's age is not limited
	unsignedBeforeKey bool

	typePath string
	read     func(kind string, body gjson.Result, in inbound) event
	shift    func(currency string) int // the power of ten from its amounts to minor units
	fields   []string                  // the top level, in the documented order
	payload  []string

	lookupPath string
	readLookup func(gjson.Result) event
	confirms   bool // each event is read back
	lookupWins bool
}

func (p provider) usesHMAC() bool { return p.keyIDHeader == "" }

func findProvider(name string) (provider, error) {
	all := map[string]provider{
		bolivar: bolivarRules(), rivopay: rivopayRules(), alibanca: alibancaRules(),
		stripe: stripeRules(), mercadopago: mercadoPagoRules(), wompi: wompiRules(), standardWebhooks: standardRules(),
	}
	return all[name], oneOf("the provider", name, slices.Sorted(maps.Keys(all))...)
}

func alreadyMinor(string) int { return 0 }

// joined is an event's id made of several parts, or empty if one is missing.
func joined(parts ...string) string {
	if slices.Contains(parts, "") {
		return ""
	}
	return strings.Join(parts, "\x00")
}

func bolivarRules() provider {
	outcomes := map[string]outcome{"payment.settled": settled, "payment.failed": failed, "payment.reversed": reversed}
	return provider{
		deadline:        5 * time.Second,
		outcomes:        []outcome{settled, failed, reversed},
		payouts:         true,
		signatureHeader: "x-signature",
		timestampHeader: "x-timestamp",
		typeHeader:      "x-event-type",
		separator:       ".",
		otherSeparator:  "\n",
		parseTimestamp: func(text string) (time.Time, error) {
			millis, err := strconv.ParseInt(text, 10, 64)
			return time.UnixMilli(millis), err
		},
		typePath: "eventType",
		// Its reference is the payer's free text, and names no order.
		read: func(kind string, body gjson.Result, _ inbound) event {
			return event{
				outcome: outcomes[kind], id: body.Get("id").String(),
				paymentID: body.Get("payload.paymentId").String(), sum: sumOf(body.Get("payload.amount"), 0),
			}
		},
		shift:      alreadyMinor,
		fields:     []string{"id", "eventType", "attempt", "payload"},
		payload:    []string{"paymentId", "asset", "amount", "bankReference", "method", "reference", "resolvedBy", "reason"},
		lookupPath: "/v1/payments/",
		readLookup: func(payment gjson.Result) event {
			return event{outcome: outcomes["payment."+payment.Get("status").Str], sum: sumOf(payment.Get("amount"), 0)}
		},
		confirms: true,
	}
}

func rivopayRules() provider {
	const pesos = 2
	outcomes := map[string]outcome{
		"payin.completed": settled, "payin.failed": failed, "payin.reversed": reversed, "payin.expired": expired,
		"payout.completed": settled, "payout.failed": failed, "payout.reversed": reversed, "payout.expired": expired,
	}
	return provider{
		deadline:          10 * time.Second,
		outcomes:          []outcome{settled, failed, reversed, expired},
		signatureHeader:   "X-Webhook-Signature",
		timestampHeader:   "X-Webhook-Timestamp",
		typeHeader:        "X-Webhook-Event",
		separator:         "\n",
		otherSeparator:    ".",
		parseTimestamp:    func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) },
		unsignedBeforeKey: true,
		typePath:          "eventType",
		read: func(kind string, body gjson.Result, _ inbound) event {
			ev := event{
				outcome: outcomes[kind], paymentID: body.Get("txId").String(),
				payout: strings.HasPrefix(kind, "payout."), sum: sumOf(body.Get("amount"), pesos),
			}
			ev.id = joined(ev.paymentID, body.Get("status").String()) // txId alone would drop a same-tx reversal
			ev.fee = shifted(body.Get("feeCharged"), pesos)
			return ev
		},
		shift: func(string) int { return pesos },
		fields: []string{
			"eventType", "txId", "type", "status", "amount", "currency", "feeCharged", "netAmount",
			"failureReason", "reason", "reversedAt", "updatedAt", "sandbox",
		},
	}
}

func alibancaRules() provider {
	outcomes := map[string]outcome{"completed": settled, "failed": failed, "unknown": unknown}
	readPayload := func(body gjson.Result) event {
		return event{
			outcome: outcomes[body.Get("payload.state").Str], id: body.Get("traceId").String(),
			paymentID: body.Get("payload.id").String(), sum: sumOf(body.Get("payload.amountMinor"), 0),
		}
	}
	return provider{
		deadline:        10 * time.Second,
		outcomes:        []outcome{settled, failed, unknown},
		payouts:         true,
		signatureHeader: "x-signature",
		keyIDHeader:     "x-webhook-key-id",
		typePath:        "type",
		read: func(kind string, body gjson.Result, _ inbound) event {
			if kind != "payment.state.changed" {
				return event{}
			}
			return readPayload(body)
		},
		shift:      alreadyMinor,
		fields:     []string{"type", "apiVersion", "traceId", "payload"},
		payload:    []string{"id", "state", "subStatus", "amountMinor", "currency"},
		lookupPath: "/v2/payments/",
		readLookup: readPayload,
		confirms:   true,
		lookupWins: true,
	}
}
