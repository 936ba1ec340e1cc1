package profile_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85/webhook"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func TestOnlyStripesTestEventsEndInAFakeSignature(t *testing.T) {
	g, provider := NewWithT(t), shipped(t, "stripe", nil)
	for live, form := range map[bool]string{false: `^t=\d+,v1=[0-9a-f]{64},v0=[0-9a-f]{64}$`, true: `^t=\d+,v1=[0-9a-f]{64}$`} {
		payment := provider.NewPayment("", "", "")
		payment.Live = live
		settled, _ := provider.EventFor(books.Settled, "")
		told, err := provider.Tell(payment, dialect.Happening{Event: settled})
		g.Expect(err).NotTo(HaveOccurred())
		request, err := provider.Attempt("http://localhost/", told.Lead, dialect.Turn{Number: 1, Keys: []dialect.Key{{Secret: secret}}})
		g.Expect(request.Headers.Get("Stripe-Signature"), err).To(MatchRegexp(form))
		g.Expect(webhook.ValidatePayload(request.Body, request.Headers.Get("Stripe-Signature"), secret)).To(Succeed())
	}
}

func TestAVerifierThatReadsStripesLastItemIsToldSo(t *testing.T) {
	t.Parallel()
	library := stripeReader(webhook.ConstructEventOptions{})
	lastItem := func(request *http.Request, body []byte) (news, error) {
		items := strings.Split(request.Header.Get("Stripe-Signature"), ",")
		_, last, _ := strings.Cut(items[len(items)-1], "=")
		request.Header.Set("Stripe-Signature", items[0]+",v1="+last)
		return library(request, body)
	}
	report := judged(t, judge.Config{Provider: shipped(t, "stripe", nil), Secret: secret}, false, lastItem)
	NewWithT(t).Expect(having(report, reports.Fail)).To(HaveKeyWithValue("accept/valid-event", ContainSubstring("misled by the v0= item")))
}

func TestProvidersSendTheirOwnUserAgents(t *testing.T) {
	for name, agent := range map[string]string{"stripe": "Stripe/1.0 (+https://stripe.com/docs/webhooks)", "mercadopago": "MercadoPago WebHook v1.0 payment"} {
		NewWithT(t).Expect(firstRequest(t, shipped(t, name, nil), dialect.Key{Secret: secret}).Headers.Get("User-Agent")).To(Equal(agent))
	}
}

func TestJSONMayBeSentUnderAnotherNameThanAForms(t *testing.T) {
	request := firstRequest(t, parse(t, edited("", "headers: {content-type: text/plain}")), dialect.Key{Secret: secret})
	NewWithT(t).Expect(request.Headers.Values("Content-Type")).To(Equal([]string{"text/plain"}))
}

func TestRealNotificationsOfMercadoPagoAgreeWithItsProfile(t *testing.T) {
	for _, c := range []struct{ id, requestID, ts, signed string }{
		{"42", "r-1", "1790000000", "id:42;request-id:r-1;ts:1790000000;"},
		{"42", "r-1", "1790000000250", "id:42;request-id:r-1;ts:1790000000250;"},
		{"42", "", "1790000000", "id:42;ts:1790000000;"},
		{"", "r-1", "1790000000", "request-id:r-1;ts:1790000000;"},
		{"ORD01JQ", "r-1", "1790000000", "id:ORD01JQ;request-id:r-1;ts:1790000000;"},
	} {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(c.signed))
		request := wire.Request{URL: "/hook?data.id=" + c.id, Body: []byte(`{"data":{"id":"42"}}`), Headers: wire.Header{
			"X-Request-Id": {c.requestID}, "X-Signature": {"ts=" + c.ts + ",v1=" + hex.EncodeToString(mac.Sum(nil))},
		}}
		for _, unit := range []string{"unix-seconds", "unix-milliseconds"} {
			g, provider := NewWithT(t), shipped(t, "mercadopago", map[string]string{"ts": unit})
			g.Expect(profile.Compare(provider, request, []dialect.Key{{Secret: secret}})).NotTo(ContainElement(HaveField("Agreement", profile.Wrong)), c.signed)
			g.Expect(provider.Scheme.Timestamp.Parse(c.ts)).To(BeTemporally("~", time.Unix(1790000000, 0), time.Second))
		}
	}
}

func TestMercadoPagosIDsStatusesAndWaits(t *testing.T) {
	g, provider := NewWithT(t), shipped(t, "mercadopago", nil)
	payment := provider.Named(provider.NewPayment("", "", ""), "ORD-1")
	for name, detail := range map[string]string{"pending": "pending_waiting_payment", "in_process": "pending_contingency"} {
		event, _ := provider.Event(name)
		told, err := provider.Tell(payment, dialect.Happening{Event: event})
		g.Expect(gjson.GetBytes(provider.RecordAfter(told.Lead), "[id,external_reference,status,status_detail]").Value(), err).
			To(HaveExactElements(BeNumerically(">", 0), "ORD-1", name, detail))
	}
	g.Expect(provider.Delivery.Waits[:3]).To(Equal([]time.Duration{15 * time.Minute, 15 * time.Minute, 6 * time.Hour}))
}

func TestAReceiverOfMercadoPagosOtherUnitIsNotBlamed(t *testing.T) {
	t.Parallel()
	for sent, taken := range map[dialect.TimeFormat]dialect.TimeFormat{dialect.UnixSeconds: dialect.UnixMillis, dialect.UnixMillis: dialect.UnixSeconds} {
		g, provider := NewWithT(t), shipped(t, "mercadopago", map[string]string{"ts": string(sent)})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			request := wire.Request{URL: r.RequestURI, Headers: wire.Header(r.Header)}
			signed, _ := taken.Parse(provider.Scheme.Timestamp.Place.First(request))
			if !provider.Scheme.Verify(request, dialect.Key{Secret: secret}) || time.Since(signed).Abs() > time.Hour {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		defer server.Close()
		plan, err := judge.Start(t.Context(), judge.Config{Provider: provider, Secret: secret, URL: server.URL}, scenarios.Catalogue(provider, false))
		g.Expect(err).NotTo(HaveOccurred())
		report := plan.Run(t.Context())
		g.Expect(report.Error).To(HaveSuffix("--var ts=" + string(taken)))
		g.Expect(having(report, reports.Fail, reports.Warn)).To(BeEmpty())
	}
}

func TestTheStandInForMercadoPagoDoesNotDedupeOnTheNotification(t *testing.T) {
	g, provider := NewWithT(t), shipped(t, "mercadopago", nil)
	var record atomic.Value
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(record.Load().([]byte)) }))
	defer api.Close()
	receiver := rehearsal.New(rehearsal.Config{Provider: provider, Keys: func() []dialect.Key { return nil }, APIBase: func() string { return api.URL }})
	defer receiver.Close()
	payment := provider.NewPayment("42", "", "")
	for _, outcome := range []books.Outcome{books.Settled, books.Reversed} {
		event, _ := provider.EventFor(outcome, "")
		told, err := provider.Tell(payment, dialect.Happening{Event: event, EventID: "7"})
		g.Expect(err).NotTo(HaveOccurred())
		payment = told.Lead.Payment
		record.Store(provider.RecordAfter(told.Lead))
		receiver.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(told.Lead.Body)))
		g.Eventually(receiver.Probe, time.Minute).WithArguments(t.Context(), probe.Payment{ID: "42"}).Should(HaveField("State", string(outcome)))
	}
}

func TestOnlyAReportOnAJWKSAsksThatItsCacheExpire(t *testing.T) {
	const keyPair = "algorithm: ed25519"
	for text, published := range map[string]bool{
		edited("algorithm: hmac-sha256", keyPair, "", "jwks: /keys\nkey_id: {header: X-Key}"): true, small: false,
	} {
		config := judge.Config{Provider: parse(t, text), KeyDir: t.TempDir(), Listen: "127.0.0.1:0", Only: []string{"signature/unsigned"}}
		if !published {
			config.Secret = secret
		}
		report := judged(t, config, false, func(*http.Request, []byte) (news, error) { return news{}, nil })
		NewWithT(t).Expect(strings.Contains(strings.Join(report.ReviewByHand, " "), "A cached JWKS expires")).To(Equal(published))
	}
}
