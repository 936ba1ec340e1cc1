package explain

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/pretty"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

// damage is something that copying does to a body.
type damage struct {
	id    string
	cause lang.Text
	undo  func(body []byte) []byte
}

// repair is a body with some damage undone.
type repair struct {
	body   []byte
	undone []damage
}

func (r repair) after(d damage) repair {
	return repair{d.undo(r.body), append(r.undone[:len(r.undone):len(r.undone)], d)}
}

// repairs yields each different body that could have been sent, the least changed first.
func repairs(body []byte) iter.Seq[repair] {
	return func(yield func(repair) bool) {
		seen := map[string]bool{}
		var all []repair
		offer := func(candidate repair) bool {
			if seen[string(candidate.body)] {
				return true
			}
			seen[string(candidate.body)], all = true, append(all, candidate)
			return yield(candidate)
		}
		if !offer(repair{body: body}) {
			return
		}
		for _, stage := range [][]damage{endDamage(), letterDamage(), layoutDamage(body)} {
			for _, earlier := range all[:len(all):len(all)] {
				for _, next := range stage {
					if !offer(earlier.after(next)) {
						return
					}
				}
			}
		}
	}
}

func endDamage() []damage {
	return []damage{
		{"final-newline", lang.T("The paste gained a final newline."), func(body []byte) []byte {
			return bytes.TrimSuffix(bytes.TrimSuffix(body, []byte("\n")), []byte("\r"))
		}},
		{"final-white-space", lang.T("The paste gained blank lines or white space around the body."), bytes.TrimSpace},
		{"final-nul", lang.T("The copy has a NUL byte after the body."), func(body []byte) []byte {
			if !bytes.Contains(body, []byte{0}) {
				return body
			}
			return bytes.TrimRight(body, "\x00\r\n")
		}},
		{"gzip", lang.T("The body was compressed with gzip after it was signed."), gunzip},
		{"final-newline-lost", lang.T("The paste lost the body's final newline."), func(body []byte) []byte {
			return append(bytes.Clone(body), '\n')
		}},
	}
}

func letterDamage() []damage {
	mojibake := lang.T("The pasted text has garbled accents: its UTF-8 was read in another encoding, so that ó became Ã³ or the like.")
	western := misreadAs(charmap.Windows1252)
	return []damage{
		{"mojibake", mojibake, western},
		{"mojibake", mojibake, func(body []byte) []byte { return western(western(body)) }},
		{"mojibake", mojibake, misreadAs(charmap.CodePage850)},
		{"mojibake", mojibake, misreadAs(charmap.CodePage437)},
		{"mojibake", mojibake, misreadAs(charmap.Macintosh)},
		{"saved-as-ansi", lang.T("The paste was saved in the Windows-1252 encoding, not UTF-8, which changed its accents."), func(body []byte) []byte {
			if utf8.Valid(body) {
				return body
			}
			decoded, _ := charmap.Windows1252.NewDecoder().Bytes(body) // every byte decodes
			return decoded
		}},
		{"accents-decomposed", lang.T("The paste has each accent as a separate character (Unicode NFD)."), norm.NFC.Bytes},
		{"smart-quotes", lang.T("A chat or a word processor curled the quotation marks, or put in no-break spaces."), replacing("“", `"`, "”", `"`, "‘", "'", "’", "'", "\u00a0", " ")},
		{"escaped", lang.T("The paste comes from a log that escaped the body's quotation marks."), func(body []byte) []byte {
			var text string
			if json.Unmarshal([]byte(`"`+string(body)+`"`), &text) != nil {
				return body
			}
			return []byte(text)
		}},
	}
}

func layoutDamage(pasted []byte) []damage {
	id, cause := "reserialised", lang.T("The body was re-serialised: something parsed its JSON and wrote it again.")
	if bytes.Contains(bytes.TrimSpace(pasted), []byte("\n")) {
		id, cause = "pretty-printed", lang.T("The body was pretty-printed: something laid its JSON out with white space.")
	}
	damages := []damage{
		{"line-ends", lang.T("The paste's line ends were changed from LF to CRLF."), replacing("\r\n", "\n")},
		{"line-ends", lang.T("The paste's line ends were changed from CRLF to LF."), replacing("\r\n", "\r\n", "\n", "\r\n")},
		{id, cause, func(body []byte) []byte {
			if !json.Valid(body) {
				return body
			}
			return pretty.Ugly(body)
		}},
		{"line-wrapped", lang.T("The paste was wrapped: line breaks were put into the body."), replacing("\r", "", "\n", "")},
		{"reserialised", lang.T("The body was re-serialised: something parsed its JSON and wrote it again."), func(body []byte) []byte {
			var indented bytes.Buffer
			if len(body) > 1<<20 || bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) > 500 || json.Indent(&indented, body, "", "  ") != nil {
				return body // indenting deep JSON multiplies its size
			}
			return indented.Bytes()
		}},
		{"cut", lang.T("The paste was cut just before the body's closing brackets."), closeBrackets},
	}
	for _, encoder := range jsonform.Encoders() {
		damages = append(damages, damage{id, cause, encoder.Form.Rewrite})
	}
	return damages
}

func gunzip(body []byte) []byte {
	const largest = 1 << 20
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return body
	}
	plain, err := textfile.Bytes(reader, largest)
	if err != nil {
		return body
	}
	return plain
}

func replacing(pairs ...string) func([]byte) []byte {
	return func(body []byte) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(body))) }
}

// misreadAs undoes reading UTF-8 in a code page. Latin-1 is Windows-1252 with control codes in
// place of some letters, so those are taken too.
func misreadAs(page *charmap.Charmap) func([]byte) []byte {
	return func(body []byte) []byte {
		original := make([]byte, 0, len(body))
		for _, letter := range string(body) {
			code, ok := page.EncodeRune(letter)
			if !ok && letter > 0xff {
				return body
			} else if !ok {
				code = byte(letter)
			}
			original = append(original, code)
		}
		if !utf8.Valid(original) {
			return body
		}
		return original
	}
}

// closeBrackets ends whatever is still open in JSON.
func closeBrackets(body []byte) []byte {
	var open []byte
	for i := 0; i < len(body); i++ {
		last := byte(0)
		if len(open) > 0 {
			last = open[len(open)-1]
		}
		switch c := body[i]; {
		case c == '\\':
			i++
		case len(open) > 0 && c == last:
			open = open[:len(open)-1]
		case last != '"' && strings.IndexByte(`{["`, c) >= 0:
			open = append(open, `}]"`[strings.IndexByte(`{["`, c)])
		}
	}
	closed := bytes.Clone(body)
	for i := range open {
		closed = append(closed, open[len(open)-1-i])
	}
	return closed
}

// cutShort says what shows that a body's end is missing, if anything does.
func cutShort(webhook Webhook) lang.Text {
	body := bytes.TrimSpace(webhook.Body)
	if !bytes.HasPrefix(body, []byte("{")) || len(closeBrackets(body)) == len(body) {
		return lang.Text{}
	}
	if length, declared := webhook.DeclaredLength(); declared && length > len(body) {
		return lang.T("The body is cut short: it has %d of the %d bytes that Content-Length gives.", len(body), length)
	}
	if bytes.HasSuffix(body, []byte("}}")) {
		return lang.Text{} // more likely an edit that upset the quotation marks
	}
	return lang.T("The body is cut short: its JSON never closes.")
}
