// Package yamlfile reads the YAML files that users write into structs, and says where a file is wrong.
//
// A struct describes its file with tags:
//
//	yaml:"name"           the key; a field with no yaml tag is left alone
//	yaml:"name,required"  the key must be there
//	yaml:"name,short"     a lone value may stand for the whole mapping, and goes to this field
//	yaml:",inline"        a struct whose keys are on this level, or a map that takes all other keys
//	enum:"a,b"            the words allowed; a string type with a Choices() []string method needs no tag
//	doc:"…"               the description in the JSON Schema
//
// A field may be a string, bool, number, time.Duration, encoding.TextUnmarshaler, Value, any, or a
// struct, pointer, slice or string-keyed map of those. A string gets the text as it was written, so
// 007 and 1.50 stay as they are. A slice also takes one item with no list around it. A key with no
// value leaves its field alone, so defaults can be set beforehand.
package yamlfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// The limits of a file.
const (
	MaxSize   = 1 << 20
	MaxDepth  = 64      // levels of nesting
	MaxValues = 100_000 // values, counting what each alias stands for
)

// Format names a kind of file, and its newest version.
type Format struct {
	// Name reads well after "a": "scenario", "settings file".
	Name    lang.Text
	Version int
}

// Decode fills the struct that into points to, and returns the file's top value, through which a
// caller places errors of its own. The version key is checked first, and needs no field. A file
// without one is of version 1.
func (f Format) Decode(name string, text []byte, into any) (Value, error) {
	top, err := parse(name, text)
	if err != nil {
		return Value{}, err
	}
	if top.IsZero() {
		return top, top.Errorf("the file is empty; a %s starts with \"version: %d\"", f.Name, f.Version)
	}
	if top.kind != mapping {
		return top, top.Errorf("a %s is made of \"key: value\" lines, but this is %s", f.Name, top.describe())
	}
	if version, ok := top.child("version"); ok {
		if err := f.checkVersion(version); err != nil {
			return top, err
		}
	}
	top.versioned = true
	return top, top.Decode(into)
}

func (f Format) checkVersion(version Value) error {
	number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(version.text, "v"), ".0"))
	switch {
	case err != nil || number < 1:
		return version.Errorf("version is %s; write \"version: %d\"", version.describe(), f.Version)
	case number > f.Version:
		return version.Errorf("this %s is of version %d, and this paydrill reads up to version %d; upgrade paydrill", f.Name, number, f.Version)
	}
	return nil
}

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column.
func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Errorf is lang.Errorf for an error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Err: lang.Errorf(format, args...)}
}

// Error is what is wrong at a place in a file.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string { return e.Text().String() }

// Text says it in any language.
func (e *Error) Text() lang.Text { return lang.T("%s: %v", e.Position, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Match returns the choice that typed spells, in any letter case and with or without - and _.
func Match(typed string, choices []string) (choice string, ok bool) {
	folded := fold(typed)
	for _, candidate := range choices {
		if candidate == typed {
			return candidate, true
		}
		if !ok && fold(candidate) == folded {
			choice, ok = candidate, true
		}
	}
	return choice, ok
}

func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(word))
}
