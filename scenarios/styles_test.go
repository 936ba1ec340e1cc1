package scenarios_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

var runs = flag.Int("runs", 0, "how many times in a row each correct receiver is checked, beyond the usual")

// styles are ways in which correct receivers differ.
var styles = map[string]reference.Style{
	"plain":               {},
	"202-403-two-rows":    {Accept: 202, Refuse: 403, RowsPerSettlement: 2, NoRowOnFailure: true},
	"204-400":             {Accept: 204, Refuse: 400},
	"200-to-everything":   {Refuse: 200},
	"lagging-worker":      {Accept: 202, Lag: 40 * time.Millisecond},
	"three-workers":       {Lag: 15 * time.Millisecond, Workers: 3},
	"polling-worker":      {Lag: 60 * time.Millisecond, Polls: true},
	"shows-received":      {Lag: 40 * time.Millisecond, ShowReceived: true},
	"known-payments-only": {KnownPaymentsOnly: true},
	"jwks-cool-down":      {KeyCooldown: 3 * time.Second},
}

// TestCorrectReceiversPass runs two of the styles twice, since a receiver remembers ids and keys.
// scripts/check-soak repeats it with every core busy.
func TestCorrectReceiversPass(t *testing.T) {
	testenv.Slow(t)
	names := slices.Sorted(maps.Keys(styles))
	provider, style := func(i int) string { return builtIn[i%len(builtIn)] }, func(i int) string { return names[i/len(builtIn)] }
	together(t, len(names)*len(builtIn), func(i int) string { return style(i) + "/" + provider(i) }, func(t *testing.T, i int) {
		g := NewWithT(t)
		r := newRig(t, reference.Config{Provider: provider(i), Style: styles[style(i)]})
		times := 1
		if style(i) == "plain" || style(i) == "jwks-cool-down" {
			times = 2
		}
		for range max(times, *runs) {
			report := r.run(t)
			flaws := unpassed(report)
			if styles[style(i)].KnownPaymentsOnly { // it cannot know an own-tx reversal's id, and is rightly warned
				flaws = slices.DeleteFunc(flaws, func(line string) bool { return strings.HasPrefix(line, "warn") && strings.Contains(line, "-own-tx") })
			}
			g.Expect(flaws).To(BeEmpty())
			g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
		}
	})
}

func TestAnswersAloneLeaveEffectsUnobserved(t *testing.T) {
	for _, provider := range builtIn {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			r := newRig(t, reference.Config{Provider: provider, Defects: []reference.Defect{reference.NoDedupe}})
			r.config.Probe = nil
			report := r.run(t)
			g.Expect(with(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
			g.Expect(report.Verdict).To(Equal(reports.VerdictPartial))
			g.Expect(result(report, "duplicate/once-repeat")).To(And(HaveField("Status", reports.Unobserved), HaveField("Fix", ContainSubstring("--probe-url"))))
		})
	}
}

func TestWithoutAProbeForgeriesAreJudgedByStatus(t *testing.T) {
	for name, c := range map[string]struct {
		receiver reference.Config
		status   reports.Status
		says     string
	}{
		"silent discard": {reference.Config{Style: reference.Style{Refuse: 200}}, reports.Fail, "a probe (--probe-url) would show that"},
		"crash":          {reference.Config{Defects: []reference.Defect{reference.CrashesOnOddSignature}}, reports.Warn, "Refused, but crashed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.receiver.Provider = "rivopay"
			r := newRig(t, c.receiver)
			r.config.Probe = nil
			NewWithT(t).Expect(result(r.run(t), "signature/unsigned")).To(And(HaveField("Status", c.status), HaveField("Finding", ContainSubstring(c.says))))
		})
	}
}

func TestBeforeAKeyUnsignedEventsAreAcceptedAndWarnedOf(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	report := newRig(t, reference.Config{Provider: "rivopay", NoKey: true}).run(t)
	g.Expect(unpassed(report)).To(ConsistOf(HavePrefix("warn signature/no-key")))
	g.Expect(result(report, valid).Exchanges[0].Request.Headers).NotTo(Or(HaveKey("X-Webhook-Signature"), HaveKey("X-Webhook-Timestamp")))
}

func TestTheSameSeedUsesNewIDs(t *testing.T) {
	t.Parallel()
	r := newRig(t, reference.Config{Provider: "bolivar"})
	r.config.Only = []string{"duplicate/acknowledged"}
	first, second := r.run(t), r.run(t)
	g := NewWithT(t)
	g.Expect(with(second, reports.Pass)).To(Equal([]string{valid, "duplicate/acknowledged", "accept/valid-event-again"}))
	g.Expect(second.Verdict).To(Equal(reports.VerdictPartial))
	g.Expect(first.PaymentIDs).NotTo(Or(BeEmpty(), ContainElement(BeElementOf(second.PaymentIDs))))
}

// BenchmarkSuite times the whole suite against the reference shop. Answers alone are the baseline for the runs with a probe.
func BenchmarkSuite(b *testing.B) {
	for _, provider := range append(slices.Clone(builtIn), "stripe") {
		b.Run("answers-alone/"+provider, func(b *testing.B) { timeSuite(b, provider, 0, func(r *rig) { r.config.Probe = nil }) })
		b.Run("probe/"+provider, func(b *testing.B) { timeSuite(b, provider, 0, func(r *rig) { r.asShop(b) }) })
		b.Run("worker-1s/"+provider, func(b *testing.B) { timeSuite(b, provider, time.Second, func(r *rig) { r.asShop(b) }) })
	}
}

// BenchmarkSuiteInTurn is the baseline for the worker: --concurrency 1.
func BenchmarkSuiteInTurn(b *testing.B) {
	timeSuite(b, "bolivar", time.Second, func(r *rig) { r.asShop(b).config.Concurrency = 1 })
}

func timeSuite(b *testing.B, provider string, lag time.Duration, adjust func(*rig)) {
	r := newRig(b, reference.Config{Provider: provider, Style: reference.Style{Lag: lag, KeyCooldown: 100 * time.Millisecond}})
	adjust(r)
	for b.Loop() {
		NewWithT(b).Expect(with(r.run(b), reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
	}
}
