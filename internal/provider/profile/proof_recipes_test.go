package profile_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func failing(t *testing.T, name string, read reader) map[string]string {
	config := judge.Config{Provider: shipped(t, name, nil), Secret: secret, Only: []string{"signature"}}
	return having(judged(t, config, false, read), reports.Fail, reports.Warn)
}

func TestReceiversThatMishandleSeveralSignaturesAreCaught(t *testing.T) {
	t.Parallel()
	library := stripeReader(webhook.ConstructEventOptions{})
	keeping := func(index int) reader {
		return func(request *http.Request, body []byte) (news, error) {
			if items := strings.Split(request.Header.Get("Stripe-Signature"), ","); len(items) > 3 {
				request.Header.Set("Stripe-Signature", items[0]+","+items[1+index])
			}
			return library(request, body)
		}
	}
	for id, read := range map[string]reader{
		"signature/several-last":  keeping(0),
		"signature/several-first": keeping(1),
		"signature/several-wrong": func(request *http.Request, body []byte) (news, error) {
			if strings.Count(request.Header.Get("Stripe-Signature"), "v1=") > 1 {
				return news{}, nil
			}
			return library(request, body)
		},
	} {
		NewWithT(t).Expect(failing(t, "stripe", read)).To(And(HaveLen(1), HaveKey(id)))
	}
}

func TestReceiversThatVerifyNothingFailTheChecksOfTheirScheme(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	trusting := func(_ *http.Request, body []byte) (news, error) { return news{}, json.Unmarshal(body, new(any)) }
	g.Expect(failing(t, "mercadopago", trusting)).To(And(HaveKey("signature/changed-query"), HaveKey("signature/changed-header")))
	g.Expect(failing(t, "standard-webhooks", trusting)).To(And(HaveKey("signature/changed-header"), Not(HaveKey("signature/changed-query"))))
}

// The specification's library must refuse a changed webhook-id for that reason, and no other.
func TestAChangedHeaderIsOtherwiseAuthentic(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	library, err := standardwebhooks.NewWebhook(secret)
	g.Expect(err).NotTo(HaveOccurred())
	config := judge.Config{Provider: shipped(t, "standard-webhooks", nil), Secret: secret, Only: []string{"signature/changed-header"}}
	report := judged(t, config, false, standardReader(library.Verify))
	check := report.Checks[slices.IndexFunc(report.Checks, func(check reports.Check) bool { return check.ID == config.Only[0] })]
	g.Expect(check.Status).To(Equal(reports.Pass))
	g.Expect(string(check.Exchanges[0].Response.Body)).To(ContainSubstring(standardwebhooks.ErrNoMatchingSignature.Error()))
}

func TestTheStandInPassesEveryKindOfProfile(t *testing.T) {
	t.Parallel()
	pair, err := dialect.Scheme{Algorithm: dialect.Ed25519}.NewKey()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	pem, err := dialect.EncodePairs(pair)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	configs := map[string]judge.Config{
		"a key pair as the secret": {Provider: parse(t, edited("hmac-sha256", "ed25519")), Secret: string(pem)},
		"published keys":           {Provider: parse(t, edited("hmac-sha256", "ed25519", "", "jwks: /keys\nkey_id: {header: X-Kid}"))},
	}
	for _, name := range []string{"starter.yaml", "testdata/rivopay-v1.yaml"} {
		configs[name] = judge.Config{Provider: parse(t, string(samples(t)[name])), Secret: secret}
	}
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Rehearse puts its own receiver's probe and address in place of these.
			config.Probe, config.Listen = (&shop{}).probe, "127.0.0.1:0"
			report, _, err := rehearsal.Run(t.Context(), config, scenarios.Catalogue(config.Provider, false))
			g := NewWithT(t)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
		})
	}
}
