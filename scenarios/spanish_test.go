package scenarios_test

import (
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/probe"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// english finds a fragment that was left inside a translated sentence.
var english = regexp.MustCompile(`(?i)(^|\s)(the|an|and|of|to|is|was|it|its|with|not|that|for|in)\s`)

func TestASpanishRunSharesNoTextWithTheEnglishOne(t *testing.T) {
	testenv.Slow(t)
	runs := []struct {
		name     string
		receiver ref.Config
		adjust   func(*rig)
	}{
		{"bolivar", ref.Config{Provider: "bolivar", Defects: []ref.Defect{ref.NeedsAmount, ref.NoDedupe, ref.ChecksPastOnly, ref.LastWriteWins, ref.CrashesOnOddSignature}}, nil},
		{"rivopay", ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.SkipsMissingSignature, ref.DedupesOnPayment, ref.AcknowledgesUnstored}}, nil},
		{"alibanca", ref.Config{Provider: "alibanca", Defects: []ref.Defect{ref.TriesEveryKey, ref.PaysAgainOnUnknown, ref.UnknownIsFinal}}, nil},
		{"a diagnosis", ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.KeyHexDecoded}}, nil},
		{"no probe", ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.VerifiesNothing}}, func(r *rig) { r.config.Probe = nil }},
		{"a broken probe", ref.Config{Provider: "rivopay"}, func(r *rig) { r.config.Probe = probe.Command("echo '<p>'", probe.DefaultPaths()) }},
	}
	together(t, len(runs), func(i int) string { return runs[i].name }, func(t *testing.T, i int) {
		g := NewWithT(t)
		runIn := func(language lang.Language) []string {
			r := newRig(t, runs[i].receiver).hurry()
			if r.config.Language = language; runs[i].adjust != nil {
				runs[i].adjust(r)
			}
			report := r.run(t)
			g.Expect(len(with(report, reports.Fail, reports.Warn)) > 0 || report.Error != "").To(BeTrue(), "the run must find something")
			return sentences(report)
		}
		inEnglish := runIn(lang.English)
		for _, text := range runIn(lang.Spanish) {
			if slices.Contains(inEnglish, text) || english.MatchString(text) {
				t.Errorf("English in a Spanish report: %s", text)
			}
		}
	})
}

func sentences(report *reports.Report) []string {
	all := slices.Concat(report.Notes, report.ReviewByHand, []string{report.Error})
	for _, check := range report.Checks {
		all = slices.Concat(all, check.Story, []string{check.Title, check.Rule, check.Finding, check.Fix})
		// These may be only an event's name or a status, which read the same in both.
		for _, text := range []string{check.Sent, check.Expected, check.Got} {
			if english.MatchString(text) {
				all = append(all, text)
			}
		}
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}
