package lang

import (
	"strings"
	"sync"
)

// Prose makes a Text of words from a profile or a scenario file. Those of the files that come
// with paydrill are translated, by es/shipped/*.yaml. Any others stay as they are.
func Prose(words string) Text {
	if words == "" {
		return Text{}
	}
	return Text{"%s", []any{prose(words)}}
}

type prose string

var shippedSpanish = sync.OnceValue(func() map[string]string { return read("es/shipped/*.yaml") })

func (p prose) in(language Language) string {
	if language == Spanish {
		for english, spanish := range shippedSpanish() {
			if value, ok := p.matches(english); ok {
				return strings.Replace(spanish, "%s", value, 1)
			}
		}
	}
	return string(p)
}

// matches allows one %s in the English, for the value of a profile's variable.
func (p prose) matches(english string) (value string, ok bool) {
	before, after, hasVariable := strings.Cut(english, "%s")
	rest, starts := strings.CutPrefix(string(p), before)
	value, ends := strings.CutSuffix(rest, after)
	return value, starts && ends && (hasVariable || value == "")
}
