package judge

import (
	"context"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// confirm turns a check's first playing into its result. Blame needs a control, and a second
// playing, alone and on new ids: otherwise the trouble may not be this check's.
func (p *Plan) confirm(ctx context.Context, check Check, first playing) playing {
	broken := first.status == reports.Fail
	if first.err != nil || !broken && !p.endsRefused(first.result) {
		return first
	}
	lasts := false
	control := p.play(ctx, Check{ID: check.ID, Run: func(t *Trial) {
		t.Control()
		lasts = first.finding.Still != nil && first.finding.Still(t)
	}}, false)
	switch {
	case control.err != nil:
		return playing{control.ending, p.skipped(check, stoppedEarly())}
	case p.Stalled() && !endsDropped(first.result): // the closing check reports the one cause
		skipped := p.skipped(check, stalledText())
		skipped.Exchanges = first.result.Exchanges
		return playing{result: skipped}
	case p.Stalled() || !broken || check.Company == AloneOnce: // the request that brought the receiver down keeps its finding
		return first
	}
	second := p.play(ctx, check, lasts)
	switch {
	case second.err != nil || second.status == reports.Fail || !lasts:
		return second
	case second.status == reports.Pass:
		first.result.Finding += " " + p.say(lang.T("It is a race, or comes and goes: played once more on new ids, the check held, and the first record is still wrong."))
	}
	return first
}

// endsRefused reports whether a result may only mean that the receiver has stopped taking anything.
func (p *Plan) endsRefused(result reports.Check) bool {
	return result.Status != reports.Pass && result.Status != LeftOut && !p.Stalled() && len(result.Exchanges) > 0 && !p.Accepted(result.Exchanges[len(result.Exchanges)-1])
}

func endsDropped(result reports.Check) bool {
	return len(result.Exchanges) > 0 && result.Exchanges[len(result.Exchanges)-1].Failure == wire.Dropped
}

// Control ends the run unless the probe can still be trusted and nothing else is moving the app's
// orders. It ends the check, as stalled, unless a plain event is still accepted.
func (t *Trial) Control() {
	t.ControlProbe()
	if !t.settleInsisting(t.Aside().Payment()) {
		t.stalled.Store(true)
		t.Skipped(stalledText())
	}
}

// ControlProbe ends the run unless a known payment still reads as it did, and an order that got no event has not moved.
func (t *Trial) ControlProbe() {
	if len(t.settlements()) == 0 {
		return
	}
	settled := t.Learn(books.Settled, "")
	// A slow worker may have added to it since, and that is no fault of the probe.
	known := func(reading probe.Reading) bool {
		return reading.State == settled.After.State && reading.Effects >= settled.After.Effects && reading.Sum().Sign() == settled.After.Sum().Sign()
	}
	if reading, ok := t.watch(settled.payment, t.Settle, known); !ok {
		t.Abort(lang.Errorf("the probe stopped working partway: it read %s for payment %s, and now reads %s, though no event was sent about it; mend the probe or wait for the app, and run again\n  it said:  %s",
			settled.After.Text(), settled.payment.Of.Asked.ID, reading.Text(), probe.Quote(reading.Output)))
	}
	var untouched *delivery.Payment
	if t.locked(func() { untouched = t.untouched }); untouched == nil {
		return
	}
	if reading := t.Read(untouched); settled.Reached(reading) {
		t.Abort(lang.Errorf("payment %s got no event from this run, and now reads %s, so something else settles the app's orders; stop paydrill serve or any other provider that the app is pointed at, and run again",
			untouched.Of.Asked.ID, reading.Text()))
	}
}
