package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/reports"
)

const (
	widestText    = 110
	narrowestText = 40
)

// screenWidth returns the columns of a terminal that takes escape codes, and 0 for anything else.
func screenWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	lipgloss.EnableLegacyWindowsANSI(file)
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// terminalFor colours only on a terminal, and wraps there or where COLUMNS gives a width.
func terminalFor(w io.Writer) reports.Terminal {
	width := screenWidth(w)
	options := reports.Terminal{Colour: width > 0 && os.Getenv("NO_COLOR") == ""}
	if width == 0 {
		width, _ = strconv.Atoi(os.Getenv("COLUMNS"))
	}
	if width > 0 {
		options.Width = max(narrowestText, min(width, widestText))
	}
	return options
}

// stepProgress keeps one line on a terminal up to date, and writes nothing anywhere else.
func stepProgress(w io.Writer, total int) (started func(name string), done func()) {
	const cells, clearLine = 20, "\r\x1b[K"
	width, step := screenWidth(w), 0
	if width == 0 {
		return func(string) {}, func() {}
	}
	started = func(name string) {
		filled := min(cells, cells*step/max(1, total))
		step++
		line := fmt.Sprintf("%s%s %d/%d %s", strings.Repeat("█", filled), strings.Repeat("░", cells-filled), step, total, name)
		fmt.Fprint(w, clearLine, redact.Excerpt(line, max(1, width-2)))
	}
	return started, func() { fmt.Fprint(w, clearLine) }
}
