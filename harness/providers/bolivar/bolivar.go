// Package bolivar imitates a provider of Venezuelan payouts. The name is ours.
package bolivar

import (
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const name = "bolivar"

// Where a body has what the app gave for its payout. Data folders keep it under these paths.
const methodPath, referencePath = "payload.method", "payload.reference"

const usualMethod = "pago_movil"

// Provider returns the provider.
func Provider() *dialect.Provider {
	test := builtin.WithBodies(name, dialect.Event{Name: "webhook.test", Variants: []dialect.Variant{
		{Name: "default", Assumed: lang.T("the whole shape of the test event")},
	}})
	return &dialect.Provider{
		Name:      name,
		Summary:   lang.T("Venezuelan payouts"),
		Events:    events(),
		TestEvent: &test,
		Envelope: dialect.Envelope{
			Headers: map[string]dialect.Template{"x-event-type": "{event}", "x-event-id": "{eventId}", "x-delivery-attempt": "{attempt}"},
			Fields: dialect.Fields{
				Type: "eventType", EventID: "id", Attempt: "attempt",
				PaymentID: "payload.paymentId", Amount: "payload.amount", Text: referencePath, TextIsReference: true,
				Personal: []string{"payload.bankReference"},
			},
			NewEventID:   dialect.NumericIDs(),
			NewPaymentID: uuid.NewString,
			Finish:       carryOrder,
		},
		Money: money(),
		Scheme: dialect.Scheme{
			Algorithm: dialect.HMACSHA256,
			Secret:    dialect.SecretFormat{Prefix: "whsec_"},
			Signed:    "{timestamp}.{body}",
			Encoding:  dialect.Hex,
			Signature: []dialect.Place{{Header: "x-signature", Prefix: "sha256="}},
			Timestamp: dialect.Timestamp{Place: dialect.Place{Header: "x-timestamp"}, Format: dialect.UnixMillis, Window: 5 * time.Minute},
		},
		Delivery: dialect.Delivery{Deadline: 5 * time.Second, Waits: builtin.Waits(), Resign: true},
		Rules:    rules(),
		API:      api(),
		Assumptions: []lang.Text{
			lang.T("The key is the secret's text, whsec_ prefix included."),
			lang.T("Rotating the secret cuts over at once."),
			lang.T("Each attempt has a fresh timestamp, since the sixth would otherwise be stale."),
			lang.T("Redirects are not followed, and no order is promised."),
			lang.T("Amounts are in céntimos."),
			builtin.MostAssumed(),
			lang.T("The values of reason, and the shape of the test event."),
			lang.T("A failure or a reversal can come with no reason. Refusing one only warns."),
			lang.T("The replies of the payment, payout, event list and secret routes."),
			lang.T("With no URL registered, events stay pending."),
			lang.T("A redelivered event keeps its id and is allowed 12 more attempts, which are numbered from where the others stopped."),
		},
	}
}

func rules() dialect.Rules {
	assumed := lang.T("bolivar guarantees only paymentId, but also says that failures and reversals carry a reason, so this is a warning.")
	return dialect.Rules{
		DedupeKey: "{field:id}", DedupeAdvice: lang.T("the id in the body"),
		Levels: []dialect.LevelOverride{
			{Checks: "accept/payment.failed-bare", Level: dialect.Should, Why: assumed},
			{Checks: "accept/payment.reversed-bare", Level: dialect.Should, Why: assumed},
		},
	}
}

func events() []dialect.Event {
	rail := dialect.Variant{Name: "rail", About: lang.T("reported by the bank")}
	reaper := dialect.Variant{Name: "reaper", About: lang.T("resolved by the provider's re-check, with no amount")}
	amounts := dialect.Variant{Name: "reaper-amounts", About: lang.T("resolved by the provider's re-check, with the amount")}
	withReason := func(variant dialect.Variant) dialect.Variant {
		variant.Assumed = lang.T("the value of reason")
		return variant
	}
	return []dialect.Event{
		event("payment.settled", books.Settled, rail, reaper, amounts),
		event("payment.failed", books.Failed, withReason(rail), withReason(reaper)),
		event("payment.reversed", books.Reversed, withReason(rail), withReason(reaper)),
	}
}

// event gives each variant its three forms of reference, and adds the bare one.
func event(eventName string, outcome books.Outcome, variants ...dialect.Variant) dialect.Event {
	event := dialect.Event{Name: eventName, Outcome: outcome}
	for _, variant := range variants {
		null, absent := variant, variant
		null.Name, null.About = variant.Name+"-null-reference", lang.T("%s; reference is null", variant.About)
		absent.Name, absent.About = variant.Name+"-no-reference", lang.T("%s; reference is absent", variant.About)
		event.Variants = append(event.Variants, variant, null, absent)
	}
	bare := dialect.Variant{Name: "bare", About: lang.T("only paymentId, the one field that is guaranteed")}
	if outcome != books.Settled {
		bare.Assumed = lang.T("that reason can be absent")
	}
	event.Variants = append(event.Variants, bare)
	return builtin.WithBodies(name, event)
}

// carryOrder puts a payout's method and its order's own reference in the variants that have a text for them.
func carryOrder(body []byte, payment books.Payment) []byte {
	for _, path := range []string{methodPath, referencePath} {
		given := payment.Given[path]
		switch {
		case gjson.GetBytes(body, path).Type != gjson.String:
		case path == referencePath && payment.Reference != payment.ID:
			body = dialect.Fill(body, path, payment.Reference)
		case given != nil:
			body, _ = dialect.SetJSON(body, path, given) // the path is there
		}
	}
	return body
}

func money() dialect.Money {
	return dialect.Money{Currency: "BS", Others: []books.Currency{"VES"}, Usual: "12750", Most: builtin.Most(), Payouts: []string{""}}
}
