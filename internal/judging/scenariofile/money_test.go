package scenariofile_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// shop is against with a prepare step, and a probe by reference.
func shop(t *testing.T, receiver reference.Config) scenariofile.Config {
	config := against(t, receiver)
	via, err := sender.New(sender.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	base := strings.TrimSuffix(config.URL, "/webhook")
	config.Probe, _ = probe.URL(via, base+"/probe/{reference}", probe.DefaultPaths())
	config.Prepare, _ = probe.PrepareURL(via, base+"/prepare/{id}")
	config.Settle = 500 * time.Millisecond
	return config
}

func steps(t *testing.T, text string) *scenariofile.Scenario {
	return parsed(NewWithT(t), "steps.yaml", []byte("steps: ["+text+"]"))
}

func TestMoneyStepsCatchTheirDefectAndPassACorrectShop(t *testing.T) {
	testenv.Slow(t)
	const paid = "{emit: settled, events: all, amount: 100.00}, "
	for defect, row := range map[reference.Defect]struct{ provider, steps, moved, booked string }{
		reference.PartialRefundAsWhole: {"stripe", paid + "{emit: reversed, events: all, refund: 30.00}, {expect: {balance: 70.00}}", "70.00", "0.00"},
		reference.SumsRunningTotals: {"stripe", paid + "{emit: reversed, events: all, refund: 30.00}, {emit: reversed, as: more, events: all, refund: 20%}, {expect: {balance: 50}}",
			"50.00", "20.00"},
		reference.DisputeDebitedTwice: {"stripe", paid + "{emit: disputed, events: all}, {emit: dispute-lost, events: all}, {expect: {like: books}}", "0.00", "-100.00"},
		reference.FailureIsFinal:      {"mercadopago", "{emit: failed, amount: 100}, {emit: settled, payment: b, order: a}, {expect: {balance: 100}}", "100.00", "0.00"},
		reference.DividesZeroDecimal:  {"stripe", "{emit: settled, amount: 5000 JPY}, {expect: {balance: 5000}}", "5000", "50"},
		reference.FloatLosesCent:      {"bolivar", "{emit: settled, amount: 19.99}, {expect: {balance: 19.99}}", "19.99", "19.98"},
	} {
		t.Run(string(defect), func(t *testing.T) {
			t.Parallel()
			expectAllPass(t, play(t, shop(t, reference.Config{Provider: row.provider}), steps(t, row.steps)))
			check := play(t, shop(t, reference.Config{Provider: row.provider, Defects: []reference.Defect{defect}}), steps(t, row.steps)).Checks[0]
			g := NewWithT(t)
			g.Expect(check.Status).To(Equal(reports.Fail), check.Finding)
			g.Expect(check.Statement).To(And(HaveField("Moved", row.moved), HaveField("Booked", row.booked)))
		})
	}
}

func TestAUsersValuesAreSentAsWrittenWithAPrepareStep(t *testing.T) {
	g, config := NewWithT(t), shop(t, reference.Config{Provider: "stripe"})
	const body = `{"id":"evt_1","type":"payment_intent.succeeded","data":{"object":{"id":"pi_1","amount":4242,"amount_received":17,"currency":"mxn"}}}`
	report := play(t, config,
		steps(t, "{emit: settled, set: {data.object.amount: 1}}, {expect: {response: accepted}}"),
		steps(t, "{emit: settled, body: '"+body+"'}, {expect: {response: accepted}}"))
	expectAllPass(t, report)
	g.Expect(string(report.Checks[0].Exchanges[0].Request.Body)).To(And(MatchRegexp(`"amount": ?1\b`), MatchRegexp(`"amount_received": ?125000\b`)))
	g.Expect(string(report.Checks[1].Exchanges[0].Request.Body)).To(HaveSuffix(`"amount":4242,"amount_received":17,"currency":"mxn"}}}`))
}

func TestOnlyNoSignatureKeepsTheTimestamp(t *testing.T) {
	config := against(t, reference.Config{Provider: "bolivar", Defects: []reference.Defect{reference.SkipsMissingSignature}})
	forged := func(how string) *scenariofile.Scenario {
		return steps(t, "{happen: settled}, {forge: settled, how: "+how+"}, {expect: {like: nothing}}")
	}
	config = behind(t, config, func(_ http.ResponseWriter, request *http.Request) bool {
		return request.Header.Get("x-timestamp") != ""
	})
	NewWithT(t).Expect(play(t, config, forged("unsigned"), forged("no-signature")).Checks).To(HaveExactElements(HaveField("Status", reports.Pass), HaveField("Status", reports.Fail)))
}

func TestAnOverlapIsHeldBackWhereThereIsALock(t *testing.T) {
	config, holds := against(t, reference.Config{Provider: "rivopay"}), 0
	config.Hold = func(context.Context) (func(), error) {
		holds++
		return func() {}, nil
	}
	expectAllPass(t, play(t, config, steps(t, "{overlap: settled}, {expect: {attempts: 2, sink: 2, like: settled}}")))
	NewWithT(t).Expect(holds).To(Equal(2)) // the first tries the lock out
}

func TestAWorkerMaySkipASettlementThatItsReversalOvertook(t *testing.T) {
	t.Parallel()
	both := steps(t, "{emit: settled}, {emit: reversed}, {expect: {like: reversed}}")
	lagging := reference.Config{Provider: "bolivar", Style: reference.Style{Lag: 100 * time.Millisecond, FollowsLookup: true}}
	expectAllPass(t, play(t, shop(t, lagging), both))
	dropsIt := reference.Config{Provider: "bolivar", Defects: []reference.Defect{reference.IgnoresRefunds}}
	NewWithT(t).Expect(play(t, shop(t, dropsIt), both).Checks[0].Status).To(Equal(reports.Fail))
}
