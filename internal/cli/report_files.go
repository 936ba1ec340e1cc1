package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/reports"
)

// reportFile is a form of the report, and where its flag sends it.
type reportFile struct {
	flag, path string
	write      func(*reports.Report, io.Writer) error
}

// reportFiles are the flags --json, --junit, --html and --markdown.
type reportFiles []*reportFile

func (f *reportFiles) register(cmd *cobra.Command) {
	for _, form := range []struct {
		flag, name string
		write      func(*reports.Report, io.Writer) error
	}{
		{"json", "JSON", (*reports.Report).WriteJSON},
		{"junit", "JUnit XML", (*reports.Report).WriteJUnit},
		{"html", "one HTML page", (*reports.Report).WriteHTML},
		{"markdown", "Markdown", (*reports.Report).WriteMarkdown},
	} {
		file := &reportFile{flag: form.flag, write: form.write}
		cmd.Flags().StringVar(&file.path, form.flag, "", "write the report as "+form.name+" to this `file`, or - for stdout")
		*f = append(*f, file)
	}
}

// claimedPaths says what each file of a command is for, so that none is overwritten by another.
type claimedPaths map[string]string

func (c claimedPaths) claim(path, use string) error {
	key := path
	if path != "-" {
		key = realPath(path)
	}
	if earlier, taken := c[key]; taken {
		return fmt.Errorf("%s and %s both name %s; give each its own file", earlier, use, path)
	}
	c[key] = use
	return nil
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

// check finds a path that cannot be written, and changes no file.
func (f reportFiles) check(claimed claimedPaths) error {
	for _, file := range f {
		if err := file.check(claimed, ""); err != nil {
			return err
		}
	}
	return nil
}

func (f *reportFile) check(claimed claimedPaths, whose string) error {
	if f.path == "" || f.path == os.DevNull {
		return nil
	}
	if err := claimed.claim(f.path, whose+"--"+f.flag); err != nil {
		return err
	}
	if err := tryWriting(f.path); err != nil {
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
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no folder %s; create it first", filepath.Dir(f.path))
	} else if inner := new(fs.PathError); errors.As(err, &inner) {
		err = inner.Err
	}
	return fmt.Errorf("cannot write --%s %s: %w", f.flag, f.path, err)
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
