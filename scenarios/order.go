package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

const reversalID = "order/reversal-after-settlement"

func reversalFix(provider *dialect.Provider) lang.Text {
	return lang.T("Let a settled payment become reversed. The event's type may not be handled, the order may be looked for by a field that the reversal lacks, or dedupe may be on the payment's id alone, where it should be on %s. If you refund by hand and do not subscribe to this event, name those that you do with %s.",
		provider.Rules.DedupeAdvice, option.Events)
}

func noOrder() lang.Text {
	return lang.T("No order is promised: a retry can arrive after a later event.")
}

func forwardOnly() lang.Text {
	return lang.T("Move a payment's state only forwards, in one conditional UPDATE, and ignore an event that has been overtaken.")
}

func orderChecks(provider *dialect.Provider) []judge.Check {
	needs := []judge.Need{judge.NeedsProbe}
	return slices.Concat(when(has(provider, books.Reversed),
		judge.Check{
			ID: reversalID, Level: dialect.Must, Needs: needs,
			Title: lang.T("Acts on a reversal after a settlement"),
			Rule:  lang.T("A settled payment can still be reversed, by a new event about the same payment."),
			Sends: lang.T("a settlement, and then its reversal"),
			Fix:   reversalFix(provider),
			Run:   actsOnReversal,
		},
		judge.Check{
			ID: "order/late-settlement", Level: dialect.Must, Needs: needs, Rule: noOrder(), Fix: forwardOnly(),
			Title: lang.T("Does not let a late settlement undo a reversal"),
			Sends: lang.T("a reversal, and then the settlement that came before it"),
			Run:   overtaking(books.Settled, books.Reversed, lang.T("The late settlement won: money that went back counts as paid.")),
		},
	), when(has(provider, books.Unknown),
		judge.Check{
			ID: "order/settlement-after-unknown", Level: dialect.Must, Needs: needs,
			Title: lang.T("Acts on a settlement after an unknown"),
			Rule:  lang.T("An unknown payment resolves later, by a new event about the same payment."),
			Sends: lang.T("an unknown, and then the settlement"),
			Fix:   lang.T("Treat unknown as still open, and dedupe on %s, not on the payment's id alone.", provider.Rules.DedupeAdvice),
			Run:   actsAfterUnknown,
		},
		judge.Check{
			ID: "order/late-unknown", Level: dialect.Must, Needs: needs, Rule: noOrder(), Fix: forwardOnly(),
			Title: lang.T("Does not let a late unknown undo a settlement"),
			Sends: lang.T("a settlement, and then the unknown that came before it"),
			Run:   overtaking(books.Unknown, books.Settled, lang.T("The late unknown won: a paid payment is open again, and nothing will close it.")),
		},
	))
}

func actsOnReversal(t *judge.Trial) {
	payment := t.Payment()
	t.Lead(payment, books.Settled)
	settled := t.Read(payment)
	fact := t.Deliver(t.Plain(payment, books.Reversed))
	moved := judge.HaveMovedFrom(settled)
	if reading := t.Await(payment, moved.Holds); !moved.Holds(reading) {
		t.RequireReading(payment, reading, moved, lostReversal(t, fact))
	}
}

// lostReversal is the one finding of all the checks that see a reversal come to nothing.
func lostReversal(t *judge.Trial, fact *delivery.Fact) judge.Finding {
	finding := judge.Finding{
		What: lang.T("The reversal was accepted and lost: the money went back, and the payment still counts as paid."),
		Fix:  reversalFix(t.Provider),
	}
	switch {
	case !fact.Main.Acknowledged:
		finding.What = lang.T("The receiver refused %s, and did nothing about the reversal's other events: the money went back, and the payment still counts as paid.", fact.Main.Event)
		finding.Fix = lang.T("Read the receiver's log for this request.")
	case reversesAlone(t):
		finding.Cause = "settlement-blocks-reversal"
		finding.Fix = lang.T("A reversal does take effect when it is the payment's first event, so it is the settlement that blocks it. Look for dedupe on the payment's id alone, where it should be on %s, and for a rule that a paid order is final.", t.Provider.Rules.DedupeAdvice)
	default:
		finding.Cause = "ignores-reversal"
	}
	return finding
}

// reversesAlone reports whether the receiver acts on a reversal whose settlement it was never sent.
func reversesAlone(t *judge.Trial) bool {
	return judge.Once(t, "reverses alone", func(t *judge.Trial) bool {
		payment, settled := t.Payment(), t.Learn(books.Settled, "")
		t.Plain(payment, books.Settled)
		t.Offer(t.Plain(payment, books.Reversed))
		t.Quiesce()
		state := t.Read(payment).State
		return state != settled.Before.State && state != settled.After.State
	})
}

func actsAfterUnknown(t *judge.Trial) {
	settled := t.Learn(books.Settled, "")
	payment := t.Payment()
	t.Premise(t.Plain(payment, books.Unknown))
	t.Quiesce()
	t.Look(payment)
	t.Deliver(t.Plain(payment, books.Settled))
	// The unknown may have left a row of its own, so the count may be higher.
	resolved := func(reading probe.Reading) bool {
		return reading.State == settled.After.State && reading.Effects >= settled.After.Effects && !t.Audit(payment, reading).SumWrong
	}
	if unknown := t.Learn(books.Unknown, ""); resolved(unknown.After) {
		needState(t, books.Settled, books.Unknown)
	}
	t.RequireReading(payment, t.Await(payment, resolved), judge.ReadAs(settled.After.Text(), resolved), judge.Finding{
		What: lang.T("The settlement was accepted and lost: the money moved, and the payment is still open."),
	})
}

// overtake delivers two facts in the opposite order to that in which they happened. A receiver may put off one that it is not ready for.
// It returns what the probe read between the two.
func overtake(t *judge.Trial, earlier, later *delivery.Fact) (between probe.Reading) {
	t.Offer(later)
	t.Quiesce()
	between = t.Look(later.Of)
	t.Emit(earlier, func(event *delivery.Event, sending *delivery.Sending) {
		sending.Label, sending.Exact = lang.T("the earlier %s", event.Event), true
	})
	t.SkipIfRateLimited(earlier.Main.Answer)
	return between
}

// overtaking returns a check's Run in which one outcome overtakes another.
func overtaking(earlier, later books.Outcome, undone lang.Text) func(*judge.Trial) {
	return func(t *judge.Trial) {
		want, wrong := t.Learn(later, ""), t.Learn(earlier, "")
		bySum := want.Booked && wrong.Booked && want.After.Sum().Sign() != wrong.After.Sum().Sign()
		if !bySum {
			needState(t, later, earlier)
		}
		payment := t.Payment()
		first := t.Plain(payment, earlier)
		second := t.Plain(payment, later)
		finding := judge.Finding{What: undone}
		if between := overtake(t, first, second); later == books.Reversed {
			finding = earlyReversal(t, second, between, finding)
		}
		if t.Rest(); !second.Acknowledged() {
			t.RequireAccepted(second.Main.Answer)
		}
		right := func(reading probe.Reading) bool {
			undone := reading.State == wrong.After.State && wrong.After.State != want.After.State
			return !undone && (!bySum || !t.Audit(payment, reading).SumWrong)
		}
		expected := probe.Reading{State: want.After.State, Balance: want.After.Balance}.Text()
		reading := t.Await(payment, right)
		if finding.Fix.IsZero() && reading.State == want.After.State && want.After.State != wrong.After.State {
			finding.What = lang.T("The late event left the state as it was, and moved the balance.")
			finding.Fix = lang.T("Write a ledger row only in the transaction that changes the state, and only if it did change. Where you book what a lookup says, book only what the ledger still lacks.")
		}
		t.RequireReading(payment, reading, judge.ReadAs(expected, right), finding)
	}
}

// earlyReversal words the finding by what a reversal did when it came before its settlement.
func earlyReversal(t *judge.Trial, reversal *delivery.Fact, between probe.Reading, undone judge.Finding) judge.Finding {
	lost := lang.T("The reversal came before its settlement and was lost: money that went back counts as paid.")
	switch {
	case !reversal.Acknowledged():
		return judge.Finding{What: lost, Fix: lang.T("The receiver put the reversal off, and its retry then did nothing. Mark an event as seen only in the transaction that handles it.")}
	case between.Unmoved(t.Learn(books.Settled, "").Before):
		return judge.Finding{What: lost, Fix: lang.T("The reversal came before the order was paid, and was acknowledged and dropped. Refuse it so that it is retried, keep it for later, or read the payment back before you pay the order.")}
	case t.Audit(reversal.Of, between).SumWrong && t.Read(reversal.Of).State == between.State:
		return judge.Finding{
			What: lang.T("The reversal came first and was taken off the balance, and the settlement that it reverses was never booked."),
			Fix:  lang.T("Take back only what was booked, or book the settlement too when it arrives."),
		}
	}
	return undone
}
