package reports_test

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

func TestColourChangesNothingButColour(t *testing.T) {
	coloured := onTerminal(t, sample(t), reports.Terminal{Colour: true, Width: 80})
	NewWithT(t).Expect(coloured).To(ContainSubstring("\x1b["))
	NewWithT(t).Expect(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "")).To(Equal(onTerminal(t, sample(t), reports.Terminal{Width: 80})))
}

func TestOnlyCommandsGoPastTheWidth(t *testing.T) {
	for line := range strings.Lines(onTerminal(t, sample(t), reports.Terminal{Width: 80})) {
		if !strings.Contains(line, "--only ") {
			NewWithT(t).Expect(utf8.RuneCountInString(line)).To(BeNumerically("<=", 81), line)
		}
	}
}

func TestSkipsAreCountedAndNotListed(t *testing.T) {
	g, report := NewWithT(t), sample(t)
	report.Checks = report.Checks[:1]
	report.Checks[0].Status = reports.Fail
	for i := range 90 {
		report.Checks = append(report.Checks, reports.Check{ID: "signature/" + strings.Repeat("x", i+1), Status: reports.Skip, Finding: "Refused."})
	}
	text := onTerminal(t, report, reports.Terminal{})
	g.Expect(text).To(ContainSubstring("- 90 skipped  Refused.\n    Checks  signature (90)\n"))
	g.Expect(text).To(HaveSuffix("The receiver did not take a valid event.\n"))
	g.Expect(text).NotTo(Or(ContainSubstring("signature/x"), ContainSubstring("Review by hand")))
	g.Expect(onTerminal(t, report, reports.Terminal{Verbose: true})).To(And(ContainSubstring("signature/xxx"), ContainSubstring("Review by hand")))
}

func TestARunThatJudgedNothingHasOnlyItsError(t *testing.T) {
	report := runOf(reports.Skip, reports.Skip)
	report.Error = "nothing is listening"
	NewWithT(t).Expect(onTerminal(t, report, reports.Terminal{OmitError: true})).To(BeEmpty())
	NewWithT(t).Expect(onTerminal(t, report, reports.Terminal{})).To(And(ContainSubstring("nothing is listening"), ContainSubstring("INCOMPLETE")))
}

func TestSpanishCountsAgreeInNumber(t *testing.T) {
	report := runOf(reports.Pass, reports.Pass, reports.Fail)
	report.Lang = "es"
	NewWithT(t).Expect(onTerminal(t, report, reports.Terminal{})).To(ContainSubstring("✗ FALLIDA  2 aprobadas, 1 fallida"))
}

func TestTargetsAreSummedUp(t *testing.T) {
	NewWithT(t).Expect(written(t, func(w io.Writer) error {
		return reports.WriteTargets(w, []string{"down", "nequi"}, []*reports.Report{nil, runOf(reports.Pass)}, reports.Terminal{})
	})).To(Equal("Targets\n  down   ! NOT TESTED\n  nequi  ✓ PASS  1 passed\n"))
}
