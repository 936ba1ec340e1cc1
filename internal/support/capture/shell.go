package capture

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// continuation takes in the spaces and blank lines that a paste adds after a line's last mark.
	continuation = regexp.MustCompile(`(\s\\)[ \t]*\r?\n\s*`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
	plainEscape  = regexp.MustCompile(`\\(.)`)
	ansiEscape   = regexp.MustCompile(`(?s)\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{1,4}|U[[:xdigit:]]{1,8}|x[[:xdigit:]]{1,2}|[0-7]{1,3}|.)`)
)

// bashWords returns the words of the first command, from its syntax alone: nothing is expanded.
func bashWords(command string) ([]word, error) {
	command = continuation.ReplaceAllString(command, "$1\n ")
	var words []word
	end := 0
	for parsed, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if commandEnds(command[min(end, len(command)):]) {
			break
		}
		if err != nil {
			return nil, err
		}
		var next word
		next.add(command, parsed.Parts, plainEscape)
		words, end = append(words, next), int(parsed.End().Offset())
	}
	return words, nil
}

// commandEnds looks at what follows a word. A line that starts with an option still belongs to
// the command, whose backslashes were lost.
func commandEnds(rest string) bool {
	rest = strings.TrimLeft(rest, " \t\r")
	if strings.HasPrefix(rest, "\n") {
		rest = strings.TrimSpace(rest)
		return !strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "- ")
	}
	return rest == "" || strings.ContainsAny(rest[:1], ";|&<>)")
}

func (w *word) add(command string, parts []syntax.WordPart, escape *regexp.Regexp) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			if part.Dollar {
				text.WriteString(ansiQuoted(part.Value))
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			var inner word
			inner.add(command, part.Parts, quotedEscape)
			text.WriteString(inner.text)
			w.unexpanded = cmp.Or(w.unexpanded, inner.unexpanded)
		default:
			end := min(int(part.End().Offset()), len(command))
			source := command[min(int(part.Pos().Offset()), end):end]
			text.WriteString(source)
			w.unexpanded = cmp.Or(w.unexpanded, source)
		}
	}
	w.text = text.String()
}

// ansiQuoted reads $'…'. To bash \xf3 is a byte, but Firefox means the letter ó by it.
func ansiQuoted(text string) string {
	if asBytes := unescape(text, false); utf8.ValidString(asBytes) {
		return asBytes
	}
	return unescape(text, true)
}

func unescape(text string, hexIsCodePoint bool) string {
	return ansiEscape.ReplaceAllStringFunc(text, func(escape string) string {
		number := func(digits string, base int) rune {
			value, _ := strconv.ParseInt(digits, base, 32)
			return rune(value)
		}
		kind, digits := escape[1], escape[2:]
		switch short := strings.IndexByte(`abefnrtv\'"?`, kind); {
		case short >= 0:
			return "\a\b\x1b\f\n\r\t\v\\'\"?"[short : short+1]
		case kind >= '0' && kind <= '7':
			return string([]byte{byte(number(escape[1:], 8))})
		case digits == "" || kind >= utf8.RuneSelf:
			return escape
		case kind == 'x' && !hexIsCodePoint:
			return string([]byte{byte(number(digits, 16))})
		case strings.Contains(digits, `\`):
			return string(utf16.DecodeRune(number(digits[:4], 16), number(digits[6:], 16)))
		}
		return string(number(digits, 16))
	})
}

// cmdWords returns the words of a command for cmd.exe.
func cmdWords(command string) ([]word, error) {
	line := withoutCarets(command)
	var words []word
	var text strings.Builder
	quoted, started := false, false
	for i := 0; i <= len(line); i++ {
		switch {
		case i == len(line) && quoted:
			return nil, errors.New("a quotation mark is never closed")
		case i == len(line), !quoted && strings.IndexByte(" \t\n", line[i]) >= 0:
			if started {
				words = append(words, word{text: text.String()})
			}
			text.Reset()
			started = false
			continue
		// Browsers double every backslash, not only those before a quotation mark.
		case strings.HasPrefix(line[i:], `\"`), strings.HasPrefix(line[i:], `\\`), quoted && strings.HasPrefix(line[i:], `""`):
			i++
			text.WriteByte(line[i])
		case line[i] == '"':
			quoted = !quoted
		default:
			text.WriteByte(line[i])
		}
		started = true
	}
	return words, nil
}

// withoutCarets does what cmd.exe does to a command before a program sees it.
func withoutCarets(command string) string {
	command = strings.NewReplacer("\r\n", "\n", " ^ \r\n", " ^\n", " ^ \n", " ^\n").Replace(command)
	carets := strings.Contains(command, ` ^"`)
	var line strings.Builder
	quoted := false
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\n', c == '&' && !quoted && strings.HasSuffix(command[:i], `" `):
			return line.String()
		case c == '"' && !carets && !strings.HasSuffix(command[:i], `\`):
			quoted = !quoted
		case c == '^' && !quoted:
			if i++; strings.HasPrefix(command[i:], "\n") {
				i++ // the line goes on, and its next character is taken as it is
			}
		}
		if i < len(command) {
			line.WriteByte(command[i])
		}
	}
	return line.String()
}
