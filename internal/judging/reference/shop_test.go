package reference

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

const paidInFull = "paid 10000"

func part(total int64) fact { return fact{what: partRefunded, total: total} }

func plain(outcomes ...outcome) (facts []fact) {
	for _, what := range outcomes {
		facts = append(facts, fact{what: what})
	}
	return facts
}

// ordered prepares an order, and tells each fact as it happens.
func ordered(order fact, facts ...fact) func(*rig) string {
	return func(r *rig) string {
		r.order(order, "")
		for _, f := range facts {
			r.play(r.happen(f))
		}
		return r.held("o")
	}
}

func told(outcomes ...outcome) func(*rig) string { return ordered(fact{}, plain(outcomes...)...) }

func paidThen(facts ...fact) func(*rig) string {
	return ordered(fact{}, append(plain(settled), facts...)...)
}

func paying(amount int64, currency string) func(*rig) string {
	f := fact{what: settled, amount: amount, currency: currency}
	return ordered(f, f)
}

// shuffled has all the facts happen, and then delivers their events by index.
func shuffled(facts []fact, indexes ...int) func(*rig) string {
	return func(r *rig) string {
		r.order(fact{}, "")
		var events []delivery
		for _, f := range facts {
			events = append(events, r.happen(f))
		}
		for _, i := range indexes {
			r.play(events[i])
		}
		return r.held("o")
	}
}

// racing settles payments by two means, first in turn and then at once.
func racing(other func(r *rig, f fact) func()) func(*rig) string {
	return func(r *rig) string {
		var f fact
		for round := range 6 { // a loaded machine may run one round's requests apart
			f = fact{what: settled, id: fmt.Sprint("p", round), reference: fmt.Sprint("o", round)}
			r.order(f, "")
			d := r.happen(f)
			jobs := make(chan func(), 2)
			jobs <- func() { r.post(d); r.drain() }
			jobs <- other(r, f)
			if round == 0 {
				(<-jobs)()
				(<-jobs)()
				r.Expect(r.held(f.id)).To(Equal(paidInFull), "in turn")
			} else if together(2, func() { (<-jobs)() }); r.held(f.id) != paidInFull {
				break
			}
		}
		return r.held(f.id)
	}
}

func moneyStories() map[Defect]story {
	twoParts := []fact{{what: settled}, part(3000), part(5000)}
	won, lost := told(settled, disputed, disputeWon), told(settled, disputed, disputeLost)
	sibling := fact{what: settled, stripeType: "checkout.session.completed"}
	return map[Defect]story{
		CreditsDeclined: {told(failed), "declined 0", paidInFull},
		BooksDeclined:   {told(failed), "declined 0", "declined 10000"},
		CreditsExpired:  {told(expired), "lapsed 0", paidInFull},
		CreditsPending:  {told(open), "pending 0", paidInFull},
		CreditsUnknown:  {told(unknown), "checking 0", paidInFull},
		CreditsOnReturn: {func(r *rig) string {
			r.order(fact{}, "")
			r.happen(fact{what: open})
			r.call(http.MethodGet, "/return/p")
			return r.held("o")
		}, "pending 0", paidInFull},

		CreditsHundredfold: {told(settled), paidInFull, "paid 1000000"},
		DividesZeroDecimal: {paying(5000, "CLP"), "paid 5000", "paid 50"},
		FloatRefusesCents:  {paying(1999, ""), "paid 1999", "review 0"},
		FloatLosesCent:     {paying(1999, ""), "paid 1999", "paid 1998"},
		DropsSmallAmounts:  {paying(1000, ""), "paid 1000", "pending 0"},
		OverflowsInt32:     {paying(3e9, ""), "paid 3000000000", "paid -1294967296"},
		BooksZeroWithoutAmount: {func(r *rig) string {
			r.play(r.happen(fact{what: settled}).with("payload", `{"paymentId":"p"}`))
			return r.held("p")
		}, paidInFull, "paid 0"},
		BalanceIsOrderTotal: {told(), "pending 0", "pending 10000"},

		RefundCreditsAgain:     {told(settled, reversed), "refunded 0", "refunded 20000"},
		RefundKeepsBalance:     {told(settled, reversed), "refunded 0", "refunded 10000"},
		RepeatRefundsAgain:     {shuffled(plain(settled, reversed), 0, 1, 1), "refunded 0", "refunded -10000"},
		IgnoresRefunds:         {told(settled, reversed), "refunded 0", paidInFull},
		IgnoresPartialRefunds:  {paidThen(part(3000)), "partly-refunded 7000", paidInFull},
		PartialRefundAsWhole:   {paidThen(part(3000)), "partly-refunded 7000", "refunded 0"},
		SumsRunningTotals:      {ordered(fact{}, twoParts...), "partly-refunded 5000", "partly-refunded 2000"},
		LastTotalWins:          {shuffled(twoParts, 0, 2, 1), "partly-refunded 5000", "partly-refunded 7000"},
		LastRefundTakesAll:     {paidThen(part(3000), fact{what: reversed}), "refunded 0", "refunded -3000"},
		IgnoresDisputes:        {lost, "charged-back 0", paidInFull},
		IgnoresLostDispute:     {lost, "charged-back 0", "contested 10000"},
		WonDisputeStaysDebited: {won, paidInFull, "paid 0"},
		DisputeDebitedTwice:    {lost, "charged-back 0", "charged-back -10000"},

		StuckOnPending:        {told(open, settled), paidInFull, "pending 0"},
		FailureIsFinal:        {ordered(fact{}, fact{what: failed}, fact{what: settled, id: "q"}), paidInFull, "declined 0"},
		LateFailureUndoesPaid: {shuffled(plain(failed, settled), 1, 0), paidInFull, "declined 10000"},
		LatePendingUndoesPaid: {shuffled(plain(open, settled), 1, 0), paidInFull, "pending 10000"},
		SlowLookupUndoesPaid: {func(r *rig) string {
			r.order(fact{}, "")
			answered := make(chan struct{})
			r.duringLookup.Store(new(func() {
				go func() { r.post(r.happen(fact{what: settled})); close(answered) }()
				for range 200 { // the correct shop keeps the settlement waiting
					if reading, _ := r.Read("o"); reading.State == "paid" {
						return
					}
					time.Sleep(5 * time.Millisecond)
				}
			}))
			r.post(r.happen(fact{what: open}))
			<-answered
			r.drain()
			return r.held("o")
		}, paidInFull, "pending 10000"},
		OlderFailureUndoesPaid: {paidThen(fact{what: failed, id: "q"}), paidInFull, "declined 10000"},
		OlderExpiryUndoesPaid:  {paidThen(fact{what: expired, id: "q"}), paidInFull, "lapsed 10000"},
		SiblingsCreditTwice:    {paidThen(sibling), paidInFull, "paid 20000"},
		TwinCreditsAgain:       {told(settled, settled), paidInFull, "paid 20000"},
		SiblingsRace: {racing(func(r *rig, f fact) func() {
			f.stripeType = sibling.stripeType
			d := r.happen(f)
			return func() { r.post(d) }
		}), paidInFull, "paid 20000"},
		ReturnRacesWebhook: {racing(func(r *rig, f fact) func() {
			return func() { r.call(http.MethodGet, "/return/"+f.id) }
		}), paidInFull, "paid 20000"},

		PaysShortAmount:   {ordered(fact{}, fact{what: settled, amount: 100}), "review 0", "paid 100"},
		PaysOtherCurrency: {ordered(fact{}, fact{what: settled, currency: "UYU"}), "review 0", paidInFull},
		PaysOtherMode:     {ordered(fact{}, fact{what: settled, live: true}), "review 0", paidInFull},
		PaysSecondOrder: {func(r *rig) string {
			r.order(fact{}, "")
			r.order(fact{id: "q", reference: "other"}, "")
			d := r.happen(fact{what: settled})
			r.play(d, d.with("data.transaction.reference", `"other"`))
			return r.held("o") + ", " + r.held("other")
		}, "paid 10000, pending 0", "paid 10000, paid 10000"},
		LosesEarlyEvent: {func(r *rig) string {
			r.play(r.happen(fact{what: settled}))
			return told()(r)
		}, paidInFull, "pending 0"},
		RefusesOtherApps: {func(r *rig) string {
			d := r.happen(fact{what: settled})
			return fmt.Sprint(r.post(d), r.post(d))
		}, "200 200", "404 404"},

		RepeatedRefundRewinds:   {shuffled(twoParts, 0, 1, 2, 1), "partly-refunded 5000", "partly-refunded 7000"},
		DropsRefundAfterDispute: {told(settled, disputed, disputeWon, reversed), "refunded 0", paidInFull},
		DropsThirdRefund:        {paidThen(part(3000), part(5000), part(6000)), "partly-refunded 4000", "partly-refunded 5000"},
	}
}

func TestEveryMoneyDefectShowsAndTheCorrectShopLacksIt(t *testing.T) {
	all := moneyStories()
	infos := slices.DeleteFunc(Defects(), func(info DefectInfo) bool { return !info.Money })
	NewWithT(t).Expect(all).To(HaveLen(len(infos)))
	for _, info := range infos {
		for _, provider := range info.Providers {
			t.Run(string(info.Defect)+"/"+provider, func(t *testing.T) {
				t.Parallel()
				s, g := all[info.Defect], NewWithT(t)
				g.Expect(s.tell(newRig(t, Config{Provider: provider}))).To(Equal(s.correct), "the correct shop")
				flawed := Config{Provider: provider, Defects: []Defect{info.Defect}}
				g.Expect(s.tell(newRig(t, flawed))).To(Equal(s.flawed), "the flawed shop")
				if info.Defect != CreditsHundredfold {
					g.Expect(told(settled)(newRig(t, flawed))).To(Equal(paidInFull), "a plain payment")
				}
			})
		}
	}
}

func TestShopStyles(t *testing.T) {
	payout := func(outcomes ...outcome) func(*rig) string {
		return func(r *rig) string {
			r.order(fact{}, "payout")
			for _, what := range outcomes {
				r.play(r.happen(fact{what: what}).with("eventType", `"payout.`+word(what)+`"`))
			}
			return r.held("o")
		}
	}
	answer := func(r *rig) string { return strings.TrimSpace(r.order(fact{}, "")) }
	unprepared := func(r *rig) string { r.play(r.happen(fact{what: settled})); return r.held("o") }
	for name, c := range map[string]struct {
		provider string
		style    Style
		tell     func(*rig) string
		want     string
	}{
		"major units":        {stripe, Style{MajorUnits: true}, paying(1999, ""), `paid "19.99"`},
		"major yen":          {stripe, Style{MajorUnits: true}, paying(5000, "JPY"), `paid "5000"`},
		"payout":             {rivopay, Style{}, payout(settled), "paid -10000"},
		"payout created":     {rivopay, Style{DebitsAtCreation: true}, payout(), "pending -10000"},
		"payout made":        {rivopay, Style{DebitsAtCreation: true}, payout(settled), "paid -10000"},
		"payout given back":  {rivopay, Style{DebitsAtCreation: true}, payout(failed), "declined 0"},
		"stated fee":         {rivopay, Style{NetOfFee: true}, told(settled), "paid 9700"},
		"agreed fee":         {stripe, Style{NetOfFee: true}, told(settled, reversed), "refunded -360"},
		"wallet":             {wompi, Style{Wallet: true}, unprepared, paidInFull},
		"wallet's prepare":   {wompi, Style{Wallet: true}, answer, "404 page not found"},
		"fixed price":        {stripe, Style{FixedPrice: 500}, answer, `{"amountMinor":500,"id":"p"}`},
		"hidden price":       {stripe, Style{FixedPrice: 500, HidesPrice: true}, answer, `{"id":"p"}`},
		"hidden price holds": {stripe, Style{FixedPrice: 500, HidesPrice: true}, told(settled), "review 0"},
		"dollars":            {stripe, Style{Currency: "usd"}, answer, `{"amountMinor":10000,"currency":"USD","id":"p"}`},
		"dollars only":       {stripe, Style{Currency: "usd"}, unprepared, "review 0"},
		"live":               {stripe, Style{Live: true}, ordered(fact{}, fact{what: settled, live: true}), paidInFull},
		"own details": {stripe, Style{OwnDetails: true}, answer,
			`{"customer":"cus_p","id":"p","live":false,"metadata":{"order":"order-o"},"reference":"order-o"}`},
		"no intents": {stripe, Style{CheckoutOnly: true}, told(settled), "pending 0"},
		"checkout": {stripe, Style{CheckoutOnly: true},
			ordered(fact{}, fact{what: settled, stripeType: "checkout.session.completed"}, part(3000)), "partly-refunded 7000"},
		"known by reference": {mercadopago, Style{KnownPaymentsOnly: true}, ordered(fact{}, fact{what: settled, id: "q"}), paidInFull},
		"refuses, then keeps": {mercadopago, Style{KnownPaymentsOnly: true}, func(r *rig) string {
			d := r.happen(fact{what: settled})
			return r.play(d) + ", " + r.play(d) + ", " + told()(r)
		}, "404 none, 200 none, " + paidInFull},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(c.tell(newRig(t, Config{Provider: c.provider, Style: c.style}))).To(Equal(c.want))
		})
	}
}

func TestTheReturnPageBooksOnlyWhatIsPaid(t *testing.T) {
	for _, provider := range []string{bolivar, alibanca, stripe, mercadopago, wompi} {
		for what, want := range map[outcome]string{failed: "pending 0", settled: paidInFull} {
			r := newRig(t, Config{Provider: provider})
			r.order(fact{}, "")
			r.happen(fact{what: what})
			r.call(http.MethodGet, "/return/o")
			r.Expect(r.held("p")).To(Equal(want), provider)
		}
	}
}

func TestNoShopTakesAnotherKey(t *testing.T) {
	for _, provider := range []string{bolivar, rivopay, stripe, mercadopago, wompi, standardWebhooks} {
		d := newRig(t, Config{Provider: provider}).happen(fact{what: settled})
		other := newRig(t, Config{Provider: provider, Secret: "whsec_b3RoZXI="})
		other.Expect(other.play(d)).To(Equal(refused), provider)
	}
}

func TestStripeEventsInAnyOrderEndInTheSameBooks(t *testing.T) {
	r := newRig(t, Config{Provider: stripe})
	settlement := []fact{{what: open}, {what: failed}, {what: settled}, {what: settled, stripeType: "charge.succeeded"}}
	endings := map[string][]fact{
		paidInFull:             plain(disputed, disputeWon),
		"charged-back 0":       plain(disputed, disputeLost),
		"partly-refunded 4000": {{what: disputed}, {what: disputeWon}, part(3000), part(5000), part(6000)},
		"refunded 0":           {part(3000), {what: reversed}},
	}
	payments := 0
	rapid.Check(t, func(t *rapid.T) {
		payments++
		want := rapid.SampledFrom([]string{paidInFull, "charged-back 0", "partly-refunded 4000", "refunded 0"}).Draw(t, "ending")
		id := fmt.Sprint("p", payments)
		var events []delivery
		for _, f := range slices.Concat(settlement, endings[want]) {
			f.id, f.reference = id, "o"+id
			events = append(events, r.happen(f))
		}
		events = append(events, rapid.SliceOfN(rapid.SampledFrom(events), 0, 2).Draw(t, "repeats")...)
		for _, d := range rapid.Permutation(events).Draw(t, "order") {
			r.post(d)
		}
		NewWithT(t).Expect(r.held("o" + id)).To(Equal(want))
	})
}
