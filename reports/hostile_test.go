package reports_test

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/reports"
)

// awkward is what an error page might hold: the markup of every form that a report takes.
func awkward() []string {
	return []string{
		`</pre></dd></title><script>document.title="ran"</script><img src=x onerror="document.title='ran'"><b class="injected">`,
		`" onmouseover="x" class="injected" ]]></failure><testcase name="injected"/>&amp;&#0;`,
		"[link](http://example.test) ![i](//example.test/i) http://example.test www.example.test a@example.test **b** _i_ `c` ~~s~~ | \\",
		"one\n\n# heading\n```\n::error::two\r::warning::three\n  ::add-mask::four",
		"::stop-commands::x ##[error]y ##vso[task.complete]z",
		"\x1b[2J\x1b]0;title\a\x00\x08\u009b31m\u202e\uffff \xff\xfe\xc3",
		"- item", "1. item", "---", "> quote", "    code", "+ item",
	}
}

// holding is the sample with a text in every place that a receiver, a probe or a saved file fills.
func holding(t testing.TB, text string) *reports.Report {
	report := sample(t)
	report.Name, report.Command, report.Provider, report.Target, report.Version, report.Lang = text, text, text, text, text, text
	report.Error, report.Rerun = text, text
	report.Notes, report.ReviewByHand, report.PaymentIDs, report.WaiverProblems = []string{text}, []string{text}, []string{text}, []string{text}
	headers := wire.Header{text: {text}}
	for i := range report.Checks {
		c := &report.Checks[i]
		c.ID, c.Level, c.Title, c.Rule, c.Sent, c.Expected, c.Got = fmt.Sprint(text, "/", i), reports.Level(text), text, text, text, text, text
		c.Finding, c.Fix, c.Story, c.Rerun, c.Waiver = text, text, []string{text}, text, &reports.Waiver{Reason: text, Expires: text}
		c.Exchanges = []wire.Exchange{
			{Failure: wire.Failure(text), Error: text},
			{Request: wire.Request{Method: text, URL: text, Headers: headers, Body: []byte(text)}, Response: &wire.Response{Status: 500, Headers: headers, Body: []byte(text)}},
		}
	}
	return report
}

func TestOutsideTextSteersNoTerminalOrRunner(t *testing.T) {
	for _, text := range awkward() {
		g, report := NewWithT(t), holding(t, text)
		for _, output := range []string{
			onTerminal(t, report, reports.Terminal{}), onTerminal(t, report, reports.Terminal{Width: 40, Verbose: true}),
			written(t, func(w io.Writer) error {
				return reports.Compare(sample(t), report).WriteTerminal(w, reports.Terminal{Width: 40})
			}),
		} {
			g.Expect(utf8.ValidString(output)).To(BeTrue())
			g.Expect(output).NotTo(MatchRegexp(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202e}]|(?m)^\s*::|##\w*\[`))
		}
	}
}

func TestOutsideTextAddsNoAnnotation(t *testing.T) {
	want := strings.Count(written(t, holding(t, "plain").WriteAnnotations), "\n")
	for _, text := range awkward() {
		lines := strings.Split(strings.TrimSuffix(written(t, holding(t, text).WriteAnnotations), "\n"), "\n")
		NewWithT(t).Expect(lines).To(And(HaveLen(want), HaveEach(MatchRegexp(`^::(error|warning|notice) title=[^:,\p{Cc}]+::[^\x00-\x08\x0b-\x1f]+$`))))
	}
}

func TestOutsideTextStaysTextInJUnit(t *testing.T) {
	for _, text := range awkward() {
		report := holding(t, text)
		top := readJUnit(t, written(t, report.WriteJUnit))
		NewWithT(t).Expect(top.all("testcase")).To(HaveLen(len(report.Checks) + 2))
	}
	top := readJUnit(t, written(t, holding(t, awkward()[1]).WriteJUnit))
	NewWithT(t).Expect(top.all("failure")[0].Text).To(HavePrefix(awkward()[1]))
}

// Whatever the text, GitHub's Markdown must make of it the same elements as of a plain word.
func TestOutsideTextStaysTextInMarkdown(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rendering.WithUnsafe()))
	render := func(text string) string {
		report := holding(t, text)
		source := written(t, report.WriteMarkdown) + written(t, reports.Compare(sample(t), report).WriteMarkdown)
		return written(t, func(w io.Writer) error { return markdown.Convert([]byte(source), w) })
	}
	tags := regexp.MustCompile(`<[^>]*>`)
	for _, text := range awkward() {
		NewWithT(t).Expect(tags.FindAllString(render(text), -1)).To(Equal(tags.FindAllString(render("plain"), -1)), text)
	}
	shown := strings.ReplaceAll(html.UnescapeString(render(awkward()[2])), "\u200b", "")
	NewWithT(t).Expect(shown).To(ContainSubstring("<p>" + awkward()[2] + "</p>"))
}
