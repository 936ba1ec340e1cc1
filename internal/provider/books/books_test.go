package books_test

import (
	"math/big"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	. "github.com/paydrill/paydrill/internal/provider/books"
)

func paid(amount int64) Payment {
	return Payment{Order: Order{Amount: amount, Currency: "MXN"}}.After(Settled)
}

func refund(sum int64) Fact { return Fact{Outcome: Reversed, Sum: sum} }

func threePercent(payment Payment) int64 { return payment.Amount * 3 / 100 }

func TestWhatAnOrderShouldHold(t *testing.T) {
	open := Payment{Order: Order{Amount: 10000}}
	for name, c := range map[string]struct {
		got, want Holding
	}{
		"new":              {Hold(nil, open), Holding{Unpaid, true, []int64{0}}},
		"failed":           {Hold(nil, open.After(Failed)), Holding{Unpaid, false, []int64{0}}},
		"paid after all":   {Hold(nil, open.After(Failed, Settled)), Holding{Paid, false, []int64{10000}}},
		"an older attempt": {Hold(nil, paid(10000), open.After(Expired), open), Holding{Paid, false, []int64{10000}}},
		"a part":           {Hold(nil, paid(10000).With(refund(3000))), Holding{Undecided, false, []int64{7000}}},
		"two parts":        {Hold(nil, paid(10000).With(refund(3000)).With(refund(2000))), Holding{Undecided, false, []int64{5000}}},
		"the rest":         {Hold(nil, paid(10000).With(refund(3000)).After(Reversed)), Holding{GivenBack, false, []int64{0}}},
		"disputed":         {Hold(nil, paid(10000).After(Disputed)), Holding{Undecided, false, []int64{10000, 0}}},
		"won":              {Hold(nil, paid(10000).After(Disputed, DisputeWon)), Holding{Undecided, false, []int64{10000}}},
		"lost":             {Hold(nil, paid(10000).After(Disputed, DisputeLost)), Holding{GivenBack, false, []int64{0}}},
		"net":              {Hold(threePercent, paid(10000)), Holding{Paid, false, []int64{9700}}},
		"net, reversed":    {Hold(threePercent, paid(10000).After(Reversed)), Holding{GivenBack, false, []int64{0, -300}}},
	} {
		NewWithT(t).Expect(c.got).To(Equal(c.want), name)
	}
}

func TestStoriesThatAProviderCannotProduce(t *testing.T) {
	g, rules := NewWithT(t), Rules{Outcomes: Outcomes()}
	g.Expect(rules.Tells(Pending, Settled, Disputed, DisputeWon, Reversed)).To(BeTrue())
	for _, story := range [][]Outcome{{Reversed}, {Failed, Settled}, {Settled, Failed}, {Settled, Reversed, Reversed}, {Settled, DisputeWon}, {Expired, Settled}} {
		g.Expect(rules.Tells(story...)).To(BeFalse(), "%v", story)
	}
	g.Expect(rules.Allows(paid(10000), refund(3000))).To(MatchError("this provider refunds only the whole 100.00 MXN, not 30.00 MXN"))
	rules.PartialRefunds, rules.SucceedsAfterFailure = true, true
	g.Expect(rules.Tells(Failed, Settled)).To(BeTrue())
	g.Expect(rules.Allows(paid(10000).With(refund(3000)), refund(7001))).To(MatchError(ContainSubstring("the 70.00 MXN that is left")))
}

// The test keeps a till of its own, move by move, beside the books.
func TestAnyLifeAddsUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		rules := Rules{Outcomes: Outcomes(), PartialRefunds: rapid.Bool().Draw(t, "parts"), SucceedsAfterFailure: rapid.Bool().Draw(t, "again")}
		payment, till := Payment{Order: Order{Amount: rapid.Int64Range(1, 1<<40).Draw(t, "amount")}}, int64(0)
		for next := rules.Next(payment); len(next) > 0 && len(payment.Facts) < 12; next = rules.Next(payment) {
			fact := Fact{Outcome: rapid.SampledFrom(next).Draw(t, "outcome")}
			switch fact.Outcome {
			case Settled:
				till += payment.Amount
			case DisputeLost:
				till -= payment.Amount
			case Reversed:
				if fact.Sum = till; rules.PartialRefunds {
					fact.Sum = rapid.Int64Range(1, till).Draw(t, "refund")
				}
				till -= fact.Sum
			}
			g.Expect(rules.Allows(payment, fact)).To(Succeed())
			payment = payment.With(fact)
			g.Expect(Hold(nil, payment).Sums[0]).To(And(Equal(till), BeNumerically(">=", 0), BeNumerically("<=", payment.Amount)))
		}
	})
}

func TestASumReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		currency, sum := rapid.SampledFrom([]Currency{"MXN", "JPY", "KWD"}).Draw(t, "currency"), rapid.Int64Range(0, 1<<50).Draw(t, "sum")
		NewWithT(t).Expect(currency.Parse(currency.Decimal(sum))).To(Equal(sum))
	})
	for _, bad := range []string{"19.999", "1,250.00", "-1", "1/2", "0x10", "1e99", ""} {
		NewWithT(t).Expect(Currency("MXN").Parse(bad)).Error().To(HaveOccurred(), bad)
	}
}

func TestOneSettlementShowsTheConvention(t *testing.T) {
	units := []Unit{Minor(), {Major: true}}
	learn := func(balance string) []Convention {
		number, _ := new(big.Rat).SetString(balance)
		return Conventions(number, paid(125000), 3750, units)
	}
	g := NewWithT(t)
	g.Expect(learn("125000")).To(ConsistOf(Convention{Unit: units[0]}))
	g.Expect(learn("-1250.0000001")).To(ConsistOf(Convention{Unit: units[1], Negative: true}))
	g.Expect(learn("1212.50")).To(ConsistOf(Convention{Unit: units[1], Net: true}))
	for _, wrong := range []string{"12500000", "250000", "124999", "1249.99", "0"} {
		g.Expect(learn(wrong)).To(BeEmpty(), wrong)
	}
}
