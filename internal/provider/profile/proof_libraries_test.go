package profile_test

import (
	"encoding/json"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// secret is valid as text, for Stripe, and as base64, for Standard Webhooks.
const secret = "whsec_cGF5ZHJpbGwgcHJvb2Ygc2VjcmV0IDAx"

func stripeReader(options webhook.ConstructEventOptions) reader {
	return func(request *http.Request, body []byte) (news, error) {
		event, err := webhook.ConstructEventWithOptions(body, request.Header.Get("Stripe-Signature"), secret, options)
		if err != nil {
			return news{}, err
		}
		key := string(event.Type) + event.GetObjectValue("id") // as Stripe advises
		if event.Type == stripe.EventTypeChargeRefunded {
			var charge stripe.Charge
			if err := json.Unmarshal(event.Data.Raw, &charge); err != nil || !charge.Refunded || charge.AmountRefunded != charge.Amount {
				return news{}, err
			}
			return news{key, charge.PaymentIntent.ID, "refunded"}, nil
		}
		if event.Type == stripe.EventTypeChargeDisputeClosed {
			var dispute stripe.Dispute
			if err := json.Unmarshal(event.Data.Raw, &dispute); err != nil || dispute.Status != stripe.DisputeStatusLost {
				return news{}, err
			}
			return news{key, dispute.PaymentIntent.ID, "refunded"}, nil
		}
		if event.Type == stripe.EventTypeChargeDisputeClosed {
			var dispute stripe.Dispute
			if err := json.Unmarshal(event.Data.Raw, &dispute); err != nil || dispute.Status != stripe.DisputeStatusLost {
				return news{}, err
			}
			return news{event.ID, dispute.PaymentIntent.ID, "refunded"}, nil
		}
		var intent stripe.PaymentIntent
		err = json.Unmarshal(event.Data.Raw, &intent)
		state := map[stripe.EventType]string{
			stripe.EventTypePaymentIntentSucceeded:     "paid",
			stripe.EventTypePaymentIntentPaymentFailed: "failed",
			stripe.EventTypePaymentIntentCanceled:      "cancelled",
		}[event.Type]
		return news{key, intent.ID, state}, err
	}
}

func TestStripesLibraryAgreesWithEveryCheck(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	config := judge.Config{Provider: shipped(t, "stripe", map[string]string{"api_version": stripe.APIVersion}), Secret: secret}
	report := requireConforms(t, config, stripeReader(webhook.ConstructEventOptions{}),
		"freshness/stale", "signature/changed-body", "signature/several-last", "accept/charge.refunded", "money/late-failure", "money/dispute-lost")
	NewWithT(t).Expect(having(report, reports.Pass)).NotTo(HaveKey("freshness/future"))
}

func TestStripesLibraryRefusesAnotherAPIVersion(t *testing.T) {
	t.Parallel()
	config := judge.Config{Provider: shipped(t, "stripe", map[string]string{"api_version": "2025-09-30.clover"}), Secret: secret}
	report := judged(t, config, false, stripeReader(webhook.ConstructEventOptions{}))
	g := NewWithT(t)
	g.Expect(having(report, reports.Fail)).To(HaveKeyWithValue("accept/valid-event", ContainSubstring("API version 2025-09-30.clover")))
	g.Expect(report.Notes).To(ContainElement(ContainSubstring("--var api_version=")))
}

func TestStripesLibraryWithoutItsToleranceFailsOnlyFreshness(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	config := judge.Config{Provider: shipped(t, "stripe", nil), Secret: secret}
	report := judged(t, config, true, stripeReader(webhook.ConstructEventOptions{IgnoreTolerance: true}))
	NewWithT(t).Expect(having(report, reports.Fail, reports.Warn)).To(And(HaveLen(2), HaveKey("freshness/stale"), HaveKey("freshness/day-old")))
}

func standardReader(verify func([]byte, http.Header) error) reader {
	return func(request *http.Request, body []byte) (news, error) {
		if err := verify(body, request.Header); err != nil {
			return news{}, err
		}
		var event struct {
			Type string
			Data struct{ ID, Status string }
		}
		err := json.Unmarshal(body, &event)
		return news{request.Header.Get(standardwebhooks.HeaderWebhookID), event.Data.ID, event.Data.Status}, err
	}
}

func TestStandardWebhooksLibraryAgreesWithEveryCheck(t *testing.T) {
	t.Parallel()
	library, err := standardwebhooks.NewWebhook(secret)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	requireConforms(t, judge.Config{Provider: shipped(t, "standard-webhooks", nil), Secret: secret}, standardReader(library.Verify),
		"freshness/stale", "freshness/future", "signature/changed-body", "signature/changed-header", "signature/several-last")
}

func TestStandardWebhooksLibraryWithAnUndecodedKeyIsDiagnosed(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	library, err := standardwebhooks.NewWebhookRaw([]byte(secret))
	g.Expect(err).NotTo(HaveOccurred())
	report := judged(t, judge.Config{Provider: shipped(t, "standard-webhooks", nil), Secret: secret}, false, standardReader(library.Verify))
	g.Expect(having(report, reports.Fail)).To(HaveKeyWithValue("accept/valid-event", ContainSubstring("without decoding it")))
}
