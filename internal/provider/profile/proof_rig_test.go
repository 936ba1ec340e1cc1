package profile_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// news is what a receiver learns from an authentic event. With no state, the event is ignored.
type news struct{ key, payment, state string }

// reader verifies and reads a request. The receivers here use no code of paydrill's for that.
type reader func(request *http.Request, body []byte) (news, error)

// shop is the rest of a correct receiver.
type shop struct {
	read     reader
	mutex    sync.Mutex
	seen     map[string]bool
	payments map[string]probe.Reading
}

func (s *shop) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	event, err := s.read(request, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	payment := s.payments[event.payment]
	// A payment is open in any other state, and leaves these only for a later one.
	rank := map[string]int{"paid": 1, "approved": 1, "APPROVED": 1, "refunded": 2, "charged_back": 2}
	if event.state != "" && !s.seen[event.key] && (rank[payment.State] == 0 || rank[event.state] > rank[payment.State]) {
		s.seen[event.key] = true
		s.payments[event.payment] = probe.Reading{State: event.state, Effects: payment.Effects + 1, Counted: true}
	}
}

func (s *shop) probe(_ context.Context, payment probe.Payment) (probe.Reading, error) {
	id := payment.ID
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.payments[id], nil
}

func shipped(t testing.TB, name string, variables map[string]string) *dialect.Provider {
	t.Helper()
	provider, err := profile.Shipped(name, profile.Options{Variables: variables})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return provider
}

// judged runs the whole suite against a shop. Without the probe, only its answers are judged.
func judged(t *testing.T, config judge.Config, probed bool, read reader, started ...func(*judge.Plan)) *reports.Report {
	t.Helper()
	receiver := &shop{read: read, seen: map[string]bool{}, payments: map[string]probe.Reading{}}
	server := httptest.NewServer(receiver)
	defer server.Close()
	config.URL, config.Settle = server.URL+"/webhook", 300*time.Millisecond
	if probed {
		config.Probe = receiver.probe
	}
	plan, err := judge.Start(t.Context(), config, scenarios.Catalogue(config.Provider, false))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, tell := range started {
		tell(plan)
	}
	report := plan.Run(t.Context())
	NewWithT(t).Expect(report.Error).To(BeEmpty())
	return report
}

// having maps the checks with any of the statuses to what they found.
func having(report *reports.Report, statuses ...reports.Status) map[string]string {
	found := map[string]string{}
	for _, check := range report.Checks {
		for _, status := range statuses {
			if check.Status == status {
				found[check.ID] = check.Finding + " " + check.Got + " " + check.Fix
			}
		}
	}
	return found
}

// requireConforms demands a pass of every check by effect, and of every signature by answer alone.
func requireConforms(t *testing.T, config judge.Config, read reader, among ...string) *reports.Report {
	t.Helper()
	g := NewWithT(t)
	g.Expect(having(judged(t, config, false, read), reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
	report := judged(t, config, true, read)
	g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip, reports.Unobserved)).To(BeEmpty())
	for _, id := range append(among, "signature/unsigned", "signature/wrong-key", "order/reversal-after-settlement") {
		g.Expect(having(report, reports.Pass)).To(HaveKey(id))
	}
	return report
}
