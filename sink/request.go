package sink

import (
	"bytes"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Signature is the verdict on a request's signature.
type Signature string

// The verdicts.
const (
	Valid      Signature = "valid"
	Invalid    Signature = "invalid"
	Absent     Signature = "absent"
	Unverified Signature = "unverified" // the sink had no provider or no key, or not the whole body
)

// Request is one request as it arrived. Its headers and body are the sink's own: do not change them.
type Request struct {
	// ID counts from 1, and is never used twice.
	ID         int64     `json:"id"`
	ReceivedAt time.Time `json:"receivedAt"`
	RemoteAddr string    `json:"remoteAddr"`
	Proto      string    `json:"proto"`
	wire.Request
	// Path and Query are as they were written: not decoded, and not cleaned.
	Path     string      `json:"path"`
	Query    string      `json:"query"`
	Trailers wire.Header `json:"trailers,omitempty"`
	// Truncated says that Body is only the start: the rest was over the limit, or never came.
	Truncated bool `json:"truncated,omitempty"`

	Signature Signature `json:"signature" jsonschema:"enum=valid,enum=invalid,enum=absent,enum=unverified"`
	// Freshness is set for a provider that signs a timestamp.
	Freshness string `json:"freshness,omitempty" jsonschema:"enum=fresh,enum=stale,enum=absent,enum=unknown"`
	// EventType, EventID and PaymentID are read from the body, where the provider has them.
	EventType string `json:"eventType,omitempty"`
	EventID   string `json:"eventId,omitempty"`
	PaymentID string `json:"paymentId,omitempty"`

	// Status is what the sink answered.
	Status int `json:"status"`
	// Forwarded is the exchange with the receiver behind the sink, without credentials.
	Forwarded *wire.Exchange `json:"forwarded,omitempty"`
}

// size is about how much memory r holds.
func (r *Request) size() int64 {
	const fixed = 512
	size := fixed + cap(r.Body) + 2*len(r.URL) + len(r.EventType) + len(r.EventID) + len(r.PaymentID) +
		headerSize(r.Headers) + headerSize(r.Trailers)
	if forwarded := r.Forwarded; forwarded != nil {
		size += fixed + len(forwarded.Request.URL) + headerSize(forwarded.Request.Headers) + len(forwarded.Request.Body)
		if forwarded.Response != nil {
			size += headerSize(forwarded.Response.Headers) + len(forwarded.Response.Body)
		}
	}
	return int64(size)
}

func headerSize(header wire.Header) (size int) {
	const perValue = 64
	for name, values := range header {
		for _, value := range values {
			size += perValue + len(name) + len(value)
		}
	}
	return size
}

// Query picks requests. The zero value picks them all, oldest first.
type Query struct {
	Method string
	// Path matches itself and whatever is below it.
	Path      string
	Signature Signature
	EventType string
	PaymentID string
	// Search is text to find, in any letter case, in the URL, a header or the body.
	Search string
	// After leaves out the request with this ID, and all before it.
	After int64

	NewestFirst bool
	// Limit is the size of a page; 0 is no limit. Cursor is the NextCursor of the page before.
	Limit  int
	Cursor int64
}

// Page is the answer to a Query.
type Page struct {
	// Total counts the matching requests on all pages.
	Total    int       `json:"total"`
	Requests []Request `json:"requests"`
	// NextCursor is 0 on the last page.
	NextCursor int64 `json:"nextCursor,omitempty"`
	// Dropped counts the oldest requests, matching or not, that were let go to stay within the limits.
	Dropped int64 `json:"dropped"`
}

func (q Query) matches(r *Request) bool {
	path := strings.Trim(q.Path, "/")
	below, under := strings.CutPrefix(strings.TrimLeft(r.Path, "/"), path)
	return (path == "" || under && (below == "" || below[0] == '/')) &&
		(q.Method == "" || strings.EqualFold(q.Method, r.Method)) &&
		(q.Signature == "" || q.Signature == r.Signature) &&
		(q.EventType == "" || strings.EqualFold(q.EventType, r.EventType)) &&
		(q.PaymentID == "" || q.PaymentID == r.PaymentID) &&
		(q.Search == "" || r.mentions(strings.ToLower(q.Search)))
}

func (r *Request) mentions(lowered string) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), lowered) }
	if has(r.URL) || bytes.Contains(bytes.ToLower(r.Body), []byte(lowered)) {
		return true
	}
	for name, values := range r.Headers {
		if has(name + ": " + strings.Join(values, ", ")) {
			return true
		}
	}
	return false
}
