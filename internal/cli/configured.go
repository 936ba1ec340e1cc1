package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Configured returns what paydrill check would judge if it were run here with no argument, and
// sends nothing. There is no target if neither a variable nor a settings file speaks of one.
// Their databases stay open until ctx ends.
func Configured(ctx context.Context) (targets []gotarget.Configured, _ lang.Language, _ error) {
	var said strings.Builder
	root, t := rootCommand(), &turn{file: &settings.File{}}
	t.collect = func(target gotarget.Configured) { targets = append(targets, target) }
	root.SetArgs([]string{"check", "--json=", "--junit=", "--html=", "--markdown="}) // the caller has reports of its own
	root.SetOut(&said)
	root.SetErr(&said)
	check, _, _ := root.Find([]string{"check"}) // it is there
	check.RunE = t.onlyWithATarget(check.RunE)
	_, err := root.ExecuteContextC(context.WithValue(ctx, turnKey{}, t))
	if err == nil {
		return targets, languageOf(check), nil
	}
	if !errors.Is(err, errAlreadyTold) {
		printError(check, err)
	}
	return nil, "", errors.New(strings.TrimSpace(said.String()))
}

// onlyWithATarget takes half a target for a mistake, so that it never turns into a run with none.
func (t *turn) onlyWithATarget(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		url, err := t.withURL(cmd, nil)
		file := cmp.Or(cmd.Flag("config").Value.String(), t.found.path, "none")
		switch {
		case len(t.several) > 0 || len(url) > 0 || err != nil:
			return run(cmd, nil)
		case file != "none" || cmd.Flag("provider").Changed:
			return lang.Errorf("the receiver's URL is missing; set PAYDRILL_URL, or url in the settings")
		}
		return nil
	}
}

func (f *checkFlags) handOver(cmd *cobra.Command, config judge.Config, collect func(gotarget.Configured)) error {
	if f.dryRun {
		return lang.Errorf("%s is set, so nothing was sent; to list the specs, use Ginkgo's own --dry-run instead", flagAndSource(cmd.Flag("dry-run")))
	}
	config.Language = languageOf(cmd)
	terms := gotarget.Terms{Strict: f.report.strict, RequireObserved: f.report.requireObserved}
	terms.Waivers, terms.Waivable = waiversFor(cmd, config.Provider)
	collect(gotarget.Configured{Name: turnOf(cmd).target, Config: config, Terms: terms})
	return nil
}
