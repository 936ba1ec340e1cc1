package scenarios_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

func answering(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
	}
}

func hanging(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func TestARefusedValidEventIsOneFindingWithItsCause(t *testing.T) {
	testenv.Slow(t)
	for says, c := range map[string]struct {
		provider string
		handler  http.HandlerFunc
	}{
		`redirects to "/login"`:  {"bolivar", answering(302, "Location", "/login")},
		"no route has this path": {"bolivar", answering(404)},
		"does not take POST":     {"bolivar", answering(405)},
		"Content-Type":           {"rivopay", answering(415)},
		"CSRF":                   {"rivopay", answering(419)},
		"kept answering 429":     {"rivopay", answering(429)},
		"clock is":               {"bolivar", answering(401, "Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))},
		"cannot be seen":         {"bolivar", answering(401)},
		"never fetched":          {"alibanca", answering(401)},
		"failed while handling":  {"rivopay", answering(500)},
		"in time, twice":         {"bolivar", hanging},
		"closed the connection":  {"bolivar", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			report := against(t, c.provider, c.handler, func(config *judge.Config) { config.Provider.Delivery.Deadline = time.Second })
			g.Expect(report.Checks[0]).To(And(HaveField("Status", reports.Fail), HaveField("Finding", ContainSubstring(says))))
			g.Expect(report.Count(reports.Skip)).To(Equal(len(report.Checks) - 1))
			g.Expect(report.Error).To(BeEmpty())
		})
	}
}

// inFrontOf puts a misbehaviour before a correct receiver. It gets each request's number, from 1,
// and reports whether it has answered.
func inFrontOf(t *testing.T, misbehave func(int64, http.ResponseWriter, *http.Request) bool) http.Handler {
	correct := newRig(t, reference.Config{Provider: "rivopay"}).receiver
	var count atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !misbehave(count.Add(1), w, r) {
			correct.ServeHTTP(w, r)
		}
	})
}

func TestAColdStartAndARateLimitAreNoFault(t *testing.T) {
	t.Parallel()
	report := against(t, "rivopay", inFrontOf(t, func(n int64, w http.ResponseWriter, r *http.Request) bool {
		switch {
		case n == 1:
			hanging(w, r)
		case n%15 == 0:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			return false
		}
		return true
	}), func(config *judge.Config) { config.Provider.Delivery.Deadline = 2 * time.Second })
	NewWithT(t).Expect(with(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
}

func TestAPassingErrorIsNotBlamedOnASigningMistake(t *testing.T) {
	t.Parallel()
	for errors := range int64(7) {
		report := against(t, "rivopay", inFrontOf(t, func(n int64, w http.ResponseWriter, _ *http.Request) bool {
			if n <= errors {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return n <= errors
		}), func(config *judge.Config) { config.Only = []string{valid} })
		NewWithT(t).Expect(report.Checks[0].Status).To(Equal(reports.Pass), "after %d errors: %s", errors, report.Checks[0].Finding)
	}
}

func TestAReceiverThatDiesIsOneFinding(t *testing.T) {
	t.Parallel()
	var dead atomic.Bool
	report := against(t, "rivopay", inFrontOf(t, func(_ int64, _ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("X-Webhook-Signature") == "" || dead.Load() {
			dead.Store(true)
			panic(http.ErrAbortHandler)
		}
		return false
	}), nil)
	g := NewWithT(t)
	g.Expect(with(report, reports.Warn)).To(Equal([]string{"signature/unsigned"}))
	g.Expect(with(report, reports.Fail)).To(Equal([]string{"accept/valid-event-again"}))
	g.Expect(result(report, "signature/wrong-key").Status).To(Equal(reports.Skip))
}

func TestASilentReceiverWithTheWrongKeyIsDiagnosedByEffect(t *testing.T) {
	t.Parallel()
	report := newRig(t, reference.Config{Provider: "rivopay", Style: reference.Style{Refuse: 200}, Defects: []reference.Defect{reference.KeyHexDecoded}}).hurry().run(t)
	NewWithT(t).Expect(report.Checks[0]).To(And(HaveField("Status", reports.Fail), HaveField("Finding", ContainSubstring("hex-decodes"))))
}

func TestAProbeThatCannotBeTrustedIsASetUpError(t *testing.T) {
	testenv.Slow(t)
	var calls atomic.Int64
	for says, distort := range map[string]func(real probe.Reading, id string) (probe.Reading, error){
		"never moved": func(probe.Reading, string) (probe.Reading, error) { return probe.Reading{State: "pending"}, nil },
		"no such table": func(probe.Reading, string) (probe.Reading, error) {
			return probe.Reading{}, errors.New("no such table")
		},
		"does not read one payment alone": func(real probe.Reading, _ string) (probe.Reading, error) {
			if real.Effects > 0 {
				calls.Store(1)
			}
			return probe.Reading{Effects: int(calls.Load()), Counted: true}, nil
		},
		"no id or time in it": func(real probe.Reading, id string) (probe.Reading, error) {
			if real.State != "" {
				real.State += id
			}
			return real, nil
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			report := distorted(t, reference.Config{Provider: "rivopay"}, distort)
			g.Expect(report.Error).To(ContainSubstring(says))
			g.Expect(with(report, reports.Pass, reports.Fail, reports.Warn)).To(BeEmpty())
		})
	}
}

func distorted(t *testing.T, receiver reference.Config, distort func(probe.Reading, string) (probe.Reading, error)) *reports.Report {
	r := newRig(t, receiver).hurry()
	real := r.config.Probe
	r.config.Probe = func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		reading, err := real(ctx, payment)
		if err != nil {
			return reading, err
		}
		return distort(reading, payment.ID)
	}
	return r.run(t)
}

func TestHalfAProbeLeavesTheOtherHalfUnobserved(t *testing.T) {
	for name, c := range map[string]struct {
		defect     reference.Defect
		keep       func(probe.Reading) probe.Reading
		unobserved string
	}{
		"state alone": {reference.NoDedupe, func(r probe.Reading) probe.Reading { return probe.Reading{State: r.State} }, "duplicate/once-repeat"},
		"count alone": {reference.LastWriteWins, func(r probe.Reading) probe.Reading { return probe.Reading{Effects: r.Effects, Counted: true} }, "order/late-settlement"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			report := distorted(t, reference.Config{Provider: "bolivar", Defects: []reference.Defect{c.defect}, Style: reference.Style{NoRowOnFailure: true}},
				func(reading probe.Reading, _ string) (probe.Reading, error) { return c.keep(reading), nil })
			g.Expect(with(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
			g.Expect(with(report, reports.Unobserved)).To(ContainElement(c.unobserved))
		})
	}
}

func TestADoubleCreditTellsItsStory(t *testing.T) {
	t.Parallel()
	r := newRig(t, reference.Config{Provider: "bolivar", Defects: []reference.Defect{reference.DedupesOnBody}})
	r.config.Only = []string{"duplicate/once-retry"}
	NewWithT(t).Expect(result(r.run(t), "duplicate/once-retry").Story).To(Equal([]string{
		"Sent payment.settled: 200 OK", `The probe read state "paid" and 1 effect, with a balance of -1275000`,
		"Sent attempt 2 of payment.settled: 200 OK", `The probe read state "paid" and 2 effects, with a balance of -2550000`,
	}))
}

func TestTheDatabaseIsMendedAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	r := newRig(t, reference.Config{Provider: "rivopay"})
	ctx, interrupt := context.WithCancel(t.Context())
	mended := false
	r.config.Only = []string{"confirm/failed-write"}
	r.config.Fault = func(context.Context) error { interrupt(); return nil }
	r.config.Recover = func(ctx context.Context) error { mended = ctx.Err() == nil; return nil }
	report := r.runIn(ctx, t)
	g := NewWithT(t)
	g.Expect(mended).To(BeTrue())
	g.Expect(report.Error).To(Equal("interrupted"))
	g.Expect(report.Verdict).To(Equal(reports.VerdictPartial))
}

func TestSecretsThatAReceiverEchoesStayOutOfTheReport(t *testing.T) {
	t.Parallel()
	report := against(t, "bolivar", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintln(w, "expected key", secrets["bolivar"], r.Header.Get("X-Auth-Token"), r.URL.RawQuery)
	}), func(config *judge.Config) {
		config.URL = strings.Replace(config.URL, "://", "://ana:hunter22@", 1) + "?token=t0ps3cret"
		config.Sender.Headers = wire.Header{"X-Auth-Token": {"Bearer abcd1234"}}
	})
	text, err := json.Marshal(report)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	all := string(text) + string(report.Checks[0].Exchanges[0].Response.Body)
	g.Expect(all).To(ContainSubstring("expected key REDACTED"))
	for _, secret := range []string{secrets["bolivar"], "hunter22", "t0ps3cret", "abcd1234"} {
		g.Expect(all).NotTo(ContainSubstring(secret))
	}
}
