package reports

import (
	"io"
	"strings"
)

// WriteAnnotations writes each finding as a GitHub Actions workflow command, which the runner shows
// on the run's page when it reads it from a step's output.
func (r *Report) WriteAnnotations(w io.Writer) error {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	var out strings.Builder
	annotate := func(level, title, text string) {
		title = property.Replace(message.Replace(oneLine(r.subject() + " · " + title)))
		out.WriteString("::" + level + " title=" + title + "::" + message.Replace(text) + "\n")
	}
	for _, alert := range r.alerts() {
		for _, item := range alert.Items {
			annotate("error", alert.Heading, oneLine(item))
		}
	}
	for _, group := range r.findings() {
		first, level := group[0], "notice"
		if r.fails(first.Status) {
			level = "error"
		} else if first.Status == Warn {
			level = "warning"
		}
		title := r.tally(group)
		if first.Status.broken() {
			title = first.ID + " · " + first.Title
		}
		annotate(level, title, r.plainFinding(group))
	}
	for _, ground := range r.grounds() {
		annotate("notice", ground.Heading, ground.plain())
	}
	_, err := io.WriteString(w, out.String())
	return err
}
