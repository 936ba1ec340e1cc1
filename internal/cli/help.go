package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// plainSwitch hides from pflag that a flag is a switch, which it would list as --strict[=true|false].
type plainSwitch struct{ pflag.Value }

func listSwitchesPlainly(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = plainSwitch{flag.Value}
			}
		})
		return usage(cmd)
	})
}

func translateHelpWhenShown(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		translateHelp(cmd)
		help(cmd, args)
	})
}

// translateHelp rewrites the whole tree, from es/shipped/help.yaml. No command may run after it,
// because the English placeholder in a flag's usage says what kind of value the flag takes.
func translateHelp(cmd *cobra.Command) {
	languageFromSettings(cmd)
	root, language := cmd.Root(), languageOf(cmd)
	if language == lang.English {
		return
	}
	eachHelpText(root, func(text *string) { *text = lang.Prose(*text).In(language) })
	var pairs []string
	for _, text := range cobrasWords() {
		pairs = append(pairs, text.String(), text.In(language))
	}
	root.SetOut(replacingWriter{root.OutOrStdout(), strings.NewReplacer(pairs...)})
}

func eachHelpText(cmd *cobra.Command, visit func(text *string)) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	visit(&cmd.Use)
	visit(&cmd.Short)
	visit(&cmd.Long)
	for _, group := range cmd.Groups() {
		visit(&group.Title)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { visit(&flag.Usage) })
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			eachHelpText(child, visit)
		}
	}
}

// cobrasWords are what cobra and pflag write around ours.
func cobrasWords() []lang.Text {
	return []lang.Text{
		lang.T("Usage:"), lang.T("Examples:"), lang.T("Available Commands:"), lang.T("Additional Commands:"), lang.T("Global Flags:"), lang.T("Flags:"),
		lang.T("[flags]"), lang.T("[command]"), lang.T(" (default "), lang.T("for more information about a command."), lang.T("Unknown help topic"),
	}
}

type replacingWriter struct {
	out      io.Writer
	replacer *strings.Replacer
}

func (w replacingWriter) Write(text []byte) (int, error) {
	_, err := w.replacer.WriteString(w.out, string(text))
	return len(text), err
}
