package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

func registerLanguage(root *cobra.Command) {
	root.PersistentFlags().String(settings.LanguageKey, string(lang.English), "the `language` of messages, help and reports: en or es")
	completeWith(root, settings.LanguageKey, string(lang.English), string(lang.Spanish))
}

func languageFlag(cmd *cobra.Command) *pflag.Flag {
	return cmd.Root().PersistentFlags().Lookup(settings.LanguageKey)
}

// languageOf reads --lang. A bad one is English, and checkLanguage reports it.
func languageOf(cmd *cobra.Command) lang.Language {
	if language, err := lang.Parse(languageFlag(cmd).Value.String()); err == nil {
		return language
	}
	return lang.English
}

func checkLanguage(cmd *cobra.Command) error {
	_, err := lang.Parse(languageFlag(cmd).Value.String())
	return err
}

// foreseeLanguage takes --lang from the arguments or the environment before cobra starts, since
// help and usage errors come before the flags are filled.
func foreseeLanguage(root *cobra.Command, args []string) {
	root.InitDefaultHelpFlag() // or cobra would take the --lang in "--help --lang es" for the value of --help
	root.InitDefaultVersionFlag()
	flag, alone := languageFlag(root), pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.ParseErrorsAllowlist.UnknownFlags = true
	alone.SetOutput(io.Discard)
	alone.BoolP("help", "h", false, "") // pflag would stop at it
	code := alone.String(flag.Name, os.Getenv(variableFor(flag)), "")
	_ = alone.Parse(args) // cobra reports what is wrong
	if *code != "" {
		_ = flag.Value.Set(*code) // any text is a string
		turnOf(root).languageKnown = true
	}
}

// languageFromSettings is for help and usage errors, which come before the settings are read.
func languageFromSettings(cmd *cobra.Command) {
	root := cmd.Root()
	t, config := turnOf(root), root.Flag("config")
	if !config.Changed {
		_ = fillOne(root.PersistentFlags(), config, environment) // any text is a string
	}
	if t.languageKnown || config.Value.String() == "-" {
		return
	}
	if file, err := readSettings(root); err == nil { // a command that needs them says what is wrong
		t.takeLanguage(cmd, file)
	}
}

// takeLanguage gives --lang the file's shared value, until a target's own is known.
func (t *turn) takeLanguage(cmd *cobra.Command, file *settings.File) {
	flag := languageFlag(cmd)
	for _, level := range file.Levels(cmd, "") {
		if values, _, _ := level.Values(flag, settings.Environment{Getenv: os.Getenv}); len(values) == 1 && !t.languageKnown {
			_ = flag.Value.Set(values[0]) // any text is a string
			t.languageKnown = true
		}
	}
	t.languageKnown = true
}

// say words a text in the command's language, fit to print.
func say(cmd *cobra.Command, text lang.Text) string {
	return redact.Printable(text.In(languageOf(cmd)))
}

// tell prints a line of the command's result.
func tell(cmd *cobra.Command, text lang.Text) { fmt.Fprintln(cmd.OutOrStdout(), say(cmd, text)) }

// remark prints a line beside the result, on stderr.
func remark(cmd *cobra.Command, text lang.Text) { fmt.Fprintln(cmd.ErrOrStderr(), say(cmd, text)) }
