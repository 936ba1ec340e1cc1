package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/scenarios/stories"
)

func scenariosCommand() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use:   "scenarios [NAME]",
		Short: "List the built-in scenarios, or print one to start your own from",
		Example: `  paydrill scenarios
  paydrill scenarios timeout-then-duplicate > ticket.yaml
  paydrill scenarios --schema > scenario.schema.json`,
		Args:      needs(0, 1),
		ValidArgs: builtInScenarioNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case schema:
				return writeFile(cmd, "-", scenariofile.Schema())
			case len(args) == 0:
				return listScenarios(cmd)
			}
			text, err := builtInScenario(args[0])
			if err != nil {
				return err
			}
			return writeFile(cmd, "-", text)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a scenario file, for editors")
	addLanguageFlag(cmd)
	return cmd
}

func builtInScenarioNames() []string {
	names, _ := fs.Glob(stories.FS(), "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func builtInScenario(typed string) ([]byte, error) {
	name, ok := yamlfile.Match(typed, builtInScenarioNames())
	if !ok {
		return nil, suggest.Unknown("scenario", typed, builtInScenarioNames())
	}
	return fs.ReadFile(stories.FS(), name+".yaml")
}

func listScenarios(cmd *cobra.Command) error {
	language, err := languageOf(cmd)
	if err != nil {
		return err
	}
	all, err := readScenarios(cmd, nil)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, scenario := range all {
		rows = append(rows, []string{scenario.Name, cmp.Or(scenario.Provider, lang.T("any").In(language)), lang.Prose(scenario.Title).In(language)})
	}
	hint := lang.T("Play one with `paydrill run NAME`, and add --to URL for your own receiver.").In(language)
	return printTable(cmd.OutOrStdout(), append(rows, nil, []string{hint}))
}

// readScenarios reads files, folders of them, and built-in names. With none, it reads every built-in one.
func readScenarios(cmd *cobra.Command, args []string) ([]*scenariofile.Scenario, error) {
	var all []*scenariofile.Scenario
	add := func(path string, text []byte, err error) error {
		if err != nil {
			return err
		}
		scenario, err := scenariofile.Parse(path, text)
		if err != nil {
			return err
		}
		for base, n := scenario.Name, 2; slices.ContainsFunc(all, func(s *scenariofile.Scenario) bool { return s.Name == scenario.Name }); n++ {
			scenario.Name = fmt.Sprintf("%s-%d", base, n)
		}
		all = append(all, scenario)
		return nil
	}
	names, builtIn := args, len(args) == 0
	if builtIn {
		names = builtInScenarioNames()
	}
	for _, name := range names {
		if _, err := os.Stat(name); builtIn || errors.Is(err, fs.ErrNotExist) && name != "-" && !strings.ContainsAny(name, `./\`) {
			text, err := builtInScenario(name)
			if err := add(name, text, err); err != nil {
				return nil, err
			}
			continue
		}
		paths, err := scenarioFiles(name)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			text, err := readFile(cmd, path, yamlfile.MaxSize, textfile.Text)
			if path == "-" {
				path = "stdin"
			}
			if err := add(path, text, err); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// scenarioFiles returns a folder's YAML files, or else the path itself.
func scenarioFiles(path string) ([]string, error) {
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
		return nil, fmt.Errorf("the folder %s holds no .yaml file", path)
	}
	return paths, nil
}
