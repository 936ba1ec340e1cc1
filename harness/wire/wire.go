// Package wire holds HTTP requests and responses exactly as they travelled.
package wire

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Header keeps names in the case they were written in, and matches them in any case.
type Header map[string][]string

// Values returns every value under name.
func (h Header) Values(name string) []string {
	var values []string
	for key, found := range h {
		if strings.EqualFold(key, name) {
			values = append(values, found...)
		}
	}
	return values
}

// Get returns the first value under name, or "".
func (h Header) Get(name string) string {
	if values := h.Values(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Set replaces whatever is under name.
func (h Header) Set(name, value string) {
	h.Del(name)
	h[name] = []string{value}
}

// Del removes name.
func (h Header) Del(name string) {
	maps.DeleteFunc(h, func(key string, _ []string) bool { return strings.EqualFold(key, name) })
}

// Clone returns a copy that shares nothing with h, and is never nil.
func (h Header) Clone() Header {
	clone := make(Header, len(h))
	for name, values := range h {
		clone[name] = slices.Clone(values)
	}
	return clone
}

// Request is one HTTP request.
type Request struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Headers Header `json:"headers"`
	Body    []byte `json:"bodyBase64"`
}

// Clone returns a copy that shares nothing with r.
func (r Request) Clone() Request {
	r.Headers, r.Body = r.Headers.Clone(), slices.Clone(r.Body)
	return r
}

// Response is the answer to a Request.
type Response struct {
	Status  int    `json:"status"`
	Headers Header `json:"headers"`
	Body    []byte `json:"bodyBase64"`
	// Truncated says that the body went on past what was read.
	Truncated bool `json:"truncated,omitempty"`
}

// Failure is the kind of trouble that kept a request from being answered.
type Failure string

// The kinds of Failure.
const (
	Unreachable Failure = "unreachable" // no connection was made
	Forbidden   Failure = "forbidden"   // the destination is not allowed, so nothing was sent
	TLS         Failure = "tls"
	Timeout     Failure = "timeout"
	Dropped     Failure = "dropped" // the connection ended without an HTTP answer
	Cancelled   Failure = "cancelled"
)

// Exchange is a request and what came of it: a Response, or else a Failure.
type Exchange struct {
	StartedAt  time.Time `json:"startedAt"`
	DurationMs float64   `json:"durationMs"`
	Request    Request   `json:"request"`
	Response   *Response `json:"response"`
	Failure    Failure   `json:"failure,omitempty"`
	Error      string    `json:"error,omitempty"`
}

// Status returns the response's status code, or 0 if there was no response.
func (e Exchange) Status() int {
	if e.Response == nil {
		return 0
	}
	return e.Response.Status
}

// Duration returns how long the answer, or the failure, took.
func (e Exchange) Duration() time.Duration {
	return time.Duration(e.DurationMs * float64(time.Millisecond))
}
