package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Client calls a sandbox's control API. Its methods do what harness.Sandbox's do.
type Client struct {
	// BaseURL is the first line that paydrill serve prints, such as http://127.0.0.1:4780.
	BaseURL string
	// Token is the value of --control-token, if there is one.
	Token string
	// HTTP is http.DefaultClient if nil.
	HTTP *http.Client
}

// Error is the sandbox's refusal of a call.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

func (c *Client) do(ctx context.Context, method, path string, in any) (*http.Response, error) {
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.BaseURL, "/")+"/_control/"+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return cmp.Or(c.HTTP, http.DefaultClient).Do(request)
}

func call[Out any](ctx context.Context, c *Client, method, path string, in any) (out Out, err error) {
	response, err := c.do(ctx, method, path, in)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return out, nil
	}
	if response.StatusCode/100 == 2 && json.NewDecoder(response.Body).Decode(&out) == nil {
		_, _ = io.CopyN(io.Discard, response.Body, 64) // reading to the end keeps the connection
		return out, nil
	}
	return out, refusalIn(response)
}

func refusalIn(response *http.Response) error {
	refusal := &Error{}
	if json.NewDecoder(io.LimitReader(response.Body, 4<<20)).Decode(refusal) != nil || refusal.Detail == "" {
		asked := lang.Language(response.Request.Header.Get(lang.Header))
		refusal.Detail = lang.T("%s answered %s, but not as paydrill does", response.Request.URL.Host, response.Status).In(asked)
	}
	refusal.Status = response.StatusCode
	return refusal
}

func (c *Client) send(ctx context.Context, method, path string, in any) error {
	_, err := call[struct{}](ctx, c, method, path, in)
	return err
}

// segment escapes dots too, since an id may be "..".
func segment(id string) string { return strings.ReplaceAll(url.PathEscape(id), ".", "%2E") }

// Health returns nil if the server is ready. It needs no token.
func (c *Client) Health(ctx context.Context) error { return c.send(ctx, http.MethodGet, "health", nil) }

// State describes the sandbox.
func (c *Client) State(ctx context.Context) (State, error) {
	return call[State](ctx, c, http.MethodGet, "state", nil)
}

// Emit returns once the events are stored. They are delivered in the background.
func (c *Client) Emit(ctx context.Context, emit Emit) ([]EventRef, error) {
	emitted, err := call[Emitted](ctx, c, http.MethodPost, "events", emit)
	return emitted.Events, err
}

// Event returns an event with its attempts.
func (c *Client) Event(ctx context.Context, id string) (Event, error) {
	return call[Event](ctx, c, http.MethodGet, "events/"+segment(id), nil)
}

// Events returns a page of events.
func (c *Client) Events(ctx context.Context, query Query) (Page, error) {
	values := url.Values{
		"status": {string(query.Status)}, "type": {query.Type}, "paymentId": {query.PaymentID},
		"search": {query.Search}, "cursor": {query.Cursor}, "brief": {strconv.FormatBool(query.Brief)},
	}
	if query.Limit != 0 {
		values.Set("limit", strconv.Itoa(query.Limit))
	}
	return call[Page](ctx, c, http.MethodGet, "events?"+values.Encode(), nil)
}

// Retry makes an event due now, whatever its status.
func (c *Client) Retry(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodPost, "events/"+segment(id)+"/retry", nil)
}

// RetryDead retries every dead event, and counts them.
func (c *Client) RetryDead(ctx context.Context) (int, error) {
	answer, err := call[Requeued](ctx, c, http.MethodPost, "events/retry-dead", nil)
	return answer.Requeued, err
}

// Payment returns a payment with its events and lookups.
func (c *Client) Payment(ctx context.Context, id string) (Payment, error) {
	return call[Payment](ctx, c, http.MethodGet, "payments/"+segment(id), nil)
}

// Advance skips schedule time, and returns once every attempt that fell due has been made.
func (c *Client) Advance(ctx context.Context, by time.Duration) error {
	return c.send(ctx, http.MethodPost, "clock/advance", Advance{By: new(Duration(by))})
}

// WaitIdle returns once no attempt is due or in flight.
func (c *Client) WaitIdle(ctx context.Context) error { return c.Advance(ctx, 0) }

// SetDestination says where events go.
func (c *Client) SetDestination(ctx context.Context, destination Destination) error {
	return c.send(ctx, http.MethodPut, "destination", destination)
}

// Keys returns what a receiver verifies with, secrets included.
func (c *Client) Keys(ctx context.Context) (Keys, error) {
	return call[Keys](ctx, c, http.MethodGet, "keys", nil)
}

// SetKey registers or rotates a key, and returns the one that now signs.
func (c *Client) SetKey(ctx context.Context, key Key) (Key, error) {
	return call[Key](ctx, c, http.MethodPost, "keys", key)
}

// RemoveKey leaves a rail, or with "" every rail, as it is before a key is registered.
func (c *Client) RemoveKey(ctx context.Context, rail string) error {
	return c.send(ctx, http.MethodDelete, "keys?rail="+url.QueryEscape(rail), nil)
}

// SetFaults replaces the faults.
func (c *Client) SetFaults(ctx context.Context, faults Faults) error {
	return c.send(ctx, http.MethodPut, "faults", faults)
}

// SetOptions changes the options that are not nil.
func (c *Client) SetOptions(ctx context.Context, options Options) error {
	return c.send(ctx, http.MethodPatch, "options", options)
}

// SetPaymentPlan decides the life of the payments that are created from now on.
func (c *Client) SetPaymentPlan(ctx context.Context, plan PaymentPlan) error {
	return c.send(ctx, http.MethodPut, "payment-plan", plan)
}

// SetScript changes the script of the sandbox's failing receiver.
func (c *Client) SetScript(ctx context.Context, script string) error {
	return c.send(ctx, http.MethodPut, "failing-receiver", Script{Script: script})
}

// Reset forgets events, payments, faults, the payment plan and what the sink holds.
func (c *Client) Reset(ctx context.Context) error { return c.send(ctx, http.MethodPost, "reset", nil) }
