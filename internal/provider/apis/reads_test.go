package apis_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/profile"
)

func stripeReading(read string) (*providers.Provider, error) {
	return providers.Parse([]byte(strings.Replace(string(must(profile.ShippedText("stripe"))), "\nreads:\n", "\nreads:\n  - "+read+"\n  - {path: '/old/refunds/{id}', object: refund}\n", 1)), nil)
}

func TestAProfileDeclaresFurtherReads(t *testing.T) {
	r := startWith(t, harness.Config{Provider: must(stripeReading(`{path: "/v1/subscriptions/{id}", body: {id: "{id}", status: active}}` +
		"\n  - {path: /v1/prices/price_gold, body: {id: price_gold, currency: eur, unit_amount: 990}}"))})
	r.Expect(r.answer(200, "GET /v1/subscriptions/sub%22%7Bamount%7D", "").Raw).To(Equal(`{"id":"sub\"{amount}","status":"active"}`))
	session := r.answer(200, "POST /v1/checkout/sessions", "mode=payment&line_items[0][price]=price_gold&line_items[0][quantity]=2")
	r.Expect(session.Get("[amount_total,currency]").Raw).To(Equal(`[1980,"eur"]`))

	must(r.sandbox.Emit(t.Context(), control.Emit{Event: "reversed", PaymentID: "pi_1", Refund: "100", Count: 2}))
	r.Expect(r.answer(200, "GET /old/refunds/re_pi_1_1", "").Get("amount").Raw).To(Equal("100"))
	r.answer(404, "GET /old/refunds/re_pi_1_3", "")
}

func TestAReadThatCannotBeServedIsRefused(t *testing.T) {
	for read, says := range map[string]string{
		`{path: "/v1/charges/{id}", body: {}}`:           "GET /v1/charges/{id}, which is served already",
		`{path: "/v1/{id}/sessions", body: {}}`:          "served already",
		`{path: "/a/{id}/{id}", body: {}}`:               "{id} once",
		`{path: /a}`:                                     "either a body or an object",
		`{path: /a, object: charge}`:                     "needs {id}",
		`{path: "/a/{id}", object: chrage}`:              "did you mean charge",
		`{path: /a, body: {total: "{amuont}"}}`:          "did you mean {amount}",
		`{path: "https://api.example.com/a", body: {} }`: "names no host",
	} {
		_, err := stripeReading(read)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(says)), read)
	}
}
