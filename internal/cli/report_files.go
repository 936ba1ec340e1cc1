package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/version"
	"github.com/paydrill/paydrill/reports"
)

// reportFile is a form of the report, and where its flag sends it.
type reportFile struct {
	flag, name, path string
	write            func(*reports.Report, io.Writer) error
}

// reportFiles are the flags --json, --junit, --html and --markdown.
type reportFiles []*reportFile

func everyForm() reportFiles {
	return reportFiles{
		{flag: "json", name: "JSON", write: (*reports.Report).WriteJSON},
		{flag: "junit", name: "JUnit XML", write: (*reports.Report).WriteJUnit},
		{flag: "html", name: "one HTML page", write: (*reports.Report).WriteHTML},
		{flag: "markdown", name: "Markdown", write: (*reports.Report).WriteMarkdown},
	}
}

func (f *reportFiles) register(cmd *cobra.Command) {
	*f = everyForm()
	for _, file := range *f {
		cmd.Flags().StringVar(&file.path, file.flag, "", "write the report as "+file.name+" to this `file`, or - for stdout")
	}
}

// testsAReceiver reports whether a command's reports are of a run that it makes.
func testsAReceiver(cmd *cobra.Command) bool {
	return cmd.Flags().Lookup("junit") != nil && cmd.Flags().Lookup("provider") != nil
}

// supersedeReports replaces an earlier run's reports with one that says why this run made none,
// so that a pipeline never takes an old pass for today's.
func (t *turn) supersedeReports(cmd *cobra.Command, why error) {
	if dry, _ := cmd.Flags().GetBool("dry-run"); dry || t.report != nil || !testsAReceiver(cmd) {
		return
	}
	language := languageOf(cmd)
	report := &reports.Report{
		Schema: reports.Schema, Command: cmd.Name(), Version: version.String(), Provider: cmd.Flag("provider").Value.String(),
		Lang: string(language), StartedAt: time.Now().UTC().Truncate(time.Millisecond),
		Name: t.target, Error: lang.OfError(why).In(language), Checks: []reports.Check{},
	}
	report.Conclude()
	files := everyForm()
	for _, file := range files {
		if path, _ := cmd.Flags().GetString(file.flag); reportAuthor(path) != "" {
			file.path = path
		}
	}
	if err := files.write(cmd, report); err != nil {
		printError(cmd, err)
	}
}

// claimedPaths says what each file of a command is for, so that none is overwritten by another.
type claimedPaths map[string]lang.Text

func (c claimedPaths) claim(path string, use lang.Text) error {
	key := path
	if path != "-" {
		key = realPath(path)
	}
	if earlier, taken := c[key]; taken {
		return lang.Errorf("%s and %s both name %s; give each its own file", earlier, use, path)
	}
	c[key] = use
	return nil
}

// flagOf names a flag, with its target if there are several.
func flagOf(target, flag string) lang.Text {
	if target == "" {
		return lang.Raw("--" + flag)
	}
	return lang.T("%s's --%s", target, flag)
}

// realPath is absolute and follows links, as far as the path exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only with no working folder
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// check finds a path that cannot be written. It makes the folders, and changes no file.
func (f reportFiles) check(cmd *cobra.Command, claimed claimedPaths) error {
	for _, file := range f {
		if err := file.check(cmd, claimed, ""); err != nil {
			return err
		}
		if other := reportAuthor(file.path); other != "" && other != cmd.Name() && testsAReceiver(cmd) && !typedFlag(cmd.Flag(file.flag)) {
			language := languageOf(cmd)
			fmt.Fprintln(cmd.ErrOrStderr(), redact.Printable(lang.T(
				"%s holds the report of %s, and %s will replace it. To keep both, put %s under each command's name in the settings.",
				file.path, other, cmd.Name(), file.flag).In(language)))
		}
	}
	return nil
}

func (f *reportFile) check(cmd *cobra.Command, claimed claimedPaths, target string) error {
	if f.path == "" || f.path == os.DevNull {
		return nil
	}
	if err := claimed.claim(f.path, flagOf(target, f.flag)); err != nil {
		return err
	}
	err := turnOf(cmd).mayReplace(f.path)
	if err == nil {
		err = tryWriting(f.path)
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return nil
}

func tryWriting(path string) error {
	info, err := os.Stat(path)
	existed := err == nil
	if path == "-" || existed && !info.IsDir() && !info.Mode().IsRegular() {
		return nil // opening a pipe would end it for its reader
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || existed {
		return err
	}
	return os.Remove(realPath(path))
}

func (f *reportFile) cannotWrite(err error) error {
	if inner := new(fs.PathError); errors.As(err, &inner) {
		err = inner.Err
	}
	return lang.Errorf("cannot write --%s %s: %w", f.flag, f.path, err)
}

// console is where text for people goes: stdout, unless a report has it.
func (f reportFiles) console(cmd *cobra.Command) io.Writer {
	for _, file := range f {
		if file.path == "-" {
			return cmd.ErrOrStderr()
		}
	}
	return cmd.OutOrStdout()
}

// write tries every file, even after one has failed.
func (f reportFiles) write(cmd *cobra.Command, report *reports.Report) error {
	var failures []error
	for _, file := range f {
		if file.path != "" {
			failures = append(failures, file.save(cmd, func(w io.Writer) error { return file.write(report, w) }))
		}
	}
	return errors.Join(failures...)
}

func (f *reportFile) save(cmd *cobra.Command, render func(io.Writer) error) error {
	var text bytes.Buffer
	err := render(&text)
	if err == nil {
		err = writeFile(cmd, f.path, text.Bytes())
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return nil
}
