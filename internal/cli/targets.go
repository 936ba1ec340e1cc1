package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
)

// turn is one execution of the command line, for at most one target. Flags hold one target's
// values, so several targets take a turn each.
type turn struct {
	file   *settings.File
	target string
	// several says that other targets take their turns in this process.
	several    bool
	urlOmitted bool
	// claimed is set for a rehearsal, which finds every target's mistakes before any is sent an event.
	claimed claimedPaths

	// report and console are what the turn delivered, and where it showed that.
	report  *reports.Report
	console io.Writer
}

type turnKey struct{}

func turnOf(cmd *cobra.Command) *turn {
	if t, ok := cmd.Context().Value(turnKey{}).(*turn); ok {
		return t
	}
	return &turn{file: &settings.File{}}
}

// severalTargets ends the first turn, which only found out that there are these.
type severalTargets []string

func (s severalTargets) Error() string { return "several targets: " + strings.Join(s, ", ") }

var errRehearsed = errors.New("rehearsed")

func (t *turn) chooseTarget(cmd *cobra.Command, args []string) error {
	names, err := t.namedTargets(cmd)
	if err != nil {
		return err
	}
	to := cmd.Flags().Lookup("to")
	hasURL := to != nil && to.Changed || settings.URLIsArgument(cmd) && !omitsURL(cmd, args)
	if len(names) == 0 && (len(t.file.Targets) == 1 || settings.Judges(cmd) && !hasURL) {
		names = t.file.Targets
	}
	switch {
	case len(names) == 1:
		t.target = names[0]
	case len(names) > 1 && (hasURL || !settings.Judges(cmd)):
		return fmt.Errorf("only check, run and storm take several targets, each at its own url; pass one --target: %s", strings.Join(names, " or "))
	case len(names) > 1:
		return severalTargets(names)
	}
	return nil
}

func (t *turn) namedTargets(cmd *cobra.Command) (names []string, _ error) {
	typed, _ := cmd.Flags().GetStringSlice("target") // every command inherits it
	for _, name := range typed {
		known, ok := yamlfile.Match(name, t.file.Targets)
		switch {
		case len(t.file.Targets) == 0:
			return nil, fmt.Errorf("--target takes the name of a target in %s, and there is none; give a URL as an argument, or see paydrill init --help", settingsFile)
		case !ok:
			return nil, suggest.Unknown("target", name, t.file.Targets)
		case !slices.Contains(names, known):
			names = append(names, known)
		}
	}
	return names, nil
}

// outputFlags name the files that check, run and storm write.
func outputFlags(flags *pflag.FlagSet) (found []*pflag.Flag) {
	for _, name := range []string{"json", "junit", "html", "markdown", "out"} {
		if flag := flags.Lookup(name); flag != nil && flag.Value.String() != "" {
			found = append(found, flag)
		}
	}
	return found
}

// nameOutputs turns report.xml into report.nequi.xml, and the folder found/ into found/nequi/.
func nameOutputs(flags *pflag.FlagSet, target string, shared func(*pflag.Flag) bool) {
	for _, flag := range outputFlags(flags) {
		path := flag.Value.String()
		info, err := os.Stat(path)
		switch {
		case !shared(flag):
		case flag.Name == "out" && (err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])):
			path = filepath.Join(path, target) + string(filepath.Separator)
		case path != "-" && (err != nil || info.Mode().IsRegular()):
			path = strings.TrimSuffix(path, filepath.Ext(path)) + "." + target + filepath.Ext(path)
		}
		_ = flag.Value.Set(path) // any text is a string
	}
}

func (t *turn) rehearse(cmd *cobra.Command, args []string) error {
	if _, err := t.withURL(cmd, args); err != nil {
		return err
	}
	if to := cmd.Flags().Lookup("to"); to != nil && to.Value.String() == "" {
		return fmt.Errorf("the target %s has no url; add one to the settings", t.target)
	}
	for _, flag := range outputFlags(cmd.Flags()) {
		file := reportFile{flag: flag.Name, path: flag.Value.String()}
		switch {
		case file.path == "-" && (flag.Name == "json" || flag.Name == "markdown"): // these can follow one another
		case file.path == "-":
			return fmt.Errorf("stdout takes one target's --%s; name a file, or pass one --target", flag.Name)
		case flag.Name == "out": // storm makes its folders
			if err := t.claimed.claim(file.path, t.target+"'s --out"); err != nil {
				return err
			}
		default:
			if err := file.check(t.claimed, t.target+"'s "); err != nil {
				return err
			}
		}
	}
	return errRehearsed
}

// takeTurns executes the command line for each target, and returns the worst exit code.
func (c commandLine) takeTurns(ctx context.Context, file *settings.File, targets []string) (code int) {
	claimed := claimedPaths{}
	for _, target := range targets {
		if err := c.execute(ctx, &turn{file: file, target: target, several: true, claimed: claimed}); !errors.Is(err, errRehearsed) {
			return c.exitCode(err)
		}
	}
	runs, console := make([]*reports.Report, len(targets)), io.Writer(nil)
	for i, target := range targets {
		t := &turn{file: file, target: target, several: true}
		err := ctx.Err()
		if err == nil {
			err = c.execute(ctx, t)
		}
		if err != nil {
			code = max(code, c.exitCode(fmt.Errorf("%s: %w", target, err)))
		}
		if runs[i] = t.report; t.report != nil {
			console = t.console
			fmt.Fprintln(console)
		}
	}
	if console != nil {
		_ = reports.WriteTargets(console, targets, runs, terminalFor(console)) // each report is already out
	}
	return code
}
