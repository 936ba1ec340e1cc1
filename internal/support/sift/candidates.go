package sift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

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
