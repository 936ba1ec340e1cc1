package judge

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
)

// memory is what a run has learned about the receiver.
type memory struct {
	// stalled says that the receiver has stopped taking valid events, or acting on them.
	stalled atomic.Bool
	// placed says that the prepare step has worked.
	placed atomic.Bool
	// words holds the states that the probe has read while it was known to work.
	words   sync.Map
	backlog backlog

	mutex sync.Mutex
	known map[string]*knowledge
	// lessons are those of a settlement, one for each kind, in the order learned.
	lessons []Lesson
	// unsent names the events that a plain settlement goes without, so that their one fault is found once.
	unsent  map[string]bool
	slowest Slowest
	// quickest and longest are the least and the most time that an effect took to show.
	quickest, longest time.Duration
	// firstAccepted is when the receiver first took an event, and progress when an awaited effect last showed.
	firstAccepted, progress time.Time
	// gathering is the marker that has not been sent yet, which any Trial may still share.
	gathering *marker
	// width is how many checks the receiver can keep up with at once.
	width int
	// untouched is an order that never gets an event.
	untouched *delivery.Payment
	// harmless holds the holes in spite of which the first settlement succeeded. It is nil until one has.
	harmless map[string]bool
	losses   []loss
}

func (m *memory) locked(use func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	use()
}

// knowledge is one thing that is found out once. Others who need it wait.
type knowledge struct {
	sync.Mutex
	value any
	// holes are those that were met while it was found out.
	holes []string
}

func (m *memory) knowledge(name string) *knowledge {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.known == nil {
		m.known = map[string]*knowledge{}
	}
	if m.known[name] == nil {
		m.known[name] = &knowledge{}
	}
	return m.known[name]
}

// Once finds something out aside, and remembers it under a name for the rest of the run.
func Once[T any](t *Trial, name string, find func(*Trial) T) T {
	known := t.knowledge(name)
	known.Lock()
	defer known.Unlock()
	if known.value == nil {
		earlier := t.API.Holes()
		value := find(t.Aside())
		if known.holes = t.newHoles(earlier); len(known.holes) > 0 && t.overlapping() { // they may be another check's
			return value
		}
		known.value = value
	}
	t.touch(known.holes)
	return known.value.(T)
}

func (m *memory) remember(name string, value any) {
	known := m.knowledge(name)
	known.Lock()
	defer known.Unlock()
	known.value = value
}

// HoldsOnce is Holds, remembered under a name. What did not hold in company is tried again when the checks run alone.
func (t *Trial) HoldsOnce(name string, steps func(*Trial)) bool {
	if t.overlapping() {
		name += " in company"
	}
	return Once(t, name, func(t *Trial) bool { return t.Holds(steps) })
}
