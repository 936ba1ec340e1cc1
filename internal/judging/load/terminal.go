package load

import (
	"io"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/reports"
)

// WriteTerminal writes the report for a person: figures, thresholds, notes, and last the verdict.
// It leaves the Error to the caller.
func (r *Report) WriteTerminal(w io.Writer, options reports.Terminal) error {
	s := &terminal.Screen{Colour: options.Colour, Width: options.Width}
	s.Line(s.Bold("paydrill load · "+r.Provider), " · ", terminal.OneLine(r.Target))
	for _, rows := range [][]row{r.stepRows(), r.figureRows(), r.thresholdRows()} {
		writeRows(s, rows)
	}
	if len(r.Notes) > 0 {
		s.Line("\n", s.Bold(r.say(lang.T("Notes"))))
	}
	for _, note := range r.Notes {
		s.Paragraph("  • ", note)
	}
	end := r.outcome()
	s.Line("\n", s.Paint(terminal.StatusColour(end.Status), end.Mark()+" "+end.Label), "  ", end.Text)
	return s.Print(w)
}

func writeRows(s *terminal.Screen, rows []row) {
	if len(rows) > 0 {
		s.Line()
	}
	width := terminal.Column(rows, func(r row) string { return r.Label })
	for _, row := range rows {
		lead := terminal.Pad(row.Label, width)
		if row.Status != "" {
			lead = s.Paint(terminal.StatusColour(row.Status), row.Mark()) + " " + lead
		}
		s.Paragraph("  "+lead, row.Text)
		s.Paragraph(terminal.Pad("", 2+lipgloss.Width(lead)), row.Next)
	}
}
