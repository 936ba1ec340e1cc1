package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/provider/dialect"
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
	}
}

// fillFlags gives the flags that the command line left out their values from the environment,
// and then from the settings.
func fillFlags(cmd *cobra.Command, args []string) (err error) {
	if err := fillFrom(cmd.Flags(), environment); err != nil || !settings.Reads(cmd) {
		return err
	}
	turn := turnOf(cmd)
	if turn.file == nil {
		if turn.file, err = readSettings(cmd); err != nil {
			return err
		}
		if err := turn.chooseTarget(cmd, args); err != nil {
			return err
		}
	}
	if settings.Judges(cmd) && turn.several {
		nameOutputs(cmd.Flags(), turn.target, func(flag *pflag.Flag) bool { return flag.Changed })
	}
	for _, level := range turn.file.Levels(cmd, turn.target) {
		if err := fillFromLevel(cmd, level, turn); err != nil {
			return err
		}
	}
	if turn.claimed != nil {
		return turn.rehearse(cmd, args)
	}
	return nil
}

// fillFromLevel keeps the targets' reports apart even when they are run one by one.
func fillFromLevel(cmd *cobra.Command, level settings.Level, turn *turn) error {
	offer, filled := settingsLayer(level), map[*pflag.Flag]bool{}
	err := fillFrom(cmd.Flags(), func(flag *pflag.Flag) ([]string, string, error) {
		filled[flag] = true
		return offer(flag)
	})
	if settings.Judges(cmd) && !level.OfTarget && turn.target != "" && len(turn.file.Targets) > 1 {
		nameOutputs(cmd.Flags(), turn.target, func(flag *pflag.Flag) bool { return filled[flag] })
	}
	return err
}

func settingsLayer(level settings.Level) layer {
	home, _ := os.UserHomeDir() // without one, ~ is an ordinary name
	return func(flag *pflag.Flag) ([]string, string, error) {
		return level.Values(flag, settings.Environment{Getenv: os.Getenv, Home: home})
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
			return nil, fmt.Errorf("there are both %s; keep one, or choose with --config", strings.Join(found, " and "))
		}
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
		layers = append(layers, settingsLayer(level))
	}
	for _, offer := range layers {
		if values, _, err := offer(settings.URLFlag()); err != nil || len(values) > 0 {
			t.urlOmitted = true
			return append(values, args...), err
		}
	}
	switch {
	case t.target != "":
		return nil, fmt.Errorf("the target %s has no url; add one to the settings, or give it as an argument", t.target)
	case len(t.file.Targets) > 0:
		return nil, fmt.Errorf("%s takes one target; give a URL, or pass --target and choose from: %s", cmd.Name(), strings.Join(t.file.Targets, ", "))
	}
	return args, nil
}

// waive applies the settings' waivers to a report on the user's receiver.
func waive(cmd *cobra.Command, report *reports.Report, provider *dialect.Provider) {
	turn := turnOf(cmd)
	var waivers []reports.Waiver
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
	report.Waive(waivers, known)
}
