package reports_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// sample is a saved run of schema 1, with a check of each status. Its file must never change.
func sample(t testing.TB) *reports.Report {
	t.Helper()
	text, err := os.ReadFile("testdata/run-v1.json")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	report, err := reports.Parse(text)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report
}

func checkOf(report *reports.Report, id string) *reports.Check {
	return &report.Checks[slices.IndexFunc(report.Checks, func(check reports.Check) bool { return check.ID == id })]
}

// runOf is a concluded run of the checks area/a, area/b and so on.
func runOf(statuses ...reports.Status) *reports.Report {
	report := &reports.Report{Schema: reports.Schema, Command: "check", Provider: "bolivar"}
	for i, status := range statuses {
		report.Checks = append(report.Checks, reports.Check{ID: "area/" + string(rune('a'+i)), Status: status, Finding: "finding " + string(status)})
	}
	report.Conclude()
	return report
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	NewWithT(t).Expect(write(&out)).To(Succeed())
	return out.String()
}

func onTerminal(t testing.TB, report *reports.Report, options reports.Terminal) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.WriteTerminal(w, options) })
}

func TestASavedRunOfSchema1IsReadWhole(t *testing.T) {
	g, report := NewWithT(t), sample(t)
	g.Expect(written(t, report.WriteJSON)).To(MatchJSON(testenv.Page(t, "reports/testdata/run-v1.json")))
	g.Expect(report.Verdict).To(Equal(reports.VerdictFail))
	g.Expect(checkOf(report, "freshness/future").Waiver.Expires).To(Equal("2027-01-31"))
	g.Expect(string(checkOf(report, "duplicate/once-retry").Exchanges[1].Request.Body)).To(ContainSubstring(`"attempt":2`))
}

func TestEachFormOfTheSample(t *testing.T) {
	report := sample(t)
	for name, text := range map[string]string{
		"run.txt": onTerminal(t, report, reports.Terminal{Width: 100}), "run.md": written(t, report.WriteMarkdown),
		"run.xml": written(t, report.WriteJUnit), "annotations.txt": written(t, report.WriteAnnotations),
	} {
		testenv.Generated(t, "reports/testdata/"+name, text)
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                        "it is empty",
		"paydrill check\n{}":         "line 1 is not valid JSON",
		"{\n\"schema\": 1,":          "line 2 is not valid JSON",
		`{"schema":2,"checks":"?"}`:  "upgrade paydrill",
		`{"schema":1,"requests":[]}`: "it is not a report",
		`[]`:                         "it is not a report",
		`{"schema":1,"seed":"1"}`:    "seed cannot be a JSON string",
		`{"schema":1,"verdict":"pass","checks":[{"id":"a/b","status":"ok"}]}`: `"a/b" has the status "ok"`,
	} {
		_, err := reports.Parse([]byte(text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

func TestAnEditedVerdictIsNotBelieved(t *testing.T) {
	report, err := reports.Parse([]byte(`{"schema":1,"verdict":"pass","later":true,"checks":[{"id":"a/b","status":"fail"}]}`))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(report.Verdict).To(Equal(reports.VerdictFail))
}

func FuzzWhatParsesCanBeWritten(f *testing.F) {
	f.Add([]byte(`{"schema":1,"verdict":"pass","checks":[]}`))
	f.Add([]byte(`{"schema":1,"verdict":"x","error":"e","checks":[{"status":"waived","exchanges":[{}]},{"status":"fail"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		report, err := reports.Parse(text)
		if err != nil {
			return
		}
		onTerminal(t, report, reports.Terminal{Width: 40, Verbose: true})
		for _, write := range []func(io.Writer) error{report.WriteHTML, report.WriteMarkdown, report.WriteAnnotations, reports.Compare(report, runOf()).WriteMarkdown} {
			written(t, write)
		}
		readJUnit(t, written(t, report.WriteJUnit))
		_, err = reports.Parse(bytes.TrimSpace([]byte(written(t, report.WriteJSON))))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	})
}

// A pipeline must not be red by its exit code and green by its test tab, or the other way round.
func TestEveryFormAgreesOnWhetherTheRunFails(t *testing.T) {
	for _, status := range []reports.Status{reports.Pass, reports.Fail, reports.Warn, reports.Waived, reports.Unobserved, reports.Skip} {
		for flags := range 8 {
			g, report := NewWithT(t), runOf(reports.Pass, status)
			report.Strict, report.RequireObserved = flags&1 != 0, flags&2 != 0
			if flags&4 != 0 {
				report.Waive([]reports.Waiver{{Check: "no/such"}}, nil)
			}
			want := flags&4 != 0 || status == reports.Fail || report.Strict && status == reports.Warn ||
				report.RequireObserved && (status == reports.Unobserved || status == reports.Skip)
			g.Expect([]bool{
				report.AtFault(),
				strings.Contains(written(t, report.WriteJUnit), "<failure"),
				strings.Contains(written(t, report.WriteAnnotations), "::error"),
				strings.HasPrefix(written(t, report.WriteMarkdown), "## ❌"),
				strings.Contains(written(t, report.WriteHTML), `id="verdict" class="fail"`),
				strings.Contains(onTerminal(t, report, reports.Terminal{}), "✗ FAIL  "),
			}).To(HaveEach(want), "%s with flags %03b", status, flags)
		}
	}
}
