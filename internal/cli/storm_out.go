package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/storm"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/reports"
)

// stormOut is where a storm's findings go as scenarios: a file for the worst, or a folder for all.
type stormOut struct {
	path   string
	folder bool
	stdout io.Writer
}

// open checks the path before anything is sent. With "-", the report moves to stderr.
func (o *stormOut) open(cmd *cobra.Command) error {
	switch o.path {
	case "":
	case "-":
		for _, name := range []string{"json", "junit", "html", "markdown"} {
			if flag := cmd.Flags().Lookup(name); flag != nil && flag.Value.String() == "-" {
				return lang.Errorf("--out and --%s cannot both go to stdout", name)
			}
		}
		o.stdout = terminal.Exact(cmd.OutOrStdout())
		cmd.SetOut(cmd.ErrOrStderr())
	default:
		info, err := os.Stat(o.path)
		o.folder = err == nil && info.IsDir() || os.IsPathSeparator(o.path[len(o.path)-1])
		if err := cmp.Or(turnOf(cmd).mayReplace(o.path), os.MkdirAll(filepath.Dir(o.path), 0o755)); err != nil {
			return lang.Errorf("cannot write --out %s: %w", o.path, err)
		}
	}
	return nil
}

// write saves the scenarios, failures first, and gives each check the command that runs its own.
func (o *stormOut) write(cmd *cobra.Command, run *storm.Storm, report *reports.Report, config judge.Config) error {
	note := func(text lang.Text) { report.Notes = append(report.Notes, text.In(config.Language)) }
	found := run.Scenarios(report)
	switch {
	case o.path == "" && len(found) > 0:
		note(lang.T("Add --out FILE to keep a finding as a scenario for paydrill run."))
		return nil
	case o.path == "":
		return nil
	case len(found) == 0:
		note(lang.T("There was no scenario to write, so %s was left as it is.", o.path))
	case len(found) > 1 && !o.folder:
		found = found[:1]
		note(lang.T("%s holds only the finding under %s. Give --out a folder to get one file for each.", o.path, found[0].Check))
	}
	var problems []error
	for _, scenario := range found {
		text, err := scenario.YAML()
		if err != nil {
			return err
		}
		if o.stdout != nil {
			_, err = o.stdout.Write(text)
			return err
		}
		path := o.path
		if o.folder {
			path = filepath.Join(path, scenario.Name+".yaml")
		}
		if !typedFlag(cmd.Flag("out")) {
			text = append(text, scenarioMark...)
		}
		if err := writeFile(cmd, path, text); err != nil {
			problems = append(problems, lang.Errorf("cannot write --out: %w", err))
			continue
		}
		line := rerunLine(cmd, config, []string{path, "--to", config.URL}, "payments", "concurrency", "max-time", "only", "skip")
		scenario.Result.Rerun = cmd.Root().Name() + " run" + strings.TrimPrefix(line, cmd.CommandPath())
	}
	return errors.Join(problems...)
}
