package judge

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// mostMarkers is how many in a row must come to nothing, each given --settle, before the receiver has stalled.
const mostMarkers = 3

// marker is a settlement of a payment of its own. Once it has taken effect, earlier events have had their turn.
type marker struct {
	done chan struct{}
	end  ending
}

// Quiesce returns when the receiver has done all that it will about the events so far. It sends a
// marker, waits for its effect, and then waits a short quiet time. With no probe, the marker's lookup
// stands in for its effect. Trials that come at about the same time share one marker.
func (t *Trial) Quiesce() {
	var shared *marker
	own := false
	t.locked(func() {
		if own = t.gathering == nil; own {
			t.gathering = &marker{done: make(chan struct{})}
		}
		shared = t.gathering
	})
	if own {
		shared.end = t.Aside().run((*Trial).awaitMarker)
		close(shared.done)
	}
	if <-shared.done; shared.end.status != reports.Pass {
		panic(shared.end)
	}
}

func (t *Trial) awaitMarker() {
	var payment *delivery.Payment
	func() {
		defer t.locked(func() { t.gathering = nil })
		if payment = t.Payment(); t.overlapping() {
			t.Sleep(t.Lag() / 8)
		}
	}()
	ok, lag := t.settleInsisting(payment), time.Duration(0)
	if ok && t.Probe != nil {
		ok, lag = t.awaitEffect(payment)
	} else if ok && t.LooksUp() {
		_, lag = t.until(mostMarkers*t.Settle, func() bool { return t.API.Lookups(payment.ID) > 0 })
	}
	if !ok {
		t.stalled.Store(true)
		t.Skipped(stalledText())
	}
	// Where effects take varying times, an earlier event may finish that much after the marker.
	t.Sleep(min(leastQuiet+t.noteLag(lag), t.Settle))
}

// awaitEffect waits for a marker, which queues behind everything else. While nothing at all moves, it sends
// others, since the receiver may have lost that one.
func (t *Trial) awaitEffect(first *delivery.Payment) (ok bool, lag time.Duration) {
	settled, markers, sent := t.Learn(books.Settled, ""), []*delivery.Payment{first}, []time.Time{time.Now()}
	for idle := 0; ; {
		at, waited := -1, time.Now()
		if ok, lag = t.until(t.Settle, func() bool {
			at = slices.IndexFunc(markers, func(marker *delivery.Payment) bool { return settled.Reached(t.Read(marker)) })
			return at >= 0
		}); ok {
			for _, overtaken := range markers[:at] {
				t.NoteLost(overtaken, settled.Before)
			}
			return true, lag + waited.Sub(sent[at]).Truncate(leastQuiet)
		}
		if t.ControlProbe(); t.workedSince(waited) {
			idle = 0
			continue
		}
		if idle++; idle == mostMarkers {
			return !t.Read(first).Same(settled.Before), time.Since(sent[0])
		}
		next := t.Payment()
		if !t.settleInsisting(next) {
			return false, 0
		}
		markers, sent = append(markers, next), append(sent, time.Now())
	}
}

// QuiesceInsisting is Quiesce for a receiver that may lose an event now and then: it has stalled
// only if this many markers in a row come to nothing.
func (t *Trial) QuiesceInsisting(markers int) {
	for range markers - 1 {
		if t.Holds((*Trial).Quiesce) {
			return
		}
		t.stalled.Store(false)
	}
	t.Quiesce()
}

// noteLag returns how much the time that effects take varies. A lag of 0 is one that was too short to measure.
func (m *memory) noteLag(lag time.Duration) (spread time.Duration) {
	m.locked(func() {
		if m.longest == 0 {
			m.quickest = lag
		}
		if lag > 0 {
			m.quickest = min(m.quickest, lag)
		}
		// An old peak fades, so that one hiccup does not slow the rest of the run.
		m.longest = max(m.longest-(m.longest-m.quickest)/8, lag)
		spread = m.longest - m.quickest
	})
	return spread
}

// Lag is the least time that an effect has taken to show.
func (m *memory) Lag() (lag time.Duration) {
	m.locked(func() { lag = m.quickest })
	return lag
}

// Briskly is well over the longest time that an effect has taken, and at most --settle.
func (s *Session) Briskly() (patience time.Duration) {
	s.locked(func() { patience = min(2*s.longest+leastQuiet, s.Settle) })
	return patience
}

func stalledText() lang.Text {
	return lang.T("The receiver stopped handling valid events partway through the run, so this could not be judged.")
}

// settleInsisting settles a payment, gives a receiver that is restarting a moment to take that, and reports whether it did.
func (t *Trial) settleInsisting(payment *delivery.Payment) bool {
	aside := t.Aside()
	fact := aside.Emit(aside.Plain(payment, books.Settled), nil)
	if fact.Main.Answer.Duration() <= t.Provider.Delivery.Deadline {
		aside.RetryOwed(1500 * time.Millisecond)
	}
	return fact.Acknowledged()
}

// SkipIfStalled ends the check if the receiver has stopped handling valid events.
func (t *Trial) SkipIfStalled() {
	if t.Stalled() {
		t.Skipped(stalledText())
	}
}

// Stalled reports whether the receiver stopped handling valid events during the run.
func (s *Session) Stalled() bool { return s.stalled.Load() }
