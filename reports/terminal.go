package reports

import (
	"cmp"
	"fmt"
	"io"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
)

// Terminal says how to write for a terminal. The zero value suits a log: no colour, and no wrapping.
type Terminal struct {
	Colour bool
	// Width is the column at which text wraps. Commands never wrap, so that they can be copied.
	Width int
	// Verbose lists every check, where otherwise each area has one line.
	Verbose bool
	// OmitError leaves out the report's Error, for a caller that prints it.
	OmitError bool
}

// WriteTerminal writes the report for a person: areas, findings, notes, and last the verdict.
func (r *Report) WriteTerminal(w io.Writer, options Terminal) error {
	if options.OmitError && r.Error != "" && r.Count(Skip) == len(r.Checks) {
		return nil // the error is all that there is to say
	}
	s := newScreen(options)
	s.Line(s.Bold(oneLine("paydrill "+r.Command+" · "+r.subject())), s.Faint(oneLine(" · "+r.Target)))
	s.Line()
	s.areas(r)
	for _, group := range r.findings() {
		s.finding(r, group)
	}
	lists := append(s.remarks(r), r.waiverList()...)
	if !options.OmitError {
		lists = append(lists, r.errorList()...)
	}
	for _, l := range lists {
		s.Line()
		s.Line(s.Bold(l.Heading))
		for _, item := range l.Items {
			s.Paragraph("  • ", item)
		}
	}
	s.Line()
	s.verdict(r)
	return s.Print(w)
}

type screen struct {
	terminal.Screen
	Verbose bool
}

func newScreen(options Terminal) *screen {
	return &screen{terminal.Screen{Colour: options.Colour, Width: options.Width}, options.Verbose}
}

// remarks leaves out what would only distract from a run that failed, or judged little.
func (s *screen) remarks(r *Report) []list {
	switch {
	case s.Verbose || r.Count(Fail)+r.Count(Skip) == 0:
		return r.remarks()
	case r.Count(Pass) == 0 && r.Count(Skip) > 0:
		return nil
	}
	return r.noteList()
}

func (s *screen) verdict(r *Report) {
	end := r.outcome()
	word := s.paint(end.Status, end.Status.mark()+" "+end.Word) + "  "
	counts := word + r.tally(r.Checks) + s.Faint(" · "+r.elapsed())
	if whole := counts + s.Faint(" · ") + end.Meaning; s.Width == 0 || lipgloss.Width(whole) <= s.Width {
		s.Line(whole)
		return
	}
	s.Line(counts)
	s.Paragraph(terminal.Pad("", lipgloss.Width(word)), end.Meaning)
}

func (s *screen) areas(r *Report) {
	nameWidth, idWidth := terminal.Column(r.Checks, Check.Area), terminal.Column(ids(r.Checks), oneLine)
	for _, area := range r.areas() {
		if !s.Verbose && count(area, Skip) == len(area) && r.Count(Skip) < len(r.Checks) {
			continue // the skips are counted below, with their cause
		}
		s.Line("  ", s.mark(worst(area)), " ", terminal.Pad(oneLine(area[0].Area()), nameWidth), r.tally(area))
		if !s.Verbose {
			continue
		}
		for _, check := range area {
			s.Line("      ", s.mark(check.Status), " ", terminal.Pad(oneLine(check.ID), idWidth), s.Faint(oneLine(check.Title)))
		}
	}
}

func (s *screen) finding(r *Report, group []Check) {
	first := group[0]
	s.Line()
	if first.Status.broken() {
		s.Line(s.paint(first.Status, first.Status.mark()+" "+r.word(first.Status)), " ", s.Bold(oneLine(first.ID)), "  ", oneLine(first.Title))
		s.Paragraph("  ", first.Finding)
	} else {
		s.Paragraph(s.paint(first.Status, first.Status.mark()+" "+r.tally(group))+"  ", cmp.Or(first.Finding, first.Title))
	}
	facts := r.facts(group)
	width := terminal.Column(facts, func(f fact) string { return f.Label })
	for _, f := range facts {
		label := "    " + terminal.Pad(s.Faint(f.Label), width)
		s.Paragraph(label, f.Text)
		if f.Command != "" {
			s.Line(label, redact.Printable(f.Command))
		}
		for i, step := range f.Steps {
			s.Paragraph(fmt.Sprintf("%s%d. ", label, i+1), step)
			label = terminal.Pad("", 4+width)
		}
	}
}

func (s *screen) mark(status Status) string { return s.paint(status, status.mark()) }

func (s *screen) paint(status Status, text string) string {
	return s.Paint(terminal.StatusColour(status), text)
}
