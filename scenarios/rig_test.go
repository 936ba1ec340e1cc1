package scenarios_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

const otherSecret = "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"

var (
	builtIn       = []string{"bolivar", "rivopay", "alibanca"}
	everyProvider = append(slices.Clone(builtIn), "stripe", "mercadopago", "wompi", "standard-webhooks")
	secrets       = map[string]string{
		"bolivar": "whsec_example_0123456789abcdef", "stripe": "whsec_example_0123456789abcdef", "mercadopago": "example_0123456789abcdef",
		"wompi": "test_events_0123456789abcdef", "standard-webhooks": "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=",
		"rivopay": "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
	}
	// keyDir is shared, so that RSA keys are made once.
	keyDir string
)

func TestMain(m *testing.M) {
	// The tests mostly wait, and make much garbage. A -parallel that was given is parsed later, and wins.
	_ = flag.Set("test.parallel", "8")
	debug.SetGCPercent(400)
	keyDir, _ = os.MkdirTemp("", "paydrill-keys")
	defer os.RemoveAll(keyDir)
	m.Run()
}

// rig is a reference receiver on a socket, and the Config that sees all of it.
type rig struct {
	receiver *reference.Receiver
	base     string
	via      *sender.Sender
	config   judge.Config
}

func newRig(t testing.TB, receiver reference.Config) *rig {
	t.Helper()
	g := NewWithT(t)
	provider, err := providers.Named(receiver.Provider)
	g.Expect(err).NotTo(HaveOccurred())
	r := &rig{config: judge.Config{Provider: provider, NoKey: receiver.NoKey, KeyDir: keyDir, Seed: 1, Concurrency: judge.DefaultConcurrency}}
	if !receiver.NoKey {
		receiver.Secret, r.config.Secret = secrets[provider.Name], secrets[provider.Name]
	}
	if len(provider.Rails) > 1 {
		receiver.OtherSecret, r.config.OtherSecret = otherSecret, otherSecret
	}
	if receiver.Deadline > 0 {
		provider.Delivery.Deadline = receiver.Deadline
	}
	r.receiver, err = reference.New(receiver)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(r.receiver.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	go r.receiver.Serve(listener) //nolint:errcheck // it ends when the receiver closes

	via, err := sender.New(sender.Options{IdleConnections: 1})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(via.Close)
	r.via, r.config.Listen = via, "127.0.0.1:0"
	r.at(t, "http://"+listener.Addr().String())
	if receiver.Style.KnownPaymentsOnly {
		r.config.Prepare, err = probe.PrepareURL(via, r.base+"/prepare/{id}")
		g.Expect(err).NotTo(HaveOccurred())
	}
	r.config.Fault, r.config.Recover = posting(r.base+"/fault"), posting(r.base+"/recover")
	return r
}

// at has the webhook and the probe reached at another address, as through a proxy.
func (r *rig) at(t testing.TB, base string) *rig {
	var err error
	r.base, r.config.URL = base, base+"/webhook"
	r.config.Probe, err = probe.URL(r.via, base+"/probe/{id}", probe.DefaultPaths())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

// behind puts a handler before the receiver's routes.
func (r *rig) behind(t testing.TB, front http.HandlerFunc) *rig {
	server := httptest.NewServer(front)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return r.at(t, server.URL)
}

// asShop has orders made in the app, read by their reference, paid in a second currency, and come back to.
func (r *rig) asShop(t testing.TB) *rig {
	g, money := NewWithT(t), r.config.Provider.Money
	var err error
	r.config.Prepare, err = probe.PrepareURL(r.via, r.base+"/prepare/{id}")
	g.Expect(err).NotTo(HaveOccurred())
	r.config.Probe, err = probe.URL(r.via, r.base+"/probe/{reference}", probe.DefaultPaths())
	g.Expect(err).NotTo(HaveOccurred())
	if r.config.Provider.API.Lookup != nil {
		r.config.Return, err = probe.ReturnURL(r.via, r.base+"/return/{id}")
		g.Expect(err).NotTo(HaveOccurred())
	}
	if _, err := money.CurrencyNamed("CLP"); err == nil {
		r.config.Currencies = []books.Currency{money.Currency, "CLP"}
	}
	return r
}

func posting(url string) func(context.Context) error {
	return func(context.Context) error {
		response, err := http.Post(url, "", nil)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
}

// hurry shortens the waits that only a broken receiver uses up.
func (r *rig) hurry() *rig {
	r.config.Settle, r.config.KeyRefreshWait = 500*time.Millisecond, 1500*time.Millisecond
	return r
}

func (r *rig) run(t testing.TB) *reports.Report { return r.runIn(t.Context(), t) }

func (r *rig) runIn(ctx context.Context, t testing.TB) *reports.Report {
	t.Helper()
	return r.judge(ctx, t, scenarios.Catalogue(r.config.Provider, r.config.NoKey))
}

func (r *rig) judge(ctx context.Context, t testing.TB, checks []judge.Check) *reports.Report {
	t.Helper()
	plan, err := judge.Start(ctx, r.config, checks)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if plan.API != nil {
		r.receiver.SetAPIBase(plan.API.URL)
	}
	return plan.Run(ctx)
}

// against runs the suite against any handler.
func against(t testing.TB, providerName string, handler http.Handler, adjust func(*judge.Config)) *reports.Report {
	t.Helper()
	r := newRig(t, reference.Config{Provider: providerName}).hurry().behind(t, handler.ServeHTTP)
	if r.config.Probe = nil; adjust != nil {
		adjust(&r.config)
	}
	return r.run(t)
}

// with lists the ids of the checks that have one of the statuses.
func with(report *reports.Report, statuses ...reports.Status) []string {
	ids := []string{}
	for _, check := range report.Checks {
		for _, status := range statuses {
			if check.Status == status {
				ids = append(ids, check.ID)
			}
		}
	}
	return ids
}

func result(report *reports.Report, id string) reports.Check {
	for _, check := range report.Checks {
		if check.ID == id {
			return check
		}
	}
	return reports.Check{}
}

// unpassed describes every check that did not pass, for a failure message.
func unpassed(report *reports.Report) []string {
	lines := []string{}
	if report.Error != "" {
		lines = append(lines, report.Error)
	}
	for _, check := range report.Checks {
		if check.Status != reports.Pass {
			lines = append(lines, string(check.Status)+" "+check.ID+": "+check.Finding+" Got: "+check.Got)
		}
	}
	return lines
}

// each runs a subtest for each case, side by side.
func each[T any](t *testing.T, cases []T, test func(*testing.T, T)) {
	together(t, len(cases), func(i int) string { return fmt.Sprint(cases[i]) }, func(t *testing.T, i int) { test(t, cases[i]) })
}
