package explain_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func TestEachKindOfTicketBecomesAScenarioThatACorrectReceiverPasses(t *testing.T) {
	rivopay := named("rivopay")
	old := signed(NewWithT(t), rivopay, settled(rivopay), time.Now().Add(-time.Hour), dialect.Key{Secret: "secret"})
	dead := strings.Replace(fmt.Sprintf(dump, "dead", 500), "]}", strings.Repeat(`,{"status_code":502}`, 9)+"]}", 1)
	for name, ticket := range map[string]struct{ text, holds string }{
		"a request":         {sampleFile("raw.http"), `"reference":"xóxxxx 0/0"`},
		"a request, twice":  {sampleFile("raw.http") + "\n" + sampleFile("raw.http"), "- overlap: payment.settled"},
		"500, timeout, 200": {fmt.Sprintf(dump, "published", 200), "- receiver: ok\n  - overlap: payment.settled"},
		"still pending":     {fmt.Sprintf(dump, "pending", 401), "{attempts: 3, status: pending}"},
		"dead":              {dead, "{attempts: 12, status: dead}"},
		"a reversal":        {strings.Replace(fmt.Sprintf(dump, "published", 200), "settled", "reversed", 1), "- emit: payment.settled\n"},
		"before the key":    {paste(settled(rivopay)), "key: none"},
		"a late retry":      {paste(old), "advance: 6m"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			text, err := reproduced(g, ticket.text).YAML()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(string(text)).To(And(ContainSubstring(ticket.holds), Not(ContainSubstring("Pérez"))))

			scenario, err := scenariofile.Parse("ticket.yaml", text)
			g.Expect(err).NotTo(HaveOccurred())
			provider := named(scenario.Provider)
			run, err := scenariofile.Start(t.Context(), scenariofile.Config{Config: judge.Config{Provider: provider}, Checks: scenarios.Catalogue(provider, false)}, []*scenariofile.Scenario{scenario})
			g.Expect(err).NotTo(HaveOccurred())
			defer run.Finish(t.Context())
			check := run.Judge(t.Context(), 0)
			g.Expect(check.Status).To(Equal(reports.Pass), "%s\n%s", check.Finding, text)
		})
	}
}

func reproduced(g Gomega, ticket string) *scenariofile.Scenario {
	captured, err := capture.Read([]byte(ticket))
	g.Expect(err).NotTo(HaveOccurred())
	scenario, err := explain.Reproduce(captured, explain.Options{Providers: providers.All(), ReceivedAt: capture.Moment{Time: time.Now()}})
	g.Expect(err).NotTo(HaveOccurred())
	return scenario
}

// playedAgainst plays a scenario against a reference receiver.
func playedAgainst(t *testing.T, scenario *scenariofile.Scenario, defects ...reference.Defect) reports.Check {
	const secret = "0123456789abcdef"
	g, provider := NewWithT(t), named(scenario.Provider)
	receiver, err := reference.New(reference.Config{Provider: provider.Name, Secret: secret, Defects: defects})
	g.Expect(err).NotTo(HaveOccurred())
	defer receiver.Close()
	server := httptest.NewServer(receiver)
	defer server.Close()
	via, err := sender.New(sender.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	config := judge.Config{Provider: provider, URL: server.URL + "/webhook", Secret: secret, Settle: 500 * time.Millisecond}
	config.Probe, _ = probe.URL(via, server.URL+"/probe/{id}", probe.DefaultPaths())
	run, err := scenariofile.Start(t.Context(), scenariofile.Config{Config: config, Checks: scenarios.Catalogue(provider, false)}, []*scenariofile.Scenario{scenario})
	g.Expect(err).NotTo(HaveOccurred())
	defer run.Finish(t.Context())
	return run.Judge(t.Context(), 0)
}

func TestATicketsScenarioFailsOnlyOnTheReceiverThatCausedIt(t *testing.T) {
	testenv.Slow(t)
	wompi := named("wompi")
	payment := wompi.NewPayment("", "", "")
	told := func(outcome books.Outcome) string {
		event, _ := wompi.EventFor(outcome, "")
		payment = payment.After(outcome)
		message := wompi.Compose(event, event.Variants[0], dialect.Details{Payment: payment})
		return strings.ReplaceAll(paste(signed(NewWithT(t), wompi, wompi.Request("/hook", message, 1), time.Now(), dialect.Key{Secret: "secret"})), "NEQUI", "CARD") + "\n\n"
	}
	pending, approved := told(books.Pending), told(books.Settled)
	for defect, ticket := range map[reference.Defect]struct{ text, holds string }{
		reference.ChecksThenInserts: {fmt.Sprintf(dump, "published", 200), "overlap: payment.settled"},
		reference.CreditsPending:    {pending, "like: pending"},
		reference.StuckOnPending:    {pending + approved, "emit: approved"},
	} {
		t.Run(string(defect), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			scenario := reproduced(g, ticket.text)
			g.Expect(scenario.YAML()).To(ContainSubstring(ticket.holds))
			g.Expect(playedAgainst(t, scenario)).To(HaveField("Status", reports.Pass))
			g.Expect(playedAgainst(t, scenario, defect)).To(HaveField("Status", reports.Fail))
		})
	}
}
