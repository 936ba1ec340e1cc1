package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/sink"
)

func urlBody(url string) string { return fmt.Sprintf(`{"url":%q}`, url) }

func TestBolivarRegistrationTestEventAndRotation(t *testing.T) {
	r := start(t, "bolivar", harness.Config{})
	id := r.emit(settledEvent)
	r.advance(48 * time.Hour)
	r.Expect(r.settled(id)).To(And(HaveField("Status", control.Pending), HaveField("AttemptCount", 0)))
	r.answer(409, "POST /v1/tenant/webhook/test", "")

	url := r.url + "/sandbox/webhooks"
	r.answer(200, "PUT /v1/tenant/webhook", urlBody(url+"/failing"))
	r.Expect(r.answer(200, "POST /v1/tenant/webhook/test", "").Get("[entregado,statusCode,error]").Raw).To(Equal(`[false,500,"el receptor respondió 500"]`))
	r.advance(0)
	r.answer(200, "PUT /v1/tenant/webhook", urlBody(url))
	r.Expect(r.answer(200, "POST /v1/tenant/webhook/test", "").Get("[url,entregado,statusCode,error]").Value()).To(Equal([]any{url, true, 200.0, nil}))

	rotated := r.answer(200, "POST /v1/tenant/webhook-secret/rotate", "").Get("secret").Str
	r.answer(200, "POST /v1/events/"+id+"/retry", "")
	r.Expect(named(t, "bolivar").Scheme.Verify(r.settled(id).Attempts[1].Request, dialect.Key{Secret: rotated})).To(BeTrue())
	r.Expect(r.answer(200, "GET /sandbox/webhooks", "").Get("requests.#.eventType").Raw).To(Equal(`["payment.settled","webhook.test"]`))

	r.answer(200, "PUT /v1/tenant/webhook", `{"url":null}`)
	r.Expect(r.settled(r.emit(settledEvent)).AttemptCount).To(BeZero())
}

func TestAPIKeysAndTheLiveScope(t *testing.T) {
	r := start(t, "bolivar", harness.Config{Live: true})
	r.answer(401, "GET /v1/events", "", "x-api-key", "")
	r.answer(401, "GET /sandbox/webhooks", "", "x-api-key", "nonsense")
	r.answer(200, "POST /sandbox/webhooks", "{}", "x-api-key", "")
	r.answer(200, "GET /v1/events", "")
	for _, route := range []string{"PUT /v1/tenant/webhook", "POST /v1/tenant/webhook-secret/rotate"} {
		r.Expect(r.answer(403, route, `{"url":null}`).Get("error").Str).To(Equal("insufficient_scope"))
		r.answer(200, route, `{"url":null}`, "x-api-key", "sk_live_1")
	}

	r = start(t, "bolivar", harness.Config{APIKeys: []string{"mine"}})
	r.answer(401, "GET /v1/events", "")
	r.answer(200, "POST /v1/tenant/webhook-secret/rotate", "", "x-api-key", "mine")
}

func TestBolivarListsPageByPage(t *testing.T) {
	r := start(t, "bolivar", harness.Config{})
	var want []any
	for i := range 7 {
		want = append([]any{r.emit(control.Emit{Event: "failed"})}, want...)
		r.emit(control.Emit{Event: "settled", Count: i + 1})
	}
	var got []any
	for cursor := ""; ; {
		page := r.answer(200, "GET /v1/events?status=pending&eventType=payment.failed&limit=3&cursor="+cursor, "")
		r.Expect(page.Get("data.0.payload").Exists()).To(BeFalse())
		got = append(got, page.Get("data.#.id").Value().([]any)...)
		if cursor = page.Get("nextCursor").Str; cursor == "" {
			break
		}
	}
	r.Expect(got).To(Equal(want))
	r.Expect(r.answer(200, "GET /v1/events?status=dead", "").Raw).To(MatchJSON(`{"data":[],"nextCursor":null}`))
}

func TestAPayoutLeadsToItsWebhooksAndTheLookupAgrees(t *testing.T) {
	r := start(t, "bolivar", harness.Config{}).to(harness.SinkPath)
	r.ok(r.client.SetPaymentPlan(t.Context(), control.PaymentPlan{Steps: []control.Step{
		{Event: "settled", After: control.Duration(time.Minute)}, {Event: "reversed", Variant: "reaper", After: control.Duration(time.Hour)},
	}}))
	id := r.answer(201, "POST /v1/payouts", `{"amount":"990","method":"transfer","reference":"Señal"}`).Get("id").Str
	r.Expect(r.answer(200, "GET /v1/events", "").Get("data").Raw).To(Equal("[]"), "nothing has happened yet")
	for i, status := range []string{"pending", "settled", "reversed"} {
		r.Expect(r.answer(200, "GET /v1/payments/"+id, "").Get("[status,amount,method,reference]").Value()).To(Equal([]any{status, "990", "transfer", "Señal"}))
		r.Expect(r.sandbox.Sink().List(sink.Query{PaymentID: id}).Total).To(Equal(i))
		r.advance(time.Hour)
	}
	first := r.sandbox.Sink().List(sink.Query{}).Requests[0]
	r.Expect(gjson.GetBytes(first.Body, "payload.[amount,method,reference]").Value()).To(Equal([]any{"990", "transfer", "Señal"}))
	r.Expect(r.answer(200, "GET /_control/payments/"+id, "").Get("lookups.#.outcome").Raw).To(Equal(`["pending","settled","reversed"]`))
}

func TestMagicAmounts(t *testing.T) {
	for _, c := range []struct {
		provider, route, body string
		lives                 map[int]string
	}{
		{"bolivar", "POST /v1/payouts", `{"amount":%d}`, map[int]string{
			4000: "settled/rail", 4001: "failed/rail", 4002: "", 4003: "settled/rail", 4004: "settled/rail reversed/rail", 4005: "settled/reaper", 4006: "settled/bare",
		}},
		{"bolivar", "POST /payouts", `{"amount":%d}`, map[int]string{4000: "settled/rail"}},
		{"alibanca", "POST /v2/payments", `{"amountMinor":"%d"}`, map[int]string{
			4000: "settled/default", 4001: "failed/default", 4002: "", 4007: "unknown/default settled/default", 4008: "unknown/default failed/default",
		}},
	} {
		r := start(t, c.provider, harness.Config{})
		for amount, want := range c.lives {
			created := r.answer(201, c.route, fmt.Sprintf(c.body, amount))
			var life []string
			for _, event := range must(r.client.Payment(t.Context(), created.Get("id").Str+created.Get("payload.id").Str)).Events {
				life = append(life, event.Outcome+"/"+event.Variant)
			}
			r.Expect(strings.Join(life, " ")).To(Equal(want), "%s %d", c.provider, amount)
		}
	}
}

func TestAlibancaRoutes(t *testing.T) {
	r := start(t, "alibanca", harness.Config{Options: control.Options{URLChangeDelay: new(control.Duration(time.Hour))}})
	first, second := r.url+"/_sink/first", r.url+"/_sink/second"
	r.Expect(r.answer(401, "GET /v2/me", "", "x-api-key", "").Get("[status,error.code]").Raw).To(Equal(`["error","unauthorized"]`))
	r.answer(200, "PUT /v2/webhook", urlBody(first), "x-signature", "anything")
	r.answer(200, "PUT /v2/webhook", urlBody(second))
	r.Expect(r.answer(200, "GET /v2/me", "").Get("payload.webhook.[url,pendingChange.url]").Value()).To(Equal([]any{first, second}))
	r.advance(time.Hour)
	r.Expect(r.answer(200, "GET /v2/me", "").Get("payload.webhook.[url,pendingChange]").Value()).To(Equal([]any{second, nil}))
	r.Expect(r.answer(200, "GET /v2/webhook", "").Get("[status,payload.url]").Value()).To(Equal([]any{"success", second}))

	rotated := must(r.client.SetKey(t.Context(), control.Key{})).ID
	published := must(dialect.ParseJWKS([]byte(r.answer(200, "GET /v2/webhook/keys", "", "x-api-key", "").Raw)))
	r.Expect(published).To(HaveLen(3))
	r.answer(200, "POST /v2/webhook/test", "")
	got := must(r.client.SinkRequests(t.Context(), 1, time.Minute)).Requests[0]
	r.Expect([]string{got.Path, got.Headers.Get("x-webhook-key-id"), published[0].ID}).To(Equal([]string{"/_sink/second", rotated, rotated}))
	r.Expect(named(t, "alibanca").Scheme.Verify(got.Request, published[0])).To(BeTrue())
	r.Expect(r.answer(200, "GET /v2/payments/"+got.PaymentID, "").Get("payload").Raw).To(MatchJSON(gjson.GetBytes(got.Body, "payload").Raw))
}

func TestARepeatedIdempotencyKeyGivesTheFirstAnswer(t *testing.T) {
	r := start(t, "alibanca", harness.Config{})
	answers := make([]string, 20)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() {
			_, reply := r.call("POST /v2/payments", fmt.Sprintf(`{"amountMinor":%d}`, i+1), "idempotency-key", "k1")
			answers[i] = reply.Raw
		})
	}
	group.Wait()
	r.Expect(answers).To(HaveEach(r.answer(201, "POST /v2/payments", `{}`, "idempotency-key", "k1").Raw))
	r.answer(201, "POST /v2/payments", `{"amountMinor":1}`, "idempotency-key", "k2")
	r.Expect(r.client.State(t.Context())).To(HaveField("Counts.Pending", 2))
}

func TestRepliesCanBeReshaped(t *testing.T) {
	r := start(t, "bolivar", harness.Config{Replies: map[string]json.RawMessage{
		"POST /v1/payouts": []byte(`{"data":{"monto":"${amount}","absent":"${nope}","note":"say \"${amount}"}}`),
		"error":            []byte(`{"codigo":"${error}"}`),
	}})
	r.Expect(r.answer(201, "POST /v1/payouts", `{"amount":5}`).Raw).To(MatchJSON(`{"data":{"monto":"5","absent":null,"note":"say \"${amount}"}}`))
	r.Expect(r.answer(404, "GET /v1/payments/none", "").Raw).To(MatchJSON(`{"codigo":"not_found"}`))
	r.Expect(harness.New(harness.Config{Provider: named(t, "bolivar"), Replies: map[string]json.RawMessage{"POST /v1/payout": []byte(`{}`)}})).
		Error().To(MatchError(ContainSubstring("did you mean POST /v1/payouts?")))
}

// The resolver and the dialer are fakes, so nothing is sent even if a guard is broken.
func TestDestinationGuards(t *testing.T) {
	var address atomic.Value
	var dials atomic.Int32
	fake := sender.Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(address.Load().(string))}, nil
		},
		Dial: func(context.Context, netip.AddrPort) (net.Conn, error) {
			dials.Add(1)
			return nil, net.ErrClosed
		},
	}
	const public, linkLocal = "203.0.113.9", "169.254.7.7"
	for _, c := range []struct {
		config           harness.Config
		allowed, refused string
	}{
		{harness.Config{}, "10.0.0.1", public},
		{harness.Config{AllowRemote: true}, public, linkLocal},
		{harness.Config{StrictDestinations: true}, public, "10.0.0.1"},
		{harness.Config{StrictDestinations: true, AllowRemote: true}, public, "::1"},
	} {
		c.config.Sending = fake
		r := start(t, "bolivar", c.config)
		address.Store(c.refused)
		r.Expect(r.answer(400, "PUT /v1/tenant/webhook", urlBody("https://app.test")).Get("error").Str).To(Equal("invalid_url"))
		address.Store(c.allowed)
		r.answer(map[bool]int{true: 400, false: 200}[c.config.StrictDestinations], "PUT /v1/tenant/webhook", urlBody("http://app.test"))
		r.answer(200, "PUT /v1/tenant/webhook", urlBody("https://app.test"))

		address.Store(c.refused)
		r.Expect(r.settled(r.emit(settledEvent)).Attempts[0].Failure).To(Equal(wire.Forbidden))
		r.Expect(dials.Load()).To(BeZero())
	}
}
