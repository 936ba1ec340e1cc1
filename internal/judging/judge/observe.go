package judge

import (
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

const (
	// leastQuiet is how long to wait after a marker's effect, for work that ran beside it.
	leastQuiet = 30 * time.Millisecond
	// probeTries lets a probe meet a locked database, or a restart, without ending the run.
	probeTries = 3
)

// Read returns what the probe says of a payment's order now. With no probe, that is no record.
func (t *Trial) Read(payment *delivery.Payment) probe.Reading { return t.Ask(payment.Of.Asked) }

// Ask is Read for any id and reference.
func (t *Trial) Ask(asked probe.Payment) probe.Reading {
	if t.Probe == nil {
		return probe.Reading{}
	}
	for try := 1; ; try++ {
		started := time.Now()
		reading, err := t.ask(asked)
		if err == nil {
			reading.State = t.redactor.Text(reading.State)
			return reading
		}
		if try == probeTries || time.Since(started) > time.Second {
			t.Abort(lang.Errorf("the probe failed: %w", err))
		}
		t.Sleep(time.Duration(try) * leastQuiet)
	}
}

func (t *Trial) ask(asked probe.Payment) (probe.Reading, error) {
	t.probing <- struct{}{}
	defer func() { <-t.probing }()
	t.turn.RLock()
	defer t.turn.RUnlock()
	return t.Probe(t.Context, asked)
}

// Look is Read, told in the story.
func (t *Trial) Look(payment *delivery.Payment) probe.Reading {
	reading := t.Read(payment)
	if t.Probe != nil {
		t.tellReading(reading)
	}
	return reading
}

func (t *Trial) tellReading(reading probe.Reading) {
	t.Tell(lang.T("The probe read %s", reading.Text()))
}

// Await waits for a reading that satisfies wanted, and returns the last one. A busy receiver gets
// longer than --settle: the wait ends only once a later event has overtaken this one.
func (t *Trial) Await(payment *delivery.Payment, wanted func(probe.Reading) bool) probe.Reading {
	limit := t.Settle
	if t.brisk {
		limit = t.Briskly()
	}
	reading, ok := t.watch(payment, limit, wanted)
	if !ok {
		t.Quiesce()
		reading = t.Read(payment)
	}
	t.tellReading(reading)
	return reading
}

func (t *Trial) watch(payment *delivery.Payment, limit time.Duration, wanted func(probe.Reading) bool) (reading probe.Reading, ok bool) {
	looks := 0
	ok = t.Within(limit, func() bool {
		looks++
		reading = t.Read(payment)
		return wanted(reading)
	})
	if ok && looks > 1 {
		t.locked(func() { t.progress = time.Now() })
	}
	return reading, ok
}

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
	ok := t.settleInsisting(payment)
	started := time.Now()
	limit := 3 * t.Settle // the marker queues behind everything else
	if ok && t.Probe != nil {
		settled := t.Learn(books.Settled, "")
		for waited := started; ; waited = time.Now() {
			reading, reached := t.watch(payment, limit, settled.Reached)
			if ok = reached || !reading.Same(settled.Before); ok || !t.progressedSince(waited) {
				break
			}
		}
	} else if ok && t.LooksUp() {
		t.Within(limit, func() bool { return t.API.Lookups(payment.ID) > 0 })
	}
	if !ok {
		t.stalled.Store(true)
		t.Skipped(stalledText())
	}
	// Where effects take varying times, an earlier event may finish that much after the marker.
	t.Sleep(min(leastQuiet+t.noteLag(time.Since(started)), t.Settle))
}

func (m *memory) progressedSince(moment time.Time) (progressed bool) {
	m.locked(func() { progressed = m.progress.After(moment) })
	return progressed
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

// noteLag returns how much the time that effects take varies.
func (m *memory) noteLag(lag time.Duration) (spread time.Duration) {
	m.locked(func() {
		if m.longest == 0 {
			m.quickest = lag
		}
		// An old peak fades, so that one hiccup does not slow the rest of the run.
		m.quickest, m.longest = min(m.quickest, lag), max(m.longest-(m.longest-m.quickest)/8, lag)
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

// Stalled reports whether the receiver stopped handling valid events during the run.
func (s *Session) Stalled() bool { return s.stalled.Load() }

// NoteAccepted takes note of the first settlement that the receiver took. From then on it has had
// an event to look up, and it is spared those of the fact that it refused.
func (t *Trial) NoteAccepted(fact *delivery.Fact) {
	first := false
	t.locked(func() {
		if first = t.firstAccepted.IsZero(); first {
			t.firstAccepted = time.Now()
		}
	})
	if first {
		t.spare(fact, func(event *delivery.Event) bool { return event.Acknowledged })
	}
}

// LooksUp reports whether the receiver reads payments back from the API that the run serves.
func (t *Trial) LooksUp() bool {
	var since time.Time
	t.locked(func() { since = t.firstAccepted })
	return t.servesLookup() && t.Within(time.Until(since.Add(t.Settle)), func() bool { return t.API.Calls().Lookups > 0 })
}

// ProbesByReference reports whether the probe finds an order by its reference alone, as a story with two payments needs.
func (t *Trial) ProbesByReference() bool {
	return Once(t, "by reference", func(t *Trial) bool {
		settled := t.Learn(books.Settled, "")
		asked := settled.payment.Of.Asked
		asked.ID = t.Provider.Envelope.NewPaymentID()
		reading, err := t.ask(asked)
		return err == nil && reading.Unmoved(t.Read(settled.payment))
	})
}
