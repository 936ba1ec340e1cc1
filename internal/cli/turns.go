package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// letTargetsTakeTurns makes a command that judges run once for each of several targets.
func letTargetsTakeTurns(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t := turnOf(cmd)
		if len(t.several) == 0 {
			return run(cmd, args)
		}
		claimed, mistake := claimedPaths{}, error(nil)
		t.forEachTarget(cmd, args, func(err error) {
			if mistake = cmp.Or(mistake, err); mistake == nil {
				mistake = t.rehearse(cmd, args, claimed)
			}
		})
		if t.announce(cmd); mistake != nil {
			t.forEachTarget(cmd, args, func(error) { t.supersedeReports(cmd, mistake) })
			return mistake
		}
		return t.takeTurns(cmd, args, run)
	}
}

// forEachTarget gives the flags each target's values in turn, and tells visit what went wrong in that.
func (t *turn) forEachTarget(cmd *cobra.Command, args []string, visit func(error)) {
	for _, t.target = range t.several {
		restore := snapshot(cmd.Flags())
		t.report, t.urlOmitted = nil, false
		nameOutputs(cmd.Flags(), t.target, func(flag *pflag.Flag) bool { return flag.Changed })
		visit(t.fill(cmd, args))
		restore()
	}
}

// snapshot returns a function that puts the flags back as they are now.
func snapshot(flags *pflag.FlagSet) (restore func()) {
	var undo []func()
	flags.VisitAll(func(flag *pflag.Flag) {
		changed, source, text := flag.Changed, flag.Annotations[sourceAnnotation], flag.Value.String()
		list, isList := flag.Value.(pflag.SliceValue)
		var items []string
		if isList {
			items = list.GetSlice()
		}
		undo = append(undo, func() { // a flag takes back a value that it has had
			if isList {
				_ = list.Replace(items)
			} else if flag.Value.String() != text {
				_ = flag.Value.Set(text)
			}
			if flag.Changed = changed; source == nil {
				delete(flag.Annotations, sourceAnnotation)
			}
		})
	})
	return func() {
		for _, step := range undo {
			step()
		}
	}
}

// rehearse finds a target's mistakes before any target is sent an event.
func (t *turn) rehearse(cmd *cobra.Command, args []string, claimed claimedPaths) error {
	if _, err := t.withURL(cmd, args); err != nil {
		return err
	}
	if to := cmd.Flags().Lookup("to"); to != nil && to.Value.String() == "" {
		return lang.Errorf("the target %s has no url; add one to the settings", t.target)
	}
	for _, flag := range outputFlags(cmd.Flags()) {
		file := reportFile{flag: flag.Name, path: flag.Value.String()}
		switch {
		case file.path == "-" && (flag.Name == "json" || flag.Name == "markdown"): // these can follow one another
		case file.path == "-":
			return lang.Errorf("stdout takes one target's --%s; name a file, or pass one --target", flag.Name)
		case flag.Name == "out": // storm makes its folders
			if err := claimed.claim(file.path, flagOf(t.target, flag.Name)); err != nil {
				return err
			}
		default:
			if err := file.check(cmd, claimed, t.target); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeTurns runs the command for each target, and ends as the worst of them did.
func (t *turn) takeTurns(cmd *cobra.Command, args []string, run func(*cobra.Command, []string) error) (worst error) {
	var runs []*reports.Report
	var console io.Writer
	t.forEachTarget(cmd, args, func(err error) {
		if err = cmp.Or(err, cmd.Context().Err()); err == nil {
			err = run(cmd, args)
		}
		switch {
		case errors.Is(err, errAtFault):
			worst = cmp.Or(worst, err)
		case err != nil:
			t.supersedeReports(cmd, err)
			printError(cmd, lang.Errorf("%s: %w", t.target, err))
			worst = errAlreadyTold
		}
		if runs = append(runs, t.report); t.report != nil {
			console = t.console
			fmt.Fprintln(console)
		}
	})
	if console != nil {
		_ = reports.WriteTargets(console, t.several, runs, terminalFor(console)) // each report is already out
	}
	return worst
}
