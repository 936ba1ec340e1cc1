package scenarios

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// Check judges a receiver as paydrill check does. The report's AtFault says whether it fails.
// An error means that it could not be tested; if the run had begun, the report so far comes with it.
func Check(ctx context.Context, target Target) (*reports.Report, error) {
	target.Concurrency = cmp.Or(target.Concurrency, judge.DefaultConcurrency)
	run, err := gotarget.Start(ctx, gotarget.Target(target), Catalogue)
	if err != nil {
		return nil, err
	}
	for _, id := range run.IDs() {
		run.Judge(ctx, id)
	}
	report, _ := run.Finish(ctx)
	if report.Error != "" {
		return report, lang.Errorf("%s", report.Error)
	}
	return report, nil
}

// Test is Check with one subtest for each check, named by its id. A broken rule fails its subtest,
// a warning is logged, and a check that is unobserved is skipped. What go test -run leaves out is not sent.
func Test(t *testing.T, target Target) *reports.Report {
	t.Helper()
	target.Concurrency = 1
	run, err := gotarget.Start(t.Context(), gotarget.Target(target), Catalogue)
	if err != nil {
		t.Fatal("paydrill: ", err)
	}
	defer run.Close()
	for _, id := range run.IDs() {
		t.Run(id, func(t *testing.T) {
			t.Helper()
			switch outcome := run.Judge(t.Context(), id); {
			case outcome.Failed:
				t.Error(outcome.Message)
			case outcome.Skipped:
				t.Skip(outcome.Message)
			case outcome.Message != "":
				t.Log(outcome.Message)
			}
		})
	}
	report, trouble := run.Finish(t.Context())
	for _, line := range slices.Concat(report.Learned, report.Caveats) {
		t.Log(line)
	}
	if trouble != "" {
		t.Error(trouble)
	}
	return report
}
