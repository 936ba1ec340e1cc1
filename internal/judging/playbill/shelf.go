package playbill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// Shelf is where scenarios come from.
type Shelf struct {
	// BuiltIn holds NAME.yaml for each built-in scenario.
	BuiltIn fs.FS
	// ReadFile reads one of the user's, or stdin for "-".
	ReadFile func(path string) ([]byte, error)
}

// Names lists the built-in scenarios.
func (s Shelf) Names() []string {
	names, _ := fs.Glob(s.BuiltIn, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

// Text returns a built-in scenario's file.
func (s Shelf) Text(typed string) ([]byte, error) {
	name, ok := yamlfile.Match(typed, s.Names())
	if !ok {
		return nil, suggest.Unknown(lang.T("scenario"), typed, s.Names())
	}
	return fs.ReadFile(s.BuiltIn, name+".yaml")
}

// Read takes files, folders of them, and built-in names. With none, it reads every built-in one.
// Scenarios that share a name are numbered.
func (s Shelf) Read(names []string) ([]*scenariofile.Scenario, error) {
	everyBuiltIn := len(names) == 0
	if everyBuiltIn {
		names = s.Names()
	}
	var all []*scenariofile.Scenario
	taken := map[string]bool{}
	for _, name := range names {
		paths, read := []string{name}, s.Text
		if !everyBuiltIn && isPath(name) {
			var err error
			if paths, err = filesAt(name); err != nil {
				return nil, err
			}
			read = s.ReadFile
		}
		for _, path := range paths {
			scenario, err := parse(path, read)
			if err != nil {
				return nil, err
			}
			for base, n := scenario.Name, 2; taken[scenario.Name]; n++ {
				scenario.Name = fmt.Sprintf("%s-%d", base, n)
			}
			all, taken[scenario.Name] = append(all, scenario), true
		}
	}
	return all, nil
}

func isPath(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, fs.ErrNotExist) || name == "-" || strings.ContainsAny(name, `./\`)
}

func parse(path string, read func(string) ([]byte, error)) (*scenariofile.Scenario, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	if path == "-" {
		path = "stdin"
	}
	return scenariofile.Parse(path, text)
}

// filesAt returns a folder's YAML files, or else the path itself.
func filesAt(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}, nil //nolint:nilerr // reading it as a file says what is wrong
	}
	var paths []string
	for _, entry := range entries {
		if ending := strings.ToLower(filepath.Ext(entry.Name())); ending == ".yaml" || ending == ".yml" {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, lang.Errorf("the folder %s holds no .yaml file", path)
	}
	return paths, nil
}
