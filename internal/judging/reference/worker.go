package reference

import "strings"

// work takes a stored event to its effect. Payments proceed side by side, and each one's events
// in the order of their arrival.
func (r *Receiver) work(ev event, place turn) {
	defer r.store.finish(ev, place)
	if lag := r.cfg.Style.Lag; lag > 0 && !pause(r.life, lag) {
		return
	}
	select {
	case <-place.previous:
	case <-r.life.Done():
		return
	}
	if r.cfg.has(DropsReaperEvents) && ev.json.Get("payload.resolvedBy").Str == "reaper" ||
		r.cfg.has(IgnoresPayouts) && strings.HasPrefix(ev.kind, "payout.") {
		return
	}
	confirmed := r.confirm(ev)
	if confirmed == unknown && r.cfg.has(PaysAgainOnUnknown) {
		r.payAgain(ev)
	}
	if confirmed != "" {
		r.store.apply(ev, confirmed)
	}
}
