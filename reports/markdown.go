package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// WriteMarkdown writes the report, without its exchanges, for a job summary or a pull request.
func (r *Report) WriteMarkdown(w io.Writer) error {
	d, end := newDocument(), r.outcome()
	d.printf("## %s %s: paydrill %s · %s\n\n", emoji(end.Status), end.Word, r.Command, r.subject())
	d.printf("%s %s.\n\n", end.Meaning, r.tally(r.Checks))
	d.lists(r.alerts())
	d.printf("| | %s | %s |\n|---|---|---|\n", r.say(lang.T("Area")), r.say(lang.T("Checks")))
	for _, area := range r.areas() {
		d.printf("| %s | %s | %s |\n", emoji(worst(area)), area[0].Area(), r.tally(area))
	}
	d.printf("\n")
	for _, group := range r.findings() {
		if first := group[0]; first.Status.broken() {
			d.printf("### %s %s %s: %s\n\n", emoji(first.Status), r.word(first.Status), first.ID, first.Title)
		} else {
			d.printf("### %s %s\n\n", emoji(first.Status), r.tally(group))
		}
		d.printf("%s\n\n", group[0].Finding)
		d.facts(r.facts(group))
	}
	d.lists(r.remarks())
	d.printf("### %s\n\n", r.say(lang.T("This run")))
	d.facts(r.details())
	_, err := io.WriteString(w, d.out.String())
	return err
}

func emoji(status Status) string {
	return map[Status]string{Pass: "✅", Fail: "❌", Warn: "⚠️", Waived: "🔕", Unobserved: "❔", Skip: "➖"}[status]
}

// document is Markdown in which outside text stays text: no markup, link or mention.
type document struct {
	out    strings.Builder
	escape *strings.Replacer
}

func newDocument() *document {
	pairs := []string{"://", `\://`, "www.", `www\.`, "@", "@&#8203;", "<", "&lt;", ">", "&gt;", "&", "&amp;"}
	for _, symbol := range "\\`*_[]|~#$" {
		pairs = append(pairs, string(symbol), `\`+string(symbol))
	}
	return &document{escape: strings.NewReplacer(pairs...)}
}

// blockStart matches what would open a list or a rule at the start of a line.
var blockStart = regexp.MustCompile(`^(?:(\d+)([.)](?: |$))|([-+=]))`)

// printf escapes every argument.
func (d *document) printf(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = blockStart.ReplaceAllString(d.escape.Replace(strings.TrimSpace(oneLine(text))), `$1\$2$3`)
	}
	fmt.Fprintf(&d.out, format, args...)
}

func (d *document) lists(lists []list) {
	for _, l := range lists {
		d.printf("### %s\n\n", l.Heading)
		for _, item := range l.Items {
			d.printf("- %s\n", item)
		}
		d.printf("\n")
	}
}

func (d *document) facts(facts []fact) {
	for _, f := range facts {
		if f.Text == "" {
			d.printf("- **%s:**\n", f.Label)
		} else {
			d.printf("- **%s:** %s\n", f.Label, f.Text)
		}
		for i, step := range f.Steps {
			d.printf("  %s. %s\n", fmt.Sprint(i+1), step)
		}
		if f.Command != "" {
			fence := strings.Repeat("`", max(3, 1+strings.Count(f.Command, "`")))
			fmt.Fprintf(&d.out, "  %ssh\n  %s\n  %s\n", fence, strings.ReplaceAll(redact.Printable(f.Command), "\n", "\n  "), fence)
		}
	}
	d.printf("\n")
}
