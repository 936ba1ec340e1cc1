package storm

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// caught says under which rule a defect must show, in how many steps, and where else it may.
type caught struct {
	provider string
	defect   reference.Defect
	rule     string
	steps    int
	also     []string
}

func defectsCaught() []caught {
	repeats := []string{ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleOtherIDHeader}
	all := []caught{
		{"bolivar", reference.DedupesOnBody, ruleOnceRetry, 2, repeats},
		{"bolivar", reference.DedupesOnHeader, ruleOtherIDHeader, 2, nil},
		{"alibanca", reference.DedupesOnPayment, ruleAfterUnknown, 3, nil},
		{"alibanca", reference.LastWriteWins, ruleLateUnknown, 2, nil},
		{"alibanca", reference.UnknownIsFinal, ruleAfterUnknown, 3, nil},
		{"alibanca", reference.NeverRefetchesKeys, ruleRotation, 2, nil},
		{"bolivar", reference.DropsOnLookupFailure, ruleLookupFails, 2, nil},
		{"bolivar", reference.SkipsMissingSignature, ruleUnsigned, 1, nil},
		{"rivopay", reference.ActsThenRefuses, ruleWrongKey, 1, []string{ruleUnsigned}},
		{"rivopay", reference.IgnoresPayouts, "accept/payout.completed", 1, nil},
	}
	for _, provider := range []string{"bolivar", "rivopay", "alibanca"} {
		all = append(all,
			caught{provider, reference.ConflictOnDuplicate, ruleAcknowledged, 2, nil},
			caught{provider, reference.NoDedupe, ruleOnceRepeat, 2, repeats},
			caught{provider, reference.RemembersLastOnly, ruleOnceLater, 3, repeats},
			caught{provider, reference.ChecksThenInserts, ruleOnceConcurrent, 1, nil},
			caught{provider, reference.MarksSeenBeforeVerifying, ruleForgeryFirst, 2, nil},
		)
	}
	for _, provider := range []string{"bolivar", "rivopay"} {
		all = append(all,
			caught{provider, reference.DedupesOnPayment, ruleReversal, 2, nil},
			caught{provider, reference.LastWriteWins, ruleLateSettlement, 2, nil},
			caught{provider, reference.ReversalForgetsSeen, ruleOnceLater, 3, repeats},
			caught{provider, reference.RepeatWedgesPayment, ruleReversal, 3, []string{ruleLateSettlement}},
		)
	}
	return all
}

func (c caught) rig(t testing.TB) *rig {
	r := newRig(t, reference.Config{Provider: c.provider, Defects: []reference.Defect{c.defect}})
	r.options.Payments = wave
	if c.defect == reference.NeverRefetchesKeys {
		r.config.KeyRefreshWait = time.Second
	}
	return r
}

func TestDefectsAreCaughtAndShrunk(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	cases := map[string]caught{}
	for _, c := range defectsCaught() {
		cases[c.provider+"/"+string(c.defect)] = c
	}
	sideBySide(t, cases, func(t *testing.T, c caught) {
		g := NewWithT(t)
		r := c.rig(t)
		storm, report := r.run()
		g.Expect(report.Error).To(BeEmpty())
		found := broken(report)
		g.Expect(found).To(HaveKey(c.rule))
		for rule, check := range found {
			g.Expect(append(slices.Clone(c.also), c.rule)).To(ContainElement(rule), "%+v", check)
		}
		f := storm.findingOf(c.rule)
		g.Expect(f.shrunk).To(BeTrue())
		g.Expect(len(f.shown.steps)).To(BeNumerically("<=", c.steps), "%v", f.shown.steps)

		written := storm.Scenarios(report)
		at := slices.IndexFunc(written, func(scenario *scenariofile.Scenario) bool { return scenario.Check == c.rule })
		text, err := written[at].YAML()
		g.Expect(err).NotTo(HaveOccurred())
		for range 2 { // the receiver remembers the first run
			g.Expect(r.replay(text).Status).To(Equal(found[c.rule].Status), "%s", text)
		}
		g.Expect(newRig(t, reference.Config{Provider: c.provider}).replay(text).Status).To(Equal(reports.Pass), "%s", text)
	})
}

func TestCheckMissesTheDefectsOfThreeSteps(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, defect := range []reference.Defect{reference.ReversalForgetsSeen, reference.RepeatWedgesPayment} {
		t.Run(string(defect), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			r := caught{provider: "bolivar", defect: defect}.rig(t)
			checks, err := judge.Start(t.Context(), r.config, scenarios.Catalogue(r.config.Provider, false))
			g.Expect(err).NotTo(HaveOccurred())
			r.receiver.SetAPIBase(checks.API.URL)
			report := checks.Run(t.Context())
			g.Expect(slices.Collect(maps.Keys(broken(report)))).To(BeEmpty())
			g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
		})
	}
}

// BenchmarkStorm times a default storm, shrinking included, beside one that finds nothing.
func BenchmarkStorm(b *testing.B) {
	for _, defect := range []reference.Defect{"", reference.NoDedupe, reference.LastWriteWins, reference.RepeatWedgesPayment} {
		name, receiver := "correct", reference.Config{Provider: "bolivar"}
		if defect != "" {
			name, receiver.Defects = string(defect), []reference.Defect{defect}
		}
		b.Run(name, func(b *testing.B) {
			r := newRig(b, receiver)
			r.config.Settle = judge.DefaultSettle
			for b.Loop() {
				if _, report := r.run(); report.Error != "" || (len(broken(report)) == 0) != (defect == "") {
					b.Fatal("the storm's verdict is wrong: ", report.Error)
				}
			}
		})
	}
}
