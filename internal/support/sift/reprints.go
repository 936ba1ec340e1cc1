package sift

import (
	"cmp"
	"hash/fnv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// printing is how a log wrote a request down. Many logs print one request several times: as it
// arrives, once it is parsed, and with its answer. That must not be taken for several deliveries.
type printing struct {
	// request is an index of found.Requests, and entry the number of its body's entry.
	request, entry int
	// statement is the same for lines that one statement of the program wrote.
	statement uint64
	// logID is the log's own name for the request.
	logID, attempt, signature string
	// signatureBelow says that the signature is after the body.
	signatureBelow, proved bool
}

// statement hashes the words of an entry, without its bodies and the words that hold a digit.
func (e *entry) statement() uint64 {
	hash := fnv.New64a()
	for word := range strings.FieldsFuncSeq(e.outsideBodies(), func(r rune) bool { return r > 127 || !inName(byte(r)) }) {
		if !strings.ContainsAny(word, "0123456789") {
			hash.Write([]byte(word))
		}
	}
	return hash.Sum64()
}

// printingOf also returns what names the request's event in any print of it, or "" for a table's row.
func (p pairer) printingOf(made *claim, request capture.Request, signature *token) (event string, _ printing) {
	here, fields := made.entry, p.provider.Envelope.Fields
	if here.cells != nil {
		return "", printing{}
	}
	event = made.eventID
	if payment := p.provider.PaymentIDIn(request.Body); event == "" && payment != "" {
		event = payment + " " + recognise.Field(request.Body, fields.Type)
	}
	return event, printing{
		request: made.request, entry: here.number, statement: here.statement(), logID: strings.Clone(here.exchange().id),
		attempt: recognise.Field(request.Body, fields.Attempt), signature: strings.Join(p.provider.Scheme.Signatures(request.Request), " "),
		signatureBelow: signature != nil && signature.entry.number > here.number, proved: made.proved,
	}
}

// reprints reports whether a request is an earlier one printed again, and if so gives its answer to
// that one. If it is the better print, the earlier is dropped.
func (p pairer) reprints(event string, now printing, request capture.Request) bool {
	earlier, seen := p.printings[event]
	if !seen || event == "" || !p.samePrinted(earlier, now, request) {
		return false
	}
	first := &p.found.Requests[earlier.request]
	if !now.signatureBelow && (now.proved && !earlier.proved || now.signature != "" && earlier.signature == "") {
		first.Body = nil
		p.stopWaiting(earlier.request)
		return false
	}
	if request.Status != 0 {
		first.Status, first.Took = request.Status, cmp.Or(request.Took, first.Took)
		p.stopWaiting(earlier.request)
	}
	return true
}

func (p pairer) samePrinted(earlier, now printing, request capture.Request) bool {
	const sameMoment = 2 * time.Second
	first := p.found.Requests[earlier.request]
	soon := first.Received.IsZero() || request.Received.IsZero() || request.Received.Sub(first.Received.Time).Abs() < sameMoment
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	switch {
	case first.Body == nil, differ(earlier.logID, now.logID), differ(earlier.attempt, now.attempt), first.Status != 0 && request.Status != 0:
		return false
	case now.signatureBelow:
		// In a log that has the headers first, that signature is the next request's.
		return earlier.signature != "" && !earlier.signatureBelow && soon && now.entry-earlier.entry <= reach
	case earlier.statement == now.statement, differ(earlier.signature, now.signature):
		return false
	case earlier.signature != "" && now.signature == "":
		return true
	}
	return first.Status == 0 && (soon || now.signature != "" && p.provider.Delivery.Resign)
}
