package load

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

func TestEveryProviderGetsDistinctEventsThatVerify(t *testing.T) {
	t.Parallel()
	for _, provider := range providers.All() {
		t.Run(provider.Name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			var run atomic.Pointer[Run]
			receiver := rehearsal.New(rehearsal.Config{Provider: provider, Keys: func() []dialect.Key { return []dialect.Key{run.Load().Key} }})
			defer receiver.Close()
			var mutex sync.Mutex
			events, payments, requests := map[string]bool{}, map[string]bool{}, 0
			r := newRig(t, provider.Name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				mutex.Lock()
				events[provider.Rules.DedupeKey.From(wire.Request{URL: r.RequestURI, Headers: wire.Header(r.Header), Body: body})] = true
				payments[provider.PaymentIDIn(body)] = true
				requests++
				mutex.Unlock()
				r.Body = io.NopCloser(bytes.NewReader(body))
				receiver.ServeHTTP(w, r)
			}))
			key, err := provider.Scheme.NewKey()
			g.Expect(err).NotTo(HaveOccurred())
			r.config.Secret, r.options.Count = key.Secret, 100
			run.Store(r.start())
			report := r.finish(run.Load())
			g.Expect(report.Errors).To(BeEmpty())
			g.Expect(report.Accepted).To(BeEquivalentTo(100))
			g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
			g.Expect(events).To(HaveLen(requests)) // the opening settlement may have several
			g.Expect(payments).To(HaveLen(1 + 100))
			g.Expect(report.MadeAhead > 0).To(Equal(provider.Scheme.Algorithm == dialect.RSASHA256))
		})
	}
}

// The reference receivers share no code with the signer, and read each payment back.
func TestTheReferenceReceiversLoseNothing(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]reference.Config{
		"bolivar":  {Provider: "bolivar", Secret: secret, Style: reference.Style{FollowsLookup: true}},
		"alibanca": {Provider: "alibanca", Style: reference.Style{Lag: 20 * time.Millisecond, ShowReceived: true}},
		"no-key":   {Provider: "rivopay", NoKey: true},
		"prepared": {Provider: "bolivar", Secret: secret, Style: reference.Style{KnownPaymentsOnly: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			receiver, err := reference.New(config)
			g.Expect(err).NotTo(HaveOccurred())
			defer receiver.Close()
			r := newRig(t, config.Provider, receiver)
			via, _ := sender.New(sender.Options{})
			r.config.Probe, _ = probe.URL(via, r.config.URL[:len(r.config.URL)-len("webhook")]+"probe/{id}", probe.DefaultPaths())
			if config.Style.KnownPaymentsOnly {
				r.config.Prepare, _ = probe.PrepareURL(via, r.config.URL[:len(r.config.URL)-len("webhook")]+"prepare/{id}")
			}
			r.config.Secret, r.config.NoKey, r.config.Settle = config.Secret, config.NoKey, 10*time.Second
			r.options.Count, r.options.Rate, r.options.Sample = 60, 500, 20
			run := r.start()
			receiver.SetAPIBase(run.API.URL)
			report := r.finish(run)
			g.Expect(report.Accepted).To(BeEquivalentTo(60))
			g.Expect(report.Sample).To(Equal(&Sample{Size: 20, Lost: []string{}, Doubled: []string{}}))
			g.Expect(statuses(report)).To(HaveKeyWithValue("load/loss", reports.Pass))
		})
	}
}

func TestAStallCountsAgainstEveryEventThatItHeldUp(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	r := newRig(t, "bolivar", numbered(func(n int64, _ http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			time.Sleep(time.Second)
		}
	}))
	r.options.Connections, r.options.Rate, r.options.Count, r.options.MaxP99 = 1, 80, 40, 900*time.Millisecond
	report := r.run()
	g.Expect(report.Sent).To(BeEquivalentTo(40))
	// All were due in the stall's first half. Timed from when they left, only one would be slow.
	g.Expect(report.Latency.P50).To(BeNumerically(">", 700))
	g.Expect(report.Answer.P50).To(BeNumerically("<", report.Latency.P50-490))
	g.Expect(report.WaitShare).To(BeNumerically(">", 0.95))
	g.Expect(statuses(report)).To(HaveKeyWithValue("load/p99", reports.Fail))
}

func TestAReceiverThatNeverAnswersEndsTheRunWithEveryEventLate(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	r := newRig(t, "bolivar", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	r.config.Provider.Delivery.Deadline = 600 * time.Millisecond
	r.options.Rate, r.options.Duration = mostRate, 100*time.Millisecond
	report := r.run()
	g.Expect(report.Sent + report.Unsent).To(BeEquivalentTo(100_000))
	g.Expect(report.Late).To(BeEquivalentTo(100_000))
	g.Expect(report.Errors).To(ConsistOf(HaveField("Kind", "timeout")))
	g.Expect(report.FellBehind).To(BeTrue())
	g.Expect(statuses(report)).To(HaveKeyWithValue("load/deadline", reports.Fail))
}

func TestErrorsAreCountedByKindAndJudgedByShare(t *testing.T) {
	t.Parallel()
	for allowed, want := range map[Share]reports.Status{0.29: reports.Fail, 0.3: reports.Pass} {
		g := NewWithT(t)
		r := newRig(t, "bolivar", numbered(func(n int64, w http.ResponseWriter, _ *http.Request) {
			switch n % 10 {
			case 1, 2:
				http.Error(w, "pool full \x1b[2J "+secret, http.StatusServiceUnavailable)
			case 3:
				panic(http.ErrAbortHandler)
			}
		}))
		r.options.Count, r.options.MaxErrors = 100, allowed
		report := r.run()
		g.Expect(report.Errors).To(HaveExactElements(
			And(HaveField("Status", 503), HaveField("Count", int64(20)), HaveField("Example", `503 Service Unavailable: pool full \x1b[2J REDACTED`)),
			And(HaveField("Kind", "dropped"), HaveField("Count", int64(10))),
		))
		g.Expect(report.PerSecond).To(BeNumerically("~", 70/report.Seconds, report.PerSecond/100))
		g.Expect(statuses(report)).To(HaveKeyWithValue("load/errors", want))
	}
}

func TestAnInterruptGivesWhatWasMeasured(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	r := newRig(t, "bolivar", numbered(func(n int64, _ http.ResponseWriter, r *http.Request) {
		if n > 20 {
			_, _ = io.Copy(io.Discard, r.Body)
			interrupt()
			<-r.Context().Done()
		}
	}))
	r.options.Connections, r.options.Duration = 1, time.Hour
	report, err := r.start().Run(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Error).To(Equal("interrupted"))
	g.Expect([]int64{report.Sent, report.Accepted}).To(HaveEach(int64(20)))
	g.Expect(report.Verdict).To(Equal(reports.VerdictPartial))
}

func TestARefusedFirstEventStopsTheLoad(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	r := newRig(t, "bolivar", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	_, err := r.start().Run(t.Context())
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("refused a valid event (401 Unauthorized)")))
	NewWithT(t).Expect(requests.Load()).To(BeEquivalentTo(1))
}

func TestAFlatOutRunEndsWithTheEventsSignedAhead(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	run := newRig(t, "alibanca", http.NotFoundHandler()).start()
	defer run.Close()
	plan := newSchedule(0, 20*time.Millisecond, 0)
	stock, err := run.source.ahead(t.Context(), &plan, run.watch)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stock).NotTo(BeEmpty())
	g.Expect(plan.events).To(BeEquivalentTo(len(stock)))
}

func TestAnEventMadeAheadIsSignedAgainBeforeItGoesStale(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	run := newRig(t, "bolivar", http.NotFoundHandler()).start()
	defer run.Close()
	scheme, then := run.Provider.Scheme, time.Now()
	made, err := run.source.make(t.Context(), then)
	g.Expect(err).NotTo(HaveOccurred())
	for age, signedAt := range map[time.Duration]time.Time{time.Minute: then, 4 * time.Minute: then.Add(4 * time.Minute)} {
		e, err := run.source.refresh(made, then.Add(age))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(scheme.Timestamp.Place.First(e.request)).To(Equal(scheme.Timestamp.Format.Format(signedAt)))
		g.Expect(scheme.Verify(e.request, run.Key)).To(BeTrue())
	}
}
