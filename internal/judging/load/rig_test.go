package load

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/reports"
)

const secret = "whsec_5f2b8c1d9e4a7b3c6d0e1f2a3b4c5d6e"

var keyDir string

func TestMain(m *testing.M) {
	keyDir, _ = os.MkdirTemp("", "load-keys")
	defer os.RemoveAll(keyDir)
	m.Run()
}

// rig is a receiver on a real socket, and a load's settings for it.
type rig struct {
	t       testing.TB
	config  judge.Config
	options Options
}

func newRig(t testing.TB, name string, receiver http.Handler) *rig {
	provider, err := providers.Named(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	provider.Delivery.Deadline = time.Minute // a busy machine must not make an event late
	server := httptest.NewServer(receiver)
	t.Cleanup(server.Close)
	return &rig{
		t:       t,
		config:  judge.Config{Provider: provider, URL: server.URL + "/webhook", Secret: secret, KeyDir: keyDir, Listen: "127.0.0.1:0"},
		options: Options{Connections: 4, Sample: DefaultSample, Drain: DefaultDrain},
	}
}

func (r *rig) start() *Run {
	run, err := Start(r.t.Context(), r.config, r.options)
	NewWithT(r.t).Expect(err).NotTo(HaveOccurred())
	return run
}

func (r *rig) finish(run *Run) *Report {
	report, err := run.Run(r.t.Context())
	NewWithT(r.t).Expect(err).NotTo(HaveOccurred())
	return report
}

func (r *rig) run() *Report { return r.finish(r.start()) }

// numbered counts the load's events from 1. The opening event is accepted, and not passed on.
func numbered(handle func(n int64, w http.ResponseWriter, r *http.Request)) http.HandlerFunc {
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if n := count.Add(1) - 1; n > 0 {
			handle(n, w, r)
		}
	}
}

func statuses(report *Report) map[string]reports.Status {
	found := map[string]reports.Status{}
	for _, check := range report.Checks {
		found[check.ID] = check.Status
	}
	return found
}
