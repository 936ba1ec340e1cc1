package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/reports"
)

// reportFlags are on every command that ends in a reports.Report.
type reportFlags struct {
	language lang.Language

	strict, requireObserved bool
	forms                   reportForms
}

func (f *reportFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.strict, "strict", false, "exit 1 on a warning too")
	flags.BoolVar(&f.requireObserved, "require-observed", false, "exit 1 if any check was unobserved or skipped")
	f.forms.register(cmd)
}

// open checks the flags before anything is sent.
func (f *reportFlags) open(cmd *cobra.Command) error {
	f.language = languageOf(cmd)
	return f.forms.files.check(cmd, claimedPaths{})
}

// progress returns a function to call as each of total checks starts, and one to call at the end.
func (f *reportFlags) progress(cmd *cobra.Command, total int) (started func(id string), done func()) {
	return stepProgress(cmd.ErrOrStderr(), total)
}

// deliver writes the report in every form asked for, and returns the command's error.
func (f *reportFlags) deliver(cmd *cobra.Command, report *reports.Report) error {
	turn := turnOf(cmd)
	report.Name, report.Strict, report.RequireObserved = turn.target, f.strict, f.requireObserved
	turn.report, turn.console = report, f.forms.files.console(cmd)
	err := f.forms.write(cmd, report, true)
	for _, file := range f.forms.files {
		if err == nil && len(turn.file.Targets) > 1 && file.path != "" && file.path != "-" { // its name is not the one that was given
			fmt.Fprintln(cmd.ErrOrStderr(), redact.Printable(lang.T("Wrote %s", file.path).In(f.language)))
		}
	}
	switch {
	case report.Error != "":
		return errors.Join(lang.Errorf("%s", report.Error), err)
	case err == nil && report.AtFault():
		return errAtFault
	}
	return err
}

// reportForms are the flags that choose how a report is shown and saved.
type reportForms struct {
	files                reportFiles
	verbose, annotations bool
}

func (f *reportForms) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "list every check, not only each area")
	f.files.register(cmd)
	cmd.Flags().BoolVar(&f.annotations, "annotations", false, "also print each finding as a GitHub Actions annotation")
}

// write saves the files first, since a closed pipe on stdout ends the process.
func (f *reportForms) write(cmd *cobra.Command, report *reports.Report, omitError bool) error {
	err := f.files.write(cmd, report)
	console := f.files.console(cmd)
	if f.annotations {
		err = errors.Join(err, report.WriteAnnotations(terminal.Exact(console)))
	}
	options := terminalFor(console)
	options.Verbose, options.OmitError = f.verbose, omitError
	return errors.Join(err, report.WriteTerminal(console, options))
}
