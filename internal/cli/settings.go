package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

const settingsFile = "paydrill.yaml"

func registerSettings(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.String("config", "", "read the settings from this `file`, or none (default "+settingsFile+", if it is there)")
	flags.StringSlice("target", nil, "use the settings' target with this `name` (default: check, run and storm take each in turn)")
	// It fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("target", func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if file, err := readSettings(cmd); err == nil {
			names = file.Targets
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	for _, cmd := range root.Commands() {
		if settings.URLIsArgument(cmd) {
			letURLBeOmitted(cmd)
		}
		if settings.Judges(cmd) {
			letTargetsTakeTurns(cmd)
		}
	}
}

// fillFlags gives the flags that the command line left out their values from the environment,
// and then from the settings.
func fillFlags(cmd *cobra.Command, args []string) error {
	if cmd.Name() == "help" || cmd.Name() == cobra.ShellCompRequestCmd {
		translateHelp(cmd)
		return nil
	}
	if err := cmp.Or(fillFrom(cmd.Flags(), environment), checkLanguage(cmd)); err != nil || !settings.Reads(cmd) {
		return err
	}
	t := turnOf(cmd)
	file, err := readSettings(cmd)
	if err != nil {
		t.languageKnown = true
		return err
	}
	t.file = file
	t.takeLanguage(cmd, file)
	if err := t.chooseTarget(cmd, args); err != nil || len(t.several) > 0 {
		return err
	}
	defer t.announce(cmd)
	return t.fill(cmd, args)
}

// fill gives the flags the present target's settings. It goes on past a mistake, so that the
// paths of the reports are known even then.
func (t *turn) fill(cmd *cobra.Command, args []string) (err error) {
	for _, level := range t.file.Levels(cmd, t.target) {
		err = cmp.Or(err, fillFromLevel(cmd, level, t))
	}
	_, _ = t.withURL(cmd, args) // only to note its variables; the command reports a missing URL
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if t.found.note(flag); !takesCommand(flag) || flag.Value.String() == "" {
			return
		}
		for word := range strings.FieldsSeq(flag.Value.String()) {
			t.noteInput(os.Stat(strings.Trim(word, `'"`)))
		}
		if missing := probe.CheckShell(); missing != nil && err == nil {
			err = lang.Errorf("%s: %w", flagAndSource(flag), missing)
		}
	})
	if flag := cmd.Flag(databaseFlag); flag != nil {
		address, _ := appdb.ParseAddress(flag.Value.String()) // opening it says what is wrong
		t.noteInput(os.Stat(address.Path()))
	}
	return cmp.Or(err, checkLanguage(cmd))
}

// fillFromLevel keeps the targets' reports apart even when they are run one by one.
func fillFromLevel(cmd *cobra.Command, level settings.Level, turn *turn) error {
	offer, filled := turn.settingsLayer(level), map[*pflag.Flag]bool{}
	err := fillFrom(cmd.Flags(), func(flag *pflag.Flag) ([]string, string, error) {
		filled[flag] = true
		return offer(flag)
	})
	if settings.Judges(cmd) && !level.OfTarget && turn.target != "" && len(turn.file.Targets) > 1 {
		nameOutputs(cmd.Flags(), turn.target, func(flag *pflag.Flag) bool { return filled[flag] })
	}
	return err
}

func (t *turn) settingsLayer(level settings.Level) layer {
	home, _ := os.UserHomeDir() // without one, ~ is an ordinary name
	getenv := func(name string) string {
		addOnce(&t.found.variables, name)
		return os.Getenv(name)
	}
	return func(flag *pflag.Flag) ([]string, string, error) {
		values, source, err := level.Values(flag, settings.Environment{Getenv: getenv, Home: home})
		t.found.used = t.found.used || source != ""
		return values, source, err
	}
}

func readSettings(cmd *cobra.Command) (*settings.File, error) {
	path := cmd.Flag("config").Value.String()
	if path == "" {
		var found []string
		for _, name := range []string{settingsFile, "paydrill.yml"} {
			if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				found, path = append(found, name), name
			}
		}
		if len(found) > 1 {
			return nil, lang.Errorf("there are both %s; keep one, or choose with --config", lang.And(found...))
		}
		turnOf(cmd).found.path = path
	}
	if path == "" || path == "none" {
		return &settings.File{}, nil
	}
	text, err := readFile(cmd, path, yamlfile.MaxSize, textfile.Text)
	if err != nil {
		return nil, err
	}
	return settings.Parse(path, text, cmd.Root())
}

// letURLBeOmitted makes a command take its first argument from PAYDRILL_URL or the settings.
func letURLBeOmitted(cmd *cobra.Command) {
	check, run := cmd.Args, cmd.RunE
	cmd.Args = cobra.ArbitraryArgs // cobra would count them before the settings are read
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if args, err = turnOf(cmd).withURL(cmd, args); err != nil {
			return err
		}
		if err := check(cmd, args); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

// omitsURL tells `send settled` from `send localhost:3000`.
func omitsURL(cmd *cobra.Command, args []string) bool {
	most := len(strings.Fields(cmd.Use)) - 1
	return settings.URLIsArgument(cmd) && (len(args) == 0 || len(args) < most && !strings.ContainsAny(args[0], ":/"))
}

func (t *turn) withURL(cmd *cobra.Command, args []string) ([]string, error) {
	if !omitsURL(cmd, args) {
		return args, nil
	}
	layers := []layer{environment}
	for _, level := range t.file.Levels(cmd, t.target) {
		layers = append(layers, t.settingsLayer(level))
	}
	for _, offer := range layers {
		if values, _, err := offer(settings.URLFlag()); err != nil || len(values) > 0 {
			t.urlOmitted = true
			return append(values, args...), err
		}
	}
	switch {
	case t.target != "":
		return nil, lang.Errorf("the target %s has no url; add one to the settings, or give it as an argument", t.target)
	case len(t.file.Targets) > 0:
		return nil, lang.Errorf("%s takes one target; give a URL, or pass --target and choose from: %s", cmd.Name(), strings.Join(t.file.Targets, ", "))
	}
	return args, nil
}

// waive applies the settings' waivers to a report on the user's receiver.
func waive(cmd *cobra.Command, report *reports.Report, provider *dialect.Provider) {
	report.Waive(waiversFor(cmd, provider))
}

// waiversFor returns the settings' waivers, and the ids that they may name.
func waiversFor(cmd *cobra.Command, provider *dialect.Provider) (waivers []reports.Waiver, known []string) {
	turn := turnOf(cmd)
	seen, known := map[string]bool{}, checkIDsFor(provider)
	for _, check := range scenarios.Catalogue(provider, true) {
		known = append(known, check.ID)
	}
	for _, level := range turn.file.Levels(cmd, turn.target) {
		for _, waiver := range level.Waivers {
			if !seen[waiver.Check] { // the strongest level's stands
				seen[waiver.Check], waivers = true, append(waivers, waiver)
			}
			if strings.HasPrefix(waiver.Check, "scenario/") { // users name these, and each run plays only some
				known = append(known, waiver.Check)
			}
		}
	}
	return waivers, known
}
