package sift

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/support/capture"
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

// around lists the entries that may hold the rest of what is at index, the nearest first: up to the
// body above, and then up to the body below. beyond lists all others within reach.
func (s *sifter) around(index int) (above, below, beyond []*entry) {
	if s.window[index].cells != nil {
		return nil, nil, nil
	}
	blocked := [2]bool{}
	for distance := 1; distance <= reach; distance++ {
		for side, at := range [2]int{index - distance, index + distance} {
			if at < 0 || at >= len(s.window) {
				continue
			}
			e := s.window[at]
			switch blocked[side] = blocked[side] || s.bodiesOf(e) != nil; {
			case blocked[side]:
				beyond = append(beyond, e)
			case side == 0:
				above = append(above, e)
			default:
				below = append(below, e)
			}
		}
	}
	return above, below, beyond
}

// signatures lists those that may be the body's, the likeliest first. Without proof, only the first own may be taken for it.
func (p pairer) signatures() (tokens []*token, own int) {
	if p.provider.Scheme.Signature[0].Header == "" {
		return nil, 0
	}
	best := func(entries []*entry, takes func(*token) bool) (found []*token, top rank) {
		for _, e := range entries {
			for _, t := range e.cluesOf().tokens {
				if rank := t.asSignature(p.provider); rank > unfit && takes(t) {
					found, top = append(found, t), max(top, rank)
				}
			}
		}
		// Beside a labelled signature, a bare value may be the receiver's own, and must not be tried.
		return slices.DeleteFunc(found, func(t *token) bool { return top > bare && t.asSignature(p.provider) == bare }), top
	}
	here := p.window[p.index]
	free := func(t *token) bool { return t.claim == nil }
	tokens, top := best([]*entry{here}, func(*token) bool { return true })
	if top > bare || here.cells != nil {
		slices.SortStableFunc(tokens, func(a, b *token) int {
			return cmp.Or(compareBool(free(b), free(a)), cmp.Compare(b.asSignature(p.provider), a.asSignature(p.provider)))
		})
		return tokens[:min(len(tokens), mostSignatures)], min(len(tokens), 1)
	}
	above, below, beyond := p.around(p.index)
	tokens, top = best(slices.Concat([]*entry{here}, above, below), free)
	const nearby = 4
	if top > bare || top == bare && max(tokens[0].entry.number-here.number, here.number-tokens[0].entry.number) <= nearby {
		own = 1
	}
	others, otherTop := best(slices.Concat(above, below, beyond), func(t *token) bool { return !slices.Contains(tokens, t) })
	slices.SortStableFunc(others, func(a, b *token) int { return compareBool(free(b), free(a)) })
	switch {
	case top > bare && otherTop == bare:
		others = nil
	case top <= bare && otherTop > bare && free(others[0]) && others[0].entry.bodies == nil:
		tokens, own = nil, 1 // the headers of two requests, and then their bodies
	}
	tokens = append(tokens, others...)
	return tokens[:min(len(tokens), mostSignatures)], own
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// beside lists the entries that may hold a signature's other headers, the nearest first.
func (p pairer) beside(signature *token) []*entry {
	here := p.window[p.index]
	if signature == nil || signature.entry == here && p.hasSignedHeaders(here) {
		return []*entry{here}
	}
	above, below, _ := p.around(p.index + signature.entry.number - here.number)
	entries := slices.Concat(above, below, []*entry{here})
	distance := func(e *entry) int { return max(e.number-signature.entry.number, signature.entry.number-e.number) }
	slices.SortStableFunc(entries, func(a, b *entry) int { return distance(a) - distance(b) })
	return append([]*entry{signature.entry}, entries...)
}

func (p pairer) hasSignedHeaders(e *entry) bool {
	return !slices.ContainsFunc(signedHeaders(p.provider.Scheme), func(name string) bool { return e.cluesOf().header(name) == "" })
}

// stamps lists the timestamps that may go with a signature, the likeliest first. It has nil for none.
func (p pairer) stamps(signature *token) []*token {
	stamp := p.provider.Scheme.Timestamp
	if signature == nil || stamp.Place.Header == "" {
		return []*token{nil}
	}
	var found []*token
	collect := func(entries []*entry) (labelled bool) {
		for _, e := range entries {
			for _, t := range e.cluesOf().stamps {
				if rank := t.asStamp(stamp); rank > unfit {
					found, labelled = append(found, t), labelled || rank > bare
				}
			}
		}
		return labelled
	}
	if !collect(p.beside(signature)) && signature.entry == p.window[p.index] {
		above, below, _ := p.around(p.index)
		collect(slices.Concat(above, below))
	}
	slices.SortStableFunc(found, func(a, b *token) int { return cmp.Compare(b.asStamp(stamp), a.asStamp(stamp)) })
	found = slices.CompactFunc(found, func(a, b *token) bool { return a.text == b.text })
	return append(found[:min(len(found), mostStamps)], make([]*token, max(0, 1-len(found)))...)
}

// signedHeaders names the headers, besides the timestamp, that the signature covers or is checked by.
func signedHeaders(scheme dialect.Scheme) (names []string) {
	scheme.Signed.Expand(func(name, argument string) string {
		if name == "header" {
			names = append(names, argument)
		}
		return ""
	})
	if scheme.KeyID.Header != "" {
		names = append(names, scheme.KeyID.Header)
	}
	return names
}

// ids lists what may stand in for a signed header that goes by another name, after "" for none.
func (p pairer) ids(signature *token) []string {
	ids := []string{""}
	if len(signedHeaders(p.provider.Scheme)) == 0 {
		return ids
	}
	for _, e := range p.beside(signature) {
		for _, f := range e.cluesOf().fields {
			if len(ids) <= mostIDs && (strings.HasSuffix(f.name, "id") || strings.HasPrefix(f.name, "id")) && !slices.Contains(ids, f.word()) {
				ids = append(ids, f.word())
			}
		}
	}
	return ids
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

// alone reports whether a signature is the only free one between the bodies around this one.
func (p pairer) alone(signature *token) bool {
	above, below, _ := p.around(p.index)
	if signature.entry.number > p.window[p.index].number {
		above = below
	}
	return slices.Contains(above, signature.entry) && !slices.ContainsFunc(above, func(e *entry) bool {
		return slices.ContainsFunc(e.cluesOf().tokens, func(t *token) bool {
			return t.claim == nil && t.text != signature.text && t.asSignature(p.provider) > bare
		})
	})
}

// stray returns the line of something like a signature that was not taken for the body's, or 0.
func (p pairer) stray(signatures []*token) int {
	for _, t := range signatures {
		if t.claim == nil {
			return t.line
		}
	}
	above, below, _ := p.around(p.index)
	for _, e := range slices.Concat([]*entry{p.window[p.index]}, above, below) {
		if clues := e.cluesOf(); clues.namesSignature() && !slices.ContainsFunc(clues.tokens, func(t *token) bool { return t.claim != nil }) {
			return e.first
		}
	}
	return 0
}
