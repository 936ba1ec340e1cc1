package reports_test

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

func TestCompare(t *testing.T) {
	for _, test := range []struct {
		before, after *reports.Report
		worse         bool
		says          string
	}{
		{runOf(reports.Fail), runOf(reports.Fail), false, "No check changed its status."},
		{runOf(reports.Pass), runOf(reports.Fail), true, "Newly broken\n  • area/a: PASS → FAIL. finding fail"},
		{runOf(reports.Pass), runOf(reports.Warn), true, "Newly broken"},
		{runOf(reports.Warn), runOf(reports.Fail), true, "Newly broken"},
		{runOf(), runOf(reports.Fail), true, "absent → FAIL"},
		{runOf(reports.Fail), runOf(reports.Warn), false, "Other changes"},
		{runOf(reports.Fail), runOf(reports.Waived), false, "Other changes"},
		{runOf(reports.Fail), runOf(reports.Pass), false, "Mended\n  • area/a: FAIL → PASS"},
		{runOf(reports.Fail), runOf(reports.Unobserved), false, "No longer judged\n  • area/a"},
		{runOf(reports.Pass), runOf(), false, "No longer judged\n  • area/a"},
	} {
		comparison := reports.Compare(test.before, test.after)
		NewWithT(t).Expect(written(t, func(w io.Writer) error { return comparison.WriteTerminal(w, reports.Terminal{}) })).To(ContainSubstring(test.says))
		NewWithT(t).Expect(comparison.Worse()).To(Equal(test.worse), test.says)
	}
}
