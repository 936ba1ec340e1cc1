package load

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/reports"
)

// WriteTerminal writes the report for a person: figures, thresholds, notes, and last the verdict.
// It leaves the Error to the caller.
func (r *Report) WriteTerminal(w io.Writer, options reports.Terminal) error {
	s := &screen{Terminal: options}
	s.line(s.paint("", "paydrill load · "+r.Provider) + " · " + redact.Printable(r.Target))
	s.rows(r.stepRows())
	s.rows(r.figureRows())
	s.rows(r.thresholdRows())
	if len(r.Notes) > 0 {
		s.line("\n" + s.paint("", r.say(lang.T("Notes"))))
	}
	for _, note := range r.Notes {
		s.hang("  • ", note)
	}
	end := r.outcome()
	s.line("\n" + s.paint(end.Status, end.Mark()+" "+end.Label) + "  " + end.Text)
	_, err := io.WriteString(w, s.out.String())
	return err
}

type screen struct {
	reports.Terminal
	out strings.Builder
}

func (s *screen) line(text string) { s.out.WriteString(text + "\n") }

func (s *screen) rows(rows []row) {
	width := 0
	for _, row := range rows {
		width = max(width, lipgloss.Width(row.Label)+2)
	}
	for i, row := range rows {
		if i == 0 {
			s.line("")
		}
		lead := row.Label + strings.Repeat(" ", width-lipgloss.Width(row.Label))
		if row.Status != "" {
			lead = s.paint(row.Status, row.Mark()) + " " + lead
		}
		s.hang("  "+lead, row.Text)
		if row.Next != "" {
			s.hang(strings.Repeat(" ", 2+lipgloss.Width(lead)), row.Next)
		}
	}
}

// hang wraps text at spaces only, so that flags and ids stay whole.
func (s *screen) hang(lead, text string) {
	line := lead
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
		// A line that starts with :: is a command to GitHub's runner.
		case s.Width > 0 && lipgloss.Width(line+" "+word) > s.Width && !strings.HasPrefix(word, "::"):
			s.line(line)
			line = strings.Repeat(" ", lipgloss.Width(lead))
		default:
			line += " "
		}
		line += word
	}
	s.line(line)
}

func (s *screen) paint(status reports.Status, text string) string {
	if !s.Colour {
		return text
	}
	style := lipgloss.NewStyle().Bold(true)
	switch status {
	case reports.Pass:
		style = style.Foreground(lipgloss.Green)
	case reports.Fail:
		style = style.Foreground(lipgloss.Red)
	case reports.Warn, reports.Unobserved:
		style = style.Foreground(lipgloss.Yellow)
	}
	return style.Render(text)
}
