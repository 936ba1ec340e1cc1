package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	rivalsAnnotation = "paydrill-rivals"
	// sourceAnnotation marks a flag that did not come from the command line.
	sourceAnnotation = "paydrill-source"
)

// layer offers values for a flag, and names where they came from. With no source, it offers nothing.
type layer func(flag *pflag.Flag) (values []string, source string, err error)

func variableFor(flag *pflag.Flag) string {
	return "PAYDRILL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

func takesCommand(flag *pflag.Flag) bool {
	placeholder, _ := pflag.UnquoteUsage(flag)
	return placeholder == "command"
}

func environment(flag *pflag.Flag) ([]string, string, error) {
	name := variableFor(flag)
	value := os.Getenv(name)
	switch {
	case value == "":
		return nil, "", nil
	case flag.Value.Type() == "stringArray":
		return strings.Split(strings.TrimSpace(value), "\n"), name, nil
	}
	return []string{value}, name, nil
}

// fillFrom sets each flag that is still unset, unless an earlier layer chose one of its rivals.
func fillFrom(flags *pflag.FlagSet, offer layer) error {
	var open []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) {
		taken := flag.Changed || slices.ContainsFunc(flag.Annotations[rivalsAnnotation], func(name string) bool { return given(flags.Lookup(name)) })
		if !taken && flag.Name != "help" && flag.Name != "version" {
			open = append(open, flag)
		}
	})
	var mistake error
	for _, flag := range open {
		mistake = cmp.Or(mistake, fillOne(flags, flag, offer))
	}
	return cmp.Or(mistake, checkRivals(flags))
}

func fillOne(flags *pflag.FlagSet, flag *pflag.Flag, offer layer) error {
	values, source, err := offer(flag)
	if err != nil || source == "" {
		return err
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		_ = list.Replace(nil) // a list that an earlier target set would add to its default
	}
	for _, value := range values {
		if err := flags.Set(flag.Name, value); err != nil {
			return lang.Errorf("%s: %w", source, wordInvalidValue(err))
		}
	}
	flag.Changed = true // an empty list, too, outranks the layers below
	return flags.SetAnnotation(flag.Name, sourceAnnotation, []string{source})
}

// rivals marks flags of which at most one may be given.
func rivals(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, rivalsAnnotation, names) // the caller has just defined it
	}
}

func given(flag *pflag.Flag) bool { return flag.Changed && flag.Value.String() != flag.DefValue }

// flagAndSource names a flag and, unless it was typed, where it came from.
func flagAndSource(flag *pflag.Flag) lang.Text {
	if source := flag.Annotations[sourceAnnotation]; source != nil {
		return lang.T("--%s (from %s)", flag.Name, source[0])
	}
	return lang.Raw("--" + flag.Name)
}

func checkRivals(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		for _, rival := range flag.Annotations[rivalsAnnotation] {
			if rival != flag.Name && given(flags.Lookup(rival)) && given(flag) {
				err = lang.Errorf("%s and %s cannot be used together; keep one", flagAndSource(flags.Lookup(rival)), flagAndSource(flag))
			}
		}
	})
	return err
}

// typedFlag reports whether a flag was given on the command line.
func typedFlag(flag *pflag.Flag) bool {
	return flag.Changed && flag.Annotations[sourceAnnotation] == nil
}
