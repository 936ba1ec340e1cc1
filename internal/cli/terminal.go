package cli

import (
	"io"
	"os"
	"strconv"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/reports"
)

const (
	widestText    = 110
	narrowestText = 40
)

// screenWidth returns the columns of a terminal that takes escape codes, and 0 for anything else.
func screenWidth(w io.Writer) int {
	file, ok := w.(terminal.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if console, ok := terminal.Exact(w).(*os.File); ok {
		lipgloss.EnableLegacyWindowsANSI(console)
	}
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

// printTable lines cells up. Each is shown as text on one line, whatever it holds.
func printTable(out io.Writer, rows [][]string) error {
	var screen terminal.Screen
	screen.Table(rows)
	return screen.Print(out)
}
