package reference

// Money that did not move is booked.
const (
	CreditsDeclined Defect = "credits-declined"
	BooksDeclined   Defect = "books-declined"
	CreditsExpired  Defect = "credits-expired"
	CreditsPending  Defect = "credits-pending"
	CreditsUnknown  Defect = "credits-unknown"
	CreditsOnReturn Defect = "credits-on-return"
)

// The sum is wrong.
const (
	CreditsHundredfold     Defect = "credits-hundredfold"
	DividesZeroDecimal     Defect = "divides-zero-decimal"
	FloatRefusesCents      Defect = "float-refuses-cents"
	FloatLosesCent         Defect = "float-loses-cent"
	DropsSmallAmounts      Defect = "drops-small-amounts"
	OverflowsInt32         Defect = "overflows-int32"
	BooksZeroWithoutAmount Defect = "books-zero-without-amount"
	BalanceIsOrderTotal    Defect = "balance-is-order-total"
)

// Refunds and disputes.
const (
	RefundCreditsAgain     Defect = "refund-credits-again"
	RefundKeepsBalance     Defect = "refund-keeps-balance"
	RepeatRefundsAgain     Defect = "repeat-refunds-again"
	IgnoresRefunds         Defect = "ignores-refunds"
	IgnoresPartialRefunds  Defect = "ignores-partial-refunds"
	PartialRefundAsWhole   Defect = "partial-refund-as-whole"
	SumsRunningTotals      Defect = "sums-running-totals"
	LastTotalWins          Defect = "last-total-wins"
	LastRefundTakesAll     Defect = "last-refund-takes-all"
	IgnoresDisputes        Defect = "ignores-disputes"
	IgnoresLostDispute     Defect = "ignores-lost-dispute"
	WonDisputeStaysDebited Defect = "won-dispute-stays-debited"
	DisputeDebitedTwice    Defect = "dispute-debited-twice"
)

// An order is never paid, stops being paid, or is paid twice.
const (
	StuckOnPending         Defect = "stuck-on-pending"
	FailureIsFinal         Defect = "failure-is-final"
	LateFailureUndoesPaid  Defect = "late-failure-undoes-paid"
	SlowLookupUndoesPaid   Defect = "slow-lookup-undoes-paid"
	LatePendingUndoesPaid  Defect = "late-pending-undoes-paid"
	OlderFailureUndoesPaid Defect = "older-failure-undoes-paid"
	OlderExpiryUndoesPaid  Defect = "older-expiry-undoes-paid"
	SiblingsCreditTwice    Defect = "siblings-credit-twice"
	TwinCreditsAgain       Defect = "twin-credits-again"
	SiblingsRace           Defect = "siblings-race"
	ReturnRacesWebhook     Defect = "return-races-webhook"
)

// A payment does not match an order.
const (
	PaysShortAmount   Defect = "pays-short-amount"
	PaysOtherCurrency Defect = "pays-other-currency"
	PaysOtherMode     Defect = "pays-other-mode"
	PaysSecondOrder   Defect = "pays-second-order"
	LosesEarlyEvent   Defect = "loses-early-event"
	RefusesOtherApps  Defect = "refuses-other-apps"
)

// These take a longer story than any check tells, so only a storm finds them.
const (
	RepeatedRefundRewinds   Defect = "repeated-refund-rewinds"
	DropsRefundAfterDispute Defect = "drops-refund-after-dispute"
	DropsThirdRefund        Defect = "drops-third-refund"
)

func moneyDefects() []defectRow {
	var (
		all        = []string{bolivar, rivopay, alibanca, stripe, mercadopago, wompi, standardWebhooks}
		refunding  = []string{bolivar, rivopay, stripe, mercadopago, wompi, standardWebhooks}
		withCents  = []string{bolivar, alibanca, stripe, mercadopago, standardWebhooks}
		checkouts  = []string{stripe, mercadopago, wompi}
		cards      = []string{stripe, mercadopago}
		onlyStripe = []string{stripe}
	)
	return []defectRow{
		{CreditsDeclined, "takes a failed payment for a paid one", all},
		{BooksDeclined, "marks a failed payment as declined, and books its amount all the same", all},
		{CreditsExpired, "takes an expired payment for a paid one", []string{rivopay, stripe, mercadopago, standardWebhooks}},
		{CreditsPending, "takes a pending payment for a paid one", checkouts},
		{CreditsUnknown, "takes an unknown payment for a paid one", []string{alibanca}},
		{CreditsOnReturn, "pays the order when the payer comes back, though the payment is still open", checkouts},

		{CreditsHundredfold, "books 100 times the amount", all},
		{DividesZeroDecimal, "divides by 100 in a currency with no decimals, so 5000 JPY is 50", []string{stripe, mercadopago, standardWebhooks}},
		{FloatRefusesCents, "reads 19.99 through a float, and holds it for review as a cent short", withCents},
		{FloatLosesCent, "reads 19.99 through a float, and books 19.98", withCents},
		{DropsSmallAmounts, "takes a payment of less than 15.00 for a card test, and drops it", withCents},
		{OverflowsInt32, "keeps sums in 32 bits", []string{bolivar, rivopay, alibanca, mercadopago, wompi, standardWebhooks}},
		{BooksZeroWithoutAmount, "books 0 for a settlement with no amount", []string{bolivar}},
		{BalanceIsOrderTotal, "shows the order's total as its balance", []string{rivopay, stripe, mercadopago, wompi, standardWebhooks}},

		{RefundCreditsAgain, "books a refund with the sign of a payment", refunding},
		{RefundKeepsBalance, "marks a payment as refunded, and leaves its sum booked", refunding},
		{RepeatRefundsAgain, "dedupes settlements, and takes a repeated refund off again", []string{bolivar, stripe}},
		{IgnoresRefunds, "acknowledges refunds and does nothing with them", refunding},
		{IgnoresPartialRefunds, "acts only on a refund of the whole", cards},
		{PartialRefundAsWhole, "takes a partial refund for a whole one", cards},
		{SumsRunningTotals, "adds up the running totals of partial refunds", cards},
		{LastTotalWins, "believes the last running total to arrive, though it is an older one", onlyStripe},
		{LastRefundTakesAll, "takes the whole amount off for the refund that completes earlier partial ones", cards},
		{IgnoresDisputes, "acknowledges disputes and does nothing with them", cards},
		{IgnoresLostDispute, "marks a payment as disputed, and debits nothing when the dispute is lost", cards},
		{WonDisputeStaysDebited, "debits a dispute, and does not give it back when it is won", cards},
		{DisputeDebitedTwice, "debits a dispute when it opens, and again when it is lost", cards},

		{StuckOnPending, "lets a pending notice use up the payment's id, so it drops the settlement", checkouts},
		{FailureIsFinal, "never pays an order after a failure", checkouts},
		{LateFailureUndoesPaid, "lets a payment's earlier failure undo its success", onlyStripe},
		{LatePendingUndoesPaid, "lets a late pending notice undo a settlement", []string{stripe, wompi}},
		{SlowLookupUndoesPaid, "works a payment's events side by side, and writes whichever lookup is answered last", []string{mercadopago}},
		{OlderFailureUndoesPaid, "lets the failure of an older attempt undo a paid order", checkouts},
		{OlderExpiryUndoesPaid, "lets the expiry of an older attempt undo a paid order", cards},
		{SiblingsCreditTwice, "credits each of the events that tell of one settlement", cards},
		{TwinCreditsAgain, "credits a notice again when it comes under a second event id", onlyStripe},
		{SiblingsRace, "sees that an order is unpaid and credits it in two steps, so a settlement's events race", cards},
		{ReturnRacesWebhook, "credits twice when the return page and the webhook come at once", []string{bolivar, alibanca, stripe, mercadopago, wompi}},

		{PaysShortAmount, "does not compare the amount with the order's", checkouts},
		{PaysOtherCurrency, "does not compare the currency with the order's", cards},
		{PaysOtherMode, "does not tell a test payment from a live one", checkouts},
		{PaysSecondOrder, "pays whichever order the unsigned reference names", []string{wompi}},
		{LosesEarlyEvent, "acknowledges an event that comes before its order, and drops it", all},
		{RefusesOtherApps, "answers 404 to every attempt for a payment of another app", checkouts},
	}
}

func stormOnlyMoneyDefects() []defectRow {
	cards := []string{stripe, mercadopago}
	return []defectRow{
		{RepeatedRefundRewinds, "goes back to a partial refund's total when it is repeated after a later one", []string{stripe}},
		{DropsRefundAfterDispute, "drops the refund of a payment whose dispute was won", cards},
		{DropsThirdRefund, "has room for two partial refunds, and drops a third", cards},
	}
}
