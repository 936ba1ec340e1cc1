package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/scenarios"
)

// TestCataloguePage also pins the ids, which are promised never to change.
func TestCataloguePage(t *testing.T) {
	var checks []judge.Check
	levels := map[string][]string{}
	for column, name := range everyProvider {
		provider, _ := providers.Named(name)
		seen := map[string]bool{}
		catalogue := scenarios.Catalogue(provider, false)
		if provider.UnsignedBeforeKey {
			catalogue = append(catalogue, slices.DeleteFunc(scenarios.Catalogue(provider, true), func(c judge.Check) bool { return c.ID != "signature/no-key" })...)
		}
		for _, check := range catalogue {
			NewWithT(t).Expect(seen).NotTo(HaveKey(check.ID))
			seen[check.ID] = true
			if levels[check.ID] == nil {
				levels[check.ID], checks = make([]string, len(everyProvider)), append(checks, check)
			}
			levels[check.ID][column] = string(check.Level)
		}
	}
	page := "# The catalogue\n\nEvery check, with its level for each provider; an empty cell means that it does not apply.\n" +
		"[Checks](../checks.md) says how they are judged, and `paydrill checks GLOB --provider P` gives each rule and fix in full.\n" +
		"A test writes this page: `PAYDRILL_UPDATE=1 go test ./scenarios`.\n"
	for _, area := range []string{"accept", "signature", "freshness", "duplicate", "order", "money", "keys", "confirm", "crash", "timing"} {
		page += fmt.Sprintf("\n## %s\n\n| Id | The receiver | Needs | %s |\n|---|---|---|%s\n", area, strings.Join(everyProvider, " | "), strings.Repeat("---|", len(everyProvider)))
		for _, check := range checks {
			if strings.HasPrefix(check.ID, area+"/") {
				needs := ""
				for _, need := range check.Needs {
					needs += "`" + string(need) + "` "
				}
				page += fmt.Sprintf("| `%s` | %s | %s| %s |\n", check.ID, check.Title, needs, strings.Join(levels[check.ID], " | "))
			}
		}
	}
	testenv.Generated(t, "docs/contributing/catalogue.md", page)
}

// The stand-in is what --dry-run counts against, so it has to pass for every provider and profile.
func TestTheStandInPassesForEveryProvider(t *testing.T) {
	testenv.Slow(t)
	all := providers.All()
	together(t, len(all), func(i int) string { return all[i].Name }, func(t *testing.T, i int) {
		g := NewWithT(t)
		key, err := all[i].Scheme.NewKey()
		g.Expect(err).NotTo(HaveOccurred())
		config := judge.Config{Provider: all[i], Secret: key.Secret, KeyDir: keyDir, Listen: "unused", Probe: rehearsal.New(rehearsal.Config{}).Probe}
		report, sent, err := rehearsal.Run(t.Context(), config, scenarios.Catalogue(all[i], false))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(unpassed(report)).To(BeEmpty())
		g.Expect(sent).To(BeNumerically(">", len(report.Checks)))
	})
}
