package reference

import (
	"context"
	"time"

	"github.com/tidwall/gjson"
)

// creditWindow is the gap that the racing defects leave before they credit.
const creditWindow = 60 * time.Millisecond

// work takes a stored event to its effect. Payments proceed side by side, and each one's events
// in the order of their arrival.
func (r *Receiver) work(request context.Context, ev event, place turn) {
	defer r.store.finish(ev, place)
	if ev.kind != returnPage && !r.waitsItsTurn(request) {
		return
	}
	if r.cfg.races() && place.foundUnpaid {
		pause(r.life, creditWindow)
	}
	if !r.cfg.has(SlowLookupUndoesPaid) {
		select {
		case <-place.previous:
		case <-r.life.Done():
			return
		}
	}
	if r.cfg.has(DropsReaperEvents) && ev.json.Get("payload.resolvedBy").Str == "reaper" ||
		r.cfg.has(IgnoresPayouts) && ev.payout {
		return
	}
	confirmed := r.confirm(ev)
	if confirmed.outcome == unknown && r.cfg.has(PaysAgainOnUnknown) {
		r.payAgain(ev)
	}
	if confirmed.outcome != "" && confirmed.outcome != notified {
		confirmed.json = gjson.Result{} // the ledger keeps the event, and has no use for its body
		r.store.book(confirmed, place)
	}
}
