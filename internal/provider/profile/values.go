package profile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Each type here refuses a bad value as it is decoded, so the error has its line and column.

const (
	maxName  = 200
	maxProse = 2000
	maxIndex = 100
)

var (
	slugForm  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	wordForm  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/-]*$`)
	pathForm  = regexp.MustCompile(`^[\pL\pN_$][\pL\pN_$-]*(\.[\pL\pN_$][\pL\pN_$-]*)*$`)
	affixForm = regexp.MustCompile(`^[ -~]*$`)
	routeForm = regexp.MustCompile(`^(/([A-Za-z0-9]|\.[A-Za-z])[A-Za-z0-9_.-]*|/\{id\})+$`)
)

func read[T ~string](into *T, text string, form *regexp.Regexp, wanted lang.Text) error {
	if len(text) > maxName {
		return lang.Errorf("%.40q… is longer than the limit of %d characters", text, maxName)
	}
	if !form.MatchString(text) {
		return lang.Errorf("%q is not %s", text, wanted)
	}
	*into = T(text)
	return nil
}

// slug is a name that goes into check ids and command lines.
type slug string

func (s *slug) UnmarshalText(text []byte) error {
	return read(s, strings.ToLower(string(text)), slugForm, lang.T("a name made of letters, digits, - and _"))
}

// word is a name that the provider chose.
type word string

func (w *word) UnmarshalText(text []byte) error {
	return read(w, string(text), wordForm, lang.T("a name made of letters, digits and _ . : / -"))
}

// path leads into a JSON body. It leaves out gjson's queries and modifiers, which are a language of their own.
type path string

func (p *path) UnmarshalText(text []byte) error {
	trimmed := strings.TrimPrefix(string(text), "$.")
	for step := range strings.SplitSeq(trimmed, ".") {
		if index, err := strconv.ParseFloat(step, 64); err == nil && index > maxIndex && unicode.IsDigit(rune(step[0])) {
			return lang.Errorf("%.40q has an index above the limit of %d", text, maxIndex)
		}
	}
	return read(p, trimmed, pathForm, lang.T("a path: write names joined by dots, such as data.items.0.id"))
}

// affix is text that goes into a header beside a value.
type affix string

func (a *affix) UnmarshalText(text []byte) error {
	return read(a, string(text), affixForm, lang.T("plain ASCII on one line"))
}

// route is a path that paydrill serves. It is never one that it calls.
type route string

func (r *route) UnmarshalText(text []byte) error {
	return read(r, string(text), routeForm, lang.T("a path such as /v1/payments/{id}; a profile names no host"))
}

// prose is text for people. It reaches terminals, so it is one line with no control characters.
type prose string

func (p *prose) UnmarshalText(text []byte) error {
	line := strings.Join(strings.Fields(string(text)), " ")
	if len(line) > maxProse {
		return lang.Errorf("this text is longer than the limit of %d bytes", maxProse)
	}
	if strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		return lang.Errorf("%.60q holds a control character; remove it", line)
	}
	*p = prose(line)
	return nil
}

func (p prose) text() lang.Text { return lang.Prose(string(p)) }

// headerName is a header that a profile may send.
type headerName string

func (h *headerName) UnmarshalText(text []byte) error {
	name := string(text)
	if len(name) > maxName || !httpguts.ValidHeaderFieldName(name) {
		return lang.Errorf("%.60q is not a header's name, such as X-Signature", name)
	}
	if steers(name) {
		return lang.Errorf("a profile cannot set %s, which decides where or how a request travels; if you need it, pass it with --header", name)
	}
	*h = headerName(name)
	return nil
}

// steers reports whether servers or proxies route or frame a request by a header.
func steers(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-") // CGI and PHP read the two alike
	startsWith := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"proxy", "x-forwarded", "x-original-", "x-rewrite-", "x-http-", "x-envoy-"}, startsWith) ||
		slices.Contains([]string{
			"host", "x-host", "forwarded", "x-method-override", "connection", "keep-alive", "upgrade", "expect",
			"te", "trailer", "transfer-encoding", "content-length", "content-encoding",
		}, name)
}

type algorithm dialect.Algorithm

func (algorithm) Choices() []string { return as[string](dialect.Algorithms()) }

type timeFormat dialect.TimeFormat

func (timeFormat) Choices() []string { return as[string](dialect.TimeFormats()) }

// as converts between lists of two kinds of string.
func as[To, From ~string](values []From) []To {
	var converted []To
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}
