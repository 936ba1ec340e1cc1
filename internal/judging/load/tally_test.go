package load

import (
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/reports"
)

// simulation plays 100 events a second on one connection, on paper.
type simulation struct {
	seconds int
	// making is paydrill's time over each event, and answering the receiver's over the nth.
	making    time.Duration
	answering func(n int64) time.Duration
	cpu       Share
}

func always(d time.Duration) func(int64) time.Duration { return func(int64) time.Duration { return d } }

func (s simulation) figures() Figures {
	plan, t := newSchedule(100, time.Duration(s.seconds)*time.Second, 0), newTally(5*time.Second)
	var free time.Duration
	for n := range plan.events {
		r := result{due: plan.due(n), free: free, sent: max(plan.due(n), free+s.making), accepted: true}
		r.done = r.sent + s.answering(n)
		t.add(r, wire.Exchange{})
		free = r.done
	}
	f := t.figures(plan, max(free, plan.duration))
	f.CPU = s.cpu
	f.Limit = t.limit(f)
	return f
}

func stallAt(at int64, length time.Duration) func(int64) time.Duration {
	return func(n int64) time.Duration {
		if n == at {
			return length
		}
		return time.Millisecond
	}
}

func TestPercentilesAndTheTimelineOfAKnownRun(t *testing.T) {
	g := NewWithT(t)
	f := simulation{seconds: 10, answering: func(n int64) time.Duration { return time.Duration(n+1) * 5 * time.Microsecond }}.figures()
	for got, want := range map[float64]float64{f.Latency.P50: 2.5, f.Latency.P90: 4.5, f.Latency.P99: 4.95, f.Latency.P999: 4.995, f.Latency.Max: 5} {
		g.Expect(got).To(BeNumerically("~", want, want/1000))
	}
	g.Expect(f.PerSecond).To(Equal(100.0))

	f = simulation{seconds: 1000, answering: stallAt(50_000, 6*time.Second)}.figures()
	// The backlog shrinks by 9 ms with each event, so it is over 5 s for 112 of them.
	g.Expect(f.Late).To(BeEquivalentTo(112))
	g.Expect(len(f.Timeline)).To(BeNumerically("<=", mostSlots))
	var due, accepted int64
	for _, point := range f.Timeline {
		due, accepted = due+point.Due, accepted+point.Accepted
		g.Expect(point.Max >= 6000).To(Equal(point.At <= 500 && 500 < point.At+point.Seconds), "%+v", point)
	}
	g.Expect([]int64{due, accepted}).To(HaveEach(int64(100_000)))
}

func TestWhoWasTheLimit(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		simulation
		behind bool
		limit  Limit
	}{
		"nobody":                      {simulation{10, 5 * ms, always(ms), 0.9}, false, ""},
		"a stall that passes":         {simulation{10, ms / 10, stallAt(300, 2*time.Second), 0}, false, ""},
		"a stall, and slow signing":   {simulation{10, 2 * ms, stallAt(300, 2*time.Second), 0}, false, ""},
		"a receiver 5% too slow":      {simulation{10, 0, always(10500 * time.Microsecond), 0}, true, ""},
		"signing":                     {simulation{10, 11 * ms, always(ms), 0.5}, true, LimitSending},
		"cores too busy to read with": {simulation{10, ms, always(11 * ms), 0.95}, true, LimitCPU},
	} {
		NewWithT(t).Expect(c.figures()).To(And(HaveField("FellBehind", c.behind), HaveField("Limit", c.limit)), name)
	}
	tally := newTally(time.Second)
	err := &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)}
	tally.add(result{}, wire.Exchange{Failure: wire.Unreachable, Error: err.Error()})
	NewWithT(t).Expect(tally.limit(Figures{})).To(Equal(LimitSockets))
}

func TestAThresholdMissedByOurDoingIsNoVerdict(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, "bolivar", http.NotFoundHandler())
	r.options.MaxP99 = 100 * time.Millisecond
	run := r.start()
	defer run.Close()
	report := &Report{Report: run.NewReport("load", time.Now()), Figures: simulation{10, 11 * time.Millisecond, always(time.Millisecond), 0}.figures()}
	run.judge(report, nil)
	g.Expect(statuses(report)).To(HaveKeyWithValue("load/p99", reports.Unobserved))
	g.Expect(report.AtFault()).To(BeFalse())
	g.Expect(report.Error).To(ContainSubstring("paydrill was the limit"))
	g.Expect(report.Notes[0]).To(HavePrefix("paydrill was the limit, not the receiver"))
}
