// Package alibanca imitates a provider of Venezuelan payments that signs with RSA.
package alibanca

import (
	"time"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const name = "alibanca"

// Provider returns the provider.
func Provider() *dialect.Provider {
	// Every event has one type, so they are named after the state that they carry.
	event := func(state string, outcome books.Outcome, assumed lang.Text) dialect.Event {
		return builtin.WithBodies(name, dialect.Event{Name: state, Outcome: outcome, Variants: []dialect.Variant{{Name: "default", Assumed: assumed}}})
	}
	completed := event("completed", books.Settled, lang.Text{})
	subStatus := lang.T("the value of subStatus")
	return &dialect.Provider{
		Name:      name,
		Summary:   lang.T("Venezuelan payments"),
		Events:    []dialect.Event{completed, event("failed", books.Failed, subStatus), event("unknown", books.Unknown, subStatus)},
		TestEvent: &completed,
		Envelope: dialect.Envelope{
			Fields:       dialect.Fields{Type: "type", EventID: "traceId", PaymentID: "payload.id", Amount: "payload.amountMinor"},
			NewEventID:   newTraceID,
			NewPaymentID: newPaymentID,
		},
		Money: money(),
		Scheme: dialect.Scheme{
			Algorithm: dialect.RSASHA256,
			Signed:    "{body}",
			Encoding:  dialect.Base64,
			Signature: []dialect.Place{{Header: "x-signature"}},
			KeyID:     dialect.Place{Header: "x-webhook-key-id"},
		},
		Delivery: dialect.Delivery{Deadline: 10 * time.Second, Waits: builtin.Waits()},
		Rules: dialect.Rules{
			DedupeKey:    "{field:traceId}",
			DedupeAdvice: lang.T("traceId, or the payment id together with its state"),
			Levels: []dialect.LevelOverride{
				{Checks: "timing/deadline", Level: dialect.Should, Why: lang.T("Alibanca publishes no deadline; this one is assumed.")},
			},
			Notes: []lang.Text{lang.T("Alibanca signs no timestamp, so dedupe is the only defence against a replayed event. Keep event ids for good.")},
		},
		API: api(),
		Assumptions: []lang.Text{
			lang.T("The deadline is 10 seconds."),
			lang.T("Retries repeat the same bytes, on bolivar's schedule."),
			lang.T("Redirects are not followed, and no order is promised."),
			builtin.MostAssumed(),
			lang.T("The values of subStatus, other than settled."),
			lang.T("The payment routes answer with the same payload as the webhook."),
			lang.T("A payment that has had no event is in a fourth state, pending."),
			lang.T("A change of URL applies at once, unless a delay is set."),
			lang.T("The x-signature on API requests is accepted unverified, because its recipe is not published."),
		},
	}
}

// newTraceID is longer than the provider's sample, so that a million events do not collide.
func newTraceID() string { return dialect.RandomIDs("trc_", dialect.HexDigits, 16)() }

func newPaymentID() string { return dialect.RandomIDs("pay_", dialect.Alphanumeric, 8)() }

func money() dialect.Money {
	return dialect.Money{Currency: "VES", Usual: "925", Most: builtin.Most(), Payouts: []string{""}}
}
