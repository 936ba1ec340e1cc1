package load

import (
	"slices"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

const (
	mostSlots = 128
	firstSlot = 25 * time.Millisecond
	// leastRise is how much latency must grow over a stage to mean a backlog, and not noise.
	leastRise = 50 * time.Millisecond
)

// timeline cuts a stage into equal slots. When it outgrows them, they double in width.
type timeline struct {
	width time.Duration
	slots []*slot
}

// slot has the latencies of the events that were due in it, and counts the answers that came in it.
type slot struct {
	latency          *hdr.Histogram
	accepted, errors int64
}

func newTimeline() timeline { return timeline{width: firstSlot} }

func newSlot() *slot { return &slot{latency: newHistogram(2)} }

func (t *timeline) at(moment time.Duration) *slot {
	for moment/t.width >= mostSlots {
		t.widen()
	}
	index := int(moment / t.width)
	for len(t.slots) <= index {
		t.slots = append(t.slots, newSlot())
	}
	return t.slots[index]
}

func (t *timeline) widen() {
	var wider []*slot
	for pair := range slices.Chunk(t.slots, 2) {
		wider = append(wider, pair[0].absorb(pair[1:]))
	}
	t.width, t.slots = 2*t.width, wider
}

func (s *slot) absorb(others []*slot) *slot {
	for _, other := range others {
		s.latency.Merge(other.latency)
		s.accepted, s.errors = s.accepted+other.accepted, s.errors+other.errors
	}
	return s
}

// rises reports whether the typical event of a stage's last fifth waited longer than one of its
// first: by 2% of the stage, which is what a receiver that is a few percent too slow comes to.
func (t *timeline) rises(duration time.Duration) bool {
	due := slices.DeleteFunc(slices.Clone(t.slots), func(s *slot) bool { return s.latency.TotalCount() == 0 })
	if len(due) < 2 {
		return false
	}
	fifth := max(1, len(due)/5)
	median := func(slots []*slot) time.Duration {
		return time.Duration(newSlot().absorb(slots).latency.ValueAtPercentile(50)) * time.Microsecond
	}
	return median(due[len(due)-fifth:])-median(due[:fifth]) > max(leastRise, duration/50)
}

func (t *timeline) points(elapsed time.Duration) []Point {
	points := make([]Point, len(t.slots))
	for i, slot := range t.slots {
		from := time.Duration(i) * t.width
		points[i] = Point{
			At: from.Seconds(), Seconds: rounded(max(0, min(t.width, elapsed-from)).Seconds(), 6),
			Due: slot.latency.TotalCount(), Accepted: slot.accepted, Errors: slot.errors,
			P50: percentile(slot.latency, 50), P99: percentile(slot.latency, 99), Max: percentile(slot.latency, 100),
		}
	}
	return points
}
