package reports_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

func TestEveryFormShowsTheStatementTheLessonsAndTheCaveats(t *testing.T) {
	report := runOf(reports.Pass, reports.Fail)
	report.Checks[1].Statement = &reports.Statement{Currency: "MXN", Moved: "70.00", Booked: "20.00", Difference: "-50.00"}
	report.Learned, report.Caveats = []string{"A paid order reads as pagado."}, []string{"The balance was assumed to be in cents."}
	saved, err := reports.Parse([]byte(written(t, report.WriteJSON)))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for form, text := range map[string]string{
		"terminal": onTerminal(t, saved, reports.Terminal{}), "HTML": written(t, saved.WriteHTML), "Markdown": written(t, saved.WriteMarkdown),
		"JUnit": written(t, saved.WriteJUnit), "annotations": written(t, saved.WriteAnnotations),
	} {
		NewWithT(t).Expect(text).To(And(
			MatchRegexp(`(?s)Provider moved.*70\.00 MXN.*App booked.*20\.00 MXN.*Difference.*-50\.00 MXN`),
			ContainSubstring(report.Learned[0]), ContainSubstring(report.Caveats[0])), form)
	}
}
