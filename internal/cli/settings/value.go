package settings

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

var (
	// variable matches ${NAME}, and $${NAME}, which stands for that text itself.
	variable    = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`)
	betweenPair = regexp.MustCompile(`: |=`)
)

// texts returns a value as it would be typed after the first of the flags that can take it.
func texts(value yamlfile.Value, flags []*pflag.Flag) (typed []string, err error) {
	if value.IsZero() {
		return nil, nil
	}
	for _, flag := range flags {
		if isList(flag) {
			typed, err = listTexts(value, flag)
		} else {
			typed = make([]string, 1)
			typed[0], err = singleText(value, flag)
		}
		if err == nil {
			break
		}
	}
	return typed, err
}

func isList(flag *pflag.Flag) bool {
	_, is := flag.Value.(pflag.SliceValue)
	return is
}

// pairSeparator is what stands between a name and a value, for a flag that takes such pairs.
func pairSeparator(flag *pflag.Flag) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	return betweenPair.FindString(placeholder)
}

// listTexts also takes "Name: value" lines for a flag of pairs, since that is how YAML reads a header.
func listTexts(value yamlfile.Value, flag *pflag.Flag) (typed []string, err error) {
	items, separator := []yamlfile.Value{value}, pairSeparator(flag)
	if value.IsList() {
		items = value.Children()
	}
	for _, item := range items {
		pairs := []yamlfile.Value{item}
		named := item.IsMapping() && separator != ""
		if named {
			pairs = item.Children()
		}
		for _, pair := range pairs {
			var text string
			if pair.IsZero() {
				return nil, pair.Errorf("an item of %s is empty; fill it in or remove it", value.Key)
			} else if err := pair.Decode(&text); err != nil {
				return nil, err
			} else if named {
				text = pair.Key + separator + text
			}
			typed = append(typed, text)
		}
	}
	return typed, nil
}

func singleText(value yamlfile.Value, flag *pflag.Flag) (string, error) {
	switch kind := flag.Value.Type(); {
	case variable.MatchString(value.Text()):
		return value.Text(), nil
	case kind == "bool":
		return decoded[bool](value)
	case kind == "duration":
		return decoded[time.Duration](value)
	case strings.HasPrefix(kind, "int"):
		return decoded[int64](value)
	case strings.HasPrefix(kind, "uint"):
		return decoded[uint64](value)
	case strings.HasPrefix(kind, "float"):
		return decoded[float64](value)
	}
	return decoded[string](value)
}

func decoded[T any](value yamlfile.Value) (string, error) {
	var read T
	err := value.Decode(&read)
	return fmt.Sprint(read), err
}

// Environment is what a file's values may refer to.
type Environment struct {
	Getenv func(name string) string
	Home   string
}

// resolve fills the variables in, and makes a path start from the file's folder.
func (e Environment) resolve(text string, flag *pflag.Flag, file string) (_ string, err error) {
	placeholder, _ := pflag.UnquoteUsage(flag)
	if placeholder == "command" { // its shell reads the variables, $PAYMENT_ID among them
		return text, nil
	}
	text = variable.ReplaceAllStringFunc(text, func(mention string) string {
		if strings.HasPrefix(mention, "$$") {
			return mention[1:]
		}
		name := strings.Trim(mention, "${}")
		if e.Getenv(name) == "" {
			err = lang.Errorf("the environment variable %s is not set", name)
		}
		return e.Getenv(name)
	})
	if placeholder == "file" || placeholder == "folder" || flag.Name == "provider" && profile.IsPath(text) {
		text = e.path(text, filepath.Dir(file))
	}
	if path, isFile := strings.CutPrefix(text, "sqlite:"); isFile && flag.Name == "db" {
		text = "sqlite:" + e.path(path, filepath.Dir(file))
	}
	return text, err
}

// path does not clean its result: a slash at the end marks a folder, and ./ a profile.
func (e Environment) path(path, folder string) string {
	path = strings.ReplaceAll(path, `\`, "/") // one file serves Windows and the pipeline
	switch {
	case strings.HasPrefix(path, "~/") && e.Home != "":
		return e.Home + path[1:]
	case path == "" || path == "-" || folder == "." || filepath.IsAbs(path) || path[0] == '/':
		return path
	}
	return folder + "/" + path
}
