package reference

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/charmap"
)

var markup = regexp.MustCompile(`</?[a-z]+>|%[0-9A-Fa-f]{2}`)

// bytesToVerify is the body itself, unless a defect damages it on the way.
func (r *Receiver) bytesToVerify(body []byte) []byte {
	switch {
	case r.cfg.has(ReencodesWithSpaces):
		return []byte(encoder{comma: ", ", colon: ": ", asciiOnly: true}.encode(gjson.ParseBytes(body)))
	case r.cfg.has(ReencodesCompact):
		return []byte(encoder{comma: ",", colon: ":"}.encode(gjson.ParseBytes(body)))
	case r.cfg.has(StripsLineBreaks):
		return bytes.ReplaceAll(bytes.ReplaceAll(body, []byte("\r"), nil), []byte("\n"), nil)
	case r.cfg.has(SanitisesBody):
		return markup.ReplaceAll(body, nil)
	case r.cfg.has(ReadsLatin1):
		misread, _ := charmap.ISO8859_1.NewDecoder().Bytes(body) // every byte is valid Latin-1
		return misread
	}
	return body
}

// encoder writes JSON again as another language's library would. It keeps key order and leaves
// numbers as they were written.
type encoder struct {
	comma, colon string
	asciiOnly    bool
}

func (e encoder) encode(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, child := range value.ForEach {
			parts = append(parts, e.quote(key.Str)+e.colon+e.encode(child))
		}
		return "{" + strings.Join(parts, e.comma) + "}"
	case value.IsArray():
		for _, child := range value.ForEach {
			parts = append(parts, e.encode(child))
		}
		return "[" + strings.Join(parts, e.comma) + "]"
	case value.Type == gjson.String:
		return e.quote(value.Str)
	}
	return value.Raw
}

func (e encoder) quote(text string) string {
	const special, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	var out strings.Builder
	for _, c := range text {
		switch i := strings.IndexRune(special, c); {
		case i >= 0:
			out.WriteString(`\` + escapes[i:i+1])
		case c < ' ' || e.asciiOnly && c > '~':
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}
