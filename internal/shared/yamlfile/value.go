package yamlfile

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// Value is a part of a file. As a field, it takes anything, to be looked at or decoded later.
type Value struct {
	Position
	// Key is the key that the value is under, as written, and KeyAt is its place.
	Key   string
	KeyAt Position

	kind      kind
	text      string
	quoted    bool
	children  []Value
	versioned bool // the top of a file, whose version key needs no field
}

// IsZero reports whether the value is absent or null.
func (v Value) IsZero() bool { return v.kind == null }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.kind == list }

// IsMapping reports whether the value is made of keys and values.
func (v Value) IsMapping() bool { return v.kind == mapping }

// Text returns a single value as it was written, and "" for anything else.
func (v Value) Text() string { return v.text }

// Children returns a list's items or a mapping's values, in the file's order.
func (v Value) Children() []Value { return v.children }

// At follows keys (strings) and list indexes (ints) as far as they lead, so that an error about a
// missing key lands on its parent: top.At("steps", 2, "emit").Errorf(…).
func (v Value) At(path ...any) Value {
	for _, step := range path {
		switch step := step.(type) {
		case string:
			next, ok := v.child(step)
			if !ok {
				return v
			}
			v = next
		case int:
			if v.kind == list && step >= 0 && step < len(v.children) {
				v = v.children[step]
			} else if v.kind == list || step != 0 { // a lone item is its own list
				return v
			}
		}
	}
	return v
}

func (v Value) child(key string) (Value, bool) {
	if v.kind != mapping {
		return Value{}, false
	}
	found, ok, folded := Value{}, false, fold(key)
	for _, child := range v.children {
		if child.Key == key {
			return child, true
		}
		if !ok && fold(child.Key) == folded {
			found, ok = child, true
		}
	}
	return found, ok
}

// JSON returns the value as compact JSON, with keys in the file's order and numbers as written.
func (v Value) JSON() []byte {
	var out bytes.Buffer
	v.writeJSON(&out)
	return out.Bytes()
}

func (v Value) writeJSON(out *bytes.Buffer) {
	switch v.kind {
	case null:
		out.WriteString("null")
	case scalar:
		writeScalar(out, v.plain())
	default:
		brackets := "[]"
		if v.kind == mapping {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, child := range v.children {
			if i > 0 {
				out.WriteByte(',')
			}
			if v.kind == mapping {
				writeScalar(out, child.Key)
				out.WriteByte(':')
			}
			child.writeJSON(out)
		}
		out.WriteByte(brackets[1])
	}
}

func writeScalar(out *bytes.Buffer, value any) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, bools and valid numbers always encode
	out.Truncate(out.Len() - 1)
}

// plain returns what an `any` field gets. What JSON would not take as a number, such as 007, is text.
func (v Value) plain() any {
	switch v.kind {
	case null:
		return nil
	case list:
		items := make([]any, len(v.children))
		for i, child := range v.children {
			items[i] = child.plain()
		}
		return items
	case mapping:
		entries := make(map[string]any, len(v.children))
		for _, child := range v.children {
			entries[child.Key] = child.plain()
		}
		return entries
	}
	switch word := strings.ToLower(v.text); {
	case v.quoted || word == "":
		return v.text
	case word == "true" || word == "false":
		return word == "true"
	case strings.ContainsAny(word[:1], "-0123456789") && word == strings.TrimSpace(word) && json.Valid([]byte(word)):
		return json.Number(v.text)
	}
	return v.text
}

func (v Value) describe() lang.Text {
	switch v.kind {
	case scalar:
		return lang.T("%.60q", v.text)
	case list:
		return lang.T("a list")
	case mapping:
		return lang.T("a set of keys")
	}
	return lang.T("empty")
}

// label is how an error names the value.
func (v Value) label() lang.Text {
	if v.Key == "" {
		return lang.T("this")
	}
	return lang.Raw(v.Key)
}

// noun is what an error calls a choice for the value.
func (v Value) noun() lang.Text {
	if v.Key == "" {
		return lang.T("value")
	}
	return lang.Raw(v.Key)
}
