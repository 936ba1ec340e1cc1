package storm

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

const secret = "whsec_5f2b8c1d9e4a7b3c6d0e1f2a3b4c5d6e"

var keyDir string

func TestMain(m *testing.M) {
	keyDir, _ = os.MkdirTemp("", "storm-keys")
	defer os.RemoveAll(keyDir)
	m.Run()
}

// rig is a reference receiver on a real socket, and a storm's settings for it.
type rig struct {
	t        testing.TB
	receiver *reference.Receiver
	// front, if set, stands before the receiver.
	front   func(http.Handler) http.Handler
	base    string
	via     *sender.Sender
	config  judge.Config
	options Options
	down    atomic.Pointer[chan struct{}]
}

func newRig(t testing.TB, receiver reference.Config) *rig {
	g := NewWithT(t)
	provider, err := providers.Named(receiver.Provider)
	g.Expect(err).NotTo(HaveOccurred())
	r := &rig{t: t, options: Options{Payments: DefaultPayments, Concurrency: DefaultConcurrency, MaxTime: DefaultMaxTime}}
	r.config = judge.Config{Provider: provider, Seed: 1, KeyDir: keyDir, NoKey: receiver.NoKey, Settle: time.Second}
	if provider.Scheme.Algorithm.Shared() && !receiver.NoKey {
		receiver.Secret, r.config.Secret = secret, secret
	}
	if provider.API.Lookup != nil {
		r.config.Listen = "127.0.0.1:0"
	} else if receiver.Style.Lag == 0 {
		r.config.Settle = 100 * time.Millisecond // all its work is done before it answers
	}
	r.receiver, err = reference.New(receiver)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(r.receiver.Close)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	server := &http.Server{Handler: http.HandlerFunc(r.serve)}
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	t.Cleanup(func() { server.Close() })

	base := "http://" + listener.Addr().String()
	via, err := sender.New(sender.Options{IdleConnections: 1})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(via.Close)
	r.base, r.via, r.config.URL = base, via, base+"/webhook"
	r.config.Probe, err = probe.URL(via, base+"/probe/{id}", probe.DefaultPaths())
	g.Expect(err).NotTo(HaveOccurred())
	if receiver.Style.KnownPaymentsOnly {
		r.config.Prepare, err = probe.PrepareURL(via, base+"/prepare/{id}")
		g.Expect(err).NotTo(HaveOccurred())
	}
	return r
}

// asShop has orders made in the app, read by their reference, and paid in a second currency.
func (r *rig) asShop() *rig {
	g, money := NewWithT(r.t), r.config.Provider.Money
	var err error
	r.config.Prepare, err = probe.PrepareURL(r.via, r.base+"/prepare/{id}")
	g.Expect(err).NotTo(HaveOccurred())
	r.config.Probe, err = probe.URL(r.via, r.base+"/probe/{reference}", probe.DefaultPaths())
	g.Expect(err).NotTo(HaveOccurred())
	if _, err := money.CurrencyNamed("CLP"); err == nil {
		r.config.Currencies = []books.Currency{money.Currency, "CLP"}
	}
	return r
}

func (r *rig) restartable() *rig {
	r.config.Restart = func(context.Context) error {
		seen := make(chan struct{})
		r.down.Store(&seen)
		r.receiver.Crash()
		<-seen
		return nil
	}
	return r
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	if seen := r.down.Swap(nil); seen != nil { // on a busy machine the crash alone is over before anyone looks
		w.WriteHeader(http.StatusServiceUnavailable)
		close(*seen)
		return
	}
	if r.front != nil && request.URL.Path == "/webhook" {
		r.front(r.receiver).ServeHTTP(w, request)
		return
	}
	r.receiver.ServeHTTP(w, request)
}

// narrowProbe hides part of what the probe reads.
func (r *rig) narrowProbe(narrow func(*probe.Reading)) {
	whole := r.config.Probe
	r.config.Probe = func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		reading, err := whole(ctx, payment)
		narrow(&reading)
		return reading, err
	}
}

func (r *rig) start() *Storm {
	storm, err := Start(r.t.Context(), r.config, scenarios.Catalogue(r.config.Provider, r.config.NoKey), r.options)
	NewWithT(r.t).Expect(err).NotTo(HaveOccurred())
	if storm.API != nil {
		r.receiver.SetAPIBase(storm.API.URL)
	}
	return storm
}

func (r *rig) run() (*Storm, *reports.Report) {
	storm := r.start()
	return storm, storm.Run(r.t.Context(), func(string) {})
}

// replay plays a scenario file as paydrill run does.
func (r *rig) replay(text []byte) reports.Check {
	g := NewWithT(r.t)
	scenario, err := scenariofile.Parse("found.yaml", text)
	g.Expect(err).NotTo(HaveOccurred())
	config := scenariofile.Config{Config: r.config, Checks: scenarios.Catalogue(r.config.Provider, r.config.NoKey)}
	if config.Listen != "" {
		config.Listen = r.apiAddress()
	}
	run, err := scenariofile.Start(r.t.Context(), config, []*scenariofile.Scenario{scenario})
	g.Expect(err).NotTo(HaveOccurred())
	result := run.Judge(r.t.Context(), 0)
	g.Expect(run.Finish(r.t.Context()).Error).To(BeEmpty())
	return result
}

// apiAddress points the receiver at a free port, for a run that does not tell its own.
func (r *rig) apiAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(r.t).Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	r.receiver.SetAPIBase("http://" + listener.Addr().String())
	return listener.Addr().String()
}

// sideBySide runs subtests several at a time whatever the cores, since they mostly wait.
func sideBySide[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	testenv.Slow(t)
	var group errgroup.Group
	group.SetLimit(8)
	for name, c := range cases {
		group.Go(func() error {
			t.Run(name, func(t *testing.T) { test(t, c) })
			return nil
		})
	}
	_ = group.Wait()
}

// having returns the checks with one of the statuses, by id.
func having(report *reports.Report, statuses ...reports.Status) map[string]reports.Check {
	checks := map[string]reports.Check{}
	for _, check := range report.Checks {
		for _, status := range statuses {
			if check.Status == status {
				check.Exchanges = nil // too long for a failure message
				checks[check.ID] = check
			}
		}
	}
	return checks
}

func broken(report *reports.Report) map[string]reports.Check {
	return having(report, reports.Fail, reports.Warn)
}
