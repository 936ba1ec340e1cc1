package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/reports"
)

const maxReportFile = 256 << 20

func reportCommand() *cobra.Command {
	var forms reportForms
	cmd := &cobra.Command{
		Use:   "report RUN.json [LATER.json]",
		Short: "Show a saved run in any form, or compare two",
		Long: `Reads what check, run or storm saved with --json, and writes it in any other form. That exits 0, whatever the verdict.

Given two runs, it lists the checks whose status changed, and exits 1 if any is newly broken, or 2 if the later one could not test.`,
		Example: `  paydrill report run.json --html report.html
  paydrill report main.json branch.json --markdown changes.md`,
		Args:              needs(1, 2),
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return showSavedRuns(cmd, args, &forms) },
	}
	forms.register(cmd)
	return cmd
}

func showSavedRuns(cmd *cobra.Command, paths []string, forms *reportForms) error {
	var runs []*reports.Report
	claimed := claimedPaths{}
	for _, path := range paths {
		text, err := readFile(cmd, path, maxReportFile, textfile.Text)
		if err != nil {
			return err
		}
		run, err := reports.Parse(text)
		if err != nil {
			return cannotRead(path, err)
		}
		runs, claimed[realPath(path)] = append(runs, run), lang.T("the saved run")
	}
	for _, file := range forms.files {
		// A lasting setting is there for the commands that make a run, and must not overwrite a saved one.
		if !typedFlag(cmd.Flags().Lookup(file.flag)) && (file.flag == "json" || len(runs) == 2 && file.flag != "markdown") {
			file.path = ""
		}
	}
	if err := forms.files.check(cmd, claimed); err != nil {
		return err
	}
	if len(runs) == 1 {
		return forms.write(cmd, runs[0], false)
	}
	before, after := runs[0], runs[1]
	switch {
	case len(before.Checks) > 0 && len(after.Checks) > 0 && before.Provider != after.Provider:
		return lang.Errorf("the two runs are for different providers, %s and %s, so their checks cannot be compared", before.Provider, after.Provider)
	case before.Command != after.Command:
		return lang.Errorf("one run is of %s and the other of %s, so their checks cannot be compared", before.Command, after.Command)
	}
	err := showComparison(cmd, reports.Compare(before, after), forms)
	if after.Error != "" && (err == nil || errors.Is(err, errAtFault)) {
		return lang.Errorf("%s stopped early, so it cannot show that nothing broke", paths[1])
	}
	return err
}

func showComparison(cmd *cobra.Command, comparison *reports.Comparison, forms *reportForms) error {
	if forms.annotations && typedFlag(cmd.Flags().Lookup("annotations")) {
		return lang.Errorf("--annotations takes one run; a comparison is written to the terminal, or with --markdown")
	}
	for _, file := range forms.files {
		if file.path == "" {
			continue
		}
		if file.flag != "markdown" {
			return lang.Errorf("--%s takes one run; a comparison is written to the terminal, or with --markdown", file.flag)
		}
		if err := file.save(cmd, comparison.WriteMarkdown); err != nil {
			return err
		}
	}
	console := forms.files.console(cmd)
	if err := comparison.WriteTerminal(console, terminalFor(console)); err != nil || !comparison.Worse() {
		return err
	}
	return errAtFault
}
