package outbox

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/database"
)

// Package harness tests the outbox as a whole. These tests need its insides.

func openTo(t *testing.T, handle http.HandlerFunc) *Outbox {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	o, err := Open(Options{Provider: bolivar.Provider(), Dir: t.TempDir(), Keys: func(string) ([]dialect.Key, error) { return nil, nil }})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { o.Close() })
	o.Configure(Settings{Webhooks: map[string]dialect.Webhook{"": {URL: server.URL}}})
	return o
}

func oneEvent(id string, size int) Batch {
	return Batch{Events: []Draft{{Message: dialect.Message{Event: "test", EventID: id, Body: make([]byte, size)}}}}
}

func TestAResultOutlastsAFullDisk(t *testing.T) {
	g := NewWithT(t)
	var received atomic.Int32
	o := openTo(t, func(w http.ResponseWriter, _ *http.Request) {
		received.Add(1)
		_, _ = w.Write([]byte(strings.Repeat("a long answer ", 4000)))
	})
	release := o.Hold("1")
	g.Expect(o.Store(t.Context(), oneEvent("1", 10))).To(Succeed())
	g.Expect(o.db.Writer.Exec("PRAGMA max_page_count = 1")).Error().NotTo(HaveOccurred())
	release()
	g.Expect(o.WaitIdle(t.Context())).To(MatchError(database.ErrFull))
	g.Expect(o.Store(t.Context(), oneEvent("2", 50_000))).To(MatchError(database.ErrFull))

	g.Expect(o.db.Writer.Exec("PRAGMA max_page_count = 100000")).Error().NotTo(HaveOccurred())
	g.Eventually(o.Trouble, 30*time.Second).Should(Succeed())
	g.Expect(o.Counts(t.Context())).To(Equal(map[dialect.Status]int{dialect.Published: 1}))
	g.Expect(received.Load()).To(BeEquivalentTo(1))
}

func TestOneJobsFailureSparesThoseThatShareItsCommit(t *testing.T) {
	g := NewWithT(t)
	o := openTo(t, func(http.ResponseWriter, *http.Request) {})
	busy, proceed := make(chan struct{}), make(chan struct{})
	o.jobs <- &job{done: func(error) {}, apply: func(*tx) error {
		close(busy)
		<-proceed
		return nil
	}}
	<-busy
	ids := []string{"1", "2", "2", "3", "4"}
	results := make(chan error)
	for _, id := range ids {
		go func() { results <- o.Store(t.Context(), oneEvent(id, 10)) }()
	}
	g.Eventually(o.jobs, 30*time.Second).Should(HaveLen(len(ids)))
	close(proceed)
	g.Expect([]error{<-results, <-results, <-results, <-results, <-results}).To(ConsistOf(BeNil(), BeNil(), BeNil(), BeNil(), MatchError(ContainSubstring("already an event"))))
	g.Expect(o.WaitIdle(t.Context())).To(Succeed())
	g.Expect(o.Counts(t.Context())).To(Equal(map[dialect.Status]int{dialect.Published: 4}))
}

func TestTheClockStopsWhereJSONDoes(t *testing.T) {
	wall := time.Now()
	fast := reading{Now: wall, Wall: wall, Scale: 1e6}
	NewWithT(t).Expect(fast.at(wall.AddDate(1, 0, 0))).To(Equal(time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)))
}
