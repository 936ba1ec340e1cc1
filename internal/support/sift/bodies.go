package sift

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

const (
	mostReadings = 6
	// mostBodies is for one entry. An export of more is cut into entries first.
	mostBodies  = 200
	deepestJSON = 64
)

// body is one place in an entry where a webhook's body stands.
type body struct {
	provider *recognise.Provider
	// readings are the ways to take it, the likeliest first. The signature chooses.
	readings []reading
	// strange says that its type is not one that we know, so only a signature makes it a webhook.
	strange bool
}

type reading struct {
	bytes  []byte
	copy   capture.Copy
	undone []lang.Text
}

// bodiesOf finds the bodies of known types.
func (s *sifter) bodiesOf(e *entry) []*body {
	if !e.searched && (containsAny(e.text, s.typeWords) || hidesBody(e.text)) {
		e.search(s.providerOf)
	}
	e.searched = true
	return e.bodies
}

// strangeBodiesOf finds the bodies that have a provider's fields, whatever their type.
func (s *sifter) strangeBodiesOf(e *entry) []*body {
	if !strings.Contains(e.text, "{") {
		return nil
	}
	e.search(func(json []byte) *recognise.Provider {
		for _, provider := range s.Providers {
			if recognise.Field(json, provider.Envelope.Fields.Type) != "" && provider.PaymentIDIn(json) != "" {
				return provider
			}
		}
		return nil
	})
	for _, found := range e.bodies {
		found.strange = true
	}
	return e.bodies
}

// providerOf prefers a provider whose payment id is there too, as two may share a type.
func (s *sifter) providerOf(json []byte) (found *recognise.Provider) {
	for _, provider := range s.Providers {
		if !provider.Knows(json) {
			continue
		}
		if recognise.Field(json, provider.Envelope.Fields.PaymentID) != "" {
			return provider
		}
		// A line that only logs the event's type is no body.
		if fields := provider.Envelope.Fields; found == nil && (!gjson.ValidBytes(json) || recognise.Field(json, fields.EventID) != "") {
			found = provider
		}
	}
	return found
}

// search takes the first body of each view for a reading of the entry's first, and so on.
func (e *entry) search(whose func(json []byte) *recognise.Provider) {
	views := e.viewsOf()
	for i := range views {
		count := 0
		views[i].search(whose, func(provider *recognise.Provider, found reading) {
			if count == len(e.bodies) {
				e.bodies = append(e.bodies, &body{provider: provider})
			}
			b := e.bodies[count]
			if count++; !slices.ContainsFunc(b.readings, func(r reading) bool { return bytes.Equal(r.bytes, found.bytes) }) {
				b.readings = append(b.readings, found)
			}
		})
	}
	for _, b := range e.bodies {
		slices.SortStableFunc(b.readings, func(x, y reading) int { return cmp.Compare(x.copy, y.copy) })
		b.readings = b.readings[:min(len(b.readings), mostReadings)]
	}
	if e.bodies != nil {
		e.clues, e.exchanged = nil, nil // they are what is outside the bodies
	}
}

func (v *view) search(whose func([]byte) *recognise.Provider, found func(*recognise.Provider, reading)) {
	text := v.text
	// An object that is no body is entered, so each byte may be read once for each that encloses it.
	work := 16*len(text) + 1<<12
	var broken *recognise.Provider
	var damaged []byte
	for at := 0; work > 0 && len(v.bodies) < mostBodies; at++ {
		offset := strings.IndexAny(text[at:], "{([")
		if offset < 0 {
			break
		}
		at += offset
		json, length, kind := objectAt(text, at)
		if work -= length; json == nil {
			continue
		}
		switch provider := whose(json); {
		case provider == nil:
		case kind == capture.Broken && broken == nil:
			broken, damaged = provider, json
		case kind != capture.Broken:
			found(provider, reading{json, kind, v.undone})
			v.bodies = append(v.bodies, [2]int{at, at + length})
			at += length - 1
		}
	}
	if broken != nil && v.bodies == nil {
		found(broken, reading{damaged, capture.Broken, v.undone})
	}
}

// objectAt reads what starts at a bracket, and says how much of text that took.
func objectAt(text string, at int) (json []byte, length int, kind capture.Copy) {
	rest := text[at:min(len(text), at+longestEntry)]
	if strings.HasSuffix(text[:at], "map") && rest[0] == '[' {
		json, length = readPrinted(text[at-len("map") : at+len(rest)])
		return json, max(1, length-len("map")), capture.Printed
	}
	first := skip(rest, 1, isSpace)
	if rest[0] == '[' || first == len(rest) || rest[first] == '\\' || rest[0] == '(' && first == 1 {
		return nil, 1, capture.Broken
	}
	if rest[0] == '{' && rest[first] == '"' {
		if end, depth := capture.MeasureJSON(rest); end > 0 && depth <= deepestJSON && gjson.Valid(rest[:end]) {
			if lead := strings.TrimRight(text[:at], " "); strings.HasSuffix(lead, `":`) {
				return []byte(rest[:end]), end, capture.Parsed // a logger's own JSON has it as an object
			}
			return []byte(rest[:end]), end, capture.Verbatim
		} else if json, length = readPrinted(rest); json == nil && depth <= deepestJSON {
			end = cmp.Or(end, len(rest))
			return []byte(strings.TrimRight(rest[:end], " \r\n")), end, capture.Broken
		}
		return json, max(1, length), capture.Printed
	}
	json, length = readPrinted(rest)
	return json, max(1, length), capture.Printed
}
