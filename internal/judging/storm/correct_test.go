package storm

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/rehearsal"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

var seeds = flag.Int("seeds", 0, "run TestSoak with this many seeds against each correct style")

// correct is one correct receiver. shop says that it is met through a prepare step and a probe by reference.
type correct struct {
	reference.Config
	shop bool
}

func correctReceivers() map[string]correct {
	const (
		lag   = 120 * time.Millisecond
		first = "bolivar rivopay alibanca"
	)
	receivers := map[string]correct{"no-key/rivopay": {Config: reference.Config{Provider: "rivopay", NoKey: true}}}
	for name, row := range map[string]struct {
		style     reference.Style
		providers string
		shop      bool
	}{
		"inline":             {reference.Style{}, first, false},
		"lagging":            {reference.Style{Accept: 202, Refuse: 400, Lag: lag, ShowReceived: true}, first + " stripe mercadopago", false},
		"200-to-everything":  {reference.Style{Refuse: 200, RowsPerSettlement: 2, NoRowOnFailure: true}, first + " stripe", false},
		"known-payments":     {reference.Style{Accept: 204, Refuse: 403, KnownPaymentsOnly: true}, first, false},
		"defers-reversal":    {reference.Style{DefersReversal: true, Lag: lag / 4}, "bolivar rivopay", false},
		"follows-lookup":     {reference.Style{FollowsLookup: true, Lag: lag}, "bolivar", false},
		"cool-down":          {reference.Style{KeyCooldown: 2 * time.Second}, "alibanca", false},
		"shop":               {reference.Style{}, first + " stripe mercadopago wompi standard-webhooks", true},
		"major-units":        {reference.Style{MajorUnits: true, Lag: lag / 4}, "rivopay stripe mercadopago", true},
		"debits-at-creation": {reference.Style{DebitsAtCreation: true}, first, true},
		"net-of-fee":         {reference.Style{NetOfFee: true}, "rivopay stripe mercadopago", true},
		"wallet":             {reference.Style{Wallet: true}, "stripe mercadopago wompi standard-webhooks", false},
		"fixed-price":        {reference.Style{FixedPrice: 990000}, "bolivar mercadopago wompi", true},
		"hidden-price":       {reference.Style{FixedPrice: 125000, HidesPrice: true}, "stripe", true},
		"refuses-unknown":    {reference.Style{KnownPaymentsOnly: true}, "stripe mercadopago wompi", true},
		"checkout-only":      {reference.Style{CheckoutOnly: true}, "stripe", true},
		"own-details":        {reference.Style{OwnDetails: true, Live: true}, "bolivar stripe mercadopago wompi", true},
		"dollars-only":       {reference.Style{Currency: "usd"}, "stripe", true},
	} {
		for provider := range strings.FieldsSeq(row.providers) {
			receivers[name+"/"+provider] = correct{reference.Config{Provider: provider, Style: row.style}, row.shop}
		}
	}
	return receivers
}

func (c correct) rig(t *testing.T) *rig {
	r := newRig(t, c.Config).restartable()
	if r.config.Settle = judge.DefaultSettle; c.shop {
		r.asShop()
	}
	if c.Style.CheckoutOnly {
		NewWithT(t).Expect(r.config.Take(judge.Terms{Events: []string{"checkout.session.*", "charge.refunded"}})).To(Succeed())
	}
	return r
}

func expectCalm(t *testing.T, r *rig) {
	t.Helper()
	g := NewWithT(t)
	storm, report := r.run()
	g.Expect(report.Error).To(BeEmpty())
	g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip, reports.Unobserved)).To(BeEmpty())
	for _, suspect := range storm.suspects {
		t.Errorf("%s Expected %s, got %s\n%q", suspect.Finding.What, suspect.Finding.Expected, suspect.Finding.Got, suspect.Story.Lines)
	}
	g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
}

func TestCorrectReceiversPass(t *testing.T) {
	t.Parallel()
	sideBySide(t, correctReceivers(), func(t *testing.T, receiver correct) {
		r := receiver.rig(t)
		r.options.Payments = 30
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
	sideBySide(t, correctReceivers(), func(t *testing.T, receiver correct) {
		r := receiver.rig(t)
		for seed := 1; seed <= *seeds; seed++ {
			r.config.Seed = int64(seed)
			t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { expectCalm(t, r) })
		}
	})
}
