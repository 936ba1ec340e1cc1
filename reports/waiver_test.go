package reports_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

func TestWaivers(t *testing.T) {
	for name, test := range map[string]struct {
		command, check, expires string
		was, becomes            reports.Status
		problem                 string
	}{
		"excuses a failure":         {"check", "area/a", "2027-06-01", reports.Fail, reports.Waived, ""},
		"excuses a warning":         {"check", "area/a", "2027-06-01", reports.Warn, reports.Waived, ""},
		"holds on its last day":     {"check", "area/a", "2027-01-31", reports.Fail, reports.Waived, ""},
		"expires":                   {"check", "area/a", "2027-01-30", reports.Fail, reports.Fail, "expired on 2027-01-30"},
		"expires unused":            {"check", "area/a", "2027-01-30", reports.Skip, reports.Skip, "expired"},
		"is no longer needed":       {"check", "area/a", "2027-06-01", reports.Pass, reports.Pass, "passes now"},
		"outlives a lucky storm":    {"storm", "area/a", "2027-06-01", reports.Pass, reports.Pass, ""},
		"waits for a probe":         {"check", "area/a", "2027-06-01", reports.Unobserved, reports.Unobserved, ""},
		"is for a check not in it":  {"run", "other/check", "2027-06-01", reports.Pass, reports.Pass, ""},
		"is misspelt":               {"check", "other/chek", "2027-06-01", reports.Pass, reports.Pass, "Did you mean other/check?"},
		"has no date":               {"check", "area/a", "", reports.Fail, reports.Fail, "needs an expiry date"},
		"would excuse the full run": {"check", "accept/valid-event", "2027-06-01", reports.Pass, reports.Pass, "cannot be waived"},
	} {
		t.Run(name, func(t *testing.T) {
			g, report := NewWithT(t), runOf(test.was)
			report.Command, report.Strict, report.StartedAt = test.command, true, time.Date(2027, 1, 31, 23, 59, 59, 0, time.UTC)
			report.Waive([]reports.Waiver{{Check: test.check, Reason: "soon", Expires: test.expires}}, []string{"other/check", "accept/valid-event"})
			g.Expect(report.Checks[0].Status).To(Equal(test.becomes))
			g.Expect(report.AtFault()).To(Equal(test.problem != ""))
			if test.problem != "" {
				g.Expect(report.WaiverProblems).To(ConsistOf(ContainSubstring(test.problem)))
			}
		})
	}
}
