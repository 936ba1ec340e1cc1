package load

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/paydrill/paydrill/harness/wire"
)

// result is what came of one event. Its times count from the start of the stage.
type result struct {
	// due is when it was meant to be sent, and free is when a connection was there for it.
	due, free, sent, done time.Duration
	flatOut, accepted     bool
}

// intended is when latency counts from. Flat out there is no schedule to fall behind.
func (r result) intended() time.Duration {
	if r.flatOut {
		return r.sent
	}
	return r.due
}

// tally sums a stage's results in constant memory. It is safe for concurrent use.
type tally struct {
	deadline time.Duration

	mutex sync.Mutex
	// latency counts from when an event was due, and answer from when it was sent.
	latency, answer              *hdr.Histogram
	sent, accepted, late, unsent int64
	errors                       map[errorKey]*ErrorKind
	timeline                     timeline
	blame                        blame
}

type errorKey struct {
	status  int
	failure wire.Failure
}

func newTally(deadline time.Duration) *tally {
	return &tally{deadline: deadline, latency: newHistogram(3), answer: newHistogram(3), errors: map[errorKey]*ErrorKind{}, timeline: newTimeline()}
}

// newHistogram holds microseconds, to so many significant figures.
func newHistogram(figures int) *hdr.Histogram {
	return hdr.New(1, (2 * mostDuration).Microseconds(), figures)
}

func record(histogram *hdr.Histogram, duration time.Duration, times int64) {
	_ = histogram.RecordValues(min(max(0, duration.Microseconds()), histogram.HighestTrackableValue()), times) // it is in range
}

func percentile(histogram *hdr.Histogram, percent float64) float64 {
	return float64(histogram.ValueAtPercentile(percent)) / 1000
}

func (t *tally) add(r result, exchange wire.Exchange) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.sent++
	t.count(r.intended(), r.done-r.intended(), 1)
	record(t.answer, r.done-r.sent, 1)
	t.blame.add(r, exchange)
	if r.accepted {
		t.accepted++
		t.timeline.at(r.done).accepted++
		return
	}
	t.timeline.at(r.done).errors++
	key := errorKey{exchange.Status(), exchange.Failure}
	if t.errors[key] == nil {
		t.errors[key] = &ErrorKind{Kind: cmp.Or(string(key.failure), "status"), Status: key.status, first: exchange}
	}
	t.errors[key].Count++
}

func (t *tally) count(due, latency time.Duration, events int64) {
	record(t.latency, latency, events)
	record(t.timeline.at(due).latency, latency, events)
	if latency > t.deadline {
		t.late += events
	}
}

// giveUp counts the events, from an index on, that no connection was free for. Each has waited
// until now, which is the least that its latency would have been.
func (t *tally) giveUp(plan schedule, from int64, now time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	const groups = 10_000
	t.unsent = max(0, plan.events-from)
	for size := 1 + t.unsent/groups; from < plan.events; from += size {
		events := min(size, plan.events-from)
		due := plan.due(from + events - 1)
		t.count(due, now-due, events)
	}
}

func (t *tally) glance() (sent, accepted int64, p99 float64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.sent, t.accepted, percentile(t.latency, 99)
}

func (t *tally) figures(plan schedule, elapsed time.Duration) Figures {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	f := Figures{
		Rate: plan.rate, Seconds: rounded(elapsed.Seconds(), 6), Sent: t.sent, Accepted: t.accepted, Unsent: t.unsent,
		Late: t.late, LateShare: shareOf(t.late, t.sent+t.unsent), ErrorShare: shareOf(t.sent-t.accepted, t.sent),
		Latency: spreadOf(t.latency), Answer: spreadOf(t.answer), Errors: []ErrorKind{}, Timeline: t.timeline.points(elapsed),
		FellBehind: !plan.flat() && (t.unsent > 0 || t.timeline.rises(plan.duration)),
		WaitShare:  shareOf(t.blame.waited, t.sent),
	}
	if elapsed > 0 {
		f.PerSecond = rounded(float64(t.accepted)/elapsed.Seconds(), 2)
	}
	for kind := range maps.Values(t.errors) {
		f.Errors = append(f.Errors, *kind)
	}
	slices.SortFunc(f.Errors, func(a, b ErrorKind) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Status, b.Status), cmp.Compare(a.Kind, b.Kind))
	})
	return f
}

func spreadOf(histogram *hdr.Histogram) Spread {
	at := func(percent float64) float64 { return percentile(histogram, percent) }
	return Spread{P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: at(100)}
}
