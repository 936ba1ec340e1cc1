package suite

import (
	"context"
	"errors"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/specs"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// Describe adds an Ordered container to your suite, with one spec for each check, named by its id
// and labelled with its area. A broken rule fails its spec, a warning is a report entry, and a check
// that is unobserved is skipped. Decorators such as Label and Serial go on the container.
//
// The target's Provider, Rail, Events and NoKey decide which specs there are, so set them before the suite
// runs. The other fields are read as the first spec starts: a BeforeSuite or a BeforeAll may set them.
// Inside an Ordered container of your own, give that one ContinueOnFailure to see every finding.
//
// The report is empty until the last spec has run.
func Describe(text string, target *scenarios.Target, decorators ...any) *reports.Report {
	ginkgo.GinkgoHelper()
	report := new(reports.Report)
	ginkgo.Describe(text, append(slices.Clip(decorators), func() {
		order := []any{ginkgo.Ordered}
		// Ginkgo allows ContinueOnFailure only on the outermost Ordered container.
		if !ginkgo.CurrentTreeConstructionNodeReport().IsInOrderedContainer {
			order = append(order, ginkgo.ContinueOnFailure)
		}
		ginkgo.Describe("", append(order, func() { targetSpecs(target, report) })...)
	})...)
	return report
}

func targetSpecs(target *scenarios.Target, report *reports.Report) {
	ids, err := gotarget.Target(*target).IDs(scenarios.Catalogue)
	if err != nil {
		ginkgo.It("has a target", func() { ginkgo.Fail("paydrill: " + err.Error()) })
		return
	}
	judge := specs.Around(func(ctx context.Context) (*gotarget.Run, error) {
		if now, _ := gotarget.Target(*target).IDs(scenarios.Catalogue); !slices.Equal(now, ids) {
			return nil, errors.New("the Target's Provider, Rail or NoKey changed after its specs were made; set them before the suite runs")
		}
		inTurn := gotarget.Target(*target)
		inTurn.Concurrency = 1
		return gotarget.Start(ctx, inTurn, scenarios.Catalogue)
	}, func(whole *reports.Report) { *report = *whole })
	for _, id := range ids {
		ginkgo.It(id, areaLabel(id), func(ctx context.Context) { judge(ctx, id) })
	}
}

func areaLabel(id string) ginkgo.Labels { return ginkgo.Label(reports.Check{ID: id}.Area()) }
