// Package terminal lays out the text that people read in a terminal or in a job's log.
package terminal

import (
	"image/color"
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/redact"
)

// gap is the room between two columns.
const gap = 2

// Screen gathers lines. The zero value suits a log: no colour, and no wrapping.
type Screen struct {
	Colour bool
	// Width is the column at which paragraphs wrap.
	Width int

	out strings.Builder
}

// Line adds parts that are already fit to print.
func (s *Screen) Line(parts ...string) { s.out.WriteString(strings.Join(parts, "") + "\n") }

// Paragraph hangs any text from a lead. It breaks only at spaces: lipgloss also breaks at hyphens,
// which would cut flags and ids in two.
func (s *Screen) Paragraph(lead, text string) {
	if text == "" {
		return
	}
	indent := lipgloss.Width(lead)
	column := indent
	s.out.WriteString(lead)
	for i, word := range strings.Split(OneLine(text), " ") {
		width := lipgloss.Width(word)
		if i > 0 && s.Width > 0 && column+1+width > s.Width && word != "" {
			s.out.WriteString("\n" + Pad("", indent))
			column = indent
		} else if i > 0 {
			s.out.WriteByte(' ')
			column++
		}
		s.out.WriteString(word)
		column += width
	}
	s.Line()
}

// Table lines up cells of any text. A row's last cell is a paragraph, and widens no column.
func (s *Screen) Table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(OneLine(row[i]))+gap)
		}
	}
	for _, row := range rows {
		lead := ""
		for i := range len(row) - 1 {
			lead += Pad(OneLine(row[i]), widths[i])
		}
		if len(row) == 0 || row[len(row)-1] == "" {
			s.Line(strings.TrimRight(lead, " "))
		} else {
			s.Paragraph(lead, row[len(row)-1])
		}
	}
}

// Print writes what was gathered.
func (s *Screen) Print(w io.Writer) error {
	_, err := io.WriteString(w, Disarm(s.out.String()))
	return err
}

// Paint makes text bold, and coloured unless the colour is nil.
func (s *Screen) Paint(colour color.Color, text string) string {
	style := lipgloss.NewStyle().Bold(true)
	if colour != nil {
		style = style.Foreground(colour)
	}
	return s.styled(style, text)
}

// Bold is for a heading.
func (s *Screen) Bold(text string) string { return s.Paint(nil, text) }

// Faint is for a label.
func (s *Screen) Faint(text string) string { return s.styled(lipgloss.NewStyle().Faint(true), text) }

func (s *Screen) styled(style lipgloss.Style, text string) string {
	if !s.Colour {
		return text
	}
	return style.Render(text)
}

// StatusColour returns the colour of a check's status, or nil.
func StatusColour[Status ~string](status Status) color.Color {
	return map[Status]color.Color{
		"pass": lipgloss.Green, "fail": lipgloss.Red, "warn": lipgloss.Yellow, "waived": lipgloss.Magenta, "unobserved": lipgloss.Cyan,
	}[status]
}

// Column returns the width of a column that holds a cell of each item, with its gap.
func Column[Item any](items []Item, cell func(Item) string) (width int) {
	for _, item := range items {
		width = max(width, lipgloss.Width(OneLine(cell(item)))+gap)
	}
	return width
}

// Pad fills text up to a width with spaces.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-lipgloss.Width(text)))
}

// OneLine makes outside text printable, and keeps it from starting a line of its own.
func OneLine(text string) string {
	return redact.Printable(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text))
}
