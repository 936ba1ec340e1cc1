package scenarios_test

import (
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/net/netutil"
	_ "modernc.org/sqlite"

	"github.com/paydrill/paydrill/internal/judging/judge"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func TestOverlapIsNoVerdictOnAnAppThatTakesOneConnectionAtATime(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []string{"bolivar", "stripe"}, func(t *testing.T, provider string) {
		r := newRig(t, ref.Config{Provider: provider})
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(time.Millisecond)
			r.receiver.ServeHTTP(w, request)
		}))
		server.Listener = netutil.LimitListener(server.Listener, 1)
		server.Config.SetKeepAlivesEnabled(false)
		server.Start()
		defer server.Close()
		NewWithT(t).Expect(flaws(r.at(t, server.URL).asShop(t).run(t))).To(BeEmpty())
	})
}

func TestOverlapIsNoVerdictOnAnAppWhoseSQLiteNeverWaitsForALock(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay"})
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "app.db")+"?_txlock=exclusive&_pragma=busy_timeout(0)")
	g.Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	g.Expect(db.Exec("CREATE TABLE orders (id)")).Error().NotTo(HaveOccurred())
	var collisions atomic.Int64
	r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: request.Method == http.MethodGet})
		if err == nil {
			defer tx.Rollback() //nolint:errcheck // only its lock matters
			err = tx.QueryRow("SELECT count(*) FROM orders").Scan(new(int))
		}
		if err != nil {
			collisions.Add(1)
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		time.Sleep(time.Millisecond)
		r.receiver.ServeHTTP(w, request)
	}).asShop(t)

	report := r.run(t)
	g.Expect(flaws(report)).To(HaveEach(HavePrefix("warn timing/burst")), "only the burst is meant to be too much for it")
	g.Expect(collisions.Swap(0)).To(BeNumerically(">", 0))

	r.config.Skip = []string{"timing/burst", "duplicate/once-concurrent", "duplicate/once-overlap", "money/gives-back-once"}
	g.Expect(with(r.run(t), reports.Fail, reports.Warn)).To(BeEmpty())
	g.Expect(collisions.Load()).To(BeZero(), "only the checks that race on purpose may meet a lock")
}

func TestOverlapIsNoVerdictOnAQueueThatItFills(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	styles := map[string]ref.Style{
		"one worker": {Lag: 30 * time.Millisecond, Workers: 1}, "three workers": {Lag: 120 * time.Millisecond, Workers: 3},
	}
	each(t, []string{"one worker", "three workers"}, func(t *testing.T, name string) {
		r := newRig(t, ref.Config{Provider: "bolivar", Style: styles[name]})
		r.config.Settle = 400 * time.Millisecond
		NewWithT(t).Expect(unpassed(r.run(t))).To(BeEmpty())
	})
}

func TestASingleWorkerIsWaitedForAfterABurst(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "rivopay", Style: ref.Style{Lag: 150 * time.Millisecond, Workers: 1}}).only("timing/burst")
	r.config.Settle, r.config.Concurrency = 400*time.Millisecond, 1
	report := r.run(t)
	NewWithT(t).Expect(with(report, reports.Pass)).To(Equal([]string{valid, "timing/burst", "accept/valid-event-again"}), "%q", unpassed(report))
}

func TestAReceiverThatHangsPartwayIsNotAskedByEveryCheck(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay"}).hurry()
	provider := *r.config.Provider
	provider.Delivery.Deadline, r.config.Provider = 600*time.Millisecond, &provider
	const answered = 15
	var events atomic.Int64
	report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/webhook" && events.Add(1) > answered {
			_, _ = io.Copy(io.Discard, request.Body)
			<-request.Context().Done()
			return
		}
		r.receiver.ServeHTTP(w, request)
	}).run(t)
	g.Expect(with(report, reports.Fail)).To(Equal([]string{"accept/valid-event-again"}))
	g.Expect(events.Load() - answered).To(BeNumerically("<", 25))
}

func TestChecksOverlapUnlessTheyMustBeAlone(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []int{1, judge.DefaultConcurrency}, func(t *testing.T, concurrency int) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "alibanca", Style: ref.Style{Lag: 10 * time.Millisecond}})
		r.config.Concurrency = concurrency
		var underWay, company atomic.Int64
		checks := scenarios.Catalogue(r.config.Provider, false)
		for i, check := range checks {
			alone := concurrency == 1 || check.Role != judge.Ordinary || strings.HasPrefix(check.ID, "timing/") || check.ID == "keys/rotation" || check.ID == "confirm/failed-write"
			checks[i].Run = func(trial *judge.Trial) {
				defer underWay.Add(-1)
				if underWay.Add(1) > 1 {
					if company.Add(1); alone {
						t.Errorf("%s had company", check.ID)
					}
				}
				check.Run(trial)
			}
		}
		g.Expect(unpassed(r.judge(t.Context(), t, checks))).To(BeEmpty())
		g.Expect(company.Load() > 0).To(Equal(concurrency > 1))
	})
}
