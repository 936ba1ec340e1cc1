package storm

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

var seeds = flag.Int("seeds", 0, "run TestSoak with this many seeds against each correct style")

func correctReceivers() map[string]reference.Config {
	const lag = 120 * time.Millisecond
	styles := map[string]reference.Style{
		"inline":            {},
		"lagging":           {Accept: 202, Refuse: 400, Lag: lag, ShowReceived: true},
		"200-to-everything": {Refuse: 200, RowsPerSettlement: 2, NoRowOnFailure: true},
		"known-payments":    {Accept: 204, Refuse: 403, KnownPaymentsOnly: true},
	}
	receivers := map[string]reference.Config{
		"bolivar/defers-reversal": {Provider: "bolivar", Style: reference.Style{DefersReversal: true, Lag: lag}},
		"rivopay/defers-reversal": {Provider: "rivopay", Style: reference.Style{DefersReversal: true}},
		"bolivar/follows-lookup":  {Provider: "bolivar", Style: reference.Style{FollowsLookup: true, Lag: lag}},
		"rivopay/no-key":          {Provider: "rivopay", NoKey: true},
		"alibanca/cool-down":      {Provider: "alibanca", Style: reference.Style{KeyCooldown: 2 * time.Second}},
	}
	for _, provider := range []string{"bolivar", "rivopay", "alibanca"} {
		for name, style := range styles {
			receivers[provider+"/"+name] = reference.Config{Provider: provider, Style: style}
		}
	}
	return receivers
}

func expectCalm(t *testing.T, r *rig) {
	t.Helper()
	g := NewWithT(t)
	storm, report := r.run()
	g.Expect(report.Error).To(BeEmpty())
	g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
	g.Expect(storm.suspects).To(BeEmpty())
	g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
}

func TestCorrectReceiversPass(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	sideBySide(t, correctReceivers(), func(t *testing.T, receiver reference.Config) {
		r := newRig(t, receiver)
		r.options.Payments, r.config.Settle = 60, judge.DefaultSettle
		expectCalm(t, r)
	})
}

func TestTheStandInPassesForEveryProvider(t *testing.T) {
	t.Parallel()
	all := map[string]*dialect.Provider{}
	for _, provider := range providers.All() {
		all[provider.Name] = provider
	}
	sideBySide(t, all, func(t *testing.T, provider *dialect.Provider) {
		g := NewWithT(t)
		var storm *Storm
		receiver := rehearsal.New(rehearsal.Config{Provider: provider, APIBase: func() string { return storm.API.URL }, Keys: func() []dialect.Key {
			if provider.PublishesKeys() {
				return storm.API.Keys()
			}
			return []dialect.Key{storm.Key}
		}})
		defer receiver.Close()
		server := httptest.NewUnstartedServer(receiver)
		defer server.Close()

		key, err := provider.Scheme.NewKey()
		g.Expect(err).NotTo(HaveOccurred())
		config := judge.Config{
			Provider: provider, URL: "http://" + server.Listener.Addr().String(), Secret: key.Secret, KeyDir: keyDir,
			Listen: "127.0.0.1:0", Probe: receiver.Probe, Seed: 1,
		}
		storm, err = Start(t.Context(), config, scenarios.Catalogue(provider, false), Options{Payments: 60, Concurrency: DefaultConcurrency, MaxTime: DefaultMaxTime})
		g.Expect(err).NotTo(HaveOccurred())
		server.Start()
		report := storm.Run(t.Context(), func(string) {})
		g.Expect(report.Error).To(BeEmpty())
		g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip)).To(BeEmpty())
		g.Expect(storm.payments).To(Equal(60))
	})
}

// TestSoak is run by scripts/storm-soak. One receiver meets every seed, as a user's would.
func TestSoak(t *testing.T) {
	if *seeds == 0 {
		t.Skip("it takes minutes: run scripts/storm-soak")
	}
	sideBySide(t, correctReceivers(), func(t *testing.T, receiver reference.Config) {
		r := newRig(t, receiver)
		for seed := 1; seed <= *seeds; seed++ {
			r.config.Seed, r.config.Settle = int64(seed), judge.DefaultSettle
			t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { expectCalm(t, r) })
		}
	})
}
