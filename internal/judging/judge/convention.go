package judge

import (
	"math/big"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

// withConventions reads the balance's sign, its unit and whether it is net from a plain settlement.
func (t *Trial) withConventions(lesson Lesson) Lesson {
	payment, money := lesson.payment.Payment, t.Provider.Money
	if !money.IsPayout(payment.Kind) && lesson.Before.Sum().Sign() != 0 {
		t.Abort(lang.Errorf("the probe read a balance of %s before anything was paid, and %s afterwards, so that is the order's total or what is due; the balance is the net sum that the app has booked for the order, which starts at 0",
			lesson.Before.Balance, lesson.After.Sum().FloatString(decimalsIn(lesson.Before.Balance))))
	}
	if lesson.After.Sum().Sign() != 0 {
		lesson.Conventions = books.Conventions(lesson.After.Sum(), payment, money.Fee(payment), t.units(payment.Currency))
	}
	lesson.Booked = len(lesson.Conventions) > 0
	return lesson
}

// units are those that an app may count in without saying so.
func (s *Session) units(currency books.Currency) []books.Unit {
	if s.Unit != nil {
		return []books.Unit{*s.Unit}
	}
	units, money := []books.Unit{books.Minor(), {Major: true}}, s.Provider.Money
	if money.Guessed { // the sample amount may be in major units
		return append(units, books.Unit{Factor: big.NewRat(currency.Major(), 1)})
	}
	if worth := money.Worth(currency); !money.Major && worth.Cmp(big.NewRat(1, 1)) != 0 {
		return append(units, books.Unit{Factor: worth.Inv(worth)})
	}
	return units
}

func decimalsIn(balance string) int {
	_, fraction, _ := strings.Cut(balance, ".")
	return len(fraction)
}

// NeedBalance leaves the check out unless the probe answers a balance.
func (t *Trial) NeedBalance() {
	if t.Learn(books.Settled, "").After.Balance == "" {
		t.LeaveOut(NeedsBalance.wanting())
	}
}

// NeedRightBalance skips a check whose sums cannot be read, because a plain settlement's is already wrong.
func (t *Trial) NeedRightBalance() {
	if t.NeedBalance(); !t.Learn(books.Settled, "").Booked {
		t.Skipped(lang.T("The sum of a plain settlement is wrong, so no other can be judged. See money/settlement."))
	}
}

// LooksMajor reports whether a balance that fits only in minor units is written with decimals, as major units are.
func (s *Session) LooksMajor(settled Lesson) bool {
	return s.Unit == nil && settled.Booked && !s.Provider.Money.Guessed && decimalsIn(settled.After.Balance) == 2 && !slices.ContainsFunc(settled.Conventions, isMajor)
}

func isMajor(convention books.Convention) bool { return convention.Unit.Major }

// tellLearned says in a report what the run took from the receiver, and what it had to assume.
func (s *Session) tellLearned(report *reports.Report) {
	assumed := false
	for _, lesson := range s.settlements() {
		if !lesson.Moved() {
			continue
		}
		line := lang.T("A paid order reads as %s.", lesson.After.Text())
		if kind := lesson.payment.Kind; kind != "" {
			line = lang.T("A settled %s reads as %s.", kind, lesson.After.Text())
		}
		if lesson.Booked {
			convention, payment := lesson.Conventions[0], lesson.payment
			line = lang.Join(" ", line, lang.T("That is %s %s, %s, %s.", payment.Currency.Text(payment.Amount), unitText(convention.Unit),
				pick(convention.Negative, lang.T("as a debit"), lang.T("as a credit")), pick(convention.Net, lang.T("net of the fee"), lang.T("before any fee"))))
			certain := s.Unit != nil || payment.Currency.Major() == 1 || convention.Unit.Major && decimalsIn(lesson.After.Balance) > 0
			if !certain && !assumed {
				assumed = true
				report.Caveats = append(report.Caveats, s.say(lang.T("The balance was assumed to be %s; %s pins it.", unitText(convention.Unit), option.BalanceUnit)))
			}
		}
		report.Learned = append(report.Learned, s.say(line))
	}
}

// TellUnseen says on a report's last line what the run could not see, and how it could.
func (s *Session) TellUnseen(report *reports.Report) {
	switch lessons := s.settlements(); {
	case report.Count(reports.Pass) == 0:
	case s.Probe == nil:
		report.Caveats = append(report.Caveats, s.say(lang.T("No effect was seen at all, and no sum was judged: add a probe that answers the state, the effects and the balance.")))
	case len(lessons) > 0 && lessons[0].After.Balance == "":
		report.Caveats = append(report.Caveats, s.say(lang.T("Sums were not judged: have the probe answer the order's balance too, as in paid|1|125000.")))
	}
}

func unitText(unit books.Unit) lang.Text {
	switch unit.String() {
	case "major":
		return lang.T("in major units")
	case "minor":
		return lang.T("in minor units")
	}
	return lang.T("in units of which %s make a minor one", unit.String())
}

func pick(first bool, one, other lang.Text) lang.Text {
	if first {
		return one
	}
	return other
}

// TakesAmounts pays a second round amount, so that an app with a fixed price is not blamed for the awkward ones. It returns that order.
func (t *Trial) TakesAmounts() books.Order {
	order := Once(t, "takes amounts", func(t *Trial) books.Order {
		usual := t.Payment()
		_, most := t.Provider.Money.Limits(usual.Currency)
		amount := min(2*usual.Amount, most)
		payment := t.Propose(delivery.Wanted{Amount: amount, Currency: usual.Currency})
		if t.Place(payment) != nil || payment.Amount != amount {
			return books.Order{}
		}
		fact := t.Offer(t.Plain(payment, books.Settled))
		if t.RetryOwed(t.Briskly()); !fact.Acknowledged() {
			return books.Order{}
		}
		if t.Probe == nil {
			return payment.Order
		}
		t.Quiesce()
		audit := t.Audit(payment, t.Await(payment, func(reading probe.Reading) bool { return !t.Audit(payment, reading).Wrong() }))
		ownPrice := audit.Reading.Sum().Sign() == 0 || t.Learn(books.Settled, "").Shows(audit.Reading, usual.Amount, usual.Currency)
		if audit.SumWrong && ownPrice || audit.StateWrong && !audit.SumWrong {
			return books.Order{}
		}
		return payment.Order
	})
	if order.Amount == 0 {
		t.LeaveOut(lang.T("the app has a price of its own, and does not take an order for the amount that paydrill proposes."))
	}
	return order
}

// StatementOf is the statement of a plain settlement whose unit could not be learned. It goes by how the balance is written.
func (s *Session) StatementOf(settled Lesson) *reports.Statement {
	payment, as := settled.payment, books.Convention{Unit: books.Minor(), Negative: settled.After.Sum().Sign() < 0}
	if as.Unit.Major = strings.Contains(settled.After.Balance, "."); s.Unit != nil {
		as.Unit = *s.Unit
	}
	return NewStatement(payment.Amount, as.Minor(settled.After.Sum(), payment.Currency), payment.Currency)
}
