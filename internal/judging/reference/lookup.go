package reference

import (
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

func (r *Receiver) looksUp() bool {
	return r.provider.lookupPath != "" && *r.api.base.Load() != "" && !r.cfg.has(NeverLooksUp)
}

// confirm reads the payment back and returns the outcome to act on, or none to drop the event.
// The event is already acknowledged, so nobody else will retry a lookup that fails.
func (r *Receiver) confirm(ev event) outcome {
	if !r.looksUp() {
		return ev.outcome
	}
	for wait := firstRetryWait; ; wait = min(2*wait, lastRetryWait) {
		body, err := r.lookUp(ev.paymentID)
		if err == nil {
			return r.believed(ev, body)
		}
		if errors.Is(err, errNotFound) || r.cfg.has(DropsOnLookupFailure) || !pause(r.life, wait) {
			return ""
		}
	}
}

func (r *Receiver) lookUp(paymentID string) ([]byte, error) {
	ctx := r.life
	if !r.cfg.has(WaitsOnLookup) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, apiTimeout)
		defer cancel()
	}
	return r.api.call(ctx, http.MethodGet, r.provider.lookupPath+url.PathEscape(paymentID), "")
}

func (r *Receiver) believed(ev event, polled []byte) outcome {
	if r.cfg.Style.FollowsLookup && r.provider.statePath == "" {
		return outcome(gjson.GetBytes(polled, "status").String())
	}
	// The polled state would hide LastWriteWins, so that defect takes unknown at its word.
	if r.provider.statePath == "" || r.cfg.has(TrustsWebhook) || r.cfg.has(LastWriteWins) && ev.outcome == unknown {
		return ev.outcome
	}
	return r.provider.outcomeOf[gjson.GetBytes(polled, r.provider.statePath).String()]
}

// payAgain is the defect PaysAgainOnUnknown.
func (r *Receiver) payAgain(ev event) {
	ctx, cancel := context.WithTimeout(r.life, apiTimeout)
	defer cancel()
	_, _ = r.api.call(ctx, http.MethodPost, "/v2/payments", ev.json.Get("payload.{amountMinor,currency}").Raw) // asking is the harm
}
