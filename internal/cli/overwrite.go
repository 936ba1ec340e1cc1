package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// scenarioMark ends a scenario that storm writes to a path from the settings. It is otherwise like one of the user's own.
const scenarioMark = "# Written by paydrill storm.\n"

// markReach is how far into a file its mark may be: a page's comes after its styles.
const markReach = 256 << 10

// reportMark finds each form of a report. The group that matches is the command that made it.
var reportMark = regexp.MustCompile(`\A\{\s+"schema": \d+,\s+"command": "(\w+)"` +
	`|\A<\?xml .*\s+<testsuites name="paydrill .*\s+<testsuite name="paydrill\.(\w+)` +
	`|\A\s*<!DOCTYPE html>(?s:.*)<p class="brand">paydrill (\w+)` +
	`|\A## \S+ [^:\n]+: paydrill (\w+) · ` +
	`|\n<!-- paydrill (report) -->\n\z`)

// listMark finds the JSON of checks and of explain.
var listMark = regexp.MustCompile(`\A\{\s+("checks": \[\s+\{\s+"provider"|"schema": \d+,\s+"lang")`)

// startOf returns the first part of a regular file, and "" for anything else.
func startOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, markReach)) // what cannot be read is not recognised
	return strings.ReplaceAll(string(start), "\r\n", "\n")
}

// reportAuthor returns the command whose report is at a path, or "".
func reportAuthor(path string) string {
	if match := reportMark.FindStringSubmatch(startOf(path)); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

func writtenByPaydrill(path string) bool {
	start := startOf(path)
	return reportMark.MatchString(start) || listMark.MatchString(start) || strings.HasSuffix(start, "\n"+scenarioMark)
}

// noteInput keeps a file that the command reads or runs from being replaced by an output.
func (t *turn) noteInput(info fs.FileInfo, err error) {
	if err == nil && info.Mode().IsRegular() {
		t.inputs = append(t.inputs, info)
	}
}

// mayReplace refuses an output that is also an input, and one that found settings aim at a file
// which paydrill did not write.
func (t *turn) mayReplace(path string) error {
	info, err := os.Stat(path)
	if path == "-" || err != nil || info.IsDir() || info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0 {
		return nil //nolint:nilerr // there is nothing to lose, and writing says what else is wrong
	}
	if slices.ContainsFunc(t.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) }) {
		return lang.Errorf("this command also reads %s; give the output a file of its own", path)
	}
	offered := slices.ContainsFunc(t.found.files, func(named string) bool {
		return filepath.Clean(named) == filepath.Clean(path) || filepath.Clean(named) == filepath.Dir(path)
	})
	if empty := info.Mode().IsRegular() && info.Size() == 0; offered && !empty && !writtenByPaydrill(path) {
		return lang.Errorf("%s names %s, which paydrill did not write; to replace it, remove it or name it on the command line", t.found.path, path)
	}
	return nil
}
