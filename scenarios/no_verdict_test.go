package scenarios_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/judging/probe"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// Each receiver in this file is correct, and something else is in trouble.

func TestNginxsRateLimitOnlySlowsTheRun(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	cases := []string{"with a probe", "answers alone"}
	each(t, cases, func(t *testing.T, name string) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay"})
		address, logs := testenv.Nginx(t, "access_log off; limit_req_zone $server_port zone=all:1m rate=40r/s;", "limit_req zone=all burst=5 nodelay; proxy_pass "+r.base+";")
		if r.at(t, "http://"+address); name == "answers alone" {
			r.config.Probe = nil
		}
		report := r.run(t)
		g.Expect(report.Error).To(BeEmpty())
		g.Expect(with(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty(), "%q", unpassed(report))
		g.Expect(os.ReadFile(filepath.Join(logs, "error.log"))).To(ContainSubstring("limiting requests"))
	})
}

func TestFive502sInARowAreWaitedOut(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []int64{1, 4, 45, 110}, func(t *testing.T, from int64) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "bolivar"})
		var events atomic.Int64
		report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/webhook" {
				if n := events.Add(1); from <= n && n < from+5 {
					http.Error(w, "<h1>502 Bad Gateway</h1>", http.StatusBadGateway)
					return
				}
			}
			r.receiver.ServeHTTP(w, request)
		}).run(t)
		g.Expect(unpassed(report)).To(BeEmpty())
		g.Expect(events.Load()).To(BeNumerically(">", from+5))
	})
}

func TestAProbeThatBreaksPartwayIsNoVerdict(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	answers := map[string]http.HandlerFunc{
		"404":         http.NotFound,
		"maintenance": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "maintenance") },
	}
	each(t, []string{"404 6", "404 120", "maintenance 6", "maintenance 120"}, func(t *testing.T, name string) {
		var answer string
		var after int64
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "bolivar"}).hurry()
		g.Expect(fmt.Sscan(name, &answer, &after)).To(Equal(2))
		var events atomic.Int64
		report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/webhook" {
				events.Add(1)
			} else if events.Load() > after {
				answers[answer](w, request)
				return
			}
			r.receiver.ServeHTTP(w, request)
		}).run(t)
		g.Expect(with(report, reports.Fail, reports.Warn)).To(BeEmpty(), "%q", unpassed(report))
		g.Expect(report.Error).To(ContainSubstring("the probe stopped working partway"))
	})
}

func TestASandboxThatAlsoSettlesTheOrdersIsNoVerdict(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []time.Duration{0, 20 * time.Millisecond, 200 * time.Millisecond}, func(t *testing.T, delay time.Duration) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay", Style: ref.Style{Lag: 100 * time.Millisecond}}).asShop(t)
		sandbox, err := harness.New(harness.Config{Provider: r.config.Provider, URL: r.config.URL, Secret: r.config.Secret})
		g.Expect(err).NotTo(HaveOccurred())
		defer sandbox.Close()
		prepare := r.config.Prepare
		r.config.Prepare = func(ctx context.Context, proposed probe.Payment) (probe.Payment, error) {
			order, err := prepare(ctx, proposed)
			if err == nil {
				_, err = sandbox.Emit(ctx, control.Emit{Event: "settled", PaymentID: order.ID, Reference: order.Reference, Amount: order.Amount, After: control.Duration(delay)})
			}
			return order, err
		}
		report := r.run(t)
		g.Expect(with(report, reports.Fail, reports.Warn)).To(BeEmpty(), "%q", unpassed(report))
		g.Expect(report.Error).To(ContainSubstring("stop paydrill serve"))
	})
}

func TestAColdStartPastTheDeadlineIsNoFault(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const deadline = 2 * time.Second
	r := newRig(t, ref.Config{Provider: "rivopay", Deadline: deadline})
	wake := sync.OnceFunc(func() { time.Sleep(deadline * 6 / 5) })
	report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/webhook" {
			wake()
		}
		r.receiver.ServeHTTP(w, request)
	}).run(t)
	NewWithT(t).Expect(unpassed(report)).To(BeEmpty())
}

func TestAForgeryThatGetsAnother2xxIsUnobserved(t *testing.T) {
	t.Parallel()
	refusals := map[string]http.HandlerFunc{
		"another status": answering(http.StatusNoContent),
		"another body":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ignored":true}`) },
	}
	each(t, []string{"another status", "another body"}, func(t *testing.T, name string) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay"})
		r.behind(t, func(w http.ResponseWriter, request *http.Request) {
			answer := httptest.NewRecorder()
			if r.receiver.ServeHTTP(answer, request); answer.Code == http.StatusUnauthorized {
				refusals[name](w, request)
				return
			}
			w.WriteHeader(answer.Code)
			fmt.Fprintf(w, `{"received":%d}`, time.Now().UnixNano())
		}).config.Probe = nil
		report := r.run(t)
		g.Expect(with(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty(), "%q", unpassed(report))
		for _, check := range report.Checks {
			if strings.HasPrefix(check.ID, "signature/") {
				g.Expect(check).To(And(HaveField("Status", reports.Unobserved), HaveField("Fix", ContainSubstring("--probe-url"))))
			}
		}
	})
}
