package storm

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/books"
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

func deliveryDefects() []caught {
	return []caught{
		{"bolivar", reference.DedupesOnBody, ruleOnceRetry, 2, nil},
		{"bolivar", reference.DedupesOnHeader, ruleOtherIDHeader, 2, nil},
		{"alibanca", reference.DedupesOnPayment, ruleAfterUnknown, 3, nil},
		{"rivopay", reference.DedupesOnPayment, ruleReversal, 2, nil},
		{"alibanca", reference.LastWriteWins, ruleLateUnknown, 2, nil},
		{"bolivar", reference.LastWriteWins, ruleLateSettlement, 2, nil},
		{"alibanca", reference.UnknownIsFinal, ruleAfterUnknown, 3, nil},
		{"alibanca", reference.NeverRefetchesKeys, ruleRotation, 2, nil},
		{"bolivar", reference.DropsOnLookupFailure, ruleLookupFails, 2, nil},
		{"bolivar", reference.SkipsMissingSignature, ruleUnsigned, 1, nil},
		{"rivopay", reference.ActsThenRefuses, ruleWrongKey, 1, []string{ruleUnsigned}},
		{"rivopay", reference.IgnoresPayouts, "accept/payout.completed", 1, nil},
		{"bolivar", reference.ConflictOnDuplicate, ruleAcknowledged, 1, nil},
		{"bolivar", reference.NoDedupe, ruleOnceRepeat, 2, nil},
		{"rivopay", reference.NoDedupe, ruleOnceRepeat, 2, nil},
		{"rivopay", reference.RemembersLastOnly, ruleOnceLater, 3, nil},
		{"rivopay", reference.ChecksThenInserts, ruleOnceConcurrent, 1, []string{ruleOnceOverlap}},
		{"alibanca", reference.MarksSeenBeforeVerifying, ruleForgeryFirst, 2, nil},
		{"rivopay", reference.ReversalForgetsSeen, ruleOnceLater, 3, nil},
		{"bolivar", reference.RepeatWedgesPayment, ruleReversal, 3, []string{ruleLateSettlement}},
		{"rivopay", reference.QueuesInMemory, ruleAfterAck, 2, nil},
	}
}

func moneyDefects() []caught {
	return []caught{
		{"stripe", reference.RepeatedRefundRewinds, rulePartsReordered, 4, nil},
		{"stripe", reference.DropsRefundAfterDispute, ruleReversal, 4, nil},
		{"mercadopago", reference.DropsRefundAfterDispute, ruleReversal, 4, nil},
		{"stripe", reference.DropsThirdRefund, ruleParts, 4, nil},
		{"mercadopago", reference.DropsThirdRefund, ruleParts, 4, nil},
		{"wompi", reference.CreditsDeclined, unpaidRule(books.Failed), 1, nil},
		{"bolivar", reference.CreditsHundredfold, ruleSettlement, 1, nil},
		{"standard-webhooks", reference.FloatLosesCent, ruleCents, 1, nil},
		{"wompi", reference.OverflowsInt32, ruleLargest, 1, nil},
		{"standard-webhooks", reference.DividesZeroDecimal, ruleCurrency, 1, nil},
		{"wompi", reference.RefundCreditsAgain, ruleWholeRefund, 2, nil},
		{"wompi", reference.OlderFailureUndoesPaid, ruleOlderFails, 2, nil},
		{"mercadopago", reference.IgnoresPartialRefunds, rulePart, 2, nil},
	}
}

func (c caught) rig(t testing.TB, defects ...reference.Defect) *rig {
	r := newRig(t, reference.Config{Provider: c.provider, Defects: defects})
	switch {
	case slices.ContainsFunc(moneyDefects(), func(money caught) bool { return money.defect == c.defect }):
		return r.asShop()
	case c.defect == reference.NeverRefetchesKeys:
		r.config.KeyRefreshWait = time.Second
	case c.defect == reference.QueuesInMemory:
		r.restartable().config.Settle = time.Second
	}
	r.options.Payments = wave
	return r
}

func TestEveryDefectThatOnlyAStormFindsIsTried(t *testing.T) {
	for _, info := range reference.Defects() {
		for _, provider := range only(info.StormOnly, info.Providers...) {
			if !slices.ContainsFunc(moneyDefects(), func(c caught) bool { return c.provider == provider && c.defect == info.Defect }) {
				t.Errorf("no storm meets %s for %s", info.Defect, provider)
			}
		}
	}
}

func TestDefectsAreCaughtAndShrunk(t *testing.T) {
	t.Parallel()
	cases := map[string]caught{}
	for _, c := range append(deliveryDefects(), moneyDefects()...) {
		cases[c.provider+"/"+string(c.defect)] = c
	}
	sideBySide(t, cases, func(t *testing.T, c caught) {
		g := NewWithT(t)
		r := c.rig(t, c.defect)
		storm, report := r.run()
		g.Expect(report.Error).To(BeEmpty())
		found := broken(report)
		g.Expect(found).To(HaveKey(c.rule))
		for rule, check := range found {
			g.Expect(append(slices.Clone(c.also), c.rule)).To(ContainElement(rule), "%+v", check)
		}
		f := storm.findingsOf(c.rule)[0]
		g.Expect(f.shrunk).To(BeTrue())
		g.Expect(len(f.shown.steps)).To(BeNumerically("<=", c.steps), "%q", f.shown.Story.Lines)
		if strings.HasPrefix(c.rule, "money/") && c.rule != ruleOlderFails { // that one changes only the state
			g.Expect(found[c.rule].Statement).NotTo(BeNil())
		}

		written := storm.Scenarios(report)
		text, err := written[slices.IndexFunc(written, func(found Found) bool { return found.Check == c.rule })].YAML()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.replay(text).Status).To(Equal(found[c.rule].Status), "%s", text)
		g.Expect(c.rig(t).replay(text).Status).To(Equal(reports.Pass), "%s", text)
	})
}

func TestCheckMissesTheDefectsOfThreeSteps(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, defect := range []reference.Defect{reference.ReversalForgetsSeen, reference.RepeatWedgesPayment} {
		t.Run(string(defect), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			r := caught{provider: "bolivar"}.rig(t, defect)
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
