package capture

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// jsonStart passes over chat such as "[10:32] Ana:".
var jsonStart = regexp.MustCompile(`\{\s*"`)

// IsExport reports whether text, which may be only a file's start, is a tool's JSON export.
func IsExport(text string) bool {
	start := jsonStart.FindStringIndex(text)
	if start == nil {
		return false
	}
	length, _ := MeasureJSON(text[start[0]:])
	found := &Capture{}
	_ = found.readValue(gjson.Parse(text[start[0]:][:cmp.Or(length, len(text)-start[0])]), 0) // only the form matters
	return found.Form != "" && found.Form != Record
}

// readExport reads the JSON forms: one value or several, with any text around them.
// The capture has no Form if the text is none of them.
func readExport(text string) (*Capture, error) {
	found := &Capture{}
	for offset := 0; ; {
		at := jsonStart.FindStringIndex(text[offset:min(len(text), offset+MaxPaste)])
		if at == nil {
			return found, nil
		}
		start := offset + at[0]
		if before, listed := strings.CutSuffix(strings.TrimRight(text[offset:start], " \t\r\n"), "["); listed {
			start = offset + len(before)
		}
		length, depth := MeasureJSON(text[start:])
		if depth > maxDepth {
			return nil, lang.Errorf("its JSON is nested %d levels deep; the limit is %d", depth, maxDepth)
		}
		offset = len(text)
		if length > 0 {
			offset = start + length
		}
		value := text[start:offset]
		part := &Capture{Requests: found.Requests, Dumps: found.Dumps}
		err := part.readValue(gjson.Parse(value), 0)
		switch {
		case part.Form == "" && found.Form == "":
			return found, nil // it is a webhook's own body
		case part.Form == "":
			continue
		case length == 0:
			return nil, lang.Errorf("it looks like the %s form, but its JSON is cut short; export it again, whole", part.Form)
		case !gjson.Valid(value):
			return nil, syntaxError(part.Form, text, start, offset)
		case err != nil:
			return nil, err
		}
		found = part
	}
}

// MeasureJSON returns the length of the object or array that text starts with, or 0 if it
// never closes, and how deep it goes.
func MeasureJSON(text string) (length, deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return 0, deepest
}

func syntaxError(form Form, text string, start, end int) error {
	err := json.Unmarshal([]byte(text[start:end]), new(struct{}))
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		start += int(syntax.Offset) - 1
	}
	return lang.Errorf("it looks like the %s form, but its JSON is damaged on line %d: %w", form, strings.Count(text[:start], "\n")+1, err)
}

// maxWrappers is how deep the tools put a request: {"events":[{"attempts":[…]}]} is the deepest.
const maxWrappers = 4

func (c *Capture) readValue(value gjson.Result, wrappers int) (err error) {
	if wrappers > maxWrappers {
		return nil
	}
	if value.IsArray() {
		value.ForEach(func(_, item gjson.Result) bool {
			err = c.readValue(item, wrappers+1)
			return err == nil
		})
		return err
	}
	if !value.IsObject() {
		return nil
	}
	item := value.Map()
	if entries := item["log"].Get("entries"); entries.IsArray() {
		c.Form = HAR
		return c.readValue(entries, wrappers+1)
	}
	if isDump(item) {
		c.Form, c.Dumps = EventDump, append(c.Dumps, readDump(item))
		return nil
	}
	if form, read := recogniseTool(item); read != nil {
		request, err := read(item)
		c.add(form, request)
		return err
	}
	for _, list := range []string{"requests", "data", "events", "attempts", "deliveries"} {
		if item[list].IsArray() {
			return c.readValue(item[list], wrappers+1)
		}
	}
	return nil
}
