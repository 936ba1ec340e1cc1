package scenarios_test

import (
	"bytes"
	"context"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// reading changes what the rig's probe says.
func (r *rig) reading(change func(*probe.Reading)) *rig {
	real := r.config.Probe
	r.config.Probe = func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		reading, err := real(ctx, payment)
		change(&reading)
		return reading, err
	}
	return r
}

func withoutBalance(reading *probe.Reading) { reading.Balance = "" }

func (r *rig) only(globs ...string) *rig {
	r.config.Only = globs
	return r
}

func faulty(t *testing.T, provider string, defect ref.Defect) *rig {
	return newRig(t, ref.Config{Provider: provider, Defects: []ref.Defect{defect}}).hurry().asShop(t)
}

func TestTheStateAloneShowsWhatItCan(t *testing.T) {
	for defect, id := range map[ref.Defect]string{
		ref.CreditsDeclined: "money/failed", ref.FloatRefusesCents: "money/amount-cents", ref.StuckOnPending: "money/pending-then-settled",
		ref.LateFailureUndoesPaid: "money/late-failure", ref.SiblingsCreditTwice: "money/siblings",
	} {
		t.Run(string(defect), func(t *testing.T) {
			t.Parallel()
			report := faulty(t, "stripe", defect).reading(withoutBalance).only(id).run(t)
			NewWithT(t).Expect(with(report, reports.Fail)).To(Equal([]string{id}))
		})
	}
}

func TestABalanceAloneShowsADoubleCreditAndAForgery(t *testing.T) {
	for defect, id := range map[ref.Defect]string{ref.NoDedupe: "duplicate/once-repeat", ref.SkipsEmptySignature: "signature/empty"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			report := faulty(t, "rivopay", defect).reading(func(r *probe.Reading) { *r = probe.Reading{Balance: r.Balance} }).only(id).run(t)
			NewWithT(t).Expect(with(report, reports.Fail)).To(Equal([]string{id}))
		})
	}
}

func TestWithNoBalanceSumsAreLeftOutAndTheLastLineSaysSo(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, report := NewWithT(t), newRig(t, ref.Config{Provider: "stripe"}).reading(withoutBalance).run(t)
	report.RequireObserved = true
	g.Expect(unpassed(report)).To(BeEmpty())
	g.Expect(report.AtFault()).To(BeFalse())
	g.Expect(result(report, "money/refund-part").ID).To(BeEmpty())
	g.Expect(report.Notes).To(ContainElement(And(ContainSubstring("money/refund-part"), ContainSubstring("answers the balance"))))
	g.Expect(report.Caveats).To(ConsistOf(HavePrefix("Sums were not judged")))
	g.Expect(report.Learned).To(ConsistOf(`A paid order reads as state "paid" and 1 effect.`))
}

func TestAskingOnlyForWhatIsLeftOutIsNoPass(t *testing.T) {
	t.Parallel()
	report := newRig(t, ref.Config{Provider: "stripe"}).reading(withoutBalance).only("money/settlement").run(t)
	NewWithT(t).Expect(report.Error).To(ContainSubstring("answers the balance"))
}

func TestTheBalancesUnit(t *testing.T) {
	times := func(factor *big.Rat, decimals int) func(*probe.Reading) {
		return func(r *probe.Reading) { r.Balance = new(big.Rat).Mul(r.Sum(), factor).FloatString(decimals) }
	}
	for name, c := range map[string]struct {
		change       func(*probe.Reading)
		pinned       string
		status       reports.Status
		says, caveat string
	}{
		"minor is assumed":          {times(big.NewRat(1, 1), 0), "", reports.Pass, "", "assumed to be in minor units"},
		"whole pesos are assumed":   {times(big.NewRat(1, 100), 0), "", reports.Pass, "", "assumed to be in major units"},
		"two decimals are major":    {times(big.NewRat(1, 100), 2), "", reports.Pass, "", ""},
		"minor with decimals warns": {times(big.NewRat(1, 1), 2), "", reports.Warn, "100 times too much", "assumed to be in minor units"},
		"unless it is pinned":       {times(big.NewRat(1, 1), 2), "minor", reports.Pass, "", ""},
		"pinned otherwise fails":    {times(big.NewRat(1, 1), 0), "major", reports.Fail, "--balance-unit", ""},
		"another ratio fails":       {times(big.NewRat(1_000_000, 1), 0), "", reports.Fail, "--balance-unit", ""},
		"micro-cents":               {times(big.NewRat(1_000_000, 1), 0), "1000000", reports.Pass, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, r := NewWithT(t), newRig(t, ref.Config{Provider: "standard-webhooks"}).hurry().reading(c.change).only("money/settlement")
			g.Expect(r.config.Take(judge.Terms{BalanceUnit: c.pinned})).To(Succeed())
			report := r.run(t)
			check := result(report, "money/settlement")
			g.Expect(check.Status).To(Equal(c.status))
			g.Expect(check.Finding + check.Fix).To(ContainSubstring(c.says))
			g.Expect(strings.Join(report.Caveats, "")).To(ContainSubstring(c.caveat))
			g.Expect(report.Caveats).To(HaveLen(min(1, len(c.caveat))))
		})
	}
}

// silent has the prepare step make the order, and answer nothing of it.
func (r *rig) silent() *rig {
	real := r.config.Prepare
	r.config.Prepare = func(ctx context.Context, proposed probe.Payment) (probe.Payment, error) {
		_, err := real(ctx, proposed)
		return proposed, err
	}
	return r
}

func TestAnAppIsNotBlamedForItsSetUp(t *testing.T) {
	shop := func(style ref.Style) func(*testing.T) *rig {
		return func(t *testing.T) *rig {
			return newRig(t, ref.Config{Provider: "stripe", Style: style}).hurry().asShop(t).silent()
		}
	}
	for name, c := range map[string]struct {
		rig  func(*testing.T) *rig
		says string
	}{
		"the order's total": {func(t *testing.T) *rig { return faulty(t, "stripe", ref.BalanceIsOrderTotal) }, "the order's total"},
		"a shop in dollars": {shop(ref.Style{Currency: "USD"}), "pass --currency usd"},
		"with no balance":   {func(t *testing.T) *rig { return shop(ref.Style{Currency: "USD"})(t).reading(withoutBalance) }, "pass --currency usd"},
		"another price":     {shop(ref.Style{FixedPrice: 9900}), "answer the order's amount"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, report := NewWithT(t), c.rig(t).run(t)
			g.Expect(report.Error).To(ContainSubstring(c.says))
			g.Expect(with(report, reports.Fail, reports.Warn)).To(BeEmpty())
		})
	}
}

func TestAShopInDollarsPassesInDollars(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "stripe", Style: ref.Style{Currency: "USD"}}).asShop(t).silent()
	r.config.Currencies = nil
	NewWithT(t).Expect(r.config.Take(judge.Terms{Currencies: []string{"usd"}})).To(Succeed())
	NewWithT(t).Expect(unpassed(r.run(t))).To(BeEmpty())
}

func TestAValueThatTheUserSetIsInEveryEvent(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "stripe"}).only("accept/charge.refunded")
	g.Expect(r.config.Take(judge.Terms{Set: []string{"account=acct_1"}})).To(Succeed())
	exchanges := result(r.run(t), "accept/charge.refunded").Exchanges
	g.Expect(exchanges).To(HaveLen(5))
	for _, exchange := range exchanges {
		g.Expect(string(exchange.Request.Body)).To(ContainSubstring(`"account":"acct_1"`))
	}
}

func TestMercadoPagosPrepareStepGetsTheLookupsAmount(t *testing.T) {
	t.Parallel()
	r, given := newRig(t, ref.Config{Provider: "mercadopago"}).only(valid), make(chan probe.Payment, 100)
	r.config.Prepare = func(_ context.Context, proposed probe.Payment) (probe.Payment, error) {
		given <- proposed
		return proposed, nil
	}
	r.run(t)
	NewWithT(t).Expect(<-given).To(And(HaveField("Amount", "1500"), HaveField("AmountMinor", int64(150000)), HaveField("Currency", "ARS")))
}

func TestAPartialRefundAddedToAProfileIsJudgedByItsSum(t *testing.T) {
	withPart := func(t *testing.T, defects ...ref.Defect) *rig {
		r := newRig(t, ref.Config{Provider: "stripe", Defects: defects}).hurry().only("accept/charge.refunded-part")
		for i, event := range r.config.Provider.Events {
			if event.Name == "charge.refunded" {
				part := event.Variants[0]
				part.Name = "part"
				part.Body, _ = dialect.SetJSON(part.Body, "data.object.amount_refunded", []byte("30000"))
				part.Body, _ = dialect.SetJSON(part.Body, "data.object.refunded", []byte("false"))
				r.config.Provider.Events[i].Variants = append(event.Variants, part)
			}
		}
		return r
	}
	for name, c := range map[string]struct {
		rig    *rig
		status reports.Status
	}{
		"correct":                 {withPart(t), reports.Pass},
		"correct with no balance": {withPart(t).reading(withoutBalance), reports.Pass},
		"faulty":                  {withPart(t, ref.PartialRefundAsWhole), reports.Fail},
		"faulty with no balance":  {withPart(t, ref.PartialRefundAsWhole).reading(withoutBalance), reports.Warn},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			NewWithT(t).Expect(result(c.rig.run(t), "accept/charge.refunded-part").Status).To(Equal(c.status))
		})
	}
}

func TestARefusedEventOnlyWarnsWhereAnotherOfItsFactIsTaken(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "stripe", Style: ref.Style{CheckoutOnly: true}}).hurry()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if kind := gjson.GetBytes(body, "type").Str; kind == "payment_intent.succeeded" || kind == "charge.succeeded" || kind == "charge.dispute.created" {
			http.Error(w, "unhandled event type", http.StatusBadRequest)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.receiver.ServeHTTP(w, request)
	}))
	defer front.Close()
	r.config.URL = front.URL + "/webhook"
	report := r.run(t)
	g.Expect(with(report, reports.Fail, reports.Skip)).To(BeEmpty(), strings.Join(unpassed(report), "\n"))
	g.Expect(with(report, reports.Warn)).To(ConsistOf("accept/payment_intent.succeeded", "accept/payment_intent.succeeded-no-description",
		"accept/charge.succeeded", "accept/charge.dispute.created", "money/dispute-lost"))
}
