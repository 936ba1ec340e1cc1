package explain_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// headerStyle writes headers between an opening and a closing.
type headerStyle struct {
	opening, pair, between, closing string
	name                            func(string) string
}

func (s headerStyle) write(headers wire.Header) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		pairs = append(pairs, fmt.Sprintf(s.pair, s.name(name), headers[name][0]))
	}
	return s.opening + strings.Join(pairs, s.between) + s.closing
}

func headerStyles() map[string]headerStyle {
	cgi := func(name string) string { return "HTTP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }
	lower := strings.ToLower
	return map[string]headerStyle{
		"lines":    {"", "%s: %s", "\n", "", lower},
		"JSON":     {"{", "%q:%q", ",", "}", lower},
		"lists":    {"{", "%q:[%q]", ",", "}", lower},
		"python":   {"{", "'%s': '%s'", ", ", "}", cgi},
		"pairs":    {"[", "(b'%s', b'%s')", ", ", "]", lower},
		"node":     {"Headers: {\n", "  '%s': '%s'", ",\n", "\n}", lower},
		"print_r":  {"Array\n(\n", "    [%s] => %s", "\n", "\n)", cgi},
		"var_dump": {"array(9) {\n", "  [%q]=>\n  string(71) %q", "\n", "\n}", lower},
		"ruby":     {"{", "%q=>%q", ", ", "}", cgi},
		"go":       {"map[", "%s:[%s]", " ", "]", strings.ToUpper},
		"markdown": {"", "• *%s*: `%s`", "\n", "", lower},
		"java":     {"{", "%s=%s", ", ", "}", lower},
		"logfmt":   {"", "%s=%q", " ", "", func(name string) string { return strings.ReplaceAll(lower(name), "-", "_") }},
	}
}

func escapeBytes(text string, escape func(byte) string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if escaped := escape(c); escaped != "" {
			out.WriteString(escaped)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func asNginx(text string) string {
	return `"` + escapeBytes(text, func(c byte) string {
		return map[bool]string{true: fmt.Sprintf(`\x%02X`, c)}[c == '"' || c == '\\' || c < ' ' || c > '~']
	}) + `"`
}

func asPythonBytes(text string) string {
	return "b'" + escapeBytes(text, func(c byte) string {
		if c == '\'' || c == '\\' {
			return `\` + string(rune(c))
		}
		return map[bool]string{true: fmt.Sprintf(`\x%02x`, c)}[c < ' ' || c > '~']
	}) + "'"
}

func asJSONString(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func asCSV(delimiter rune, rows ...[]string) string {
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = delimiter
	_ = writer.WriteAll(rows)
	return out.String()
}

// exactBodies keep every byte.
func exactBodies() map[string]func(string) string {
	return map[string]func(string) string{
		"plain": func(body string) string { return body },
		"JSON":  asJSONString,
		"PHP": func(body string) string {
			return string(jsonform.Form{EscapeSlash: true, EscapeUnicode: true}.Rewrite([]byte(asJSONString(body))))
		},
		"Go":      strconv.QuoteToASCII,
		"nginx":   asNginx,
		"python":  asPythonBytes,
		"SQL":     func(body string) string { return "'" + strings.ReplaceAll(body, "'", "''") + "'" },
		"query":   url.QueryEscape,
		"base64":  func(body string) string { return base64.StdEncoding.EncodeToString([]byte(body)) },
		"bytea":   func(body string) string { return `\x` + hex.EncodeToString([]byte(body)) },
		"numbers": func(body string) string { return fmt.Sprintf("%d", []byte(body)) },
	}
}

// asRepr prints JSON as Python shows what it parsed.
func asRepr(value gjson.Result) string {
	var parts []string
	for key, member := range value.ForEach {
		if value.IsObject() {
			parts = append(parts, "'"+key.Str+"': "+asRepr(member))
		} else if value.IsArray() {
			parts = append(parts, asRepr(member))
		}
	}
	switch {
	case value.IsObject():
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Type == gjson.String:
		return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value.Str) + "'"
	}
	return strings.NewReplacer("null", "None", "true", "True", "false", "False").Replace(value.Raw)
}

// lossyBodies may lose what no signature can give back.
func lossyBodies() map[string]func(string) string {
	return map[string]func(string) string{
		"repr": func(body string) string { return asRepr(gjson.Parse(body)) },
		"sorted": func(body string) string {
			return string(jsonform.Form{SortKeys: true, Spaced: true}.Rewrite([]byte(body)))
		},
		"pretty": func(body string) string { return string(indent([]byte(body))) },
		"PHP":    func(body string) string { return strings.ReplaceAll(body, "{}", "[]") },
		"tcpdump": func(body string) string {
			return escapeBytes(body, func(c byte) string { return map[bool]string{true: "."}[c > '~'] })
		},
	}
}

func eachLine(prefix func(line int) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = prefix(i) + lines[i]
		}
		return strings.Join(lines, "\n")
	}
}

// outerLayers go around the whole, in any number.
func outerLayers() map[string]func(string) string {
	return map[string]func(string) string{
		"compose": eachLine(func(int) string { return "app-1  | " }),
		"mail":    eachLine(func(int) string { return "> " }),
		"syslog":  eachLine(func(i int) string { return fmt.Sprintf("Jul 28 20:21:%02d web shop[%d]: ", i%60, 95+i) }),
		"JSON":    func(text string) string { return `{"level":"info","msg":` + asJSONString(text) + "}" },
		"CSV":     func(text string) string { return asCSV(';', []string{"id", "mensaje"}, []string{"7", text}) },
		"HTML":    func(text string) string { return "<pre>" + html.EscapeString(text) + "</pre>" },
		"CRLF":    func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"chat": func(text string) string {
			return "[28/7/26, 16:45] Cliente: hola, no sirve {ver log\n" + text + "\nquedo atento"
		},
	}
}

func readFiles(options explain.Options, texts ...string) (*capture.Capture, explain.Options, error) {
	if options.Providers == nil {
		options.Providers = everyProvider()
	}
	var files []explain.File
	for i, text := range texts {
		files = append(files, explain.File{Name: fmt.Sprint("file", i+1), Text: strings.NewReader(text)})
	}
	captured, err := explain.Read(context.Background(), files, options)
	return captured, options, err
}

func explainFiles(options explain.Options, texts ...string) (*explain.Explanation, error) {
	captured, options, err := readFiles(options, texts...)
	if err != nil {
		return nil, err
	}
	return explain.Explain(captured, options)
}

func TestAnyWrappingIsValidOrUnreadableAndAChangeIsNeverValid(t *testing.T) {
	all, keys := providers.All(), map[string]dialect.Key{}
	for _, provider := range all {
		keys[provider.Name], _ = provider.Scheme.NewKey()
	}
	changeable := regexp.MustCompile(`[[:alnum:]]`)
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		provider := all[rapid.IntRange(0, len(all)-1).Draw(t, "provider")]
		key, request := keys[provider.Name], settled(provider)
		memo := jsonform.String(rapid.StringMatching(`[a-zA-Z0-9 ñóé€😀"'\\{}:,/&%+|;]{0,12}`).Draw(t, "memo"))
		request.Body, _ = dialect.SetJSON(request.Body, "memo", memo)
		request = signed(g, provider, request, time.Now(), key)

		_, headers := pick(t, headerStyles())
		lossy, bodies := rapid.Bool().Draw(t, "lossy"), exactBodies()
		if lossy {
			bodies = lossyBodies()
		}
		_, writeBody := pick(t, bodies)
		layout := rapid.SampledFrom([]string{"%s\n%s", "%s\n\n%s\n", "%s body=%s", "%[2]s\n%[1]s", "%s\nDEBUG pool: 3 idle\nBody: %s"}).Draw(t, "layout")
		var layers []func(string) string
		for range rapid.IntRange(0, 2).Draw(t, "layers") {
			_, layer := pick(t, outerLayers())
			layers = append(layers, layer)
		}
		verdict := func(body []byte) (explain.Signature, string) {
			text := fmt.Sprintf(layout, headers.write(request.Headers), writeBody(string(body)))
			for _, layer := range layers {
				text = layer(text)
			}
			explanation, err := explainFiles(explain.Options{Providers: all, Secret: key.Secret, Keys: []dialect.Key{key}}, text)
			if err != nil || len(explanation.Requests) == 0 {
				return explain.Unreadable, text
			}
			g.Expect(explanation.Requests).To(HaveLen(1), "%s", text)
			return explanation.Requests[0].Signature, fmt.Sprintf("%s\n\n%s: %+v", text, explanation.Form, explanation.Requests[0])
		}

		got, text := verdict(request.Body)
		g.Expect(got).To(BeElementOf(explain.Valid, explain.Unreadable), "%s", text)
		if !lossy && len(layers) < 2 && !bytes.Contains(request.Body, []byte("\n")) {
			g.Expect(got).To(Equal(explain.Valid), "%s", text)
		}
		if !provider.Scheme.Signed.Uses("body") {
			return
		}
		changed := bytes.Clone(request.Body)
		at := rapid.SampledFrom(changeable.FindAllIndex(changed, -1)).Draw(t, "changed")[0]
		changed[at] = map[bool]byte{true: '7', false: '8'}[changed[at] != '7']
		if lossy && !json.Valid(changed) {
			return // no program parsed that
		}
		got, text = verdict(changed)
		g.Expect(got).NotTo(Equal(explain.Valid), "%s", text)
	})
}
