package sift

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

const (
	// leadLength is how far before a value its name may be.
	leadLength = 64
	mostTokens = 400
	mostFields = 400
)

// clues is what an entry has outside its bodies.
type clues struct {
	// tokens have the shape of a signature, and stamps that of a timestamp.
	tokens, stamps []*token
	fields         []field
}

type token struct {
	text string
	// lead is the text before it, and name the letters and digits of that in lower case.
	lead, name string
	line       int
	entry      *entry
	claim      *claim
}

// field is a name, in lower case and with no punctuation, and the text from its value on.
type field struct{ name, rest string }

// rank is how clearly a token is labelled as what is sought.
type rank int

const (
	unfit rank = iota
	bare
	byWord   // as in sig= or firma
	byPrefix // as in sha256=
	byHeader
)

var (
	signatureWord = regexp.MustCompile(`sig|firma|hmac|checksum`)
	// ownWork marks a signature that the receiver made. It matches whatever body it was made from, so it proves nothing.
	ownWork   = regexp.MustCompile(`(?:comput|calcul|expect|esperad|genera)[a-z]{0,24}?(?:sha\d+|v1)?$`)
	theirWork = regexp.MustCompile(`receiv|recibid|got|actual`)
	stampWord = regexp.MustCompile(`(?:stamp|ts|marcadetiempo|marcatiempo|marca)(?:string\d+|s\d+|value|b)?$`)
	// loneName is a line that only names the value on the next one.
	loneName = regexp.MustCompile(`^\W*([A-Za-z][\w-]*)\W*$`)
	isoStamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)`)
)

func (e *entry) cluesOf() *clues {
	if e.clues != nil {
		return e.clues
	}
	e.clues = &clues{}
	views := e.viewsOf()
	// Views that show a body come first, so that a name in the body is not taken for the log's.
	for _, withBodies := range []bool{true, false} {
		for _, v := range views {
			if (v.bodies != nil) != withBodies {
				continue
			}
			text := v.outsideBodies()
			if e.findTokens(text, v.undone == nil); withBodies || e.bodies == nil || e.clues.fields == nil {
				e.clues.fields = appendFields(e.clues.fields, text)
			}
		}
	}
	if name := loneName.FindStringSubmatch(e.before); name != nil {
		e.clues.fields = append(e.clues.fields, field{squeezed(name[1]), e.text})
	}
	return e.clues
}

func (e *entry) outsideBodies() string {
	for _, v := range e.views {
		if v.bodies != nil {
			return v.outsideBodies()
		}
	}
	return e.text
}

// outsideBodies keeps a body's line ends, so that lines can still be counted.
func (v view) outsideBodies() string {
	if v.bodies == nil {
		return v.text
	}
	var text strings.Builder
	end := 0
	for _, span := range v.bodies {
		text.WriteString(v.text[end:span[0]] + "{}" + strings.Repeat("\n", strings.Count(v.text[span[0]:span[1]], "\n")))
		end = span[1]
	}
	return text.String() + v.text[end:]
}

func inToken(c byte) bool { return isDigit(c) || isLetter(c) || c == '+' || c == '/' }

func (e *entry) findTokens(text string, linesHold bool) {
	const shortestSignature = 27
	c, previous := e.clues, 0
	add := func(tokens []*token, start, end int) []*token {
		lead := text[max(min(previous, start), start-leadLength):start]
		if previous == 0 && start < leadLength/4 && !strings.ContainsAny(e.before, "0123456789") {
			lead = e.before + " " + lead
		}
		found := &token{text: text[start:end], lead: lead, name: squeezed(lead), line: e.first, entry: e}
		if previous = end; linesHold && e.cells == nil && e.last > e.first {
			found.line += strings.Count(text[:start], "\n")
		}
		// Another view has it too, with the same name or a more mangled one.
		if slices.ContainsFunc(tokens, func(t *token) bool { return t.text == found.text && t.name == found.name }) {
			return tokens
		}
		return append(tokens, found)
	}
	for at := 0; at < len(text) && len(c.tokens)+len(c.stamps) < mostTokens; at++ {
		if !inToken(text[at]) {
			continue
		}
		start := at
		at = skip(text, at, inToken)
		switch length := at - start; {
		case length >= shortestSignature:
			end := min(skip(text, at, func(c byte) bool { return c == '=' }), at+2)
			c.tokens = add(c.tokens, start, end)
		case (length == 10 || length == 13) && skip(text, start, isDigit) == at:
			c.stamps = add(c.stamps, start, at)
		case length == 4 && isDigit(text[start]):
			if iso := isoStamp.FindString(text[start:min(len(text), start+40)]); iso != "" {
				at = start + len(iso)
				c.stamps = add(c.stamps, start, at)
			}
		}
	}
}

// squeezed is a name in any spelling: HTTP_X_SIGNATURE and x-signature both end in xsignature.
func squeezed(name string) string {
	out := make([]byte, 0, len(name))
	for i := range len(name) {
		if c := name[i]; isLetter(c) || isDigit(c) {
			out = append(out, c|0x20)
		}
	}
	return string(out)
}

func (t *token) asSignature(provider *recognise.Provider) rank {
	place := provider.Scheme.Signature[0]
	if place.Header == "" || !provider.WellFormed(t.text) {
		return unfit
	}
	// Any long word is base64, but a key pair's signatures come in a few sizes.
	if size := len(strings.TrimRight(t.text, "=")) * 3 / 4; provider.SignatureSize == 0 && provider.Scheme.Encoding == dialect.Base64 && size != 64 && size%128 != 0 {
		return unfit
	}
	if own := ownWork.FindString(t.name); own != "" && !theirWork.MatchString(own) && !strings.Contains(own, squeezed(place.Header)) {
		return unfit
	}
	prefixed := place.Prefix != "" && strings.HasSuffix(t.lead, place.Prefix)
	switch {
	case !prefixed && place.Separator != "" && strings.HasSuffix(t.lead, "=") && strings.HasPrefix(t.lead, place.Separator):
		return unfit // another item of the same header
	case strings.Contains(t.name, squeezed(place.Header)):
		return byHeader
	case prefixed:
		return byPrefix
	case signatureWord.MatchString(t.name[max(0, len(t.name)-24):]):
		return byWord
	}
	return bare
}

func (t *token) asStamp(stamp dialect.Timestamp) rank {
	if at, err := stamp.Parse(t.text); err != nil || at.Year() < 2001 || at.Year() > 2100 {
		return unfit
	}
	switch {
	case strings.Contains(t.name, squeezed(stamp.Place.Header)):
		return byHeader
	case stamp.Place.Prefix != "" && strings.HasSuffix(t.lead, stamp.Place.Prefix):
		return byPrefix
	case stampWord.MatchString(t.name):
		return byWord
	}
	return bare
}

func inName(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }

// appendFields finds each word that is followed by what maps use between a key and its value.
func appendFields(fields []field, text string) []field {
	for at := 0; at < len(text) && len(fields) < mostFields; at++ {
		if !isLetter(text[at]) {
			continue
		}
		start := at
		at = skip(text, at, inName)
		closed := skip(text, at, func(c byte) bool { return strings.IndexByte("\"']*`", c) >= 0 })
		mark := skip(text, closed, func(c byte) bool { return c == ' ' })
		if mark == len(text) || at-start > leadLength {
			continue
		}
		// A comma divides the two in a list of pairs, and a semicolon in what PHP serialises.
		if c := text[mark]; c == ':' || c == '=' || c == '|' || c == '\t' || closed > at && (c == ',' || c == ';') {
			fields = append(fields, field{squeezed(text[start:at]), text[mark+1:]})
		}
	}
	return fields
}

// valueLead is what stands between a key's mark and its value: types, brackets and quotes.
var valueLead = regexp.MustCompile(`^>?(?:\s|Array\b|array ?(?:\(\d+\))?|\[?0\]? ?=>|string\(\d+\)|s:\d+:|["']?value["']?\s?[:=]|b?["'\x60]|[\[({])*`)

// text is the value and the rest of its line.
func (f field) text() string {
	rest := f.rest[:min(len(f.rest), 300)]
	if plain := strings.TrimLeft(rest, ` "'`); plain != "" && isDigit(plain[0]) && plain[0] != '0' {
		rest = plain
	} else {
		rest = rest[len(valueLead.FindString(rest)):]
	}
	rest, _, _ = strings.Cut(rest, "\n")
	return rest
}

// word is a value that has no space in it.
func (f field) word() string {
	text := f.text()
	if end := strings.IndexAny(text, " \t\"',;|)]}\\&<`"); end >= 0 {
		return text[:end]
	}
	return text
}

// header returns the value of a header, in any spelling of its name.
func (c *clues) header(name string) string {
	name = squeezed(name)
	for _, f := range c.fields {
		if f.name == name || strings.HasSuffix(f.name, name) && strings.HasPrefix(f.name, "http") || f.name == strings.TrimPrefix(name, "x") && f.name != "requestid" {
			if word := f.word(); word != "" && word != "-" {
				return strings.Clone(word)
			}
		}
	}
	return ""
}

// hasOnOneLine reports whether a value is on the line of its name. What starts the next line may be only the log's prefix.
func (c *clues) hasOnOneLine(name, value string) bool {
	name = strings.TrimPrefix(squeezed(name), "x")
	return slices.ContainsFunc(c.fields, func(f field) bool {
		line, _, _ := strings.Cut(f.rest, "\n")
		return strings.HasSuffix(f.name, name) && f.word() == value && strings.Contains(line, value)
	})
}

// namesSignature reports whether a field is called a signature and has some value, which may be masked or cut.
func (c *clues) namesSignature() bool {
	return slices.ContainsFunc(c.fields, func(f field) bool {
		return (strings.HasSuffix(f.name, "signature") || f.name == "firma" || f.name == "sig") && len(f.word()) > 1
	})
}
