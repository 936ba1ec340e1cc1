package scenarios_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/reports"
)

// moneyTrips is trips for the defects in the money.
var moneyTrips = map[ref.Defect]string{
	ref.CreditsDeclined: "money/failed", ref.BooksDeclined: "money/failed", ref.CreditsExpired: "money/expired",
	ref.CreditsPending: "money/pending", ref.CreditsUnknown: "money/unknown", ref.CreditsOnReturn: "money/return-unpaid",

	ref.CreditsHundredfold: "money/settlement", ref.DividesZeroDecimal: "money/currency",
	ref.FloatRefusesCents: "money/amount-cents", ref.FloatLosesCent: "money/amount-cents",
	ref.DropsSmallAmounts: "money/amount-smallest", ref.OverflowsInt32: "money/amount-largest", ref.BooksZeroWithoutAmount: "money/no-amount",

	ref.RefundCreditsAgain: "money/refund-whole", ref.RefundKeepsBalance: "money/refund-whole", ref.RepeatRefundsAgain: "money/gives-back-once",
	ref.IgnoresRefunds:        "order/reversal-after-settlement accept/*reversed* accept/*refunded accept/voided",
	ref.IgnoresPartialRefunds: "money/refund-part", ref.PartialRefundAsWhole: "money/refund-part",
	ref.SumsRunningTotals: "money/refund-parts stripe:money/refund-parts-reordered", ref.LastTotalWins: "money/refund-parts-reordered",
	ref.LastRefundTakesAll: "money/refund-parts-whole",
	ref.IgnoresDisputes:    "money/dispute-lost", ref.IgnoresLostDispute: "money/dispute-lost",
	ref.DisputeDebitedTwice: "money/dispute-lost", ref.WonDisputeStaysDebited: "money/dispute-won",

	ref.StuckOnPending: "money/pending-then-settled", ref.FailureIsFinal: "money/failed-then-settled money/second-payment",
	ref.LateFailureUndoesPaid: "money/late-failure", ref.LatePendingUndoesPaid: "money/late-pending", ref.SlowLookupUndoesPaid: "money/slow-lookup",
	ref.OlderFailureUndoesPaid: "money/older-attempt-fails", ref.OlderExpiryUndoesPaid: "money/older-attempt-expires",
	ref.SiblingsCreditTwice: "money/siblings", ref.SiblingsRace: "money/siblings-together",
	ref.TwinCreditsAgain: "money/twin-events", ref.ReturnRacesWebhook: "money/return-page",

	ref.PaysShortAmount: "money/short-amount", ref.PaysOtherCurrency: "money/other-currency", ref.PaysOtherMode: "money/other-mode",
	ref.PaysSecondOrder: "money/second-order", ref.LosesEarlyEvent: "money/early-event rivopay:accept/*-own-tx", ref.RefusesOtherApps: "money/other-app",

	ref.RepeatedRefundRewinds: "", ref.DropsRefundAfterDispute: "", ref.DropsThirdRefund: "", // only storm finds these
}

// statements holds what the finding of a defect and a provider must show.
var statements = map[string]reports.Statement{
	"partial-refund-as-whole stripe":    {Currency: "MXN", Moved: "875.00", Booked: "0.00", Difference: "-875.00"},
	"sums-running-totals mercadopago":   {Currency: "ARS", Moved: "750.00", Booked: "300.00", Difference: "-450.00"},
	"divides-zero-decimal stripe":       {Currency: "CLP", Moved: "1250", Booked: "12", Difference: "-1238"},
	"float-loses-cent bolivar":          {Currency: "BS", Moved: "19.99", Booked: "19.98", Difference: "-0.01"},
	"books-zero-without-amount bolivar": {Currency: "BS", Moved: "12750.00", Booked: "0.00", Difference: "-12750.00"},
	"siblings-credit-twice stripe":      {Currency: "MXN", Moved: "1250.00", Booked: "3750.00", Difference: "2500.00"},
}

// moneyCells tries a defect on its first two providers: the checks are the same code for all.
func moneyCells(t *testing.T, info ref.DefectInfo) (all []*cell) {
	if info.Defect == ref.BalanceIsOrderTotal { // it is a fault in the set-up, with a test of its own
		return nil
	}
	globs, listed := moneyTrips[info.Defect]
	NewWithT(t).Expect(listed).To(BeTrue(), "%s is missing from moneyTrips", info.Defect)
	// A Stripe intent names its order only through the metadata.
	style := ref.Style{Live: info.Defect == ref.PaysOtherMode, OwnDetails: slices.Contains([]ref.Defect{ref.OlderFailureUndoesPaid, ref.OlderExpiryUndoesPaid}, info.Defect)}
	for _, name := range info.Providers[:min(2, len(info.Providers))] {
		receiver := ref.Config{Provider: name, Style: style, Defects: []ref.Defect{info.Defect}}
		all = append(all, &cell{name: string(info.Defect), description: info.Description, globs: globs, receiver: receiver, asShop: true})
	}
	return all
}
