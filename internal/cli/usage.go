package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return lang.Errorf("%w; see %s --help", wordInvalidValue(err), cmd.CommandPath())
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return suggest.Unknown(lang.T("flag"), "--"+unknown.GetSpecifiedName(), names)
}

// wordInvalidValue says what pflag says of a bad value, in a way that lets its cause be translated.
func wordInvalidValue(err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	name := "--" + invalid.GetFlag().Name
	if short := invalid.GetFlag().Shorthand; short != "" {
		name = "-" + short + ", " + name
	}
	return lang.Errorf("invalid argument %q for %q flag: %w", invalid.GetValue(), name, invalid.Unwrap())
}

// needs is cobra.RangeArgs with an error that shows the command's usage and first example.
func needs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= least && len(args) <= most {
			return nil
		}
		problem := lang.T("too many arguments")
		if len(args) < least {
			problem = lang.T("an argument is missing")
		}
		example, _, _ := strings.Cut(cmd.Example, "\n")
		usage := lang.Join(" ", lang.Raw(cmd.Parent().CommandPath()), lang.Prose(cmd.Use), lang.T("[flags]"))
		return lang.Errorf("%s\n  usage:   %s\n  example: %s", problem, usage, strings.TrimSpace(example))
	}
}
