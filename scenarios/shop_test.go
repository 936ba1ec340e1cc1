package scenarios_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// shops are ways in which correct shops keep their books, each with the providers that it is tried on.
var shops = map[string]struct {
	style     ref.Style
	providers string
}{
	"plain":              {ref.Style{}, strings.Join(everyProvider, " ")},
	"major-units":        {ref.Style{MajorUnits: true, Lag: 20 * time.Millisecond}, "rivopay stripe mercadopago"},
	"debits-at-creation": {ref.Style{DebitsAtCreation: true}, "bolivar rivopay alibanca"},
	"net-of-fee":         {ref.Style{NetOfFee: true}, "rivopay stripe mercadopago"},
	"wallet":             {ref.Style{Wallet: true}, "stripe mercadopago wompi standard-webhooks"},
	"fixed-price":        {ref.Style{FixedPrice: 990000}, "bolivar mercadopago wompi"},
	"hidden-price":       {ref.Style{FixedPrice: 125000, HidesPrice: true}, "stripe"},
	"refuses-unknown":    {ref.Style{KnownPaymentsOnly: true}, "bolivar stripe wompi"},
	"checkout-only":      {ref.Style{CheckoutOnly: true}, "stripe"},
	"own-details":        {ref.Style{OwnDetails: true, Live: true}, "bolivar stripe mercadopago wompi"},
	"dollars-only":       {ref.Style{Currency: "usd"}, "stripe"},
}

// TestCorrectShopsPass is repeated with every core busy by scripts/check-soak.
func TestCorrectShopsPass(t *testing.T) {
	testenv.Slow(t)
	var names []string
	for _, name := range slices.Sorted(maps.Keys(shops)) {
		for provider := range strings.FieldsSeq(shops[name].providers) {
			names = append(names, name+"/"+provider)
		}
	}
	together(t, len(names), func(i int) string { return names[i] }, func(t *testing.T, i int) {
		name, provider, _ := strings.Cut(names[i], "/")
		g, style := NewWithT(t), shops[name].style
		r := newRig(t, ref.Config{Provider: provider, Style: style})
		if !style.Wallet {
			r.asShop(t)
		}
		if style.CheckoutOnly {
			g.Expect(r.config.Take(judge.Terms{Events: []string{"checkout.session.*", "charge.refunded"}})).To(Succeed())
		}
		for range max(1, *runs) {
			report := r.run(t)
			g.Expect(flaws(report)).To(BeEmpty())
			g.Expect(result(report, "money/settlement").Status).To(Equal(reports.Pass))
		}
	})
}

// flaws is unpassed, but for the warning that a shop which knows only its own ids rightly gets about an own-tx reversal.
func flaws(report *reports.Report) []string {
	return slices.DeleteFunc(unpassed(report), func(line string) bool { return strings.HasPrefix(line, "warn") && strings.Contains(line, "-own-tx") })
}
