// Package lang translates what users read. Text is written in English where it is used,
// and each es/*.yaml file maps those English formats to Spanish ones.
package lang

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

// Language is a two-letter code. The zero value reads as English.
type Language string

// The languages that paydrill speaks.
const (
	English Language = "en"
	Spanish Language = "es"
)

// Header asks the control API to word its refusals in a language. Accept-Language is not read,
// since browsers and HTTP libraries send it unasked.
const Header = "Paydrill-Lang"

// Parse reads a code such as "es", "ES" or "es-CO".
func Parse(code string) (Language, error) {
	base, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(code)), "_", "-"), "-")
	switch Language(base) {
	case "", English:
		return English, nil
	case Spanish:
		return Spanish, nil
	}
	return "", Errorf("unknown language %q; choose en or es", code)
}

// Text is a message whose language is not chosen yet. The zero value is empty.
type Text struct {
	format string
	args   []any
}

// Worded is a value that says itself in any language, as an error or as the argument of a Text.
type Worded interface{ Text() Text }

// T makes a Text as fmt.Sprintf would. The format must be a literal, so that the test for
// missing translations can find it. Arguments that are Texts, errors or Worded are translated too.
func T(format string, args ...any) Text { return Text{format, args} }

// Raw makes a Text of words that are never translated, such as a user's own.
func Raw(words string) Text {
	if words == "" {
		return Text{}
	}
	return Text{"%s", []any{words}}
}

// Join puts a separator between the texts that are not empty.
func Join(separator string, texts ...Text) Text {
	var joined Text
	for _, text := range texts {
		if joined.IsZero() {
			joined = text
		} else if !text.IsZero() {
			joined = Text{"%s%s%s", []any{joined, separator, text}}
		}
	}
	return joined
}

// Or lists one or more alternatives: "a or b or c".
func Or[Item string | Text](items ...Item) Text {
	if len(items) == 1 {
		return T("%s", items[0])
	}
	return T("%s or %s", items[0], Or(items[1:]...))
}

// And lists things that go together: "a and b and c".
func And[Item string | Text](items ...Item) Text {
	switch len(items) {
	case 0:
		return Text{}
	case 1:
		return T("%s", items[0])
	}
	return T("%s and %s", items[0], And(items[1:]...))
}

// IsZero reports whether t is empty.
func (t Text) IsZero() bool { return t.format == "" }

// String returns t in English.
func (t Text) String() string { return t.In(English) }

// In returns t in the given language.
func (t Text) In(language Language) string {
	format := t.format
	if language.Code() == Spanish {
		if translated, ok := spanish()[format]; ok {
			format = translated
		}
	}
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		switch arg := arg.(type) {
		case Text:
			args[i] = arg.In(language)
		case prose:
			args[i] = arg.in(language)
		case byReader:
			args[i] = arg.in(language)
		case Worded:
			args[i] = arg.Text().In(language)
		case error:
			args[i] = OfError(arg).In(language)
		default:
			args[i] = arg
		}
	}
	said := fmt.Sprintf(strings.ReplaceAll(format, "%w", "%s"), args...)
	if language.Code() == Spanish {
		return contract(said, args)
	}
	return said
}

// contract writes "del" and "al" where "de" or "a" comes before an argument that starts with "el".
func contract(said string, args []any) string {
	for _, arg := range args {
		if words, ok := arg.(string); ok && strings.HasPrefix(words, "el ") {
			said = strings.NewReplacer(" de "+words, " d"+words, " a "+words, " a"+words[1:]).Replace(said)
		}
	}
	return said
}

//go:embed es
var catalogues embed.FS

// spanish is read on first use, so that English runs do not pay for it.
var spanish = sync.OnceValue(func() map[string]string { return read("es/*.yaml") })

func read(glob string) map[string]string {
	all := map[string]string{}
	names, _ := fs.Glob(catalogues, glob)
	for _, name := range names {
		data, _ := catalogues.ReadFile(name)
		var entries map[string]string
		if err := yaml.Unmarshal(data, &entries); err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		maps.Copy(all, entries)
	}
	return all
}
