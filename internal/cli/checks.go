package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/scenarios"
)

// listedCheck is one row of `paydrill checks`.
type listedCheck struct {
	Provider string        `json:"provider"`
	ID       string        `json:"id"`
	Level    dialect.Level `json:"level"`
	Title    string        `json:"title"`
	Rule     string        `json:"rule"`
	Sends    string        `json:"sends"`
	Fix      string        `json:"fix"`
	Needs    []judge.Need  `json:"needs"`
}

func checksCommand() *cobra.Command {
	var provider providerFlag
	var jsonFile string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "checks [GLOB]",
		Short: "List the checks, and the rules behind them",
		Long:  "Lists each check's id, level and title, and the flag that it needs, if any. A GLOB narrows the list, and shows each rule in full.",
		Example: `  paydrill checks --provider rivopay
  paydrill checks 'duplicate/*' --provider bolivar`,
		Args: needs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			language := languageOf(cmd)
			chosen := providers.All()
			if provider.name != "" {
				one, err := provider.load(cmd)
				if err != nil {
					return err
				}
				chosen = []*dialect.Provider{one}
			}
			glob := cmp.Or(append(args, "*")...)
			rows := listChecks(chosen, glob, language)
			switch {
			case len(rows) == 0:
				return lang.Errorf("%q matches no check; paydrill checks lists them", glob)
			case jsonFile != "":
				return writeJSONFile(cmd, jsonFile, map[string]any{"schema": 1, "checks": rows})
			}
			return printChecks(cmd.OutOrStdout(), rows, verbose || len(args) > 0, language)
		},
	}
	provider.register(cmd)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show each rule in full")
	cmd.Flags().StringVar(&jsonFile, "json", "", "write the list as JSON to this `file`, or - for stdout")
	return cmd
}

func listChecks(chosen []*dialect.Provider, glob string, language lang.Language) []listedCheck {
	var rows []listedCheck
	for _, provider := range chosen {
		for _, check := range scenarios.Catalogue(provider, false) {
			if dialect.MatchCheck(glob, check.ID) {
				rows = append(rows, listedCheck{
					Provider: provider.Name, ID: check.ID, Level: check.Level, Needs: append([]judge.Need{}, check.Needs...),
					Title: check.Title.In(language), Rule: lang.Join(" ", check.Rule, check.Leniency).In(language),
					Sends: check.Sends.In(language), Fix: check.Fix.In(language),
				})
			}
		}
	}
	return rows
}

func printChecks(out io.Writer, rows []listedCheck, full bool, language lang.Language) error {
	var table [][]string
	line := func(cells ...string) { table = append(table, cells) }
	for i, row := range rows {
		if i == 0 || row.Provider != rows[i-1].Provider {
			line()
			line(row.Provider)
		}
		needs := ""
		if len(row.Needs) > 0 {
			needs = "  " + fmt.Sprint(row.Needs)
		}
		if !full {
			line("  "+row.ID, string(row.Level), row.Title+needs)
			continue
		}
		line()
		line(fmt.Sprintf("  %s (%s): %s%s", row.ID, row.Level, row.Title, needs))
		line("    "+lang.T("Rule").In(language), row.Rule)
		line("    "+lang.T("Sends").In(language), row.Sends)
		line("    "+lang.T("Fix").In(language), row.Fix)
	}
	return printTable(out, table[min(1, len(table)):])
}

func writeJSONFile(cmd *cobra.Command, path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(cmd, path, append(text, '\n'))
}
