package explain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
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
			captured, err := capture.Read([]byte(ticket.text))
			g.Expect(err).NotTo(HaveOccurred())
			written, err := explain.Reproduce(captured, explain.Options{Providers: providers.All(), ReceivedAt: capture.Moment{Time: time.Now()}})
			g.Expect(err).NotTo(HaveOccurred())
			text, err := written.YAML()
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
