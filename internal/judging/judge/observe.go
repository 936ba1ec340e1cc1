package judge

import (
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// leastQuiet is how long to wait after a marker's effect, for work that ran beside it.
const leastQuiet = 30 * time.Millisecond

// memory is what a run has learned about the receiver.
type memory struct {
	lessons map[string]*Lesson
	facts   map[string]bool
	slowest Slowest
	// quickest and longest are the least and the most time that an effect took to show.
	quickest, longest time.Duration
	// firstAccepted is when the receiver first took an event.
	firstAccepted time.Time
	// stalled says that the receiver has stopped taking valid events, or acting on them.
	stalled bool
}

// Read returns what the probe says of a payment now. With no probe, that is no record.
func (t *Trial) Read(paymentID string) probe.Reading {
	if t.Probe == nil {
		return probe.Reading{}
	}
	reading, err := t.Probe(t.Context, paymentID)
	if err != nil {
		t.Abort(lang.Errorf("the probe failed: %w", err))
	}
	reading.State = t.redactor.Text(reading.State)
	return reading
}

// Look is Read, told in the story.
func (t *Trial) Look(paymentID string) probe.Reading {
	reading := t.Read(paymentID)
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
func (t *Trial) Await(paymentID string, wanted func(probe.Reading) bool) probe.Reading {
	reading, ok := t.watch(paymentID, t.Settle, wanted)
	if !ok {
		t.Quiesce()
		reading = t.Read(paymentID)
	}
	t.tellReading(reading)
	return reading
}

func (t *Trial) watch(paymentID string, limit time.Duration, wanted func(probe.Reading) bool) (reading probe.Reading, ok bool) {
	ok = t.Within(limit, func() bool {
		reading = t.Read(paymentID)
		return wanted(reading)
	})
	return reading, ok
}

// Quiesce returns when the receiver has done all that it will about the events so far. It sends a
// marker event for another payment, waits for its effect, and then waits a short quiet time. With
// no probe, the marker's lookup stands in for its effect.
func (t *Trial) Quiesce() {
	marker, ok := t.Revive()
	started := time.Now()
	limit := 3 * t.Settle // the marker queues behind everything else
	if ok && t.Probe != nil {
		settled := t.Learn(books.Settled, "")
		reading, _ := t.watch(marker.ID, limit, settled.After.Same)
		ok = !reading.Same(settled.Before)
	} else if ok && t.LooksUp() {
		t.Within(limit, func() bool { return t.API.Lookups(marker.ID) > 0 })
	}
	if !ok {
		t.stalled = true
		t.Skipped(stalledText())
	}
	t.noteLag(time.Since(started))
	// Where effects take varying times, an earlier event may finish that much after the marker.
	t.Sleep(min(leastQuiet+t.longest-t.quickest, t.Settle))
}

func (t *Trial) noteLag(lag time.Duration) {
	if t.longest == 0 {
		t.quickest = lag
	}
	// An old peak fades, so that one hiccup does not slow the rest of the run.
	t.quickest, t.longest = min(t.quickest, lag), max(t.longest-(t.longest-t.quickest)/8, lag)
}

func stalledText() lang.Text {
	return lang.T("The receiver stopped handling valid events partway through the run, so this could not be judged.")
}

// Revive sends a settlement for a new payment, and gives a receiver that is restarting a moment
// to take it. It reports whether it was accepted.
func (t *Trial) Revive() (probe.Payment, bool) {
	aside := t.Aside()
	payment := aside.Payment()
	message := aside.Plain(payment, books.Settled)
	for wait := 100 * time.Millisecond; ; wait *= 2 {
		exchange := aside.Send(lang.Text{}, aside.Sign(message))
		if t.Accepted(exchange) || wait > time.Second || exchange.Duration() > t.Provider.Delivery.Deadline {
			return payment, t.Accepted(exchange)
		}
		t.Sleep(wait)
	}
}

// Stalled reports whether the receiver stopped handling valid events during the run.
func (t *Trial) Stalled() bool { return t.stalled }

// NoteAccepted marks the moment from which the receiver has had an event to look up.
func (t *Trial) NoteAccepted() {
	if t.firstAccepted.IsZero() {
		t.firstAccepted = time.Now()
	}
}

// LooksUp reports whether the receiver reads payments back from the API that the run serves.
func (t *Trial) LooksUp() bool {
	return t.servesLookup() && t.Within(time.Until(t.firstAccepted.Add(t.Settle)), func() bool { return t.API.Calls().Lookups > 0 })
}

// SleepForWorker waits well over the longest time that an effect has taken, for when no marker can be sent.
func (t *Trial) SleepForWorker() { t.Sleep(min(2*t.longest+leastQuiet, t.Settle)) }
