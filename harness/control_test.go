package harness_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	r := start(t, "bolivar", harness.Config{})
	before := must(r.client.State(t.Context()))
	huge := `{"x":"` + strings.Repeat("a", 1<<20) + `"}`
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"POST /_control/events", `{"event":`, 400, "not JSON"},
		{"POST /_control/events", `{}`, 400, "event is missing"},
		{"POST /_control/events", `{"event":"expired"}`, 400, "settled, failed, reversed"},
		{"POST /_control/events", `{"event":"settled","variant":"reeper"}`, 400, "did you mean reaper?"},
		{"POST /_control/events", `{"event":"settled","rail":"nequi"}`, 400, "no rails"},
		{"POST /_control/events", `{"event":"settled","count":10001}`, 400, "10000"},
		{"POST /_control/events", `{"event":"settled","amount":"1.000,50"}`, 400, "no separator"},
		{"POST /_control/events", `{"event":"settled","count":2,"set":{"id":"1"}}`, 409, "already an event"},
		{"POST /_control/events", huge, 413, "1 MiB"},
		{"GET /_control/events?limit=0", "", 400, "1 to 100"},
		{"GET /_control/events?cursor=x", "", 400, "cursor"},
		{"GET /_control/events?type=paid", "", 400, "payment.settled"},
		{"GET /_control/events/1", "", 404, "no event"},
		{"POST /_control/clock/advance", `{}`, 400, "by is missing"},
		{"POST /_control/clock/advance", `{"by":"-1h"}`, 400, "not a duration"},
		{"POST /_control/clock/advance", `{"by":60}`, 400, "string"},
		{"PUT /_control/faults", `{"drop":20}`, 400, "0 (never) to 1"},
		{"PUT /_control/destination", `{"url":"ftp://localhost"}`, 400, "http or https"},
		{"PATCH /_control/options", `{"timeScale":5,"backdate":true}`, 400, "nothing to back-date"},
		{"PUT /_control/payment-plan", `{"steps":[{"event":"unknown"}]}`, 400, "settled, failed, reversed"},
		{"DELETE /_control/keys", "", 400, "always signs"},
		{"GET /v1/events?limit=101", "", 400, "1 to 100"},
		{"GET /v1/events?limit=ten", "", 400, "limit"},
		{"GET /v1/events?cursor=1", "", 400, "cursor"},
		{"GET /v1/events?status=ded", "", 400, "did you mean dead?"},
		{"POST /v1/events/1/retry", "", 404, "no event"},
		{"PUT /v1/tenant/webhook", `{"uri":"http://localhost"}`, 400, "url must be"},
		{"PUT /v1/tenant/webhook", `{"url"`, 400, "not JSON"},
		{"GET /v1/tenant/webhook", "", 405, "PUT"},
		{"POST /v1/payouts", `{"amount":"-5"}`, 400, "above 0"},
		{"POST /v1/payouts", `{"amount":5,"reference":7}`, 400, "reference"},
		{"POST /v1/payouts", huge, 413, "1 MiB"},
		{"GET /v1/payouts/1", "", 404, "GET /v1/payments/{id}"},
	} {
		reply := r.answer(c.status, c.route, c.body)
		r.Expect(reply.Get("detail").Str+reply.Get("message").Str).To(ContainSubstring(c.says), c.route)
	}
	r.Expect(r.client.State(t.Context())).To(Equal(before))
}

func TestGuards(t *testing.T) {
	r := start(t, "bolivar", harness.Config{ControlToken: "t0ken"})
	bearer := []string{"Authorization", "Bearer t0ken"}
	r.answer(200, "GET /_control/health", "")
	r.answer(401, "GET /_control/keys", "")
	r.answer(200, "GET /_control/keys", "", bearer...)
	r.answer(403, "GET /_control/keys", "", append(bearer, "Host", "other.test")...)
	r.answer(200, "GET /v1/events", "", "Host", "other.test")
	for _, route := range []string{"POST /_control/reset", "POST /v1/payouts", "POST /sandbox/webhooks", "POST /_sink"} {
		r.answer(403, route, "{}", append(bearer, "Origin", "https://other.test")...)
	}
}

func TestEmitShapesTheBody(t *testing.T) {
	r := start(t, "bolivar", harness.Config{}).to(harness.SinkPath)
	sent := func(emit control.Emit) (control.Event, gjson.Result) {
		event := r.settled(r.emit(emit))
		return event, gjson.ParseBytes(event.Attempts[0].Request.Body)
	}
	_, body := sent(control.Emit{Event: "settled", Set: map[string]any{"payload.big": int64(1<<53 + 1), "payload.reference": "<b>"}, Edits: []string{"payload.amount=100"}})
	r.Expect(body.Get("payload.[big,reference,amount]").Raw).To(Equal(`[9007199254740993,"<b>","100"]`))

	const custom = "{ \"id\": \"77\",\r\n \"payload\": {\"paymentId\": \"mine\"} }"
	event, body := sent(control.Emit{Event: "failed", Body: custom, Unsigned: true})
	r.Expect([]string{event.ID, event.PaymentID, body.Raw, event.Attempts[0].Request.Headers.Get("x-signature")}).To(Equal([]string{"77", "mine", custom, ""}))

	event, _ = sent(control.Emit{Event: "settled", Body: `{"payload":{"cut`})
	r.answer(200, "GET /v1/events/"+event.ID, "")
	r.answer(200, "GET /v1/payments/"+event.PaymentID, "")

	for _, id := range []string{"a/b?c#d", `"año" 100%`, "..", "x'; DROP TABLE events;--", "nul\x00byte"} {
		_, body = sent(control.Emit{Event: "settled", PaymentID: id})
		r.Expect(body.Get("payload.paymentId").Str).To(Equal(id))
		r.Expect(r.client.Payment(t.Context(), id)).To(HaveField("Events", HaveExactElements(HaveField("PaymentID", id))))
	}
	r.Expect(r.answer(200, "GET /v1/payments/"+url.PathEscape("a/b?c#d"), "").Get("status").Str).To(Equal("settled"))
}

func TestAKnownPaymentKeepsItsKindRailAndAmount(t *testing.T) {
	r := start(t, "rivopay", harness.Config{})
	r.emit(control.Emit{Event: "payout.completed", PaymentID: "p1", Amount: "2000"})
	preview := r.answer(200, "POST /_control/events/preview", `{"event":"reversed","paymentId":"p1"}`)
	r.Expect(gjson.Get(preview.Get("body").Str, "[eventType,amount,feeCharged]").Raw).To(Equal(`["payout.reversed",2000,60]`))

	r.emit(control.Emit{Event: "settled", PaymentID: "p2", Rail: "breb"})
	r.Expect(r.client.Emit(t.Context(), control.Emit{Event: "reversed", PaymentID: "p2"})).Error().To(MatchError(ContainSubstring("only on: nequi")))
}

func TestSearchPagesPastItsBound(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	r := start(t, "bolivar", harness.Config{})
	old := r.emit(control.Emit{Event: "failed", PaymentID: "order-1", Edits: []string{"payload.reference=50%_OFF"}})
	r.emit(control.Emit{Event: "failed", Edits: []string{"payload.reference=50 is off"}})
	for range outbox.MaxScan / 1000 {
		r.emit(control.Emit{Event: "settled", Variant: "bare", Count: 1000})
	}
	only := HaveField("Events", HaveExactElements(HaveField("ID", old)))
	page := must(r.client.Events(t.Context(), control.Query{Search: "50%_off"}))
	r.Expect(page.Events).To(BeEmpty())
	for _, query := range []control.Query{{Search: "50%_off", Cursor: page.NextCursor}, {Search: "50%_off", Type: "failed"}, {Search: old}, {Search: "order-1"}, {PaymentID: "order-1"}} {
		r.Expect(r.client.Events(t.Context(), query)).To(And(only, HaveField("NextCursor", "")), "%+v", query)
	}
}

func TestTheLongPollEndsAtAChange(t *testing.T) {
	r := start(t, "bolivar", harness.Config{})
	since := r.answer(200, "GET /_control/changes", "").Get("revision").Raw
	r.Expect(r.answer(200, "GET /_control/changes?wait=10ms&since="+since, "").Get("revision").Raw).To(Equal(since))
	next := make(chan string)
	go func() {
		_, reply := r.call("GET /_control/changes?wait=1m&since="+since, "")
		next <- reply.Get("revision").Raw
	}()
	r.emit(settledEvent)
	r.Eventually(next, 30*time.Second).Should(Receive(Not(Equal(since))))
}

func TestTheManualListsEveryRouteOfTheProviders(t *testing.T) {
	for _, provider := range []string{"bolivar", "alibanca"} {
		for _, route := range must(start(t, provider, harness.Config{}).client.State(t.Context())).Provider.Routes {
			NewWithT(t).Expect(testenv.Page(t, "docs/providers/"+provider+".md")).To(ContainSubstring("`%s`", route))
		}
	}
}
