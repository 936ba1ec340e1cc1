package profile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

const (
	maxHoles    = 32
	maxIDLength = 64
	// leastIDBits keeps a run from drawing an id that the receiver remembers from another.
	leastIDBits = 32
)

// hole is one {name} or {name:argument} of a template.
type hole struct{ name, argument string }

func holesOf[T ~string](template T) []hole {
	var holes []hole
	dialect.Template(template).Expand(func(name, argument string) string {
		holes = append(holes, hole{name, argument})
		return ""
	})
	return holes
}

func requestHoles() []string {
	return []string{"{body}", "{header:NAME}", "{query:NAME}", "{field:PATH}", "{fields:LIST@ROOT}"}
}

// checkTemplate refuses holes other than the allowed ones, which are written as the manual does.
func checkTemplate(text string, allowed ...string) error {
	holes := holesOf(text)
	switch {
	case len(text) > maxProse || len(holes) > maxHoles:
		return lang.Errorf("a template is at most %d bytes with %d holes", maxProse, maxHoles)
	case strings.Count(text, "{") != len(holes) || strings.Count(text, "}") != len(holes):
		return lang.Errorf("%.60q has a brace that is not part of a hole such as %s", text, allowed[0])
	}
	for _, hole := range holes {
		if err := hole.check(allowed); err != nil {
			return err
		}
	}
	return nil
}

func (h hole) check(allowed []string) error {
	at := slices.IndexFunc(allowed, func(form string) bool { return holesOf(form)[0].name == h.name })
	switch {
	case at < 0 && h.name == "secret":
		return lang.Errorf("{secret} can only be used in signature.signed, so that it is never sent")
	case at < 0:
		return suggest.Unknown(lang.T("hole"), "{"+strings.TrimSuffix(h.name+":"+h.argument, ":")+"}", allowed)
	case strings.Contains(allowed[at], ":") != (h.argument != ""):
		return lang.Errorf("write the %s hole as %s", h.name, allowed[at])
	}
	switch h.name {
	case "header":
		return new(headerName).UnmarshalText([]byte(h.argument))
	case "query":
		return new(word).UnmarshalText([]byte(h.argument))
	case "field", "fields":
		for _, part := range h.paths() {
			if err := new(path).UnmarshalText([]byte(part)); err != nil || strings.HasPrefix(part, "$.") {
				return cmp.Or(err, lang.Errorf("write %q without its leading $ and dot", part))
			}
		}
	}
	return nil
}

// paths returns the paths in the body that a hole reads.
func (h hole) paths() []string {
	switch h.name {
	case "field":
		return []string{h.argument}
	case "fields":
		return strings.SplitN(h.argument, "@", 2)
	}
	return nil
}

// signedText is the signed string: the one place where the secret may go.
type signedText string

func (s *signedText) UnmarshalText(text []byte) error {
	*s = signedText(text)
	return checkTemplate(string(text), append(requestHoles(), "{timestamp}", "{secret}")...)
}

// requestText is made of the parts of a request.
type requestText string

func (r *requestText) UnmarshalText(text []byte) error {
	*r = requestText(text)
	return checkTemplate(string(text), requestHoles()...)
}

// envelopeText is the value of a header or of a query parameter.
type envelopeText string

func (e *envelopeText) UnmarshalText(text []byte) error {
	if !httpguts.ValidHeaderFieldValue(string(text)) {
		return lang.Errorf("%.60q holds a line break or a control character", text)
	}
	*e = envelopeText(text)
	return checkTemplate(string(text), "{event}", "{eventId}", "{paymentId}", "{attempt}", "{retries}", "{requestId}")
}

// idPattern says what new ids look like.
type idPattern string

func alphabets() map[string]string {
	return map[string]string{"hex": dialect.HexDigits, "alnum": dialect.Alphanumeric, "digits": "0123456789"}
}

func (p *idPattern) UnmarshalText(text []byte) error {
	if err := checkTemplate(string(text), "{uuid}", "{hex:N}", "{alnum:N}", "{digits:N}", "{number}"); err != nil {
		return err
	}
	bits := 0.0
	for _, hole := range holesOf(string(text)) {
		alphabet, random := alphabets()[hole.name]
		length, err := strconv.Atoi(hole.argument)
		switch {
		case !random:
			bits += leastIDBits
		case err != nil || length < 1 || length > maxIDLength:
			return lang.Errorf("the length in {%s:%s} should be from 1 to %d", hole.name, hole.argument, maxIDLength)
		default:
			bits += float64(length) * math.Log2(float64(len(alphabet)))
		}
	}
	if bits < leastIDBits {
		return lang.Errorf("ids like %.60q would repeat, and a receiver would drop them as duplicates; use at least {digits:10}, {hex:8} or {alnum:6}", text)
	}
	*p = idPattern(text)
	return new(word).UnmarshalText([]byte(p.source()()))
}

func (p idPattern) source() func() string {
	parts := map[hole]func() string{{name: "uuid"}: uuid.NewString, {name: "number"}: dialect.NumericIDs()}
	for _, hole := range holesOf(p) {
		length, _ := strconv.Atoi(hole.argument)
		switch alphabet := alphabets()[hole.name]; hole.name {
		case "hex", "alnum":
			parts[hole] = dialect.RandomIDs("", alphabet, length)
		case "digits": // with no leading zero, so that it can be a JSON number
			first, rest := dialect.RandomIDs("", alphabet[1:], 1), dialect.RandomIDs("", alphabet, length-1)
			parts[hole] = func() string { return first() + rest() }
		}
	}
	template := dialect.Template(cmp.Or(p, "{uuid}"))
	return func() string {
		return template.Expand(func(name, argument string) string { return parts[hole{name, argument}]() })
	}
}
