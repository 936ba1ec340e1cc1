// Package redact keeps secrets out of reports and logs, and outside text from steering a terminal.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/paydrill/paydrill/harness/wire"
)

// Mask stands where a secret was.
const Mask = "REDACTED"

// shortest is the length below which a secret cannot be told from ordinary text.
const shortest = 4

const credentialWords = `auth|token|secret|passw|pwd|cookie|credential|session|bypass|api[-_]?key|access[-_]?key|subscription[-_]?key|functions[-_]key`

var (
	credentialName = regexp.MustCompile(`(?i)` + credentialWords + `|^(key|code|sig|pass)$`)
	urlUser        = regexp.MustCompile(`(://)[^/?#\s'"]+@`)
	assignment     = regexp.MustCompile(`(?i)((?:[\w-]*(?:` + credentialWords + `)[\w-]*|[?&](?:key|code|sig|pass))=)('[^']*'|"[^"]*"|[^\s&'"]+)`)
	headerInText   = regexp.MustCompile(`(?i)(['"][\w-]*(?:` + credentialWords + `)[\w-]*: ?)([^'"]+)`)
	mysqlPassword  = regexp.MustCompile(`((?:mysql|mariadb)\b.*?\s-p)(\S+)`)
	curlPassword   = regexp.MustCompile(`(curl\b.*?\s(?:-u|--user) ?['"]?[^\s:]*:)([^\s'"]+)`)
)

// Redactor hides the secrets that it was told of, and whatever looks like a credential.
type Redactor struct {
	secrets *strings.Replacer
	headers wire.Header
}

// New makes a Redactor for a target URL, the extra headers sent to it, and other secrets.
// All may be empty. Any extra header might be a credential, so each one's value is hidden.
func New(target string, headers wire.Header, secrets ...string) *Redactor {
	secrets = append(slices.Clone(secrets), urlSecrets(target)...)
	for name, values := range headers {
		for _, value := range values {
			if words := strings.Fields(value); len(words) > 0 && credentialName.MatchString(name) {
				secrets = append(secrets, value, words[len(words)-1])
			}
		}
	}
	var spellings []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			quoted, _ := json.Marshal(secret)
			spellings = append(spellings, secret, url.QueryEscape(secret), string(quoted[1:len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, Mask)
	}
	return &Redactor{strings.NewReplacer(pairs...), headers}
}

func urlSecrets(target string) []string {
	parsed, err := url.Parse(target)
	if err != nil {
		return nil
	}
	var secrets []string
	if password, ok := parsed.User.Password(); ok {
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password)))
	}
	for name, values := range parsed.Query() {
		if credentialName.MatchString(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// Text hides the known secrets in text.
func (r *Redactor) Text(text string) string { return r.secrets.Replace(text) }

// Line hides the credentials in a URL or a shell command, known or not. A $VARIABLE is left as it is.
func (r *Redactor) Line(line string) string {
	if !strings.ContainsAny(line, "@='\" \t\n\f\r") { // each pattern needs one of these, and is slow to find that out
		return r.Text(line)
	}
	line = urlUser.ReplaceAllString(line, "${1}"+Mask+"@")
	for _, pattern := range []*regexp.Regexp{assignment, headerInText, mysqlPassword, curlPassword} {
		line = pattern.ReplaceAllStringFunc(line, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			if parts == nil || strings.HasPrefix(strings.TrimPrefix(parts[2], `"`), "$") {
				return match
			}
			return parts[1] + Mask
		})
	}
	return r.Text(line)
}

// Exchange returns a copy of an exchange that is fit for a report.
func (r *Redactor) Exchange(exchange wire.Exchange) wire.Exchange {
	exchange.Request.URL = r.Line(exchange.Request.URL)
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
