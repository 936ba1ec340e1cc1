package explain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

func TestAReplyHoldsNoneOfOurJargon(t *testing.T) {
	const jargon = `(?i)\b(receivers?|receptor(es)?|rails?|riel(es)?|dead|muertos?|sink|paydrill|captur\w+|dedup\w+|recipe|fórmula|mojibake|probe|sonda|reaper|mend|assumed|supuesto|en bruto|de el|a el)\b|--[a-z]|%!`
	g, rivopay := NewWithT(t), named("rivopay")
	page := func(name string) string { return testenv.Page(t, "docs/ticket/"+name) }
	secret, keyed := strings.TrimSpace(page("secret.txt")), explain.Options{Secret: sampleSecret}
	for name, c := range map[string]struct {
		options explain.Options
		files   []string
	}{
		"authentic":       {keyed, []string{logSample("chat.txt")}},
		"no secret":       {explain.Options{}, []string{logSample("chat.txt")}},
		"a wrong secret":  {explain.Options{Secret: "another"}, []string{logSample("compose.log")}},
		"a spoilt secret": {explain.Options{Secret: "KEY=" + sampleSecret}, []string{logSample("compose.log")}},
		"another's":       {explain.Options{Providers: []*dialect.Provider{named("bolivar")}, Others: providers.All(), Secret: "another"}, []string{page("ticket.txt")}},
		"the other rail":  {explain.Options{Secret: "another", OtherSecret: secret}, []string{page("ticket.txt")}},
		"their mistake":   {explain.Options{Secret: secret, Computed: "e036bccba513bae2a94420f7714c95ab221d747b335189fdf592aab1269adfc1"}, []string{page("ticket.txt")}},
		"late":            {explain.Options{Secret: secret, ReceivedAt: capture.Moment{Time: time.Date(2026, 7, 23, 0, 0, 0, 0, time.UTC)}}, []string{page("ticket.txt")}},
		"unsigned":        {keyed, []string{paste(settled(rivopay))}},
		"cut":             {keyed, []string{"POST /hook HTTP/1.1\n" + sampleHeaders + "\n" + sampleBody[:90]}},
		"bytes lost":      {explain.Options{Secret: "another"}, []string{sampleHeaders + sampleRepr}},
		"a timeout":       {keyed, []string{page("event.json")}},
		"given up on":     {keyed, []string{fmt.Sprintf(dump, "dead", 500)}},
		"several files":   {explain.Options{Secret: secret}, []string{page("app.log"), page("events.json")}},
		"an access log":   {keyed, []string{logSample("access.log")}},
		"all refused":     {keyed, []string{accessLog("/hook", 0, 200, 100, 401, 300, 401, 500, 401)}},
		"out of order":    {keyed, []string{appLog(g, delivery{event: "reversed", id: "702", status: 200}, delivery{second: 3, status: 200})}},
	} {
		for _, c.options.Language = range []lang.Language{lang.English, lang.Spanish} {
			explanation, err := explainFiles(c.options, c.files...)
			g.Expect(err).NotTo(HaveOccurred(), name)
			g.Expect(explanation.Reply).NotTo(MatchRegexp(jargon), name)
		}
	}
}

func TestEachProblemOfAReplyIsFollowedByItsAdvice(t *testing.T) {
	g := NewWithT(t)
	explanation, err := explainFiles(explain.Options{}, testenv.Page(t, "docs/ticket/app.log"), testenv.Page(t, "docs/ticket/events.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Split(explanation.Reply, "\n\n")).To(HaveExactElements("Hello,",
		MatchRegexp(`^Payment \S+ may have been credited twice.*Attempt 1 .*Attempt 2 .*Your endpoint accepted`), HavePrefix("What to do: Skip any event"),
		MatchRegexp(`^Payment \S+ has an event that never arrived`), HavePrefix("What to do: Fix your endpoint"), HavePrefix("At stake")))
}

func TestALateAnswerIsTheReceiversFaultEvenWhenItsRequestIsPickedAlone(t *testing.T) {
	g := NewWithT(t)
	explanation := explained(g, testenv.Page(t, "docs/ticket/app.log"), explain.Options{Only: 2, Secret: strings.TrimSpace(testenv.Page(t, "docs/ticket/secret.txt"))})
	g.Expect(explanation.Requests).To(HaveExactElements(HaveField("Fault", explain.ReceiverFault)))
	g.Expect(explanation.Reply).To(And(HavePrefix("Hello,\n\nYour endpoint answered too late."), ContainSubstring("took 12 s to answer")))
}
