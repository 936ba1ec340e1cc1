// Package sift finds webhooks in any text: logs, chats and tables. It knows no logger. It looks for
// what a provider's body, signature and timestamp look like, undoes the quoting around them, and
// lets the signature choose which belong together.
package sift

import (
	"context"
	"io"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

const (
	// reach is how many entries may lie between the parts of one request.
	reach = 60
	// mostRequests and mostTraces bound what is kept of one file.
	mostRequests = 250_000
	mostTraces   = 2_000_000
)

// Options say what to look for. Only Providers is needed.
type Options struct {
	// Providers are in the order of preference.
	Providers []*recognise.Provider
	// Proves reports whether a request's signature matches. With mend, it may repair the body first,
	// which costs far more. It is nil where there is no key.
	Proves func(provider *recognise.Provider, request capture.Request, mend bool) bool
	// PaymentID leaves out the bodies of other payments.
	PaymentID string
	// Listed holds the events that the provider says it sent, so that their ids are noticed anywhere.
	Listed []capture.Dump
}

// sifter is one call of Read.
type sifter struct {
	Options
	file  string
	found *capture.Capture
	// window holds the entries within reach of the one in hand.
	window []*entry
	// typeWords are in any body of a known type, and signatureWords beside most signatures.
	typeWords, signatureWords []string
	// lastSignature and lastWanted count the entries since one had a signature word, and since one had PaymentID.
	lastSignature, lastWanted int
	// waiting holds the requests whose answer may still come, and correlated those that have an id of the log's own.
	waiting    []*claim
	correlated map[string]int
	// recent holds the requests within reach.
	recent []*claim
	// printings holds the last request of each event.
	printings map[string]printing
	// events and payments hold the listed ids, and paymentOf the payment of each event.
	events, payments map[string]bool
	paymentOf        map[string]string
	// misses counts the guesses at a pairing that the signature has refused since it last took one.
	misses int
}

// Read streams text, and returns what it holds. file is only a name.
func Read(ctx context.Context, text io.Reader, file string, options Options) (*capture.Capture, error) {
	s := newSifter(file, options)
	entries := newEntries(text)
	next := 0
	for count := 0; ; count++ {
		for len(s.window) <= next+reach {
			read := entries.next()
			if read == nil {
				break
			}
			if s.window = append(s.window, read); s.PaymentID != "" && (strings.Contains(read.text, s.PaymentID) || hidesBody(read.text)) {
				s.lastWanted = -reach
			}
		}
		if next == len(s.window) {
			break
		}
		s.take(next)
		if next++; next > reach {
			s.leave(s.window[0])
			s.window[0], s.window, next = nil, s.window[1:], next-1
		}
		if len(s.found.Requests) > mostRequests || len(s.found.Hits)+len(s.found.Mentions)+len(s.found.Dumps) > mostTraces {
			return nil, lang.Errorf("it holds more than the limit of %d webhooks or %d other records; narrow it with --payment-id, or cut it to the hours that matter", mostRequests, mostTraces)
		}
		if count%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	for _, left := range s.window {
		s.leave(left)
	}
	return s.finish(), entries.err()
}

func newSifter(file string, options Options) *sifter {
	s := &sifter{
		Options: options, file: file, found: &capture.Capture{Form: capture.Text}, lastSignature: reach, lastWanted: reach + 1,
		signatureWords: []string{"ignature", "IGNATURE"}, correlated: map[string]int{}, printings: map[string]printing{},
		events: map[string]bool{}, payments: map[string]bool{}, paymentOf: map[string]string{},
	}
	for _, provider := range options.Providers {
		for _, kind := range provider.Types {
			s.typeWords = addWord(s.typeWords, kind)
		}
		if place := provider.Scheme.Signature[0]; place.Header != "" {
			s.signatureWords = addWord(addWord(s.signatureWords, place.Header), place.Prefix)
		}
	}
	for _, dump := range options.Listed {
		s.events[dump.ID], s.payments[dump.PaymentID], s.paymentOf[dump.ID] = true, true, dump.PaymentID
	}
	return s
}

// addWord keeps of a word what no quoting changes, and only if no shorter word finds it already.
func addWord(words []string, word string) []string {
	if at := strings.IndexAny(word, `./ "'`); at >= 5 {
		word = word[:at]
	}
	if word == "" || containsAny(word, words) {
		return words
	}
	return append(words, word)
}

func containsAny(text string, words []string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// take reads the entry at an index of the window.
func (s *sifter) take(index int) {
	e := s.window[index]
	s.lastSignature++
	if s.lastWanted++; s.PaymentID != "" && s.lastWanted > reach {
		s.hit(e)
		return
	}
	if e.signed = containsAny(e.text, s.signatureWords); e.signed {
		s.lastSignature = 0
	}
	for len(s.recent) > 0 && s.recent[0].entry.number < e.number-reach {
		s.recent = s.recent[1:]
	}
	bodies := s.bodiesOf(e)
	if bodies == nil && s.lastSignature < reach/4 {
		bodies = s.strangeBodiesOf(e)
	}
	for _, body := range bodies {
		s.pair(index, body)
	}
	if bodies == nil && !s.answer(e) && !s.hit(e) {
		s.mention(e)
	}
}

// leave notes a signature that goes out of reach with no request.
func (s *sifter) leave(e *entry) {
	const most = 1000
	if !e.signed || len(s.found.Unplaced) >= most || s.PaymentID != "" {
		return
	}
	for _, token := range e.cluesOf().tokens {
		for _, provider := range s.Providers {
			if token.claim == nil && token.asSignature(provider) >= byPrefix && !s.isRecent(token.text) {
				s.found.Unplaced = append(s.found.Unplaced, capture.Place{File: s.file, First: token.line, Last: token.line})
				return
			}
		}
	}
}

// isRecent reports whether a signature is only one of a request's, logged again.
func (s *sifter) isRecent(signature string) bool {
	requests := s.found.Requests
	for _, request := range requests[max(0, len(requests)-2*reach):] {
		if hasValue(request.Headers, signature) {
			return true
		}
	}
	return false
}

func hasValue(headers wire.Header, text string) bool {
	for _, values := range headers {
		if containsAny(strings.Join(values, " "), []string{text}) {
			return true
		}
	}
	return false
}

func (s *sifter) finish() *capture.Capture {
	kept := s.found.Requests[:0]
	for _, request := range s.found.Requests {
		if request.Body != nil { // pair has emptied each echo
			kept = append(kept, request)
		}
	}
	if s.found.Requests = kept; len(kept) == 0 && len(s.found.Hits) > 0 {
		s.found.Form = capture.AccessLog
	}
	return s.found
}

// Stray returns the first line of a text with something like a signature that none of the requests has, or 0.
// It also says whether that has a signature's name or prefix beside it.
func Stray(text string, providers []*recognise.Provider, requests []capture.Request) (line int, labelled bool) {
	placed := map[string]bool{}
	for _, request := range requests {
		for _, provider := range providers {
			for _, signature := range provider.Scheme.Signatures(request.Request) {
				placed[signature] = true
			}
		}
	}
	entries := newEntries(strings.NewReader(text))
	for e := entries.next(); e != nil; e = entries.next() {
		clues := e.cluesOf()
		signatures := 0
		for _, token := range clues.tokens {
			for _, provider := range providers {
				rank := token.asSignature(provider)
				if rank > unfit {
					signatures++
				}
				if rank > bare && !placed[token.text] {
					return token.line, true
				} else if rank == bare && !placed[token.text] && line == 0 {
					line = token.line
				}
			}
		}
		if signatures == 0 && clues.namesSignature() {
			return e.first, true
		}
	}
	return line, false
}
