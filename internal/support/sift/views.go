package sift

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Quoting is undone to this depth, in at most this many ways.
const (
	deepestQuoting = 5
	mostViews      = 32
)

// view is an entry with some of its quoting undone. Undoing it all over the entry spoils other
// parts, but each part is right in some view.
type view struct {
	text   string
	undone []lang.Text
	// bodies holds the start and the end of each body in it.
	bodies [][2]int
}

// quoting is one way to write text inside other text. A text that has none of its marks is not so written.
type quoting struct {
	name  lang.Text
	marks []string
	undo  func(string) string
}

var (
	slashes       = strings.NewReplacer(`\\`, `\\`, `\/`, "/", `\#`, "#")
	straightQuote = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "\u00a0", " ")
	syslogCodes   = strings.NewReplacer("#012", "\n", "#015", "\r", "#011", "\t")
	joinedStrings = regexp.MustCompile(`'(?: \+)?\n\s*b?'`)
	foldedString  = regexp.MustCompile(`\\\n\s*(?:\\( ))?`)
	powerShell    = regexp.MustCompile("`[\"$`]|" + `\$\(\[char\]\d{1,5}\)`)
	percentCoded  = regexp.MustCompile(`(?:[\w.~*+!()/:,@-]*%[[:xdigit:]]{2})+[\w.~*+!()/:,@-]*`)
	base64Object  = regexp.MustCompile(`\be[wy][Jo0][\w+/-]{30,}={0,2}`)
	hexObject     = regexp.MustCompile(`(?:\\+x|0x|\b)7[bB] ?(?:22|0[aAdD])(?: ?[[:xdigit:]]{2}){20,}`)
	decimalObject = regexp.MustCompile(`\b123[,\s]+(?:34|10|13)(?:[,\s]+-?\d{1,3}){20,}`)

	base64Marks  = []string{"eyJ", "ewo", "ew0"}
	hexMarks     = []string{"7b22", "7B22", "7b 22", "7b0a", "7B0A", "7b 0a"}
	decimalMarks = []string{"123,34,", "123, 34,", "123 34 ", "123,10,", "123, 10,", "123 10 ", "123,  34,", "123,  10,"}

	quotings = []quoting{
		{lang.T("backslash escapes"), []string{`\`}, func(text string) string { return capture.Unescape(slashes.Replace(text)) }},
		{lang.T("doubled quotation marks"), []string{`"":`}, func(text string) string { return strings.ReplaceAll(text, `""`, `"`) }},
		{lang.T("doubled quotation marks"), []string{`''`}, func(text string) string { return strings.ReplaceAll(text, `''`, `'`) }},
		{lang.T("curled quotation marks"), []string{"“", "‘", "\u00a0"}, straightQuote.Replace},
		{lang.T("HTML entities"), []string{"&quot;", "&#", "&amp;", "&gt;"}, html.UnescapeString},
		{lang.T("syslog's escapes"), []string{"#012"}, syslogCodes.Replace},
		{lang.T("a string in several pieces"), []string{"' +\n", "'\n"}, func(text string) string { return joinedStrings.ReplaceAllString(text, "") }},
		{lang.T("a string in several pieces"), []string{"\\\n"}, func(text string) string { return foldedString.ReplaceAllString(text, "$1") }},
		{lang.T("PowerShell's escapes"), []string{"`\":"}, decoding(powerShell, fromPowerShell)},
		{lang.T("percent-encoding"), []string{"%22", "%27", "%25", "%3D", "%3d"}, decoding(percentCoded, url.QueryUnescape)},
		{lang.T("percent-encoding"), []string{"%22"}, decoding(percentCoded, url.PathUnescape)},
		{lang.Raw("base64"), base64Marks, decoding(base64Object, fromBase64)},
		{lang.T("bytes in hex"), hexMarks, decoding(hexObject, fromHex)},
		{lang.T("bytes as numbers"), decimalMarks, decoding(decimalObject, fromDecimals)},
	}
)

// hidesBody reports whether text may hold a body of which no word shows.
func hidesBody(text string) bool {
	return containsAny(text, base64Marks) || containsAny(text, hexMarks) || strings.Contains(text, "123") && containsAny(text, decimalMarks)
}

// viewsOf returns the entry as it is, and then with ever more undone.
func (e *entry) viewsOf() []view {
	if e.views != nil {
		return e.views
	}
	e.views = []view{{text: e.text}}
	most := min(mostViews, max(3, 4*longestEntry/(len(e.text)+1)))
	for i := 0; i < len(e.views) && len(e.views[i].undone) < deepestQuoting; i++ {
		from := e.views[i]
		for _, way := range quotings {
			if len(e.views) >= most || !containsAny(from.text, way.marks) {
				continue
			}
			if text := way.undo(from.text); !slices.ContainsFunc(e.views, func(v view) bool { return v.text == text }) {
				e.views = append(e.views, view{text: text, undone: append(slices.Clip(from.undone), way.name)})
			}
		}
	}
	return e.views
}

// decoding replaces each match that can be decoded.
func decoding(pattern *regexp.Regexp, decode func(string) (string, error)) func(string) string {
	return func(text string) string {
		return pattern.ReplaceAllStringFunc(text, func(match string) string {
			if decoded, err := decode(match); err == nil {
				return decoded
			}
			return match
		})
	}
}

func fromBase64(text string) (string, error) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(strings.ReplaceAll(strings.TrimRight(text, "="), "-", "+"), "_", "/"))
	return string(decoded), err
}

func fromPowerShell(escape string) (string, error) {
	if escape[0] == '`' {
		return escape[1:], nil
	}
	code, err := strconv.ParseUint(strings.Trim(escape, "$([char])"), 10, 16)
	return string(rune(code)), err
}

func fromHex(text string) (string, error) {
	decoded, err := hex.DecodeString(strings.ReplaceAll(strings.TrimLeft(text, `\0x`), " ", ""))
	return string(decoded), err
}

func fromDecimals(text string) (string, error) {
	var decoded []byte
	for _, digits := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		number, err := strconv.Atoi(digits)
		if err != nil {
			return "", err
		}
		decoded = append(decoded, byte(number)) // Java's bytes are signed
	}
	return string(decoded), nil
}
