package control

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/sink"
)

// SinkRequests returns the first page of what the sink holds, once that is count requests or wait has passed.
// Like the other sink methods, it works on a sandbox and on paydrill sink.
func (c *Client) SinkRequests(ctx context.Context, count int, wait time.Duration) (sink.Page, error) {
	return c.SearchSink(ctx, sink.Query{}, count, wait)
}

// SearchSink is SinkRequests for the requests that a query picks.
func (c *Client) SearchSink(ctx context.Context, query sink.Query, count int, wait time.Duration) (sink.Page, error) {
	values := sinkFilters(query)
	values.Set("count", strconv.Itoa(count))
	values.Set("wait", wait.String())
	if query.NewestFirst {
		values.Set("order", "newest")
	}
	if query.Limit != 0 {
		values.Set("limit", strconv.Itoa(query.Limit))
	}
	if query.Cursor != 0 {
		values.Set("cursor", strconv.FormatInt(query.Cursor, 10))
	}
	return call[sink.Page](ctx, c, http.MethodGet, "sink?"+values.Encode(), nil)
}

// SinkRequest returns one recorded request.
func (c *Client) SinkRequest(ctx context.Context, id int64) (sink.Request, error) {
	return call[sink.Request](ctx, c, http.MethodGet, "sink/"+strconv.FormatInt(id, 10), nil)
}

// SinkHAR returns the requests that pass a query's filters, as an HTTP Archive. Past 120 MiB it
// holds the newest, and its comment gives the Cursor for the rest.
func (c *Client) SinkHAR(ctx context.Context, query sink.Query) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, harPath(query), nil)
}

// OpenSinkHAR is SinkHAR as a stream, which the caller closes. The comment says what is left out.
func (c *Client) OpenSinkHAR(ctx context.Context, query sink.Query) (archive io.ReadCloser, comment string, err error) {
	response, err := c.do(ctx, http.MethodGet, harPath(query), nil)
	if err != nil {
		return nil, "", err
	}
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/json" {
		defer response.Body.Close()
		return nil, "", refusalIn(response)
	}
	return response.Body, response.Header.Get("Paydrill-Comment"), nil
}

func harPath(query sink.Query) string {
	values := sinkFilters(query)
	if query.Cursor != 0 {
		values.Set("cursor", strconv.FormatInt(query.Cursor, 10))
	}
	return "sink/har?" + values.Encode()
}

// ClearSink forgets every recorded request.
func (c *Client) ClearSink(ctx context.Context) error {
	return c.send(ctx, http.MethodDelete, "sink", nil)
}

func sinkFilters(query sink.Query) url.Values {
	return url.Values{
		"method": {query.Method}, "path": {query.Path}, "signature": {string(query.Signature)}, "eventType": {query.EventType},
		"paymentId": {query.PaymentID}, "search": {query.Search}, "after": {strconv.FormatInt(query.After, 10)},
	}
}
