// Package settings reads paydrill.yaml. Its keys are the flags and commands of the command line
// that it is given, so a new flag needs nothing here.
package settings

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
)

// URLKey is the receiver's URL, which some commands take as an argument and others as a flag.
const URLKey = "url"

// LanguageKey is the one flag of every command that the settings may give.
const LanguageKey = "lang"

const (
	waiversKey = "waivers"
	targetsKey = "targets"
	maxTargets = 100
)

// targetName keeps a name fit to be part of a file's name. A count in it would add 7 ms to every start.
var targetName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func format() yamlfile.Format { return yamlfile.Format{Name: lang.T("settings file"), Version: 1} }

// File is a settings file. The zero value sets nothing.
type File struct {
	// Targets are the names of its targets, in order.
	Targets []string

	top     section
	targets map[string]section
}

// section is the keys on one level: the top, a target, or a command under either.
type section struct {
	values   map[string]yamlfile.Value
	commands map[string]section
	waivers  []reports.Waiver
}

// Parse reads a file, and checks every key in it against the commands under root.
func Parse(name string, text []byte, root *cobra.Command) (*File, error) {
	var keys struct {
		All map[string]yamlfile.Value `yaml:",inline"`
	}
	top, err := format().Decode(name, text, &keys)
	if err != nil {
		return nil, err
	}
	file := &File{targets: map[string]section{}}
	if file.top, err = readSection(top, root, "version", targetsKey); err != nil {
		return nil, err
	}
	return file, file.readTargets(file.top.values[targetsKey], root)
}

func (f *File) readTargets(targets yamlfile.Value, root *cobra.Command) (err error) {
	switch {
	case !targets.IsZero() && !targets.IsMapping():
		return targets.Errorf("targets takes one \"name:\" line for each target, with no dash, and that target's keys indented under it")
	case len(targets.Children()) > maxTargets:
		return targets.Errorf("there are more targets than the limit of %d", maxTargets)
	}
	for _, target := range targets.Children() {
		if !targetName.MatchString(target.Key) || utf8.RuneCountInString(target.Key) > 64 {
			return target.KeyAt.Errorf("%.80q cannot name a target; use up to 64 letters, digits, dots and dashes", target.Key)
		}
		if twin, ok := yamlfile.Match(target.Key, f.Targets); ok {
			return yamlfile.Twice(target, targets.At(twin).KeyAt)
		}
		f.Targets = append(f.Targets, target.Key)
		if f.targets[target.Key], err = readSection(target, root); err != nil {
			return err
		}
	}
	return nil
}

func readSection(from yamlfile.Value, cmd *cobra.Command, own ...string) (s section, err error) {
	if !from.IsZero() && !from.IsMapping() {
		return s, from.Errorf("%s takes \"key: value\" lines, indented under it", from.Key)
	}
	s = section{values: map[string]yamlfile.Value{}, commands: map[string]section{}}
	flags, commands := flagsUnder(cmd), commandsOf(cmd)
	keys := slices.Concat(slices.Sorted(maps.Keys(flags)), slices.Sorted(maps.Keys(commands)), own)
	if takesWaivers(flags) {
		keys = append(keys, waiversKey)
	}
	for _, value := range from.Children() {
		key, known := yamlfile.Match(value.Key, keys)
		if first, twice := s.values[key]; twice {
			return s, yamlfile.Twice(value, first.KeyAt)
		}
		s.values[key] = value
		switch {
		case !known:
			err = unknownKey(value, cmd, keys)
		case key == waiversKey:
			s.waivers, err = readWaivers(value)
		case commands[key] != nil && (flags[key] == nil || value.IsMapping()):
			s.commands[key], err = readSection(value, commands[key])
		case flags[key] != nil:
			_, err = texts(value, flags[key])
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// unknownKey lists no choices, since there are more than a hundred.
func unknownKey(value yamlfile.Value, cmd *cobra.Command, keys []string) error {
	hint, help := suggest.Hint(suggest.Nearest(value.Key, keys)), lang.Raw(cmd.CommandPath())
	if !cmd.HasParent() {
		help = lang.T("%s COMMAND", help)
	}
	return value.KeyAt.Errorf("unknown key %.60q%s; the keys are the flags that %s --help lists, without their dashes", value.Key, hint, help)
}

// Reads reports whether a command takes settings.
func Reads(cmd *cobra.Command) bool {
	for ; cmd.HasParent(); cmd = cmd.Parent() {
		if cmd.Hidden || slices.Contains([]string{"init", "help", "completion"}, cmd.Name()) {
			return false
		}
	}
	return true
}

func commandsOf(cmd *cobra.Command) map[string]*cobra.Command {
	commands := map[string]*cobra.Command{}
	for _, child := range cmd.Commands() {
		if Reads(child) {
			commands[child.Name()] = child
		}
	}
	return commands
}

// flagsUnder returns the flags of a command and of all below it, by name.
func flagsUnder(cmd *cobra.Command) map[string][]*pflag.Flag {
	flags := map[string][]*pflag.Flag{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" && flag.Name != "version" && cmd.Root().PersistentFlags().Lookup(flag.Name) == nil {
			flags[flag.Name] = []*pflag.Flag{flag}
		}
	})
	if language := cmd.Root().PersistentFlags().Lookup(LanguageKey); language != nil {
		flags[LanguageKey] = []*pflag.Flag{language}
	}
	if URLIsArgument(cmd) {
		flags[URLKey] = []*pflag.Flag{URLFlag()}
	}
	for _, child := range cmd.Commands() {
		if Reads(child) {
			for name, more := range flagsUnder(child) {
				flags[name] = append(flags[name], more...)
			}
		}
	}
	return flags
}

// URLIsArgument reports whether a command's first argument is the receiver's URL.
func URLIsArgument(cmd *cobra.Command) bool {
	words := strings.Fields(cmd.Use)
	return len(words) > 1 && words[1] == "URL" && cmd.Parent() == cmd.Root()
}

// URLFlag stands for that argument, where a flag is needed to look it up.
func URLFlag() *pflag.Flag {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String(URLKey, "", "the receiver's `URL`")
	return flags.Lookup(URLKey)
}

// Judges reports whether a command ends in a verdict: check, run and storm.
func Judges(cmd *cobra.Command) bool { return cmd.Flags().Lookup(judgingFlag) != nil }

const judgingFlag = "require-observed"

func takesWaivers(flags map[string][]*pflag.Flag) bool { return flags[judgingFlag] != nil }
