package lang

import (
	"fmt"
	"strings"
	"sync"
)

// Prose makes a Text of words that are data: a profile's, a scenario file's, a struct tag's or a command's help.
// Those that come with paydrill are translated, by es/shipped/*.yaml. Any others stay as they are.
func Prose(words string) Text {
	if words == "" {
		return Text{}
	}
	return Text{"%s", []any{prose(words)}}
}

type prose string

var shippedSpanish = sync.OnceValue(func() map[string]string { return read("es/shipped/*.yaml") })

// in takes the longest entry that fits, since one with a %s may fit more than it is meant for.
func (p prose) in(language Language) string {
	if language.Code() != Spanish {
		return string(p)
	}
	if exact, ok := shippedSpanish()[string(p)]; ok {
		return exact
	}
	said, longest := string(p), 0
	for english, spanish := range shippedSpanish() {
		if values, ok := p.matches(english); ok && len(english) > longest {
			said, longest = fmt.Sprintf(spanish, values...), len(english)
		}
	}
	return said
}

// matches lets each %s in the English stand for any words, such as the value of a profile's variable.
func (p prose) matches(english string) (values []any, ok bool) {
	start, pattern, hasValues := strings.Cut(english, "%s")
	rest, ok := strings.CutPrefix(string(p), start)
	if !ok || !hasValues {
		return nil, false
	}
	parts := strings.Split(pattern, "%s")
	for _, part := range parts[:len(parts)-1] {
		var value string
		if value, rest, ok = strings.Cut(rest, part); !ok {
			return nil, false
		}
		values = append(values, value)
	}
	last, ok := strings.CutSuffix(rest, parts[len(parts)-1])
	return append(values, last), ok
}
