package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

type initFlags struct {
	provider        providerFlag
	secretFile, out string
	schema          bool
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [URL]",
		Short: "Write a commented " + settingsFile + ", so that paydrill check needs no flags",
		Long: `Writes the settings for a receiver: its URL and provider, and samples of a probe, reports and a waiver.
A provider with several rails gets a target for each. An existing file is never replaced.`,
		Example: `  paydrill init http://localhost:3000/webhook --provider bolivar
  paydrill init --provider rivopay`,
		Args:              needs(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	f.provider.register(cmd)
	flags := cmd.Flags()
	_ = flags.MarkHidden("var") // a profile is only named here
	flags.StringVar(&f.secretFile, "secret-file", "", "the `file` that will hold the secret")
	flags.StringVar(&f.out, "out", settingsFile, "the `file` to write, or - for stdout")
	flags.BoolVar(&f.schema, "schema", false, "print the JSON Schema of the settings instead, for editors")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if f.schema {
		return writeFile(cmd, "-", settings.Schema(cmd.Root()))
	}
	starter, err := f.starter(cmd, args)
	if err != nil {
		return err
	}
	text, err := starter.Text()
	if err != nil {
		return err
	}
	if f.out == "-" {
		return writeFile(cmd, f.out, text)
	}
	if err := writeNewProfile(f.out, text); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(f.nextStep(starter)))
	return err
}

func (f *initFlags) starter(cmd *cobra.Command, args []string) (settings.Starter, error) {
	starter := settings.Starter{URL: "http://localhost:3000/webhook", SecretFile: f.secretFile, Expires: time.Now().AddDate(0, 1, 0)}
	if len(args) > 0 {
		if _, err := sender.ParseURL(args[0]); err != nil {
			return starter, err
		}
		starter.URL = args[0]
	}
	if f.provider.name == "" {
		f.provider.name = providers.Names()[0]
	}
	provider, err := f.provider.load(cmd)
	if err != nil {
		return starter, err
	}
	starter.Provider, starter.NeedsSecret = f.provider.name, !provider.PublishesKeys()
	if len(provider.Rails) > 1 {
		starter.Rails = provider.Rails
	}
	return starter, nil
}

func (f *initFlags) nextStep(starter settings.Starter) string {
	var words []string
	if starter.NeedsSecret && starter.SecretFile == "" {
		for _, rail := range starter.Rails {
			words = append(words, settings.SecretVariable(rail)+"=…")
		}
		if len(words) == 0 {
			words = append(words, "PAYDRILL_SECRET=…")
		}
	}
	words = append(words, "paydrill check")
	if f.out != settingsFile {
		words = append(words, "--config", sender.Command(f.out))
	}
	return fmt.Sprintf("Wrote %s, for %s at %s. Edit it if yours differs, and then run:\n  %s",
		f.out, starter.Provider, redact.New(starter.URL, nil).Typed(starter.URL), strings.Join(words, " "))
}
