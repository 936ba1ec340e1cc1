// Package jsonform writes a JSON value again as other encoders would, keeping its meaning.
package jsonform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Form is a style of writing JSON. The zero value is compact, with nothing escaped that need not be.
type Form struct {
	Spaced        bool // a space after each comma and colon
	EscapeSlash   bool
	EscapeUnicode bool
	EscapeHTML    bool
	SortKeys      bool
	ReverseKeys   bool
}

// Encoder is a common JSON library and the form that it writes.
type Encoder struct {
	Name string
	Form Form
}

// Encoders lists the libraries that receivers commonly re-serialise with.
func Encoders() []Encoder {
	return []Encoder{
		{"JSON.stringify", Form{}},
		{"json.dumps", Form{Spaced: true, EscapeUnicode: true}},
		{"json.dumps(separators=…)", Form{EscapeUnicode: true}},
		{"json.dumps(ensure_ascii=False)", Form{Spaced: true}},
		{"json.dumps(sort_keys=True)", Form{Spaced: true, EscapeUnicode: true, SortKeys: true}},
		{"json_encode", Form{EscapeSlash: true, EscapeUnicode: true}},
		{"json.Marshal", Form{EscapeHTML: true, SortKeys: true}},
	}
}

// maxDepth is far beyond any webhook. Each level reads its children again, so it bounds the work.
const maxDepth = 64

// Rewrite returns body in this form. What is not JSON, or lies deeper than 64 levels, stays as it is.
func (f Form) Rewrite(body []byte) []byte {
	if !json.Valid(body) {
		return body
	}
	return f.appendValue(nil, gjson.ParseBytes(body), 0)
}

// String writes text as a JSON string, with nothing escaped that need not be.
func String(text string) []byte { return Form{}.appendString(nil, text) }

func (f Form) appendValue(out []byte, value gjson.Result, depth int) []byte {
	if value.Type == gjson.String {
		return f.appendString(out, value.Str)
	}
	if value.Type != gjson.JSON || depth > maxDepth {
		return append(out, value.Raw...)
	}
	type member struct{ key, value gjson.Result }
	var members []member
	value.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{key, value})
		return true
	})
	brackets, object := "[]", value.IsObject()
	if object {
		brackets = "{}"
		if f.SortKeys {
			slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.key.Str, b.key.Str) })
		}
		if f.ReverseKeys {
			slices.Reverse(members)
		}
	}
	out = append(out, brackets[0])
	for i, member := range members {
		if i > 0 {
			out = f.appendMark(out, ',')
		}
		if object {
			out = f.appendMark(f.appendString(out, member.key.Str), ':')
		}
		out = f.appendValue(out, member.value, depth+1)
	}
	return append(out, brackets[1])
}

func (f Form) appendMark(out []byte, mark byte) []byte {
	if f.Spaced {
		return append(out, mark, ' ')
	}
	return append(out, mark)
}

func (f Form) appendString(out []byte, text string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, r := range text {
		switch short := strings.IndexRune(escaped, r); {
		case short >= 0:
			out = append(out, '\\', letters[short])
		case r == '/' && f.EscapeSlash:
			out = append(out, `\/`...)
		case r < ' ', r > 0x7f && f.EscapeUnicode, f.EscapeHTML && strings.ContainsRune("<>&\u2028\u2029", r):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
