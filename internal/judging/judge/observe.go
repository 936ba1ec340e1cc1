package judge

import (
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	// leastQuiet is how long to wait after a marker's effect, for work that ran beside it.
	leastQuiet = 30 * time.Millisecond
	// probeTries lets a probe meet a locked database, or a restart, without ending the run. One that has worked gets provenTries.
	probeTries, provenTries = 3, 8
)

// Read returns what the probe says of a payment's order now. With no probe, that is no record.
func (t *Trial) Read(payment *delivery.Payment) probe.Reading { return t.Ask(payment.Of.Asked) }

// Ask is Read for any id and reference.
func (t *Trial) Ask(asked probe.Payment) probe.Reading {
	if t.Probe == nil {
		return probe.Reading{}
	}
	reading := t.insist(asked)
	// A word that is new may be the app's for "under maintenance", so it is believed only while a known payment reads as it did.
	for lessons, try := t.settlements(), 0; len(lessons) > 0 && try < probeTries; try++ {
		if _, known := t.words.Load(reading.State); known {
			break
		}
		t.requireKnown(lessons[0])
		word := reading.State
		if reading = t.insist(asked); reading.State == word {
			t.words.Store(word, true)
		}
	}
	return reading
}

func (t *Trial) insist(asked probe.Payment) probe.Reading {
	tries, slowTries := probeTries, 1
	if len(t.settlements()) > 0 {
		tries, slowTries = provenTries, 2
	}
	for try := 1; ; try++ {
		started := time.Now()
		reading, err := t.ask(asked)
		if err == nil {
			reading.State = t.redactor.Text(reading.State)
			return reading
		}
		if time.Since(started) > time.Second {
			slowTries--
		}
		if try == tries || slowTries == 0 {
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
	ok, _ = t.until(limit, func() bool {
		reading = t.Read(payment)
		return wanted(reading)
	})
	return reading, ok
}

// until is Within for a sign of the receiver's work. lag is 0 if that was there at the first look.
func (t *Trial) until(limit time.Duration, done func() bool) (ok bool, lag time.Duration) {
	looks, started := 0, time.Now()
	if ok = t.Within(limit, func() bool { looks++; return done() }); ok && looks > 1 {
		t.noteProgress()
		lag = time.Since(started)
	}
	return ok, lag
}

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
