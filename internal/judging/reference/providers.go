package reference

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

const (
	bolivar  = "bolivar"
	rivopay  = "rivopay"
	alibanca = "alibanca"
)

type outcome string

const (
	settled  outcome = "settled"
	failed   outcome = "failed"
	reversed outcome = "reversed"
	expired  outcome = "expired"
	unknown  outcome = "unknown"
)

// provider is what a receiver's author learns from one provider's documentation.
// Header names are spelled as the provider sends them.
type provider struct {
	deadline time.Duration
	outcomes []outcome

	signatureHeader   string
	keyIDHeader       string // set for RSA, empty for HMAC
	timestampHeader   string
	typeHeader        string
	separator         string
	otherSeparator    string
	parseTimestamp    func(string) (time.Time, error)
	unsignedBeforeKey bool

	typePath    string
	paymentPath string
	dedupePaths []string
	statePath   string             // where the outcome is, when the event's type does not give it
	stateType   string             // the one type that carries statePath
	outcomeOf   map[string]outcome // by event type, or by the value at statePath
	fields      []string           // the top level, in the documented order
	payload     []string

	lookupPath string
}

func (p provider) usesHMAC() bool { return p.keyIDHeader == "" }

func findProvider(name string) (provider, error) {
	all := map[string]provider{bolivar: bolivarRules(), rivopay: rivopayRules(), alibanca: alibancaRules()}
	return all[name], oneOf("the provider", name, slices.Sorted(maps.Keys(all))...)
}

func bolivarRules() provider {
	return provider{
		deadline:        5 * time.Second,
		outcomes:        []outcome{settled, failed, reversed},
		signatureHeader: "x-signature",
		timestampHeader: "x-timestamp",
		typeHeader:      "x-event-type",
		separator:       ".",
		otherSeparator:  "\n",
		parseTimestamp: func(text string) (time.Time, error) {
			millis, err := strconv.ParseInt(text, 10, 64)
			return time.UnixMilli(millis), err
		},
		typePath:    "eventType",
		paymentPath: "payload.paymentId",
		dedupePaths: []string{"id"},
		outcomeOf:   map[string]outcome{"payment.settled": settled, "payment.failed": failed, "payment.reversed": reversed},
		fields:      []string{"id", "eventType", "attempt", "payload"},
		payload:     []string{"paymentId", "asset", "amount", "bankReference", "method", "reference", "resolvedBy", "reason"},
		lookupPath:  "/v1/payments/",
	}
}

func rivopayRules() provider {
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
		paymentPath:       "txId",
		dedupePaths:       []string{"txId", "status"}, // txId alone would drop a same-tx reversal
		outcomeOf: map[string]outcome{
			"payin.completed": settled, "payin.failed": failed, "payin.reversed": reversed, "payin.expired": expired,
			"payout.completed": settled, "payout.failed": failed, "payout.reversed": reversed, "payout.expired": expired,
		},
		fields: []string{
			"eventType", "txId", "type", "status", "amount", "currency", "feeCharged", "netAmount",
			"failureReason", "reason", "reversedAt", "updatedAt", "sandbox",
		},
	}
}

func alibancaRules() provider {
	return provider{
		deadline:        10 * time.Second,
		outcomes:        []outcome{settled, failed, unknown},
		signatureHeader: "x-signature",
		keyIDHeader:     "x-webhook-key-id",
		typePath:        "type",
		paymentPath:     "payload.id",
		dedupePaths:     []string{"traceId"},
		statePath:       "payload.state",
		stateType:       "payment.state.changed",
		outcomeOf:       map[string]outcome{"completed": settled, "failed": failed, "unknown": unknown},
		fields:          []string{"type", "apiVersion", "traceId", "payload"},
		payload:         []string{"id", "state", "subStatus", "amountMinor", "currency"},
		lookupPath:      "/v2/payments/",
	}
}
