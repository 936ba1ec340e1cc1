package sift

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/support/recognise"
)

// The signature chooses among so many of each. After mostMisses in a row the key must be the wrong
// one, and only the likeliest pairing is tried until one matches again.
const (
	mostSignatures = 12
	mostStamps     = 6
	mostIDs        = 8
	mostMisses     = 20_000
)

// claim ties a request to the entry of its body and to its signature.
type claim struct {
	// request is an index of found.Requests.
	request int
	entry   *entry
	// event is the same for each copy of one attempt's body.
	event          string
	eventID        string
	signed, proved bool
}

// pairing is one guess at what was sent.
type pairing struct {
	reading          reading
	signature, stamp *token
	// id stands in for a signed header that was not found by its name.
	id string
}

// pairer pieces together the request of one body.
type pairer struct {
	*sifter
	*body
	index int
}

// pair adds the request of a body in the entry at index.
func (s *sifter) pair(index int, b *body) {
	p := pairer{s, b, index}
	signatures, own := p.signatures()
	chosen, proved := p.prove(signatures)
	if !proved {
		chosen = p.likeliest(signatures[:own])
	}
	if b.strange && (chosen.signature == nil || !proved && chosen.signature.asSignature(b.provider) < byPrefix) {
		return
	}
	request := p.request(chosen)
	p.describe(&request, chosen)
	fields := b.provider.Envelope.Fields
	made := &claim{
		request: len(s.found.Requests), entry: s.window[index], eventID: recognise.Field(request.Body, fields.EventID), proved: proved,
		signed: chosen.signature != nil || b.provider.Scheme.Signature[0].Field != "",
	}
	made.event = strings.Join([]string{made.eventID, b.provider.Rules.DedupeKey.From(request.Request), b.provider.PaymentIDIn(request.Body), recognise.Field(request.Body, fields.Type), recognise.Field(request.Body, fields.Attempt)}, " ")
	if s.PaymentID != "" && b.provider.PaymentIDIn(request.Body) != s.PaymentID {
		request.Body = nil // it still takes its signature and its answer
	}
	event, printed := p.printingOf(made, request, chosen.signature)
	if p.reprints(event, printed, request) || s.echoes(made, chosen.signature) {
		return
	}
	s.printings[event] = printed
	if chosen.signature != nil {
		for _, same := range chosen.signature.entry.cluesOf().tokens {
			if same.text == chosen.signature.text {
				same.claim = made
			}
		}
	} else if !made.signed {
		request.Stray = p.stray(signatures)
	}
	s.found.Requests, s.recent = append(s.found.Requests, request), append(s.recent, made)
	s.await(made)
}

// echoes reports whether a body is only a second print of a recent request's. If it is the better print, the first is dropped.
func (s *sifter) echoes(made *claim, signature *token) bool {
	if signature != nil && signature.claim != nil && signature.claim.proved && signature.entry != made.entry {
		return true
	}
	for _, earlier := range slices.Backward(s.recent) {
		shared := signature != nil && signature.claim == earlier
		switch {
		case earlier.event != made.event:
			continue
		case earlier.entry == made.entry && (earlier.proved || !made.proved):
			return true
		case earlier.entry != made.entry && (made.entry.cells != nil || earlier.entry.cells != nil):
		case earlier.signed && !made.signed:
			return true
		case shared, !earlier.signed && made.signed && s.found.Requests[earlier.request].Status == 0:
			s.found.Requests[earlier.request].Body = nil
		}
		break
	}
	return false
}

// prove looks for the pairing that the signature takes: as it is, or else with the body mended.
func (p pairer) prove(signatures []*token) (pairing, bool) {
	if p.Proves == nil {
		return pairing{}, false
	}
	if p.provider.Scheme.Signature[0].Header == "" {
		signatures = []*token{nil}
	}
	var guesses []pairing
	for _, signature := range signatures {
		for _, stamp := range p.stamps(signature) {
			for _, id := range p.ids(signature) {
				request := p.request(pairing{p.readings[0], signature, stamp, id})
				for _, reading := range p.readings {
					guess := pairing{reading, signature, stamp, id}
					if request.Body = reading.bytes; p.Proves(p.provider, request, false) {
						p.misses = 0
						return guess, true
					}
					if p.misses++; p.misses > mostMisses {
						return pairing{}, false
					}
					guesses = append(guesses, guess)
				}
			}
		}
	}
	// A lone guess is taken anyway, and is mended when it is judged.
	const mostMended = 24
	for _, guess := range guesses[:min(len(guesses), mostMended)] {
		if len(guesses) > 1 && p.Proves(p.provider, p.request(guess), true) {
			p.misses = 0
			return guess, true
		}
	}
	return pairing{}, false
}

func (p pairer) likeliest(signatures []*token) pairing {
	guess := pairing{reading: p.readings[0]}
	if len(signatures) == 0 {
		return guess
	}
	guess.signature = signatures[0]
	// A bare date is the log's own; a bare number of the right size is seldom anything else.
	if stamp := p.stamps(guess.signature)[0]; stamp != nil && (stamp.asStamp(p.provider.Scheme.Timestamp) > bare || len(stamp.text) <= 13) {
		guess.stamp = stamp
	}
	return guess
}
