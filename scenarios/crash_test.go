package scenarios_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/probe"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func TestACrashShowsOnlyTheReceiversThatItHarms(t *testing.T) {
	testenv.Slow(t)
	lagging := ref.Style{Lag: 20 * time.Millisecond}
	for name, c := range map[string]struct {
		receiver ref.Config
		fails    []string
		finding  string
	}{
		"a durable queue": {ref.Config{Provider: "bolivar", Style: lagging}, []string{}, ""},
		"several events":  {ref.Config{Provider: "stripe"}, []string{}, ""},
		"work in memory":  {ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.QueuesInMemory}}, []string{"crash/after-ack", "crash/mid-booking"}, "will not send it again"},
		"two commits":     {ref.Config{Provider: "bolivar", Defects: []ref.Defect{ref.CommitsSeenFirst}}, []string{"crash/mid-booking"}, "acknowledged the retry without booking it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, r := NewWithT(t), newRig(t, c.receiver).hurry()
			r.config.Restart, r.config.Only = posting(r.base+"/crash"), []string{"crash/*"}
			report := r.run(t)
			g.Expect(report.Error).To(BeEmpty())
			g.Expect(with(report, reports.Fail, reports.Warn)).To(Equal(c.fails), strings.Join(unpassed(report), "\n"))
			g.Expect(result(report, "crash/after-ack").Status).To(BeElementOf(reports.Pass, reports.Fail))
			g.Expect(result(report, "crash/mid-booking").Finding).To(ContainSubstring(c.finding))
		})
	}
}

func TestAGoTargetIsHeldAndRestarted(t *testing.T) {
	g := NewWithT(t)
	receiver, err := ref.New(ref.Config{Provider: "rivopay", Secret: secrets["rivopay"], Defects: []ref.Defect{ref.QueuesInMemory}})
	g.Expect(err).NotTo(HaveOccurred())
	defer receiver.Close()
	provider, _ := providers.Named("rivopay")
	holds, releases := 0, 0
	report, err := scenarios.Check(t.Context(), scenarios.Target{
		Provider: provider, Secret: secrets["rivopay"], Handler: receiver, URL: "/webhook", Settle: time.Second,
		Only: []string{"duplicate/once-concurrent", "crash/after-ack"},
		Probe: func(_ context.Context, id string) (string, int, error) {
			reading, _ := receiver.Read(id)
			return reading.State, reading.Effects, nil
		},
		Hold: func(context.Context) (func(), error) {
			holds++
			return func() { releases++ }, nil
		},
		Restart: func(context.Context) error {
			receiver.Crash()
			return nil
		},
	})
	g.Expect(with(report, reports.Fail), err).To(Equal([]string{"crash/after-ack"}))
	g.Expect(holds).To(And(BeNumerically(">", 1), Equal(releases)))
}

func TestWritesAreHeldOnlyOnceTheOtherChecksAreOver(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay", Style: ref.Style{Lag: 100 * time.Millisecond}})
	var holds, reversedSince atomic.Int64
	r.config.Only, r.config.Concurrency = []string{"duplicate/once-concurrent", "order/*"}, 8
	r.config.Hold = func(context.Context) (func(), error) {
		holds.Add(1)
		return func() {}, nil
	}
	read := r.config.Probe
	r.config.Probe = func(ctx context.Context, payment scenarios.Payment) (probe.Reading, error) {
		reading, err := read(ctx, payment)
		if reading.State == "refunded" && holds.Load() > 1 { // the first only tries the lock
			reversedSince.Add(1)
		}
		return reading, err
	}
	report := r.run(t)
	g.Expect(with(report, reports.Pass)).To(ContainElements("duplicate/once-concurrent", "order/late-settlement"))
	g.Expect([]int64{holds.Load(), reversedSince.Load()}).To(Equal([]int64{2, 0}))
}
