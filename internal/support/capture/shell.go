package capture

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

var (
	// continuation takes in the spaces and blank lines that a paste adds after a line's last mark.
	continuation = regexp.MustCompile(`(\s\\)[ \t]*\r?\n\s*`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
	plainEscape  = regexp.MustCompile(`\\(.)`)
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
				text.WriteString(Unescape(part.Value))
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

// Unescape undoes backslash escapes, as in $'…'. To bash \xf3 is a byte, but Firefox means the letter ó by it.
func Unescape(text string) string {
	if asBytes := unescape(text, false); utf8.ValidString(asBytes) {
		return asBytes
	}
	return unescape(text, true)
}

func unescape(text string, hexIsCodePoint bool) string {
	out := make([]byte, 0, len(text))
	// number takes up to so many digits off the start of text.
	number := func(base, most int) (value rune, found bool) {
		for ; most > 0 && text != ""; most-- {
			digit := strings.IndexByte("0123456789abcdef"[:base], text[0]|0x20)
			if digit < 0 || text[0] < '0' {
				break
			}
			value, found, text = value*rune(base)+rune(digit), true, text[1:]
		}
		return value, found
	}
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return string(append(out, text...))
		}
		out, text = append(out, before...), after
		if value, octal := number(8, 3); octal {
			out = append(out, byte(value))
			continue
		}
		kind := text[0]
		text = text[1:]
		if short := strings.IndexByte(`abefnrtv\'"?`, kind); short >= 0 {
			out = append(out, "\a\b\x1b\f\n\r\t\v\\'\"?"[short])
			continue
		}
		switch value, found := number(16, [...]int{0, 2, 4, 8}[strings.IndexByte("xuU", kind)+1]); {
		case !found:
			out = append(out, '\\', kind)
		case kind == 'x' && !hexIsCodePoint:
			out = append(out, byte(value))
		case utf16.IsSurrogate(value) && strings.HasPrefix(text, `\u`):
			text = text[2:]
			low, _ := number(16, 4)
			out = utf8.AppendRune(out, utf16.DecodeRune(value, low))
		default:
			out = utf8.AppendRune(out, value)
		}
	}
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
			return nil, lang.Errorf("a quotation mark is never closed")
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
