// Package specs lets Ginkgo drive a run of the checks, for package suite and for the conformance suite.
package specs

import (
	"context"

	"github.com/onsi/ginkgo/v2"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/reports"
)

// Around starts a run before the first spec of an Ordered container, and finishes it after the last.
// It returns the body of a spec: a broken rule fails it, a warning is a report entry, and a check
// that is unobserved is skipped.
func Around(start func(context.Context) (*gotarget.Run, error), finished func(*reports.Report)) (judge func(ctx context.Context, id string)) {
	var run *gotarget.Run
	ginkgo.BeforeAll(func(ctx context.Context) {
		var err error
		if run, err = start(ctx); err != nil {
			ginkgo.Fail("paydrill: " + err.Error())
		}
	})
	ginkgo.AfterAll(func(ctx context.Context) {
		if run == nil {
			return
		}
		report, trouble := run.Finish(ctx)
		if finished(report); trouble != "" {
			ginkgo.Fail(trouble)
		}
	})
	return func(ctx context.Context, id string) {
		ginkgo.GinkgoHelper()
		switch outcome := run.Judge(ctx, id); {
		case outcome.Failed:
			ginkgo.Fail(outcome.Message)
		case outcome.Skipped:
			// Ginkgo overlooks an AfterAll that fails after a skip, and a clean-up runs later than that.
			ginkgo.DeferCleanup(func() { ginkgo.Skip(outcome.Message) })
		case outcome.Message != "":
			ginkgo.AddReportEntry("paydrill", outcome.Message)
		}
	}
}
