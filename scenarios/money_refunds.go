package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	wholeRefundID = "money/refund-whole"
	partRefundID  = "money/refund-part"
)

func refundChecks(provider *dialect.Provider) []judge.Check {
	rules := life(provider)
	refunds := moneyRule{lang.T("A refund takes back its own sum and no more, so the balance is the amount less all refunds."), dialect.Must}
	byTotal := lang.T("The provider tells the running total of the refunds. Book the difference from the highest total that you have seen, or book each refund once under its own id.")
	inParts := func(send func(*judge.Trial, *delivery.Payment)) func(*judge.Trial) {
		return func(t *judge.Trial) {
			if part := learnPart(t); !part.Moved() {
				t.LeaveOut(lang.T("the app does not act on a partial refund; see %s.", partRefundID))
			} else if t.Audit(part.Payment(), part.After).SumWrong {
				t.Skipped(restsOn(partRefundID))
			}
			payment := t.Payment()
			t.Lead(payment, books.Settled)
			send(t, payment)
			t.RequireBooks(payment, wrongRefund())
		}
	}
	inTurn := func(second int64) func(*judge.Trial, *delivery.Payment) {
		return func(t *judge.Trial, payment *delivery.Payment) {
			t.Offer(t.Happen(payment, t.RefundOf(payment, 30)))
			t.Quiesce()
			t.Look(payment)
			t.Offer(t.Happen(payment, t.RefundOf(payment, second)))
		}
	}
	return slices.Concat(when(rules.Has(books.Reversed),
		refunds.check("refund-whole", lang.T("Takes a whole refund off the balance"), lang.T("a settlement, and then a refund of all of it"),
			lang.T("Book a refund with the opposite sign to its payment, once."), takesBackWhole, judge.NeedsBalance),
	), when(rules.Has(books.Reversed) && rules.PartialRefunds,
		refunds.check("refund-part", lang.T("Takes a partial refund off the balance"), lang.T("a settlement, and then a refund of three tenths of it"),
			lang.T("Read the refunded sum from the provider, and do not take every refund for a whole one."), func(t *judge.Trial) {
				learnPart(t)
				payment := t.Payment()
				t.Lead(payment, books.Settled)
				refund := t.Offer(t.Happen(payment, t.RefundOf(payment, 30)))
				judgePart(t, payment)
				repeat(t, refund, nil)
				t.RequireBooks(payment, repeatedFact(lang.T("The refund was booked rightly, and then a repeat of its events changed the books.")))
			}, judge.NeedsBalance),
		refunds.check("refund-parts", lang.T("Adds two partial refunds up"), lang.T("a settlement, and then two partial refunds"), byTotal, inParts(inTurn(20)), judge.NeedsBalance),
		refunds.check("refund-parts-reordered", lang.T("Adds two partial refunds up in either order"), lang.T("a settlement, its second partial refund, and then its first"), byTotal,
			inParts(func(t *judge.Trial, payment *delivery.Payment) {
				first := t.Happen(payment, t.RefundOf(payment, 30))
				overtake(t, first, t.Happen(payment, t.RefundOf(payment, 20)))
			}), judge.NeedsBalance),
		refunds.check("refund-parts-whole", lang.T("Ends at nothing when the parts add up to the whole"), lang.T("a settlement, a partial refund, and a refund of the rest"), byTotal,
			inParts(inTurn(0)), judge.NeedsBalance),
	))
}

func wrongRefund() judge.Finding {
	return judge.Finding{What: lang.T("The app's books differ from what is left of the payment after its refunds.")}
}

// repeatedFact is for an app that guards against a repeat of a settlement, and not of what follows one.
func repeatedFact(what lang.Text) judge.Finding {
	return judge.Finding{What: what, Fix: lang.T("Any event can come twice, and not only a settlement. Dedupe them all.")}
}

func ignoresRefunds() lang.Text {
	return lang.T("the app does not act on a refund at all; see %s.", reversalID)
}

func takesBackWhole(t *judge.Trial) {
	t.NeedRightBalance()
	kinds := slices.DeleteFunc(handledKinds(t, books.Reversed), func(kind string) bool { return !t.Learn(books.Reversed, kind).Moved() })
	if len(kinds) == 0 {
		t.LeaveOut(ignoresRefunds())
	}
	for _, kind := range kinds {
		payment := t.PaymentOf(kind)
		t.Lead(payment, books.Settled)
		t.RequireBooks(t.Offer(t.Plain(payment, books.Reversed)).Of, wrongRefund())
	}
}

// learnPart returns what a partial refund does, for an app that gets a whole one right.
func learnPart(t *judge.Trial) judge.Lesson {
	t.NeedRightBalance()
	if whole := t.Learn(books.Reversed, ""); !whole.Moved() {
		t.LeaveOut(ignoresRefunds())
	} else if !whole.Booked {
		t.Skipped(restsOn(wholeRefundID))
	}
	return t.LearnPart()
}

// judgePart judges a payment of which a part has just been refunded. An app that never acts on such a refund is only warned.
func judgePart(t *judge.Trial, payment *delivery.Payment) {
	paid := t.Learn(books.Settled, payment.Kind)
	if t.Rest(); !paid.Booked {
		whole := t.Learn(books.Reversed, payment.Kind)
		differ := judge.ReadAs(lang.T("another state than after a whole refund"), func(reading probe.Reading) bool { return !whole.Moved() || !reading.Same(whole.After) })
		t.RequireRecord(payment, t.Look(payment), differ, judge.Finding{
			What:  lang.T("A partial refund reads exactly as a whole one, so the app may have taken all of the payment back."),
			Level: dialect.Should,
			Fix:   lang.T("Read the refunded sum from the provider. A probe that answers the balance would show whether the app does."),
		})
		return
	}
	right := func(reading probe.Reading) bool { return !t.Audit(payment, reading).SumWrong }
	reading, finding := t.Await(payment, right), wrongRefund()
	whole := slices.ContainsFunc([]int64{payment.Amount, payment.Amount - t.Provider.Money.Fee(payment.Payment)}, func(sum int64) bool { return paid.Shows(reading, sum, payment.Currency) })
	if whole && reading.Same(paid.After) {
		finding = judge.Finding{
			What: lang.T("The app does nothing about a partial refund, so its books keep money that went back."), Level: dialect.Should,
			Fix: lang.T("Book the refunded sum. If you only ever refund whole payments, waive this check."),
		}
	}
	t.RequireReading(payment, reading, judge.ReadAs(t.Audit(payment, reading).Expected(), right), finding)
}
