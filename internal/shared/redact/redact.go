// Package redact keeps secrets out of reports and logs, and outside text from steering a terminal.
package redact

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/paydrill/paydrill/harness/wire"
)

// Mask stands where a secret was.
const Mask = "REDACTED"

// shortest is the length below which a secret cannot be told from ordinary text.
const shortest = 4

// shortestEcho is the same for a value that only may be secret, so that "true" and "test" stay.
const shortestEcho = 6

const credentialWords = `auth|token|secret|passw|pwd|cookie|credential|session|bypass|api[-_]?key|access[-_]?key|subscription[-_]?key|functions[-_]key`

var (
	credentialName = regexp.MustCompile(`(?i)` + credentialWords + `|^(key|code|sig|pass)$`)
	// describingHeader names the headers that say what a request is, and so hold no credential.
	describingHeader = regexp.MustCompile(`(?i)^(host|user-agent|content-.*|accept.*|x-forwarded-(host|proto|port|for))$`)
	placeholder      = regexp.MustCompile(`\{\w+\}`)
	urlUser          = regexp.MustCompile(`(://)[^/?#\s'"]+@`)
	assignment       = regexp.MustCompile(`(?i)((?:[\w-]*(?:` + credentialWords + `)[\w-]*|[?&](?:key|code|sig|pass))=)('[^']*'|"[^"]*"|[^\s&'"]+)`)
	headerInText     = regexp.MustCompile(`(?i)(['"][\w-]*(?:` + credentialWords + `)[\w-]*: ?)([^'"]+)`)
	mysqlPassword    = regexp.MustCompile(`((?:mysql|mariadb)\b.*?\s-p)(\S+)`)
	curlPassword     = regexp.MustCompile(`(curl\b.*?\s(?:-u|--user) ?['"]?[^\s:]*:)([^\s'"]+)`)
)

// Redactor hides the secrets that it was told of, and whatever looks like a credential.
type Redactor struct {
	// known hides what is surely secret, and echoed also what may be.
	known, echoed *strings.Replacer
	headers       wire.Header
}

// New makes a Redactor for a target URL, the extra headers sent to it, and other secrets. All may
// be empty. Any value in the URL's query or in a header might be a credential, so each is hidden.
func New(target string, headers wire.Header, secrets ...string) *Redactor {
	return ForURLs([]string{target}, headers, secrets...)
}

// ForURLs is New for a run that calls several URLs.
func ForURLs(urls []string, headers wire.Header, secrets ...string) *Redactor {
	known, echoed := masks{}, masks{}
	for _, secret := range secrets {
		known.add(secret, shortest)
	}
	for name, values := range headers {
		for _, value := range values {
			if words := strings.Fields(value); len(words) > 0 && !describingHeader.MatchString(name) {
				known.addNamed(name, value, echoed)
				known.addNamed(name, words[len(words)-1], echoed)
			}
		}
	}
	for _, target := range urls {
		known.addURL(target, echoed)
	}
	maps.Copy(echoed, known)
	return &Redactor{known.replacer(), echoed.replacer(), headers}
}

// Text hides the secrets, and the values of the query and the headers, in text from outside.
func (r *Redactor) Text(text string) string { return r.echoed.Replace(text) }

// Secrets hides only what is surely secret, in text that must otherwise stay exact.
func (r *Redactor) Secrets(text string) string { return r.known.Replace(text) }

// Line is Typed and Text together, for text from outside that may quote a URL or a command.
func (r *Redactor) Line(line string) string { return r.Text(r.Typed(line)) }

// Typed hides the credentials in the user's own URL or argument, known or not. A $VARIABLE or a {placeholder} is left as it is.
func (r *Redactor) Typed(line string) string {
	if !strings.ContainsAny(line, "@='\" \t\n\f\r") { // each pattern needs one of these, and is slow to find that out
		return r.Secrets(line)
	}
	line = urlUser.ReplaceAllString(line, "${1}"+Mask+"@")
	for _, pattern := range []*regexp.Regexp{assignment, headerInText, mysqlPassword, curlPassword} {
		line = pattern.ReplaceAllStringFunc(line, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			if parts == nil || strings.HasPrefix(strings.TrimPrefix(parts[2], `"`), "$") || placeholder.FindString(parts[2]) == parts[2] {
				return match
			}
			return parts[1] + Mask
		})
	}
	return r.Secrets(line)
}

// Exchange returns a copy of an exchange that is fit for a report.
func (r *Redactor) Exchange(exchange wire.Exchange) wire.Exchange {
	exchange.Request.URL = r.Typed(exchange.Request.URL)
	exchange.Request.Headers = r.header(exchange.Request.Headers)
	for name := range r.headers {
		exchange.Request.Headers.Set(name, Mask)
	}
	exchange.Error = r.Line(exchange.Error)
	if exchange.Response != nil {
		response := *exchange.Response
		response.Headers = r.header(response.Headers)
		response.Body = []byte(r.Text(string(response.Body)))
		exchange.Response = &response
	}
	return exchange
}

// Answer returns a copy of a response that is exact, but for what the receiver echoed.
func (r *Redactor) Answer(response wire.Response) *wire.Response {
	response.Headers = response.Headers.Clone()
	for _, values := range response.Headers {
		for i, value := range values {
			values[i] = r.Text(value)
		}
	}
	if len(response.Body) > 0 {
		response.Body = []byte(r.Text(string(response.Body)))
	}
	return &response
}

func (r *Redactor) header(header wire.Header) wire.Header {
	header = header.Clone()
	for name, values := range header {
		for i, value := range values {
			values[i] = r.Line(value)
			if credentialName.MatchString(name) && !strings.EqualFold(name, "WWW-Authenticate") {
				values[i] = Mask
			}
		}
	}
	return header
}

// Printable escapes what could move a terminal's cursor, change its colours or reorder its text.
// Line feeds and tabs stay.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Excerpt returns the start of a text as one printable line.
func Excerpt(text string, length int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > length {
		runes = append(runes[:length], '…')
	}
	return Printable(string(runes))
}
