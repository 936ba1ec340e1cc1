package settings

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/reports"
)

// Level is one part of a file that speaks to a command.
type Level struct {
	// OfTarget says that it is the target's own, and not shared by all targets.
	OfTarget bool
	Waivers  []reports.Waiver

	section section
	// withheld is a key that is there for other commands.
	withheld string
}

// Levels returns what the file says to a command, strongest first: the target's keys before the
// shared ones and, within each, those under the command's name before the rest. The target may be "".
func (f *File) Levels(cmd *cobra.Command, target string) []Level {
	return append(levels(f.targets[target], cmd, true), levels(f.top, cmd, false)...)
}

func levels(outer section, cmd *cobra.Command, ofTarget bool) []Level {
	var path []string
	for c := cmd; c.HasParent(); c = c.Parent() {
		path = append(path, c.Name())
	}
	found := []Level{{OfTarget: ofTarget, Waivers: outer.waivers, section: outer}}
	if !Judges(cmd) {
		found[0].withheld = "json" // a list or an explanation must not replace the saved run
	}
	for _, name := range slices.Backward(path) {
		outer = outer.commands[name]
		found = append(found, Level{OfTarget: ofTarget, Waivers: outer.waivers, section: outer})
	}
	slices.Reverse(found)
	return found
}

// Values returns what the level gives a flag, and the place that says so, or "" if it gives nothing.
func (l Level) Values(flag *pflag.Flag, env Environment) (values []string, place string, err error) {
	key := flag.Name
	if key == "to" && l.section.values[key].IsZero() {
		key = URLKey
	}
	value := l.section.values[key]
	if _, isCommand := l.section.commands[key]; value.IsZero() || isCommand || key == l.withheld {
		return nil, "", nil
	}
	if values, err = texts(value, []*pflag.Flag{flag}); err != nil {
		return nil, "", err
	}
	for i := range values {
		var unset error
		if values[i], unset = env.resolve(values[i], flag, value.File); unset != nil {
			err = cmp.Or(err, value.Errorf("%s: %w", value.Key, unset))
		}
	}
	return values, value.String(), err
}
