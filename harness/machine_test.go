package harness_test

import (
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// modelEvent is what the provider's rules say of one event. Times are seconds from the start.
type modelEvent struct {
	id         string
	status     control.Status
	due, tries int
	attempts   []int
}

type model struct {
	now             int
	hasURL, accepts bool
	events          []*modelEvent
}

var modelWaits = []int{5, 15, 45}

// pass lets time go by a second at a time, which is slow and plainly right.
func (m *model) pass(seconds int) {
	for end := m.now + seconds; ; m.now++ {
		for _, event := range m.events {
			if !m.hasURL || event.status != control.Pending || event.due > m.now {
				continue
			}
			event.attempts = append(event.attempts, m.now)
			switch {
			case m.accepts:
				event.status = control.Published
			case event.tries == len(modelWaits):
				event.status = control.Dead
			default:
				event.due = m.now + modelWaits[event.tries]
				event.tries++
			}
		}
		if m.now == end {
			return
		}
	}
}

func TestEventsFollowTheModel(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	var accepts atomic.Bool
	url := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if !accepts.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	ctx, provider, root := t.Context(), named(t, "bolivar"), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		g, m := NewGomega(func(message string, _ ...int) { t.Fatal(message) }), &model{hasURL: true}
		accepts.Store(false)
		config := harness.Config{Provider: provider, URL: url, Options: control.Options{TimeScale: new(0.0)}}
		for _, wait := range modelWaits {
			config.Schedule = append(config.Schedule, time.Duration(wait)*time.Second)
		}
		if rapid.IntRange(0, 9).Draw(t, "storage") == 5 {
			config.DataDir = must(os.MkdirTemp(root, ""))
		}
		sandbox := must(harness.New(config))
		defer func() { sandbox.Close() }()
		origin := sandbox.Clock().Now
		config.URL, config.Options = "", control.Options{}
		requeue := func(event *modelEvent) { event.status, event.due, event.tries = control.Pending, m.now, 0 }

		t.Repeat(map[string]func(*rapid.T){
			"emit": func(*rapid.T) {
				m.events = append(m.events, &modelEvent{id: must(sandbox.Emit(ctx, settledEvent))[0].ID, status: control.Pending, due: m.now})
			},
			"advance": func(t *rapid.T) {
				seconds := rapid.SampledFrom([]int{1, 4, 5, 15, 45, 70}).Draw(t, "seconds")
				g.Expect(sandbox.Advance(ctx, time.Duration(seconds)*time.Second)).To(Succeed())
				m.pass(seconds)
			},
			"break or mend the receiver": func(*rapid.T) {
				m.accepts = !m.accepts
				accepts.Store(m.accepts)
			},
			"set or clear the URL": func(*rapid.T) {
				m.hasURL = !m.hasURL
				g.Expect(sandbox.SetDestination(ctx, control.Destination{URL: map[bool]string{true: url}[m.hasURL]})).To(Succeed())
			},
			"retry": func(t *rapid.T) {
				if len(m.events) > 0 {
					event := m.events[rapid.IntRange(0, len(m.events)-1).Draw(t, "event")]
					g.Expect(sandbox.Retry(ctx, event.id)).To(Succeed())
					requeue(event)
				}
			},
			"retry the dead": func(*rapid.T) {
				dead := 0
				for _, event := range m.events {
					if event.status == control.Dead {
						dead++
						requeue(event)
					}
				}
				g.Expect(sandbox.RetryDead(ctx)).To(Equal(dead))
			},
			"restart": func(*rapid.T) {
				if config.DataDir != "" {
					g.Expect(sandbox.Close()).To(Succeed())
					sandbox = must(harness.New(config))
				}
			},
			"": func(*rapid.T) {
				g.Expect(sandbox.WaitIdle(ctx)).To(Succeed())
				m.pass(0)
				counts := map[control.Status]int{}
				for _, want := range m.events {
					got := must(sandbox.Event(ctx, want.id))
					var times []int
					for i, attempt := range got.Attempts {
						g.Expect(attempt.Number).To(Equal(i + 1))
						times = append(times, int(attempt.At.Sub(origin).Seconds()))
					}
					g.Expect(got.Status).To(Equal(want.status))
					g.Expect(times).To(Equal(want.attempts))
					counts[want.status]++
				}
				g.Expect(sandbox.State(ctx)).To(HaveField("Counts",
					control.Counts{Pending: counts[control.Pending], Published: counts[control.Published], Dead: counts[control.Dead]}))
			},
		})
	})
}
