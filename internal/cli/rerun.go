package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// rerunLine returns the command as it was typed, without the named flags or those that write
// files, and with no secret in it. What came from the environment or the settings will again.
func rerunLine(cmd *cobra.Command, config judge.Config, args []string, without ...string) string {
	redactor := config.Redactor()
	words := []string{cmd.CommandPath()}
	turn := turnOf(cmd)
	if turn.urlOmitted && len(args) > 0 && args[0] == config.URL {
		args = args[1:]
	}
	for _, arg := range args {
		words = append(words, sender.Command(redactor.Typed(arg)))
	}
	if turn.target != "" {
		words = append(words, "--target", sender.Command(turn.target))
	}
	without = append(without, "target", "json", "junit", "html", "markdown", "out", "seed")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || flag.Annotations[sourceAnnotation] != nil || slices.Contains(without, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, rerunFlag(flag, value, redactor))
		}
	})
	return strings.Join(words, " ")
}

func rerunFlag(flag *pflag.Flag, value string, redactor *redact.Redactor) string {
	name := "--" + flag.Name
	switch {
	case flag.Value.Type() == "bool":
		return strings.TrimSuffix(name+"="+value, "=true")
	case strings.HasSuffix(flag.Name, "secret"):
		return name + ` "$` + variableFor(flag) + `"`
	case takesCommand(flag) && redact.Outline(value) != value, flag.Name == databaseFlag && holdsPassword(value),
		flag.Name == "prepare-body": // a cart may hold a token
		return name + ` "${` + variableFor(flag) + `:?}"`
	case flag.Name == databaseFlag, strings.HasSuffix(flag.Name, "-sql"): // a short password may be a word of these too
		return name + " " + sender.Command(value)
	case strings.HasSuffix(flag.Name, "url"):
		value = redact.New(value, nil).Typed(value)
	case strings.HasSuffix(flag.Name, "header"):
		header, _, _ := strings.Cut(value, ":")
		return name + " " + sender.Command(header+": "+redact.Mask)
	}
	return name + " " + sender.Command(redactor.Typed(value))
}
