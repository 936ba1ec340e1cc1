package scenariofile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// plainText needs no quotes in YAML, even inside a list.
	plainText = regexp.MustCompile(`^[a-zA-Z][\w./-]*( [\w./-]+)*$|^[1-9]\d*(x\d+|xx)?$|^0$|^\d+\.\d+$`)
	keyword   = regexp.MustCompile(`(?i)^(null|true|false|y|n|yes|no|on|off)$`)
)

// YAML writes the scenario as Parse reads it, and as a person would: a YAML library's encoder
// gives each list and expectation several lines, and does not keep every byte of a body.
func (s *Scenario) YAML() ([]byte, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	lines := slices.Concat([]string{fmt.Sprintf("version: %d", Version)}, entries(reflect.ValueOf(*s)), []string{"steps:"})
	for _, step := range s.Steps {
		lines = append(lines, "  - "+strings.Join(entries(reflect.ValueOf(step)), "\n    "))
	}
	return []byte(strings.Join(lines, "\n") + "\n"), nil
}

// entries writes "key: value" for each field that is set, but for the steps.
func entries(value reflect.Value) []string {
	var written []string
	for key, field := range given(value) {
		if key != "steps" {
			written = append(written, key+": "+inline(field))
		}
	}
	return written
}

func inline(value reflect.Value) string {
	if duration, ok := value.Interface().(time.Duration); ok {
		return shortDuration(duration)
	}
	var items []string
	switch value.Kind() {
	case reflect.String:
		return writeText(value.String())
	case reflect.Pointer:
		return inline(value.Elem())
	case reflect.Struct:
		return "{" + strings.Join(entries(value), ", ") + "}"
	case reflect.Map:
		for key, item := range value.Seq2() {
			items = append(items, writeText(key.String())+": "+inline(item))
		}
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}"
	case reflect.Slice:
		for _, item := range value.Seq2() {
			items = append(items, inline(item))
		}
		if len(items) == 1 {
			return items[0]
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	text, _ := json.Marshal(value.Interface()) // a number, or a value of Set
	return string(text)
}

// writeText picks the quotes that are easiest to read.
func writeText(text string) string {
	switch {
	case plainText.MatchString(text) && !keyword.MatchString(text):
		return text
	case strings.Contains(text, `"`) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// shortDuration writes 24h for 24h0m0s.
func shortDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
