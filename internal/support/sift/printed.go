package sift

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// printed reads an object as a language shows it to a person, and writes it as JSON.
type printed struct {
	text  string
	at    int
	depth int
}

var (
	// typeName is what stands before a value to name its type.
	typeName = regexp.MustCompile(`^(?:\[Object: null prototype\] |\(object\) )?(?:(?:Array|\w+ Object)\s*\n\s*|array ?(?:\(\d+\) )?|object\(\w+\)#\d+ \(\d+\) |map)?[({\[]`)
	// dumped is a single value from PHP's var_dump.
	dumped = regexp.MustCompile(`^(?:string\((\d+)\) "|(?:int|float|bool)\(([^()]*)\))`)
	// keyForm is a name in brackets, in quotes or bare, and then what divides it from its value.
	keyForm = regexp.MustCompile(`^(?:\["?([^\]"\n]+)"?\] ?=>|'([^'\n]*)' ?(?::|=>)|"([^"\n]*)" ?(:|=>)|:?([\w$]+)(?::| ?=>|=))`)
	// A value with no quotes ends at the next key, or with what encloses it.
	bareEnd = map[byte]*regexp.Regexp{
		'}': regexp.MustCompile(`,\s*(?:['":]?[\w$-]+['"]?(?::| ?=)|$)|\s*\}|\n`),
		']': regexp.MustCompile(`,|\s*\]`),
		'm': regexp.MustCompile(` [\w$-]+:|\]`),
		')': regexp.MustCompile(`\n`),
	}
)

// readPrinted returns nil for text that does not start with such an object. JSON is not one: a
// lenient reading of damaged JSON would hide the damage.
func readPrinted(text string) (object []byte, length int) {
	p := &printed{text: text}
	object, ok := p.value(0)
	if !ok || object[0] != '{' {
		return nil, p.at
	}
	return object, p.at
}

// near is the next stretch of text, which bounds what a pattern reads.
func (p *printed) near() string { return p.text[p.at:min(len(p.text), p.at+120)] }

// value reads one value, within a container that ends in closer.
func (p *printed) value(closer byte) ([]byte, bool) {
	if strings.HasPrefix(p.near(), "[Object]") || strings.HasPrefix(p.near(), "[Array]") {
		p.at += strings.IndexByte(p.near(), ']') + 1
		return []byte("null"), true // the logger left it out
	}
	if opening := typeName.FindString(p.near()); opening != "" {
		p.at += len(opening)
		return p.container(opening)
	}
	if parts := dumped.FindStringSubmatch(p.near()); parts != nil {
		p.at += len(parts[0])
		if parts[1] == "" {
			return scalar(parts[2]), true
		}
		size, err := strconv.Atoi(parts[1])
		if err != nil || size >= len(p.text)-p.at {
			return nil, false
		}
		p.at += size + 1
		return jsonform.String(p.text[p.at-size-1 : p.at-1]), true
	}
	rest := p.text[p.at:]
	if rest != "" && strings.IndexByte("'\"`", rest[0]) >= 0 {
		return p.quoted()
	}
	if closer == 0 {
		return nil, false
	}
	end := bareEnd[closer].FindStringIndex(rest[:min(len(rest), 2000)])
	if end == nil {
		return nil, false
	}
	p.at += end[0]
	if word := strings.TrimSuffix(rest[:end[0]], ","); word != rest[:end[0]] && scalar(word)[0] != '"' {
		return scalar(word), true
	}
	return scalar(rest[:end[0]]), true
}

func (p *printed) quoted() ([]byte, bool) {
	for end := p.at + 1; end < len(p.text); end++ {
		switch p.text[end] {
		case '\\':
			end++
		case p.text[p.at]:
			text := capture.Unescape(p.text[p.at+1 : end])
			p.at = end + 1
			return jsonform.String(text), true
		}
	}
	return nil, false
}

func scalar(word string) []byte {
	switch lower := strings.ToLower(word); {
	case word == "None", word == "NULL", word == "null", word == "nil", word == "<nil>":
		return []byte("null")
	case lower == "true", lower == "false":
		return []byte(lower)
	case word != "" && (isDigit(word[0]) || word[0] == '-') && json.Valid([]byte(word)):
		return []byte(word)
	}
	return jsonform.String(word)
}

func (p *printed) container(opening string) ([]byte, bool) {
	closer := ")}]"[strings.IndexByte("({[", opening[len(opening)-1])]
	style := closer
	if strings.HasPrefix(opening, "map") {
		style = 'm'
	}
	if p.depth++; p.depth > deepestJSON {
		return nil, false
	}
	defer func() { p.depth-- }()
	var members, values []string
	// PHP's lists are maps whose keys count from 0.
	counted := true
	for {
		if p.at = skip(p.text, p.at, func(c byte) bool { return isSpace(c) || c == ',' }); p.at == len(p.text) {
			return nil, false
		}
		if p.text[p.at] == closer {
			p.at++
			break
		}
		key, ok := strconv.Itoa(len(values)), true
		if style != ']' {
			key, ok = p.key()
		}
		start := p.at
		if !ok {
			return nil, false
		}
		value, ok := p.value(style)
		if !ok || p.at == start && style == ']' {
			return nil, false
		}
		counted = counted && key == strconv.Itoa(len(values))
		members, values = append(members, string(jsonform.String(key))+":"+string(value)), append(values, string(value))
	}
	if counted && (len(values) > 0 || opening != "{" && style != 'm' && !strings.Contains(strings.ToLower(opening), "object")) {
		return []byte("[" + strings.Join(values, ",") + "]"), true
	}
	return []byte("{" + strings.Join(members, ",") + "}"), true
}

func (p *printed) key() (string, bool) {
	parts := keyForm.FindStringSubmatch(p.near())
	if parts == nil || parts[4] == ":" {
		return "", false
	}
	p.at += len(parts[0])
	// print_r and Go write nothing for an empty value; the others may put a value on the next line.
	next := skip(p.text, p.at, isSpace)
	switch rest := p.text[next:]; {
	case strings.HasPrefix(parts[0], `["`), parts[1] == "" && parts[5] == "", parts[1] == "" && (strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, "array")):
		p.at = next
	case strings.HasPrefix(p.text[p.at:], " ") && !keyForm.MatchString(rest[:min(len(rest), 120)]) || parts[1] != "" && strings.HasPrefix(p.text[p.at:], " "):
		p.at++
	case strings.HasPrefix(rest, "string(") || strings.HasPrefix(rest, "array("):
		p.at = next
	}
	return parts[1] + parts[2] + parts[3] + parts[5], true
}
