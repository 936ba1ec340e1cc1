// Package conformance is a Ginkgo suite of every check, to run as it is with ginkgo or go test.
//
// It judges what paydrill check would: the targets of paydrill.yaml or PAYDRILL_CONFIG, or the one
// in PAYDRILL_URL, PAYDRILL_PROVIDER, PAYDRILL_SECRET and the rest. With none, it judges the built-in
// receivers for bolivar, rivopay and alibanca.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/specs"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// describeTarget adds the tree of provider, area and rule. Before the suite runs, chosen must get
// the full text of each spec that Ginkgo's filters leave in.
func describeTarget(target gotarget.Configured, chosen map[string]bool, decorators []any) {
	config := target.Config
	checks := scenarios.Catalogue(config.Provider, config.NoKey)
	provider, labels := config.Provider.Name, Label(asLabel(config.Provider.Name))
	if target.Name != "" && target.Name != provider {
		provider, labels = fmt.Sprintf("%s (%s)", provider, target.Name), append(labels, asLabel(target.Name))
	}
	rule := func(check judge.Check) string {
		return fmt.Sprintf("%s (%s)", check.Title.In(config.Language), check.ID)
	}

	start := func(ctx context.Context) (*gotarget.Run, error) {
		var ids []string
		for _, check := range checks {
			if chosen[provider+" "+area(check)+" "+rule(check)] {
				ids = append(ids, check.ID)
			}
		}
		run, err := target.Start(ctx, scenarios.Catalogue)
		if err == nil {
			DeferCleanup(run.Close)
			err = run.Expect(ids)
		}
		if err != nil {
			return nil, errors.New(lang.OfError(err).In(config.Language))
		}
		return run, nil
	}
	Describe(provider, append(slices.Clip(decorators), labels, Ordered, ContinueOnFailure, func() {
		judgeCheck := specs.Around(start, tellCaveats)
		for _, together := range byArea(checks) {
			Describe(area(together[0]), Label(area(together[0])), func() {
				for _, check := range together {
					It(rule(check), Label(string(check.Level)), func(ctx context.Context) { judgeCheck(ctx, check.ID) })
				}
			})
		}
	})...)
}

func area(check judge.Check) string { return reports.Check{ID: check.ID}.Area() }

// byArea keeps the order in which checks must run, so an area can come more than once.
func byArea(checks []judge.Check) (groups [][]judge.Check) {
	for i, check := range checks {
		if i == 0 || area(check) != area(checks[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], check)
	}
	return groups
}

// asLabel replaces the operators of a label filter, on which Ginkgo would exit.
func asLabel(name string) string {
	return regexp.MustCompile(`[&|!,()/:\s]`).ReplaceAllString(name, "-")
}

// tellCaveats says what a green suite did not judge, which a count of skipped specs does not.
func tellCaveats(report *reports.Report) {
	if lines := slices.Concat(report.Learned, report.Caveats); len(lines) > 0 {
		AddReportEntry(report.Provider, strings.Join(lines, "\n"))
	}
}
