package scenariofile_test

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

const secret = "0123456789abcdef0123456789abcdef"

// keyDir is shared, since key pairs are slow to make.
var keyDir string

func TestMain(m *testing.M) {
	keyDir, _ = os.MkdirTemp("", "story-keys")
	defer os.RemoveAll(keyDir)
	m.Run()
}

func named(name string) *dialect.Provider {
	provider, _ := providers.Named(name)
	return provider
}

func configFor(provider *dialect.Provider) scenariofile.Config {
	return scenariofile.Config{Config: judge.Config{Provider: provider, KeyDir: keyDir}, Checks: scenarios.Catalogue(provider, false)}
}

// against returns the Config for an independent receiver, with its probe.
func against(t *testing.T, receiver reference.Config) scenariofile.Config {
	g, config := NewWithT(t), configFor(named(receiver.Provider))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer free.Close() // last, so that the receiver does not take the same port
	config.Listen, config.Secret = free.Addr().String(), secret
	receiver.APIBase, receiver.Secret = "http://"+config.Listen, cmp.Or(receiver.Secret, secret)
	handler, err := reference.New(receiver)
	g.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.Close(); handler.Close() })
	via, err := sender.New(sender.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	config.URL = server.URL + "/webhook"
	config.Probe, _ = probe.URL(via, server.URL+"/probe/{id}", probe.DefaultPaths())
	if receiver.Style.KnownPaymentsOnly {
		config.Prepare, _ = probe.PrepareURL(via, server.URL+"/prepare/{id}")
	}
	return config
}

func play(t *testing.T, config scenariofile.Config, all ...*scenariofile.Scenario) *reports.Report {
	run, err := scenariofile.Start(t.Context(), config, all)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for i := range all {
		run.Judge(t.Context(), i)
	}
	return run.Finish(t.Context())
}

func builtIn(t *testing.T, name string) *scenariofile.Scenario {
	return parsed(NewWithT(t), name, samples()[name+".yaml"])
}

func suiting(t *testing.T, provider *dialect.Provider) (all []*scenariofile.Scenario) {
	for name, text := range samples() {
		if scenario := parsed(NewWithT(t), name, text); scenario.Fits(provider) == nil {
			all = append(all, scenario)
		}
	}
	return all
}

func expectAllPass(t *testing.T, report *reports.Report) {
	g := NewWithT(t)
	g.Expect(report.Checks).NotTo(BeEmpty())
	for _, check := range report.Checks {
		g.Expect(check.Status).To(Equal(reports.Pass), "%s: %s %s, got %s %s\n%q", check.ID, check.Finding, check.Expected, check.Got, report.Error, check.Story)
	}
}

func TestTheBuiltInReceiverPassesForEveryProvider(t *testing.T) {
	for _, provider := range providers.All() {
		t.Run(provider.Name, func(t *testing.T) {
			t.Parallel()
			expectAllPass(t, play(t, configFor(provider), suiting(t, provider)...))
		})
	}
}

func TestCorrectReceiversOfEveryStylePass(t *testing.T) {
	testenv.Slow(t)
	for _, provider := range []string{"bolivar", "rivopay", "alibanca"} {
		for i, style := range []reference.Style{
			{Accept: 204, Refuse: 400, RowsPerSettlement: 2, KnownPaymentsOnly: true},
			{Accept: 202, Refuse: 200, Lag: 40 * time.Millisecond, NoRowOnFailure: true, ShowReceived: true},
		} {
			t.Run(fmt.Sprint(provider, i), func(t *testing.T) {
				t.Parallel()
				var all []*scenariofile.Scenario
				for _, scenario := range suiting(t, named(provider)) {
					if scenario.Name != "version-1" { // that one has the built-in receiver's own words
						all = append(all, scenario)
					}
				}
				expectAllPass(t, play(t, against(t, reference.Config{Provider: provider, Style: style}), all...))
			})
		}
	}
}

func TestEachBuiltInScenarioCatchesItsDefect(t *testing.T) {
	testenv.Slow(t)
	for _, row := range []struct {
		scenario, provider string
		defect             reference.Defect
		status             reports.Status
	}{
		{"reaper-no-amount", "bolivar", reference.NeedsAmount, reports.Fail},
		{"reaper-no-amount", "bolivar", reference.DropsReaperEvents, reports.Fail},
		{"settled-then-reversed", "bolivar", reference.DedupesOnPayment, reports.Fail},
		{"settled-then-reversed", "rivopay", reference.DedupesOnPayment, reports.Warn},
		{"reversal-first", "bolivar", reference.LastWriteWins, reports.Fail},
		{"timeout-then-duplicate", "bolivar", reference.DedupesOnBody, reports.Fail},
		{"timeout-then-duplicate", "alibanca", reference.NoDedupe, reports.Fail},
		{"outage-to-dead", "bolivar", reference.SecondsForMillis, reports.Fail},
		{"key-registered-mid-stream", "rivopay", reference.SkipsMissingSignature, reports.Fail},
		{"six-minute-outage", "rivopay", reference.NoFreshness, reports.Fail},
		{"six-minute-outage", "rivopay", reference.KeyHexDecoded, reports.Fail}, // it refuses the right thing, but everything else too
		{"expired", "rivopay", reference.ConflictOnDuplicate, reports.Fail},
		{"key-rotation", "alibanca", reference.NeverRefetchesKeys, reports.Warn},
		{"unknown-then-completed", "alibanca", reference.UnknownIsFinal, reports.Fail},
	} {
		t.Run(row.scenario+" "+string(row.defect), func(t *testing.T) {
			t.Parallel()
			config := against(t, reference.Config{Provider: row.provider, Defects: []reference.Defect{row.defect}})
			config.Settle, config.KeyRefreshWait = 500*time.Millisecond, 500*time.Millisecond
			check := play(t, config, builtIn(t, row.scenario)).Checks[0]
			g := NewWithT(t)
			g.Expect(check.Status).To(Equal(row.status), check.Finding)
			g.Expect(check.Story).NotTo(BeEmpty())
			g.Expect(check.Exchanges).NotTo(BeEmpty())
		})
	}
}

func TestEachExpectationCanFail(t *testing.T) {
	testenv.Slow(t)
	var all []*scenariofile.Scenario
	for _, expect := range []string{
		"response: refused", "response: 204", "response: 5xx", "response: timeout", "attempts: 2", "status: dead", "sink: 2", "sink: {unsigned: 1}",
		"sink: {contains: reaper}", "sink: {lacks: amount}", "like: nothing", "like: failed", "state-like: reversed", "state: paid",
		"not-state: settled", "effects: 2", "effects-at-most: nothing", "effects-at-least: [settled, reversed]",
	} {
		all = append(all, parsed(NewWithT(t), expect, []byte("steps:\n- emit: settled\n- expect: {"+expect+"}")))
	}
	config := configFor(named("bolivar"))
	config.Settle = 200 * time.Millisecond
	for _, check := range play(t, config, all...).Checks {
		NewWithT(t).Expect(check).To(And(HaveField("Status", reports.Fail), HaveField("Finding", HavePrefix("Step 2: "))))
	}
}

func TestWhatCannotBeSeenIsNeverAPass(t *testing.T) {
	g := NewWithT(t)
	config := against(t, reference.Config{Provider: "bolivar", Defects: []reference.Defect{reference.NoDedupe}})
	whole := config.Probe
	config.Settle, config.Probe = 500*time.Millisecond, func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		reading, err := whole(ctx, payment)
		return probe.Reading{State: reading.State}, err
	}
	rotating := parsed(g, "rotating", []byte("steps: [{key: rotate}, {emit: settled}, {expect: {response: accepted}}]"))
	g.Expect(play(t, config, builtIn(t, "timeout-then-duplicate"), rotating).Checks).To(HaveExactElements(
		And(HaveField("Status", reports.Unobserved), HaveField("Finding", ContainSubstring("no count"))),
		And(HaveField("Status", reports.Unobserved), HaveField("Fix", ContainSubstring("--next-secret")))))

	config.Probe = nil
	g.Expect(play(t, config, builtIn(t, "timeout-then-duplicate")).Verdict).To(Equal(reports.VerdictPartial))
}

func TestRoundsShowARaceOnFreshIDs(t *testing.T) {
	testenv.Slow(t)
	g := NewWithT(t)
	race := parsed(g, "race", []byte("rounds: 5\nsteps: [{together: settled, copies: 8}, {expect: {effects-at-most: settled}}]"))
	g.Expect(play(t, against(t, reference.Config{Provider: "bolivar", Defects: []reference.Defect{reference.ChecksThenInserts}}), race).Verdict).To(Equal(reports.VerdictFail))
	correct := play(t, against(t, reference.Config{Provider: "bolivar"}), race)
	expectAllPass(t, correct)
	g.Expect(correct.Checks[0].Exchanges).To(HaveLen(8))
	g.Expect(len(correct.PaymentIDs)).To(BeNumerically(">=", 5))
}

func TestNothingListeningIsNoVerdict(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	config := configFor(named("rivopay"))
	config.URL, config.Secret = server.URL, secret
	report := play(t, config, builtIn(t, "six-minute-outage"), builtIn(t, "expired"))
	NewWithT(t).Expect(report).To(And(HaveField("Error", ContainSubstring("nothing is listening")), HaveField("Checks", HaveEach(HaveField("Status", reports.Skip)))))
}
