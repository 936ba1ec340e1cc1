package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

type initFlags struct {
	signer signerFlags
	probe  probeFlags
	wait   time.Duration
	out    string
	schema bool
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [URL]",
		Short: "Write " + settingsFile + ", with a probe found in the app's database, so that paydrill check needs no flags",
		Long: `Writes the settings for a receiver: its URL, its provider and the other flags given here. An existing file is never replaced.

With --db it also writes the probe. It delivers a few real events, so use a test database, and reads that database to see what they change.
Without --db nothing is sent, and a provider with several rails gets a target for each.`,
		Example: `  paydrill init http://localhost:3000/webhook --provider stripe --secret-file secret.txt --db "$DATABASE_URL" \
    --prepare-sql "INSERT INTO orders (payment_id, total, status) VALUES (:id, :amount_minor, 'pending')"
  paydrill init http://localhost:3000/webhook --provider bolivar --secret-file secret.txt --db sqlite:shop.db
  paydrill init --provider rivopay`,
		Args:              needs(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	f.signer.register(cmd)
	f.probe.register(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&f.wait, "wait", 0, "how long to wait for the receiver to come up")
	flags.StringVar(&f.out, "out", settingsFile, "the `file` to write, or - for stdout")
	flags.BoolVar(&f.schema, "schema", false, "print the JSON Schema of the settings instead, for editors")
	return cmd
}

func (f *initFlags) hasProbe() bool {
	return f.probe.url != "" || f.probe.command != "" || f.probe.database.probe != ""
}

func (f *initFlags) discovers() bool { return f.probe.database.url != "" && !f.hasProbe() }

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if f.schema {
		return writeFile(cmd, "-", settings.Schema(cmd.Root()))
	}
	language := languageOf(cmd)
	starter, unset, err := f.starter(cmd, args, language)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.out == "-" {
		out = cmd.ErrOrStderr()
	}
	if f.discovers() {
		if _, err := os.Lstat(f.out); f.out != "-" && !errors.Is(err, fs.ErrNotExist) {
			return lang.Errorf("%s is already there, so nothing was sent; remove it, or print the new settings with --out -", f.out)
		}
		found, err := f.findProbe(cmd, starter.URL, language)
		if err != nil {
			return err
		}
		if err := found.print(out); err != nil {
			return err
		}
		starter.Keys, starter.Probes = append(starter.Keys, found.keys()...), true
	}
	text, err := starter.Text(language)
	if err != nil {
		return err
	}
	if f.out == "-" {
		return writeFile(cmd, f.out, text)
	}
	if err := writeNewProfile(f.out, text); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, redact.Printable(f.nextStep(starter, unset).In(language)))
	return err
}

// starter also names the variables that its settings need, and that are not set.
func (f *initFlags) starter(cmd *cobra.Command, args []string, language lang.Language) (starter settings.Starter, unset []string, err error) {
	starter = settings.Starter{URL: "http://localhost:3000/webhook", Expires: time.Now().AddDate(0, 1, 0)}
	if len(args) > 0 {
		if _, err := sender.ParseURL(args[0]); err != nil {
			return starter, nil, err
		}
		starter.URL = args[0]
	}
	if f.discovers() && (len(args) == 0 || f.signer.provider.name == "") {
		return starter, nil, lang.Errorf("to find a probe with --db, give the receiver's URL and --provider too, since events are sent to it")
	}
	if f.signer.provider.name == "" {
		f.signer.provider.name = providers.Names()[0]
	}
	provider, err := f.signer.provider.load(cmd)
	if err != nil {
		return starter, nil, err
	}
	starter.Provider, starter.NeedsSecret = f.signer.provider.name, !provider.PublishesKeys() && !f.signer.secret.noKey
	if starter.SecretFile = cmd.Flag("secret-file").Value.String(); f.discovers() && starter.SecretFile != "" {
		starter.SecretFile = f.fromSettings(starter.SecretFile)
	}
	if len(provider.Rails) > 1 && !f.discovers() && f.signer.rail == "" {
		starter.Rails = provider.Rails
	}
	if starter.NeedsSecret && starter.SecretFile == "" {
		for _, rail := range starter.Rails {
			unset = append(unset, settings.SecretVariable(rail))
		}
		if len(unset) == 0 && (!f.discovers() || typedFlag(cmd.Flag("secret"))) {
			unset = append(unset, "PAYDRILL_SECRET")
		}
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if key, keep := f.keyFor(cmd, flag, language); keep {
			if starter.Keys = append(starter.Keys, key); len(key.Values) == 0 && typedFlag(flag) {
				unset = append(unset, variableFor(flag))
			}
			starter.Probes = starter.Probes || f.hasProbe()
		}
	})
	if f.probe.database.url != "" {
		key, password, err := f.databaseKey(language)
		starter.Keys = append(starter.Keys, key)
		return starter, append(unset, password...), err
	}
	return starter, unset, nil
}

// bareUser matches the user of a URL that has no password.
var bareUser = regexp.MustCompile(`://[^:/@\s]+@`)

// keyFor carries a flag over into the settings, unless it may hold a credential.
func (f *initFlags) keyFor(cmd *cobra.Command, flag *pflag.Flag, language lang.Language) (key settings.Key, keep bool) {
	writtenApart := slices.Contains([]string{"provider", "secret", "secret-file", databaseFlag, "out"}, flag.Name)
	inherited := cmd.InheritedFlags().Lookup(flag.Name) != nil && flag != languageFlag(cmd)
	if writtenApart || inherited || !typedFlag(flag) && !f.discovers() {
		return key, false
	}
	key = settings.Key{Name: flag.Name, Values: []string{flag.Value.String()}, HasVariables: takesCommand(flag)}
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		key.Values, key.IsList = list.GetSlice(), true
	}
	if placeholder, _ := pflag.UnquoteUsage(flag); placeholder == "file" {
		key.Values[0] = f.fromSettings(key.Values[0])
	}
	text := bareUser.ReplaceAllString(strings.Join(key.Values, " "), "://")
	if strings.HasSuffix(flag.Name, "header") || !strings.HasSuffix(flag.Name, "-sql") && redact.New("", nil).Typed(text) != text {
		key.Values, key.Comment = nil, lang.T("Set %s, which may hold a credential and so is not written here.", variableFor(flag)).In(language)
	}
	return key, true
}

func (f *initFlags) nextStep(starter settings.Starter, unset []string) lang.Text {
	var words []string
	for _, name := range unset {
		words = append(words, name+"=…")
	}
	words = append(words, "paydrill check")
	if f.out != settingsFile {
		words = append(words, "--config", sender.Command(f.out))
	}
	return lang.T("Wrote %s, for %s at %s. Edit it if yours differs, and then run:\n  %s",
		f.out, starter.Provider, redact.New(starter.URL, nil).Typed(starter.URL), strings.Join(words, " "))
}
