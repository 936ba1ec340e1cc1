package suite

import (
	"context"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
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
	var run *gotarget.Run
	running := false
	finish := func(ctx context.Context) {
		if !running {
			return
		}
		whole, trouble := run.Finish(ctx)
		*report, running = *whole, false
		if trouble != "" {
			ginkgo.Fail(trouble)
		}
	}
	ginkgo.BeforeAll(func(ctx context.Context) {
		if now, _ := gotarget.Target(*target).IDs(scenarios.Catalogue); !slices.Equal(now, ids) {
			ginkgo.Fail("paydrill: the Target's Provider, Rail or NoKey changed after its specs were made; set them before the suite runs")
		}
		inTurn := gotarget.Target(*target)
		inTurn.Concurrency = 1
		if run, err = gotarget.Start(ctx, inTurn, scenarios.Catalogue); err != nil {
			ginkgo.Fail("paydrill: " + err.Error())
		}
		running = true
	})
	for _, id := range ids {
		ginkgo.It(id, areaLabel(id), func(ctx context.Context) {
			outcome := run.Judge(ctx, id)
			// Ginkgo overlooks an AfterAll that fails after a skipped spec, so such a last spec ends the run itself.
			if outcome.Skipped && !outcome.Failed && id == ids[len(ids)-1] {
				finish(ctx)
			}
			switch {
			case outcome.Failed:
				ginkgo.Fail(outcome.Message)
			case outcome.Skipped:
				ginkgo.Skip(outcome.Message)
			case outcome.Message != "":
				ginkgo.AddReportEntry("paydrill", outcome.Message)
			}
		})
	}
	ginkgo.AfterAll(finish)
}

func areaLabel(id string) ginkgo.Labels { return ginkgo.Label(reports.Check{ID: id}.Area()) }
