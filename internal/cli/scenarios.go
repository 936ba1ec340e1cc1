package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/playbill"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/lang"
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
			text, err := scenarioShelf(cmd).Text(args[0])
			if err != nil {
				return err
			}
			return writeFile(cmd, "-", text)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a scenario file, for editors")
	return cmd
}

func scenarioShelf(cmd *cobra.Command) playbill.Shelf {
	return playbill.Shelf{BuiltIn: stories.FS(), ReadFile: func(path string) ([]byte, error) {
		return readFile(cmd, path, yamlfile.MaxSize, textfile.Text)
	}}
}

func builtInScenarioNames() []string { return playbill.Shelf{BuiltIn: stories.FS()}.Names() }

func listScenarios(cmd *cobra.Command) error {
	language := languageOf(cmd)
	all, err := scenarioShelf(cmd).Read(nil)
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
