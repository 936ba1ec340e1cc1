package judge

import (
	"context"
	"slices"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// lossyPlayings is how often a lost event is played again where the receiver is known to lose some at random.
const lossyPlayings = 4

// confirm turns a check's first playing into its result. Blame needs a control, and a second
// playing, alone and on new ids: otherwise the trouble may not be this check's.
func (p *Plan) confirm(ctx context.Context, check Check, first playing) playing {
	broken := first.status == reports.Fail
	if first.err != nil || !broken && !p.endsRefused(first.result) || broken && p.proven(first.finding.Cause) {
		return first
	}
	lasts, lossy := false, false
	lookAgain := func(t *Trial) { lasts = first.finding.Still != nil && first.finding.Still(t) }
	control := p.play(ctx, Check{ID: check.ID, Run: func(t *Trial) {
		t.Control()
		lookAgain(t)
		lossy = first.finding.lost != nil && len(t.stillLost()) > 0
	}}, false)
	switch {
	case control.err != nil:
		return playing{ending: control.ending, result: p.skipped(check, stoppedEarly())}
	case p.Stalled() && !p.Heard(): // it never started, which only a plan with no opening check finds out here
		p.stalled.Store(false)
		p.refused = true
		return first
	case p.Stalled() && !endsDropped(first.result): // the closing check reports the one cause
		skipped := p.skipped(check, stalledText())
		skipped.Exchanges = first.result.Exchanges
		return playing{result: skipped}
	case p.Stalled() || !broken || check.Company == AloneOnce: // the request that brought the receiver down keeps its finding
		return first
	}
	second := p.play(ctx, check, lasts)
	for played := 1; lossy && second.finding.lost != nil && played < lossyPlayings; played++ {
		second = p.play(ctx, check, lasts)
	}
	if second.err != nil || second.status == reports.Fail || !lasts {
		return second
	}
	if last := p.play(ctx, Check{ID: check.ID, Run: lookAgain}, false); last.err != nil {
		return playing{ending: last.ending, result: p.skipped(check, stoppedEarly())}
	} else if !lasts { // it was only late
		return second
	}
	if second.status == reports.Pass {
		first.result = p.asRace(first)
	}
	return first
}

// proven reports whether an earlier check has been confirmed to fail for a cause.
func (p *Plan) proven(cause string) bool {
	return cause != "" && slices.ContainsFunc(p.checks, func(check Check) bool { return p.results[check.ID].Cause == cause })
}

// asRace rewords a failure that did not happen a second time, and whose record is still wrong.
func (p *Plan) asRace(first playing) reports.Check {
	result := first.result
	if first.finding.lost != nil { // the check's own advice is about what it sends, which has just been shown to work
		race := lostAtRandom()
		result.Finding, result.Fix, result.Cause = p.say(race.What), p.say(race.Fix), race.Cause
		result.Status, result.Level = reports.Fail, reports.Must
		return result
	}
	result.Cause = ""
	result.Finding += " " + p.say(lang.T("It is a race, or comes and goes: played once more on new ids, the check held, but that does not undo the first time."))
	return result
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
	lessons := t.settlements()
	if len(lessons) == 0 {
		return
	}
	t.requireKnown(lessons[0])
	var untouched *delivery.Payment
	if t.locked(func() { untouched = t.untouched }); untouched == nil {
		return
	}
	if reading := t.Read(untouched); lessons[0].Reached(reading) {
		t.Abort(settledByAnother(untouched, reading))
	}
}

func (t *Trial) requireKnown(settled Lesson) {
	var reading probe.Reading
	if !t.Within(t.Settle, func() bool {
		reading = t.insist(settled.payment.Of.Asked)
		// A slow worker may have added to it since, and that is no fault of the probe.
		return reading.State == settled.After.State && reading.Effects >= settled.After.Effects && reading.Sum().Sign() == settled.After.Sum().Sign()
	}) {
		t.Abort(lang.Errorf("the probe stopped working partway: it read %s for payment %s, and now reads %s, though no event was sent about it; mend the probe or wait for the app, and run again\n  it said:  %s",
			settled.After.Text(), settled.payment.Of.Asked.ID, reading.Text(), probe.Quote(reading.Output)))
	}
}

func settledByAnother(payment *delivery.Payment, reading probe.Reading) error {
	return lang.Errorf("payment %s got no event from this run, and now reads %s, so something else settles the app's orders; stop paydrill serve or any other provider that the app is pointed at, and run again",
		payment.Of.Asked.ID, reading.Text())
}

// blameAnother ends the run if an order that got no event has been booked, where one that was never made has not.
func (t *Trial) blameAnother(payment *delivery.Payment, reading probe.Reading) {
	if t.Prepare == nil {
		return
	}
	if never, err := t.ask(t.Propose(delivery.Wanted{}).Of.Asked); err == nil && !never.Same(reading) {
		t.Abort(settledByAnother(payment, reading))
	}
}
