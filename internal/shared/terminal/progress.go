package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/redact"
)

const barCells, clearLine = 10, "\r\x1b[K"

// Progress is one line of a terminal that is Width columns wide. With no Width, it shows nothing.
type Progress struct {
	Out   io.Writer
	Width int
}

// Show replaces the line with a bar, filled to a share from 0 to 1, and a text.
func (p Progress) Show(share float64, text string) {
	if filled := max(0, min(barCells, int(barCells*share))); p.Width > 0 {
		line := strings.Repeat("█", filled) + strings.Repeat("░", barCells-filled) + " " + text
		fmt.Fprint(p.Out, clearLine, redact.Excerpt(line, max(1, p.Width-2)))
	}
}

// Clear empties the line.
func (p Progress) Clear() {
	if p.Width > 0 {
		fmt.Fprint(p.Out, clearLine)
	}
}
