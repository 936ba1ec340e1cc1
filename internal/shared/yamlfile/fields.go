package yamlfile

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
)

// field is a struct field, with what its tags say.
type field struct {
	name, doc       string
	index           []int
	typ             reflect.Type
	required, short bool
	enum            []string
}

// layout is the keys of a struct.
type layout struct {
	fields []field
	names  []string
	// others is the inline map, if there is one.
	others *field
}

func layoutOf(t reflect.Type) layout {
	var l layout
	l.add(t, nil)
	return l
}

func (l *layout) add(t reflect.Type, parent []int) {
	for i := range t.NumField() {
		source := t.Field(i)
		options := strings.Split(source.Tag.Get("yaml"), ",")
		f := field{
			name: options[0], doc: source.Tag.Get("doc"), index: append(slices.Clone(parent), i), typ: source.Type,
			required: slices.Contains(options[1:], "required"), short: slices.Contains(options[1:], "short"),
		}
		if words := source.Tag.Get("enum"); words != "" {
			f.enum = strings.Split(words, ",")
		}
		switch inline := slices.Contains(options[1:], "inline"); {
		case inline && f.typ.Kind() == reflect.Map:
			l.others = &f
		case inline:
			l.add(f.typ, f.index)
		case f.name != "" && f.name != "-":
			l.fields, l.names = append(l.fields, f), append(l.names, f.name)
		}
	}
}

func (l *layout) short() (field, bool) {
	if i := slices.IndexFunc(l.fields, func(f field) bool { return f.short }); i >= 0 {
		return l.fields[i], true
	}
	return field{}, false
}

// choicesOf returns the words that a type allows, unless a tag has already listed them.
func choicesOf(t reflect.Type, tagged []string) []string {
	if enum, ok := reflect.New(t).Interface().(interface{ Choices() []string }); ok && tagged == nil {
		return enum.Choices()
	}
	return tagged
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
