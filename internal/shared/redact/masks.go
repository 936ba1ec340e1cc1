package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// masks says what stands in for each text.
type masks map[string]string

// add hides a secret in each spelling that an answer may give it.
func (m masks) add(secret string, least int) {
	if secret = strings.TrimSpace(secret); len(secret) < least {
		return
	}
	quoted, _ := json.Marshal(secret) // any text can be quoted
	for _, spelling := range []string{secret, url.QueryEscape(secret), html.EscapeString(secret), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`)} {
		m[spelling] = Mask
	}
}

// addNamed hides a value where it is echoed and, if its name is a credential's, everywhere.
func (m masks) addNamed(name, value string, echoed masks) {
	if echoed.add(value, shortestEcho); credentialName.MatchString(name) {
		m.add(value, shortest)
	}
}

// addURL hides a URL's password, and each value in its query.
func (m masks) addURL(target string, echoed masks) {
	if parsed, err := url.Parse(target); err == nil {
		if password, ok := parsed.User.Password(); ok {
			m.add(password, shortest)
			m.add(base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password)), shortest)
		}
	}
	_, query, _ := strings.Cut(target, "?")
	for pair := range strings.SplitSeq(query, "&") {
		start := strings.Index(pair, "=") + 1
		if name, value := pair[:max(0, start-1)], pair[start:]; len(value) >= shortest && !placeholder.MatchString(value) {
			m["?"+pair], m["&"+pair] = "?"+pair[:start]+Mask, "&"+pair[:start]+Mask
			decoded, _ := url.QueryUnescape(value) // one that is badly escaped has only its own spelling
			m.addNamed(name, value, echoed)
			m.addNamed(name, decoded, echoed)
		}
	}
}

func (m masks) replacer() *strings.Replacer {
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, text, m[text])
	}
	return strings.NewReplacer(pairs...)
}
