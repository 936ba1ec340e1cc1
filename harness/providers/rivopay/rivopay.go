// Package rivopay imitates a provider of Colombian pay-ins and payouts over Nequi and Bre-B.
package rivopay

import (
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const name = "rivopay"

// Provider returns the provider.
func Provider() *dialect.Provider {
	return &dialect.Provider{
		Name:              name,
		Summary:           lang.T("Colombian pay-ins and payouts over Nequi and Bre-B"),
		Rails:             []string{"nequi", "breb"},
		UnsignedBeforeKey: true,
		Events:            events(),
		Envelope: dialect.Envelope{
			Headers: map[string]dialect.Template{"X-Webhook-Event": "{event}", "User-Agent": "PaymentGateway-Webhook/1.0"},
			Fields: dialect.Fields{
				Type: "eventType", PaymentID: "txId", Amount: "amount",
				Times:    map[string]dialect.TimeFormat{"updatedAt": dialect.ISOMillis, "reversedAt": dialect.ISOMillis},
				Personal: []string{"reason", "failureReason"},
			},
			NewEventID:   dialect.NumericIDs(), // never sent: it names the event in the sandbox
			NewPaymentID: dialect.RandomIDs("", dialect.HexDigits, 12),
			Finish:       finish,
		},
		Money: dialect.Money{Currency: "COP", Major: true, Whole: true, Usual: "50000", Most: builtin.Most(), FeeBasisPoints: 300},
		Scheme: dialect.Scheme{
			Algorithm: dialect.HMACSHA256,
			Signed:    "{timestamp}\n{body}",
			Encoding:  dialect.Hex,
			Signature: []dialect.Place{{Header: "X-Webhook-Signature", Prefix: "sha256="}},
			Timestamp: dialect.Timestamp{Place: dialect.Place{Header: "X-Webhook-Timestamp"}, Format: dialect.ISOMillis, Window: 5 * time.Minute},
		},
		Delivery: dialect.Delivery{Deadline: 10 * time.Second, Waits: builtin.Waits()},
		Rules:    rules(),
		Assumptions: []lang.Text{
			lang.T("Retries follow bolivar's schedule."),
			lang.T("Redirects are not followed, and no order is promised."),
			lang.T("An event first sent before its rail had a key stays unsigned on its retries."),
			lang.T("Fields other than txId, status, netAmount, failureReason and sandbox follow Rivopay's page for Brazil."),
			lang.T("An expired event looks like a failed one, with status EXPIRED."),
			lang.T("A reversal shares its payment's txId by default; own-tx is the other reading."),
			builtin.MostAssumed(),
			lang.T("The fee is 3%% of the amount."),
		},
	}
}

func events() []dialect.Event {
	plain := dialect.Variant{Name: "default", Assumed: lang.T("every field but txId, status, netAmount, failureReason and sandbox")}
	variant := func(name string, about lang.Text) dialect.Variant {
		return dialect.Variant{Name: name, About: about, Assumed: plain.Assumed}
	}
	sameTx := variant("same-tx", lang.T("with the txId of the payment that it reverses"))
	ownTx := variant("own-tx", lang.T("with a new txId"))
	ownTx.OwnPaymentID = true
	unsigned := variant("unsigned-before-key", lang.T("with no signature or timestamp, as sent while the rail has no key"))
	unsigned.Unsigned = true

	var events []dialect.Event
	for _, kind := range []string{"payin", "payout"} {
		add := func(suffix string, outcome books.Outcome, rails []string, variants ...dialect.Variant) {
			events = append(events, builtin.WithBodies(name,
				dialect.Event{Name: kind + "." + suffix, Outcome: outcome, Kind: kind, Rails: rails, Variants: variants}))
		}
		if kind == "payin" {
			add("completed", books.Settled, nil, plain, unsigned)
		} else {
			add("completed", books.Settled, nil, plain)
		}
		add("failed", books.Failed, nil, plain)
		add("reversed", books.Reversed, []string{"nequi"}, sameTx, ownTx)
		add("expired", books.Expired, nil, plain)
	}
	return events
}

// finish writes the mode and, where a fee was charged, keeps feeCharged and netAmount in step with the amount.
func finish(body []byte, payment books.Payment) []byte {
	if payment.Live {
		body, _ = dialect.SetJSON(body, "sandbox", []byte("false")) // every sample has it
	}
	if gjson.GetBytes(body, "feeCharged").Int() == 0 {
		return body
	}
	amount := gjson.GetBytes(body, "amount").Float()
	fee := int64(amount * 3 / 100)
	body = dialect.Fill(body, "feeCharged", strconv.FormatInt(fee, 10))
	return dialect.Fill(body, "netAmount", strconv.FormatFloat(amount-float64(fee), 'f', -1, 64))
}

func rules() dialect.Rules {
	assumed := lang.T("Rivopay does not say what a reversal in Colombia looks like, so this is a warning.")
	return dialect.Rules{
		DedupeKey:    "{field:txId} {field:status}",
		DedupeAdvice: lang.T("txId together with status"),
		Levels: []dialect.LevelOverride{
			{Checks: "order/late-settlement", Level: dialect.Should, Why: assumed},
			{Checks: "money/refund-*", Level: dialect.Should, Why: assumed},
			{Checks: "order/reversal-after-settlement", Level: dialect.Should,
				Why: lang.T("This trap is Rivopay's: it advises dedupe on txId, and a reversal may carry the txId of its payment.")},
			{Checks: "accept/*-own-tx", Level: dialect.Should,
				Why: lang.T("Rivopay does not say whether a reversal in Colombia has its own txId, so this is a warning.")},
			{Checks: "confirm/failed-write", Level: dialect.Should,
				Why: lang.T("This trap is Rivopay's: it tells receivers to answer 200 even after an internal error.")},
		},
		Notes: []lang.Text{
			lang.T("A trap in Rivopay's rules: retries keep the first timestamp, so a conforming receiver refuses every retry after five minutes. A longer outage loses the event; reconcile after one."),
			lang.T("A trap in Rivopay's rules: dedupe on txId alone drops a reversal that shares it. The safe key is txId together with status."),
			lang.T("A trap in Rivopay's rules: a 200 after an internal error loses the event, unless it was stored first."),
		},
	}
}
