package reference

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

const (
	apiTimeout     = 2 * time.Second
	firstRetryWait = 50 * time.Millisecond
	lastRetryWait  = time.Second
)

var errNotFound = errors.New("the provider does not know it")

// api is the receiver's client for the provider.
type api struct {
	base   atomic.Pointer[string]
	client *http.Client
}

func newAPI(base string) *api {
	a := &api{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	a.base.Store(&base)
	return a
}

// call returns the body of a 2xx answer.
func (a *api) call(ctx context.Context, method, path, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(*a.base.Load(), "/")+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("x-api-key", "sk_test_reference")
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("idempotency-key", rand.Text())
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return nil, errNotFound
	case resp.StatusCode/100 != 2:
		return nil, fmt.Errorf("%s %s answered %s", method, path, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxBody))
}

func (r *Receiver) looksUp(ev event) bool {
	wanted := r.provider.confirms && !r.cfg.has(NeverLooksUp) && !r.cfg.has(PaysSecondOrder)
	return (wanted || ev.kind == returnPage) && *r.api.base.Load() != ""
}

// confirm reads the payment back and returns the event to act on, which has no outcome if it is dropped.
// The event is already acknowledged, so nobody else will retry a lookup that fails.
func (r *Receiver) confirm(ev event) event {
	if !r.looksUp(ev) {
		return ev
	}
	for wait := firstRetryWait; ; wait = min(2*wait, lastRetryWait) {
		polled, err := r.lookUp(ev.paymentID)
		if err == nil {
			return r.believed(ev, polled)
		}
		if errors.Is(err, errNotFound) || r.cfg.has(DropsOnLookupFailure) || !pause(r.life, wait) {
			return event{}
		}
	}
}

func (r *Receiver) lookUp(paymentID string) (event, error) {
	ctx := r.life
	if !r.cfg.has(WaitsOnLookup) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, apiTimeout)
		defer cancel()
	}
	body, err := r.api.call(ctx, http.MethodGet, r.provider.lookupPath+url.PathEscape(paymentID), "")
	return r.provider.readLookup(gjson.ParseBytes(body)), err
}

// believed completes an event from the lookup, and corrects it where the lookup wins.
func (r *Receiver) believed(ev, polled event) event {
	if ev.kind == returnPage && polled.outcome != settled {
		if !r.cfg.has(CreditsOnReturn) {
			return event{}
		}
		polled.outcome = settled
	}
	// The polled state would hide LastWriteWins, so that defect takes unknown at its word.
	trusts := r.cfg.has(TrustsWebhook) || r.cfg.has(LastWriteWins) && ev.outcome == unknown
	wins := ev.outcome == notified || (r.provider.lookupWins || r.cfg.Style.FollowsLookup) && !trusts
	if wins && polled.outcome != ev.outcome {
		ev.outcome, ev.current, ev.id = polled.outcome, polled.current, rand.Text() // it is no longer the event that was deduped
	}
	if polled.stated && (wins || !ev.stated && !r.cfg.has(BooksZeroWithoutAmount)) {
		ev.sum = polled.sum
	}
	ev.reference, ev.currency, ev.mode = cmp.Or(polled.reference, ev.reference), cmp.Or(polled.currency, ev.currency), cmp.Or(polled.mode, ev.mode)
	return ev
}

// payAgain is the defect PaysAgainOnUnknown.
func (r *Receiver) payAgain(ev event) {
	ctx, cancel := context.WithTimeout(r.life, apiTimeout)
	defer cancel()
	_, _ = r.api.call(ctx, http.MethodPost, "/v2/payments", ev.json.Get("payload.{amountMinor,currency}").Raw) // asking is the harm
}
