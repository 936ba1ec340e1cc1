package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
)

// turn is what the command line has read, and the target whose values its flags now hold.
type turn struct {
	file  *settings.File
	found foundSettings
	// languageKnown says that --lang was given, or that the settings have had their say.
	languageKnown bool
	// inputs are the files that no output may replace.
	inputs []fs.FileInfo
	// several are the targets that take turns, if there are more than one.
	several []string

	target     string
	urlOmitted bool

	// report and console are what the turn delivered, and where it showed that.
	report  *reports.Report
	console io.Writer

	// collect, if it is set, gets each target that check would have judged.
	collect func(gotarget.Configured)
}

type turnKey struct{}

func turnOf(cmd *cobra.Command) *turn {
	if t, ok := cmd.Context().Value(turnKey{}).(*turn); ok {
		return t
	}
	return &turn{file: &settings.File{}}
}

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
		return lang.Errorf("only check, run and storm take several targets, each at its own url; pass one --target: %s", lang.Or(names...))
	case len(names) > 1:
		t.several = names
	}
	return nil
}

func (t *turn) namedTargets(cmd *cobra.Command) (names []string, _ error) {
	typed, _ := cmd.Flags().GetStringSlice("target") // every command inherits it
	for _, name := range typed {
		known, ok := yamlfile.Match(name, t.file.Targets)
		switch {
		case len(t.file.Targets) == 0:
			return nil, lang.Errorf("--target takes the name of a target in %s, and there is none; give a URL as an argument, or see paydrill init --help", settingsFile)
		case !ok:
			return nil, suggest.Unknown(lang.T("target"), name, t.file.Targets)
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
