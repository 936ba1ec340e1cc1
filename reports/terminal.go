package reports

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/redact"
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
	s := &screen{Terminal: options}
	s.line(s.bold(oneLine("paydrill "+r.Command+" · "+r.subject())), s.faint(oneLine(" · "+r.Target)))
	s.line()
	s.areas(r)
	for _, group := range r.findings() {
		s.finding(r, group)
	}
	lists := append(s.remarks(r), r.waiverList()...)
	if !options.OmitError {
		lists = append(lists, r.errorList()...)
	}
	for _, l := range lists {
		s.line()
		s.line(s.bold(l.Heading))
		for _, item := range l.Items {
			s.paragraph("  • ", item)
		}
	}
	s.line()
	s.verdict(r)
	return writeLog(w, s.out.String())
}

// runnerCommand matches what a CI runner would obey in a job's log.
var runnerCommand = regexp.MustCompile(`(?m)^[\s\pZ]*::|##\w*\[`)

// writeLog puts a backslash in anything that reads as a command to a runner.
func writeLog(w io.Writer, text string) error {
	_, err := io.WriteString(w, runnerCommand.ReplaceAllStringFunc(text, func(command string) string {
		return command[:len(command)-1] + `\` + command[len(command)-1:]
	}))
	return err
}

type screen struct {
	Terminal
	out strings.Builder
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
	counts := word + r.tally(r.Checks) + s.faint(" · "+r.elapsed())
	if whole := counts + s.faint(" · ") + end.Meaning; s.Width == 0 || lipgloss.Width(whole) <= s.Width {
		s.line(whole)
		return
	}
	s.line(counts)
	s.paragraph(pad("", lipgloss.Width(word)), end.Meaning)
}

func (s *screen) areas(r *Report) {
	nameWidth, idWidth := 0, 0
	for _, check := range r.Checks {
		nameWidth, idWidth = max(nameWidth, lipgloss.Width(oneLine(check.Area()))), max(idWidth, lipgloss.Width(oneLine(check.ID)))
	}
	for _, area := range r.areas() {
		if !s.Verbose && count(area, Skip) == len(area) && r.Count(Skip) < len(r.Checks) {
			continue // the skips are counted below, with their cause
		}
		s.line("  ", s.mark(worst(area)), " ", pad(oneLine(area[0].Area()), nameWidth+2), r.tally(area))
		if !s.Verbose {
			continue
		}
		for _, check := range area {
			s.line("      ", s.mark(check.Status), " ", pad(oneLine(check.ID), idWidth+2), s.faint(oneLine(check.Title)))
		}
	}
}

func (s *screen) finding(r *Report, group []Check) {
	first := group[0]
	s.line()
	if first.Status.broken() {
		s.line(s.paint(first.Status, first.Status.mark()+" "+r.word(first.Status)), " ", s.bold(oneLine(first.ID)), "  ", oneLine(first.Title))
		s.paragraph("  ", first.Finding)
	} else {
		s.paragraph(s.paint(first.Status, first.Status.mark()+" "+r.tally(group))+"  ", cmp.Or(first.Finding, first.Title))
	}
	facts, width := r.facts(group), 0
	for _, f := range facts {
		width = max(width, lipgloss.Width(f.Label)+2)
	}
	for _, f := range facts {
		label := "    " + pad(s.faint(f.Label), width)
		s.paragraph(label, f.Text)
		if f.Command != "" {
			s.line(label, redact.Printable(f.Command))
		}
		for i, step := range f.Steps {
			s.paragraph(fmt.Sprintf("%s%d. ", label, i+1), step)
			label = pad("", 4+width)
		}
	}
}

// paragraph hangs text from a lead. It breaks only at spaces: lipgloss also breaks at hyphens,
// which would cut flags and ids in two.
func (s *screen) paragraph(lead, text string) {
	if text == "" {
		return
	}
	indent := lipgloss.Width(lead)
	column := indent
	s.out.WriteString(lead)
	for i, word := range strings.Split(oneLine(text), " ") {
		width := lipgloss.Width(word)
		if i > 0 && s.Width > 0 && column+1+width > s.Width && word != "" {
			s.out.WriteString("\n" + pad("", indent))
			column = indent
		} else if i > 0 {
			s.out.WriteByte(' ')
			column++
		}
		s.out.WriteString(word)
		column += width
	}
	s.line()
}

func (s *screen) line(parts ...string) { s.out.WriteString(strings.Join(parts, "") + "\n") }

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-lipgloss.Width(text)))
}

func (s *screen) mark(status Status) string { return s.paint(status, status.mark()) }

func (s *screen) paint(status Status, text string) string {
	style := lipgloss.NewStyle().Bold(true)
	switch status {
	case Pass:
		style = style.Foreground(lipgloss.Green)
	case Fail:
		style = style.Foreground(lipgloss.Red)
	case Warn:
		style = style.Foreground(lipgloss.Yellow)
	case Waived:
		style = style.Foreground(lipgloss.Magenta)
	case Unobserved:
		style = style.Foreground(lipgloss.Cyan)
	}
	return s.styled(style, text)
}

func (s *screen) bold(text string) string { return s.styled(lipgloss.NewStyle().Bold(true), text) }

func (s *screen) faint(text string) string { return s.styled(lipgloss.NewStyle().Faint(true), text) }

func (s *screen) styled(style lipgloss.Style, text string) string {
	if !s.Colour {
		return text
	}
	return style.Render(text)
}
