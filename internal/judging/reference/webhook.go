package reference

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	maxBody        = 1 << 20
	lockoutAfter   = 5
	inlinePatience = 100 * time.Millisecond
)

func (r *Receiver) webhook(w http.ResponseWriter, req *http.Request) {
	if r.cfg.has(CaseSensitiveHeaders) && !hideRespelled(req, r.provider.signatureHeader) {
		http.Error(w, "this defect needs Receiver.Serve", http.StatusNotImplemented)
		return
	}
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()

	body, err := r.readBody(http.MaxBytesReader(w, req.Body, maxBody))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	w.WriteHeader(r.receive(ctx, inbound{req.Header, req.URL.Query(), body}))
}

func (r *Receiver) readBody(body io.Reader) ([]byte, error) {
	if !r.cfg.has(ReadsOnce) {
		return io.ReadAll(body)
	}
	first := make([]byte, 64<<10)
	n, _ := body.Read(first)
	_, err := io.Copy(io.Discard, body) // so that the sender sees a refusal, not a reset
	return first[:n], err
}

// receive returns the status to answer with.
func (r *Receiver) receive(ctx context.Context, in inbound) int {
	switch {
	case r.cfg.has(LocksOut) && r.badSignatures.Load() >= lockoutAfter:
		return http.StatusForbidden
	case r.cfg.has(ExactContentType) && in.header.Get("Content-Type") != "application/json":
		return http.StatusUnsupportedMediaType
	}
	if err := r.verify(ctx, in); err != nil {
		return r.refuse(ctx, in, err)
	}
	return r.accept(ctx, in)
}

func (r *Receiver) refuse(ctx context.Context, in inbound, why error) int {
	if r.cfg.has(MarksSeenBeforeVerifying) {
		if ev, ok := r.parse(in); ok {
			r.store.markSeen(ev)
		}
	}
	if errors.Is(why, errSignature) {
		r.badSignatures.Add(1)
		if r.cfg.has(ActsThenRefuses) {
			r.accept(ctx, in)
			return http.StatusUnauthorized
		}
	}
	switch {
	case errors.Is(why, errOddSignature) && r.cfg.has(CrashesOnOddSignature):
		return http.StatusInternalServerError
	case errors.Is(why, errKeysUnavailable):
		return http.StatusServiceUnavailable
	case errors.Is(why, errCoolingDown) && r.cfg.Style.Refuse == http.StatusOK:
		// The key may be real and new, and a 200 would stop the retry that could show it.
		return http.StatusUnauthorized
	}
	return r.cfg.Style.Refuse
}

func (r *Receiver) accept(ctx context.Context, in inbound) int {
	ev, ok := r.parse(in)
	if !ok {
		return http.StatusBadRequest
	}
	if status := r.stumble(ev); status != 0 {
		return status
	}
	if ev.outcome == "" {
		return r.cfg.Style.Accept // a test event, or a type newer than this receiver
	}
	if r.turnsAway(ev) {
		return http.StatusNotFound
	}

	if r.cfg.Style.DefersReversal && ev.outcome == reversed && r.store.awaitsSettlement(ev.paymentID) {
		return http.StatusConflict
	}

	place, err := r.store.admit(ev)
	switch {
	case errors.Is(err, errDuplicate) && r.cfg.has(ConflictOnDuplicate):
		return http.StatusConflict
	case errors.Is(err, errBroken) && r.cfg.has(MarksSeenBeforeWriting):
		r.store.markSeen(ev)
		return http.StatusInternalServerError
	case errors.Is(err, errBroken) && !r.cfg.has(AcknowledgesUnstored):
		return http.StatusServiceUnavailable
	case err == nil:
		r.spawn(func() { r.work(ctx, ev, place) })
		r.awaitInline(ctx, ev, place)
		r.dawdle(ctx, ev)
	}
	return r.cfg.Style.Accept
}

// turnsAway reports whether the event is refused for want of its order.
func (r *Receiver) turnsAway(ev event) bool {
	forEver := r.cfg.has(RefusesOtherApps) || r.cfg.has(RefusesOwnTxReversal) && ev.outcome == reversed
	if !forEver && !r.cfg.Style.KnownPaymentsOnly || r.store.knows(ev.paymentID, ev.reference) {
		return false
	}
	if ev.outcome == notified { // only the lookup names its order
		if polled, err := r.lookUp(ev.paymentID); err == nil && r.store.knows(ev.paymentID, polled.reference) {
			return false
		}
	}
	// A retry that still has no order may be another app's. It is acknowledged, and kept in case the order comes.
	return forEver || !r.provider.sharedAccount || r.store.refuseOnce(ev)
}

// awaitInline holds an inline receiver's answer until the effect, but not for a slow lookup.
func (r *Receiver) awaitInline(ctx context.Context, ev event, place turn) {
	var patience <-chan time.Time
	switch {
	case r.cfg.has(WaitsOnLookup), r.cfg.has(CommitsSeenFirst):
	case r.cfg.Style.Lag > 0:
		return
	case r.cfg.races(): // so that events sent in turn do not meet
		patience = time.After(apiTimeout)
	case r.looksUp(ev):
		patience = time.After(inlinePatience)
	}
	select {
	case <-place.done:
	case <-patience:
	case <-ctx.Done():
	}
}

// dawdle is the slow defects. They delay the answer alone, and end when the sender gives up,
// so that they do not spill into the next check.
func (r *Receiver) dawdle(ctx context.Context, ev event) {
	if r.cfg.has(SlowOnFailed) && ev.outcome == failed {
		pause(ctx, r.cfg.Deadline+r.cfg.Deadline/4)
	}
	if r.cfg.has(GlobalLock) {
		select {
		case r.globalLock <- struct{}{}:
			pause(ctx, r.cfg.Deadline/8)
			<-r.globalLock
		case <-ctx.Done():
		}
	}
}
