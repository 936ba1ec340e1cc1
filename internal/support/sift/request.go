package sift

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// request builds what a pairing stands for.
func (p pairer) request(guess pairing) capture.Request {
	scheme, entries := p.provider.Scheme, p.beside(guess.signature)
	request := capture.Request{
		Request: wire.Request{Method: http.MethodPost, Headers: wire.Header{"Content-Type": {"application/json"}}, Body: guess.reading.bytes},
		Form:    capture.Text, Copy: guess.reading.copy,
	}
	find := func(name string) {
		for _, e := range entries[:min(len(entries), reach/2)] {
			if value := e.cluesOf().header(name); value != "" {
				request.Headers.Set(name, value)
				return
			}
		}
	}
	for name, template := range p.provider.Envelope.Headers {
		if strings.Contains(string(template), "{") {
			find(name)
		}
	}
	for _, name := range signedHeaders(scheme) {
		if find(name); guess.id != "" {
			request.Headers.Set(name, strings.Clone(guess.id))
		}
	}
	if guess.stamp != nil {
		scheme.Timestamp.Place.Write(&request.Request, strings.Clone(guess.stamp.text))
	}
	if guess.signature != nil {
		scheme.WriteSignature(&request.Request, strings.Clone(guess.signature.text))
	}
	request.URL = p.target(entries, request.Body)
	return request
}

// target is the URL that the log gives. The provider's own query is taken from the body if the log left it out.
func (p pairer) target(entries []*entry, body []byte) string {
	target := ""
	for _, e := range entries[:min(len(entries), reach/2)] {
		if e.number <= p.window[p.index].number && target == "" {
			target = e.exchange().target
		}
	}
	if len(p.provider.Envelope.Query) == 0 || strings.Contains(target, "?") {
		return target
	}
	query := url.Values{}
	for name, template := range p.provider.Envelope.Query {
		query.Set(name, strings.ReplaceAll(string(template), "{paymentId}", p.provider.PaymentIDIn(body)))
	}
	return target + "?" + query.Encode()
}

// masked is what a logger leaves where it hid a value or could not print a letter.
var masked = regexp.MustCompile(`(?i)\*\*|\.\.|\?|\x{FFFD}|…|redacted|filtered|masked|=[C-F][[:xdigit:]]=|M-`)

// wholeID is an id to which nothing of the text around it has stuck.
var wholeID = regexp.MustCompile(`^\w(?:[\w.:-]*\w)?$`)

// describe says where the parts were, and what the log has of the exchange.
func (p pairer) describe(request *capture.Request, chosen pairing) {
	here, scheme := p.window[p.index], p.provider.Scheme
	pieces := &capture.Pieces{Undone: chosen.reading.undone}
	request.Place, request.Pieces = capture.Place{File: p.file, First: here.first, Last: here.last}, pieces
	// The surest reading is a compact body that has no other, with its labelled headers in the same entry or right beside it.
	pieces.Sure = chosen.reading.copy == capture.Verbatim && !masked.Match(request.Body) && bytes.Equal(request.Body, pretty.Ugly(request.Body)) &&
		!slices.ContainsFunc(p.readings[1:], func(r reading) bool { return r.copy == capture.Verbatim })
	for _, name := range signedHeaders(scheme) {
		value := request.Headers.Get(name)
		pieces.Sure = pieces.Sure && wholeID.MatchString(value) &&
			slices.ContainsFunc(p.beside(chosen.signature), func(e *entry) bool { return e.cluesOf().hasOnOneLine(name, value) })
	}
	sources := []*entry{here}
	if signature := chosen.signature; signature != nil {
		pieces.Signature, sources = signature.line, append(sources, signature.entry)
		pieces.Sure = pieces.Sure && signature.asSignature(p.provider) > bare && (signature.entry == here && p.hasSignedHeaders(here) || p.alone(signature))
	}
	signedAt := ""
	if chosen.stamp != nil {
		pieces.Timestamp, signedAt = chosen.stamp.line, chosen.stamp.text
		pieces.Sure = pieces.Sure && chosen.stamp.asStamp(scheme.Timestamp) > bare
	}
	exchange := here.exchange()
	request.Status, request.Took = exchange.status, exchange.took
	for _, e := range sources {
		if at := e.time(signedAt); request.Received == (capture.Moment{}) && at != (capture.Moment{}) {
			request.Received, pieces.Arrival = at, e.first
		}
	}
	if here.cells == nil && !request.Received.IsZero() && !exchange.timedAtStart {
		request.Received.Time = request.Received.Add(-request.Took) // a line that knows how long it took was written at the end
	}
}
