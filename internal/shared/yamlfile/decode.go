package yamlfile

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// Decode fills what into points to, by the rules in the package's comment.
func (v Value) Decode(into any) error { return v.decode(reflect.ValueOf(into).Elem(), nil) }

func (v Value) decode(into reflect.Value, enum []string) error {
	switch t := into.Type(); {
	case t == reflect.TypeFor[Value]():
		into.Set(reflect.ValueOf(v))
	case v.kind == null:
	case readsText(t):
		return v.decodeScalar(into, enum)
	case t.Kind() == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(t.Elem()))
		}
		return v.decode(into.Elem(), enum)
	case t.Kind() == reflect.Interface:
		into.Set(reflect.ValueOf(v.plain()))
	case t.Kind() == reflect.Struct:
		return v.decodeStruct(into)
	case t.Kind() == reflect.Slice:
		return v.decodeSlice(into, enum)
	case t.Kind() == reflect.Map:
		return v.decodeMap(into, enum)
	default:
		return v.decodeScalar(into, enum)
	}
	return nil
}

func (v Value) items() []Value {
	if v.kind == list {
		return v.children
	}
	return []Value{v}
}

func (v Value) decodeSlice(into reflect.Value, enum []string) error {
	items := v.items()
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if item.kind == null && into.Type().Elem().Kind() != reflect.Interface {
			return item.Errorf("an item of %s is empty; fill it in or remove it", v.label())
		}
		if err := item.decode(into.Index(i), enum); err != nil {
			return err
		}
	}
	return nil
}

func (v Value) decodeMap(into reflect.Value, enum []string) error {
	if v.kind != mapping {
		return v.Errorf("%s takes \"key: value\" lines, but it is %s", v.label(), v.describe())
	}
	into.Set(reflect.MakeMap(into.Type()))
	seen := map[string]Position{}
	for _, child := range v.children {
		key := reflect.New(into.Type().Key()).Elem()
		if err := (Value{Position: child.KeyAt, kind: scalar, text: child.Key, Key: "key"}).decodeScalar(key, nil); err != nil {
			return err
		}
		spelled := fmt.Sprint(key.Interface())
		if first, ok := seen[spelled]; ok {
			return Twice(child, first)
		}
		seen[spelled] = child.KeyAt
		item := reflect.New(into.Type().Elem()).Elem()
		if err := child.decode(item, enum); err != nil {
			return err
		}
		into.SetMapIndex(key, item)
	}
	return nil
}

func (v Value) decodeStruct(into reflect.Value) error {
	keys := layoutOf(into.Type())
	if v.kind != mapping {
		short, ok := keys.short()
		if !ok {
			return v.Errorf("%s takes \"key: value\" lines (%s), but it is %s", v.label(), strings.Join(keys.names, ", "), v.describe())
		}
		lone := v
		lone.Key, lone.KeyAt = short.name, v.Position
		v.kind, v.children = mapping, []Value{lone}
	}
	given := map[string]Value{}
	others := Value{kind: mapping}
	for _, child := range v.children {
		name, known := Match(child.Key, keys.names)
		if !known && v.versioned && fold(child.Key) == "version" {
			name = "version"
		}
		if first, ok := given[name]; ok {
			return Twice(child, first.KeyAt)
		}
		switch {
		case known:
			f := keys.fields[slices.Index(keys.names, name)]
			if err := child.decode(into.FieldByIndex(f.index), f.enum); err != nil {
				return err
			}
			given[name] = child
		case name != "":
			given[name] = child
		case keys.others != nil:
			others.children = append(others.children, child)
		default:
			return child.KeyAt.Errorf("%w", suggest.Unknown(lang.T("key"), child.Key, keys.names))
		}
	}
	for _, f := range keys.fields {
		if f.required && given[f.name].IsZero() {
			return v.At(f.name).Errorf("%s", lang.Join(": ", lang.T("%s is missing", f.name), lang.Prose(f.doc)))
		}
	}
	if keys.others != nil {
		return others.decodeMap(into.FieldByIndex(keys.others.index), nil)
	}
	return nil
}

func (v Value) decodeScalar(into reflect.Value, enum []string) error {
	if v.kind != scalar {
		return v.Errorf("%s takes a single value, but it is %s; if it is text, put it in quotes", v.label(), v.describe())
	}
	if choices := choicesOf(into.Type(), enum); choices != nil {
		choice, ok := Match(v.text, choices)
		if !ok {
			return v.Errorf("%w", suggest.Unknown(v.noun(), v.text, choices))
		}
		v.text = choice
	}
	if reader, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := reader.UnmarshalText([]byte(v.text)); err != nil {
			return v.Errorf("%w", err)
		}
		return nil
	}
	if wanted, ok := set(into, v.text); !ok {
		return v.Errorf("%s takes %s, but it is %s", v.label(), wanted, v.describe())
	}
	return nil
}

// set stores text in a plain field, and says what the field takes.
func set(into reflect.Value, text string) (wanted lang.Text, ok bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
		return lang.T("text"), true
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.ReplaceAll(word, " ", ""))
		into.SetInt(int64(duration))
		return lang.T("a time with its unit, such as 500ms, 30s, 6m or 24h"), err == nil
	case into.Kind() == reflect.Bool:
		into.SetBool(slices.Contains([]string{"true", "yes", "on"}, word))
		return lang.T("true or false"), into.Bool() || slices.Contains([]string{"false", "no", "off"}, word)
	case into.CanInt():
		number, err := strconv.ParseInt(word, 10, into.Type().Bits())
		into.SetInt(number)
		return lang.T("a whole number"), err == nil
	case into.CanUint():
		number, err := strconv.ParseUint(word, 10, into.Type().Bits())
		into.SetUint(number)
		return lang.T("a whole number, 0 or more"), err == nil
	case into.CanFloat():
		number, err := strconv.ParseFloat(word, into.Type().Bits())
		into.SetFloat(number)
		return lang.T("a number"), err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	return lang.T("nothing that a file can say"), false
}
