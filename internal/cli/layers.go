package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	rivalsAnnotation = "paydrill-rivals"
	// sourceAnnotation marks a flag that did not come from the command line.
	sourceAnnotation = "paydrill-source"
)

// layer offers values for a flag, and names where they came from.
type layer func(flag *pflag.Flag) (values []string, source string)

// fillFlags gives the flags that the command line left out their values from the environment.
func fillFlags(cmd *cobra.Command, _ []string) error {
	return fillFrom(cmd.Flags(), environment)
}

func environment(flag *pflag.Flag) ([]string, string) {
	name := "PAYDRILL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	value := os.Getenv(name)
	switch {
	case value == "":
		return nil, ""
	case flag.Value.Type() == "stringArray":
		return strings.Split(strings.TrimSpace(value), "\n"), name
	}
	return []string{value}, name
}

// fillFrom sets each flag that is still unset, unless an earlier layer chose one of its rivals.
func fillFrom(flags *pflag.FlagSet, offer layer) error {
	var open []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) {
		taken := flag.Changed || slices.ContainsFunc(flag.Annotations[rivalsAnnotation], flags.Changed)
		if !taken && flag.Name != "help" && flag.Name != "version" {
			open = append(open, flag)
		}
	})
	for _, flag := range open {
		values, source := offer(flag)
		for _, value := range values {
			if err := flags.Set(flag.Name, value); err != nil {
				return fmt.Errorf("%s: %w", source, err)
			}
			_ = flags.SetAnnotation(flag.Name, sourceAnnotation, []string{source}) // the flag exists
		}
	}
	return checkRivals(flags)
}

// rivals marks flags of which at most one may be given.
func rivals(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, rivalsAnnotation, names) // the caller has just defined it
	}
}

func checkRivals(flags *pflag.FlagSet) (err error) {
	given := func(name string) bool {
		flag := flags.Lookup(name)
		return flag.Changed && flag.Value.String() != flag.DefValue
	}
	flags.Visit(func(flag *pflag.Flag) {
		for _, rival := range flag.Annotations[rivalsAnnotation] {
			if rival != flag.Name && given(rival) && given(flag.Name) {
				err = fmt.Errorf("--%s and --%s cannot be used together; keep one", rival, flag.Name)
			}
		}
	})
	return err
}

// typedFlag reports whether a flag was given on the command line.
func typedFlag(flag *pflag.Flag) bool {
	return flag.Changed && flag.Annotations[sourceAnnotation] == nil
}
