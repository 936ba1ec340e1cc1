package harness_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/sink"
)

const wholeSchedule = 22*time.Hour + 33*time.Minute + 20*time.Second

func TestTheExactSchedule(t *testing.T) {
	r := start(t, "bolivar", harness.Config{Secret: secret}).to("/sandbox/webhooks/failing")
	id := r.emit(settledEvent)
	r.advance(wholeSchedule - time.Millisecond)
	r.Expect(r.settled(id)).To(And(HaveField("Status", control.Pending), HaveField("AttemptCount", 11)))
	r.advance(time.Millisecond)

	event := r.settled(id)
	r.Expect(event.Status).To(Equal(control.Dead))
	var waits []float64
	for i, attempt := range event.Attempts {
		r.Expect(gjson.GetBytes(attempt.Request.Body, "attempt").Raw).To(Equal(strconv.Itoa(i + 1)))
		r.Expect(named(t, "bolivar").Scheme.Verify(attempt.Request, dialect.Key{Secret: secret})).To(BeTrue())
		stamp := time.UnixMilli(must(strconv.ParseInt(attempt.Request.Headers.Get("x-timestamp"), 10, 64)))
		r.Expect(stamp).To(BeTemporally("~", attempt.StartedAt, time.Minute), "signing time is the wall clock")
		if i > 0 {
			waits = append(waits, attempt.At.Sub(event.Attempts[i-1].At).Seconds())
		}
	}
	r.Expect(waits).To(Equal([]float64{5, 15, 45, 135, 405, 1215, 3645, 10935, 21600, 21600, 21600}))

	r.Expect(r.answer(200, "POST /v1/events/retry-dead", "").Raw).To(MatchJSON(`{"requeued":1}`))
	r.advance(48 * time.Hour)
	r.Expect(r.settled(id)).To(And(HaveField("Status", control.Dead), HaveField("Attempts", HaveLen(24))))
}

func TestARunningClockReachesDeadByAdvancingOrByItself(t *testing.T) {
	r := start(t, "bolivar", harness.Config{Options: control.Options{TimeScale: new(1.0)}}).failing("500")
	id := r.emit(settledEvent)
	r.advance(wholeSchedule)
	r.Expect(r.client.Event(t.Context(), id)).To(And(HaveField("Status", control.Dead), HaveField("AttemptCount", 12)))

	r.ok(r.client.SetOptions(t.Context(), control.Options{TimeScale: new(1e6)}))
	r.Eventually(r.client.Event, "30s").WithArguments(t.Context(), r.emit(settledEvent)).Should(HaveField("Status", control.Dead))
}

func TestTheHistoryOfA500ATimeoutAndA200(t *testing.T) {
	t.Parallel()
	r := start(t, "bolivar", harness.Config{Deadline: 2 * time.Second}).failing("500,timeout,200")
	id := r.emit(control.Emit{Event: "settled", Variant: "bare", PaymentID: "p1"})
	r.advance(time.Minute)
	event := r.answer(200, "GET /v1/events/"+id, "")
	r.Expect(event.Get("{id,event_type,aggregate_type,aggregate_id,payload,status,attempts,last_error,next_attempt_at,dead_at}").Raw).To(MatchJSON(
		`{"id":"` + id + `","event_type":"payment.settled","aggregate_type":"payment","aggregate_id":"p1","payload":{"paymentId":"p1"},
		"status":"published","attempts":3,"last_error":null,"next_attempt_at":null,"dead_at":null}`))
	r.Expect(event.Get("deliveries.#.{attempt,status_code,ok,error}").Raw).To(MatchJSON(`[
		{"attempt":1,"status_code":500,"ok":false,"error":"el receptor respondió 500"},
		{"attempt":2,"status_code":null,"ok":false,"error":"timeout"},
		{"attempt":3,"status_code":200,"ok":true,"error":null}]`))
	r.Expect(event.Get("deliveries.1.duration_ms").Int()).To(BeNumerically(">=", 1900))
	r.Expect(event.Get("published_at").Time().Sub(event.Get("created_at").Time())).To(Equal(20 * time.Second))
}

func TestEveryEventOfEveryProviderArrivesSigned(t *testing.T) {
	keyless := *named(t, "alibanca")
	keyless.Name, keyless.API = "key-pair-and-no-api", dialect.API{}
	for _, provider := range append(providers.All(), &keyless) {
		t.Run(provider.Name, func(t *testing.T) {
			r := start(t, "", harness.Config{Provider: provider}).to(harness.SinkPath)
			for _, event := range provider.Events {
				for _, variant := range event.Variants {
					stored := r.settled(r.emit(control.Emit{Event: event.Name, Variant: variant.Name}))
					got := r.sandbox.Sink().List(sink.Query{NewestFirst: true, Limit: 1}).Requests[0]
					r.Expect(stored.Status).To(Equal(control.Published))
					r.Expect(got.Body).To(Equal(stored.Attempts[0].Request.Body))
					r.Expect(got.Signature).To(Equal(map[bool]sink.Signature{false: sink.Valid, true: sink.Absent}[variant.Unsigned]))
					r.Expect(r.client.Payment(t.Context(), stored.PaymentID)).To(HaveField("Outcome", string(event.Outcome)))
				}
			}
		})
	}
}

func TestOnlyTheProvidersSuccessEndsTheRetries(t *testing.T) {
	provider := named(t, "bolivar")
	provider.Delivery.Success = []int{200}
	r := start(t, "", harness.Config{Provider: provider}).failing("redirect,204,200")
	id := r.emit(settledEvent)
	r.advance(time.Hour)
	r.Expect(r.settled(id)).To(And(HaveField("Status", control.Published), HaveField("AttemptCount", 3)))
}

func TestAFrozenRetryRepeatsItsBytesThoughTheKeyChanges(t *testing.T) {
	r := start(t, "rivopay", harness.Config{NoKey: true}).failing("500,200")
	early := r.settled(r.emit(settledEvent)).ID
	must(r.client.SetKey(t.Context(), control.Key{Rail: "nequi", Secret: "first-key"}))
	signed, other := r.settled(r.emit(settledEvent)).ID, r.settled(r.emit(control.Emit{Event: "settled", Rail: "breb"})).ID
	must(r.client.SetKey(t.Context(), control.Key{Rail: "nequi"}))
	r.advance(time.Minute)

	for id, hasKey := range map[string]bool{early: false, signed: true, other: false} {
		attempts := r.settled(id).Attempts
		r.Expect(attempts[1].Request).To(Equal(attempts[0].Request))
		r.Expect(attempts[1].Request.Headers.Get("X-Webhook-Timestamp") != "").To(Equal(hasKey))
		r.Expect(named(t, "rivopay").Scheme.Verify(attempts[1].Request, dialect.Key{Secret: "first-key"})).To(Equal(hasKey))
	}
}

func TestBackdatingShowsASixMinuteOutageLosingAnEvent(t *testing.T) {
	scheme := named(t, "rivopay").Scheme
	conforming := receiver(t, func(w http.ResponseWriter, req *http.Request) {
		got := wire.Request{Headers: wire.Header(req.Header), Body: must(io.ReadAll(req.Body))}
		signed := must(scheme.Timestamp.Format.Parse(scheme.Timestamp.Place.First(got)))
		if !scheme.Verify(got, dialect.Key{Secret: secret}) || !scheme.Timestamp.Fresh(signed, time.Now()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	for _, c := range []struct {
		backdate bool
		outage   time.Duration
		want     control.Status
	}{{false, 6 * time.Minute, control.Published}, {true, time.Minute, control.Published}, {true, 6 * time.Minute, control.Dead}} {
		r := start(t, "rivopay", harness.Config{Secret: secret, Options: control.Options{Backdate: &c.backdate}}).failing("503")
		id := r.emit(settledEvent)
		r.advance(c.outage)
		r.ok(r.client.SetDestination(t.Context(), control.Destination{URL: conforming}))
		r.advance(24 * time.Hour)
		r.Expect(r.settled(id).Status).To(Equal(c.want), "%+v", c)
	}
}

func TestAnOldSecretSignsTooWhileItOverlaps(t *testing.T) {
	provider := named(t, "standard-webhooks")
	r := start(t, "", harness.Config{Provider: provider}).to(harness.SinkPath)
	old := dialect.Key{Secret: must(r.client.Keys(t.Context())).Keys[0].Secret}
	current := dialect.Key{Secret: must(r.client.SetKey(t.Context(), control.Key{})).Secret}
	for _, overlapping := range []bool{true, false} {
		request := r.settled(r.emit(settledEvent)).Attempts[0].Request
		r.Expect(provider.Scheme.Verify(request, current)).To(BeTrue())
		r.Expect(provider.Scheme.Verify(request, old)).To(Equal(overlapping))
		r.advance(provider.Scheme.Overlap)
	}
}

func TestAHangingRailHoldsUpNoOtherAndResetCutsItOff(t *testing.T) {
	r := start(t, "rivopay", harness.Config{Deadline: 10 * time.Minute}).failing("timeout")
	r.ok(r.client.SetDestination(t.Context(), control.Destination{Rail: "breb", URL: r.url + harness.SinkPath}))
	r.emit(control.Emit{Event: "settled", Rail: "nequi", Count: 1500})
	r.emit(control.Emit{Event: "settled", Rail: "breb"})
	r.Expect(r.client.SinkRequests(t.Context(), 1, time.Minute)).To(HaveField("Total", 1))

	r.ok(r.client.Reset(t.Context()))
	r.Expect(r.to(harness.SinkPath).settled(r.emit(settledEvent))).To(And(HaveField("Status", control.Published), HaveField("AttemptCount", 1)))
	r.Expect(r.client.State(t.Context())).To(HaveField("Counts", control.Counts{Published: 1}))
}

func TestARetryDuringAnAttemptIsStillOwed(t *testing.T) {
	arrived, proceed := make(chan struct{}, 2), make(chan struct{})
	r := start(t, "bolivar", harness.Config{Deadline: time.Minute, URL: receiver(t, func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-proceed
	})})
	id := r.emit(settledEvent)
	<-arrived
	r.ok(r.client.Retry(t.Context(), id))
	close(proceed)
	r.Expect(r.settled(id)).To(And(HaveField("Status", control.Published), HaveField("Attempts", HaveLen(2))))
}

func TestCredentialsAreSentButNotKept(t *testing.T) {
	seen := make(chan string, 2)
	url := receiver(t, func(w http.ResponseWriter, req *http.Request) {
		seen <- req.Header.Get("X-Gate") + " " + req.URL.Query().Get("token")
		w.WriteHeader(http.StatusBadGateway)
	})
	r := start(t, "rivopay", harness.Config{
		Secret: "hush-key", URL: url + "?token=hush-query", Sending: sender.Options{Headers: wire.Header{"X-Gate": {"hush-header"}}},
	})
	r.emit(settledEvent)
	r.advance(5 * time.Second)
	r.Expect([]string{<-seen, <-seen}).To(HaveEach("hush-header hush-query"))
	r.Expect(r.answer(200, "GET /_control/events", "").Raw + r.answer(200, "GET /_control/state", "").Raw).NotTo(ContainSubstring("hush"))
}

func TestFaults(t *testing.T) {
	with := func(faults control.Faults) *rig {
		r := start(t, "bolivar", harness.Config{}).to(harness.SinkPath)
		r.ok(r.client.SetFaults(t.Context(), faults))
		return r
	}
	t.Run("duplicate", func(*testing.T) {
		r := with(control.Faults{Duplicate: 1})
		attempts := r.settled(r.emit(settledEvent)).Attempts
		r.Expect(attempts).To(HaveExactElements(HaveField("Fault", ""), And(HaveField("Fault", "duplicate"), HaveField("Request", attempts[0].Request))))
		r.Expect(r.sandbox.Sink().List(sink.Query{}).Total).To(Equal(2))
	})
	t.Run("drop, then switched off", func(*testing.T) {
		r := with(control.Faults{Drop: 1})
		id := r.settled(r.emit(settledEvent)).ID
		r.Expect(r.sandbox.Sink().List(sink.Query{}).Total).To(BeZero())
		r.ok(r.client.SetFaults(t.Context(), control.Faults{}))
		r.advance(5 * time.Second)
		r.Expect(r.settled(id).Attempts).To(HaveExactElements(HaveField("Fault", "drop"), HaveField("OK", true)))
	})
	t.Run("delay", func(*testing.T) {
		r := with(control.Faults{Delay: 1})
		id := r.emit(settledEvent)
		r.advance(time.Hour)
		event := r.settled(id)
		r.Expect(event.Attempts[0].At.Sub(event.CreatedAt)).To(Equal(30 * time.Second))
	})
	t.Run("reorder", func(*testing.T) {
		r := with(control.Faults{Reorder: 1})
		for _, event := range []string{"settled", "reversed", "failed"} {
			r.settled(r.emit(control.Emit{Event: event}))
		}
		r.advance(10 * time.Second)
		r.Expect(r.answer(200, "GET /_control/sink", "").Get("requests.#.eventType").Raw).To(MatchJSON(`["payment.reversed","payment.settled","payment.failed"]`))
	})
	t.Run("API errors and slowness", func(*testing.T) {
		r := with(control.Faults{APIError: 1, APIErrorStatus: 429, APISlow: 1, APISlowBy: control.Duration(50 * time.Millisecond)})
		r.emit(control.Emit{Event: "settled", PaymentID: "p1"})
		began := time.Now()
		r.answer(429, "GET /v1/payments/p1", "")
		r.Expect(time.Since(began)).To(BeNumerically(">=", 50*time.Millisecond))
		r.Expect(r.client.Payment(t.Context(), "p1")).To(HaveField("Lookups", HaveExactElements(HaveField("Status", 429))))
	})
	t.Run("a seed strikes the same events", func(t *testing.T) {
		struck := func(seed uint64) string {
			r := with(control.Faults{Seed: seed, Drop: 0.5})
			r.settled(r.emit(control.Emit{Event: "settled", Count: 100}))
			return r.answer(200, "GET /_control/events?limit=100", "").Get("events.#.status").Raw
		}
		first, g := struck(7), NewWithT(t)
		g.Expect(struck(7)).To(Equal(first))
		g.Expect(struck(8)).NotTo(Equal(first))
		g.Expect(strings.Count(first, "pending")).To(BeNumerically("~", 50, 15))
	})
}
