package scenarios_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	failingreceiver "github.com/paydrill/paydrill/failing-receiver"
	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/providers/alibanca"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/harness/providers/rivopay"
	"github.com/paydrill/paydrill/scenarios"
	"github.com/paydrill/paydrill/sink"
)

// These released names have internal types, so apidiff cannot tell a move of the type from a break.
// They are used here as another module can use them, with no internal import.
var (
	_ func() []*providers.Provider                                 = providers.All
	_ func(string) (*providers.Provider, error)                    = providers.Named
	_ func(string, map[string]string) (*providers.Provider, error) = providers.Load
	_ func([]byte, map[string]string) (*providers.Provider, error) = providers.Parse

	_ = []func() *providers.Provider{alibanca.Provider, bolivar.Provider, rivopay.Provider}
	_ = []*providers.Provider{harness.Config{}.Provider, sink.Options{}.Provider, failingreceiver.Options{}.Provider, scenarios.Target{}.Provider}

	_ = harness.Config{Sending: sink.Options{}.Sending, Routes: nil}
	_ = []bool{harness.Config{}.Sending.Insecure, harness.Config{}.Sending.CACert == nil}
	_ = func(o sink.Options) (id, secret string) { return o.Keys()[0].ID, o.Keys()[0].Secret }
	_ = func(c harness.Config, sandbox *harness.Sandbox) int { return len(c.Routes(sandbox)) }

	_ = map[scenarios.Payment]bool{{ID: "id", Amount: "100", Kind: "payin"}: true}
	_ = scenarios.Target{Prepare: func(context.Context, *scenarios.Payment) error { return nil }}
)

func TestAReleasedProgramStillReadsAProviderAndItsChecks(t *testing.T) {
	g, provider := NewWithT(t), bolivar.Provider()
	g.Expect(provider.Name).To(Equal("bolivar"))

	reversal, err := provider.Event("reversed")
	g.Expect(err).NotTo(HaveOccurred())
	event, known := provider.EventIn(reversal.Variants[0].Body)
	g.Expect([]any{event.Name, known}).To(Equal([]any{"payment.reversed", true}))
	_, known = provider.EventIn([]byte(`{"eventType":"no.such"}`))
	g.Expect(known).To(BeFalse())

	first := scenarios.Catalogue(provider, false)[0]
	g.Expect([]string{first.ID, string(first.Level)}).To(Equal([]string{"accept/valid-event", "must"}))
	g.Expect([]string{first.Title.String(), first.Rule.String(), first.Sends.String()}).NotTo(ContainElement(""))
}
