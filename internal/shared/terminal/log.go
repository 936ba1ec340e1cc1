package terminal

import (
	"io"
	"os"
	"regexp"
)

// runnerCommand matches what a CI runner would obey in a job's log.
var runnerCommand = regexp.MustCompile(`(?m)(^|\r)[\s\v\x{85}\pZ]*::|##\w*\[`)

// Disarm puts a backslash in anything that reads as a command to a CI runner.
func Disarm(text string) string {
	return runnerCommand.ReplaceAllStringFunc(text, func(command string) string {
		return command[:len(command)-1] + `\` + command[len(command)-1:]
	})
}

// File is as much of an *os.File as it takes to find out whether it is a terminal.
type File interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// Guard returns a writer that disarms each write. It is a File if w is an *os.File.
func Guard(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok {
		return guardedFile{guarded{w}, file}
	}
	return guarded{w}
}

// Exact returns the writer under a Guard, for data that a program reads.
func Exact(w io.Writer) io.Writer {
	if g, ok := w.(interface{ exact() io.Writer }); ok {
		return g.exact()
	}
	return w
}

type guarded struct{ under io.Writer }

func (g guarded) exact() io.Writer { return g.under }

func (g guarded) Write(text []byte) (int, error) {
	if _, err := io.WriteString(g.under, Disarm(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

type guardedFile struct {
	guarded
	File
}

func (g guardedFile) Write(text []byte) (int, error) { return g.guarded.Write(text) }
