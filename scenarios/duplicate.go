package scenarios

import (
	"slices"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	copiesTogether = 8
	eventsBetween  = 3
)

func duplicateChecks(provider *dialect.Provider, noKey bool) []judge.Check {
	key := provider.Rules.DedupeAdvice
	rule := lang.T("Delivery is at least once. Dedupe on %s, and answer %s to a repeat.", key, provider.Delivery.SuccessText())
	uniqueKey := lang.T("Insert %s into a column with a unique index, in the same transaction as the effect. If it is already there, do nothing more.", key)
	once := func(name string, title, sends, fix lang.Text, run func(*judge.Trial)) judge.Check {
		return judge.Check{ID: "duplicate/" + name, Level: dialect.Must, Needs: []judge.Need{judge.NeedsProbe}, Title: title, Rule: rule, Sends: sends, Fix: fix, Run: run}
	}
	idHeader, unsignedID := unsignedHeader(provider, "eventId")

	return slices.Concat([]judge.Check{
		{
			ID: "duplicate/acknowledged", Level: dialect.Must, Rule: rule,
			Title: lang.T("Answers a repeat with success"),
			Sends: lang.T("one settlement, twice"),
			Fix:   lang.T("Answer %s when the event is already recorded: an error makes the provider send it again and again.", provider.Delivery.SuccessText()),
			Run: func(t *judge.Trial) {
				_, _, first := settleOnce(t)
				t.RequireAccepted(t.Send(lang.T("the same bytes again"), first))
			},
		},
		once("once-repeat", lang.T("Acts once on a repeat"), lang.T("one settlement, twice"), uniqueKey,
			repeating(func(t *judge.Trial, _ dialect.Message, first wire.Request) wire.Exchange {
				return t.Send(lang.T("the same bytes again"), first)
			})),
		once("once-retry", lang.T("Acts once on the provider's retry"), lang.T("a settlement, and then its second attempt, as after a time-out"),
			lang.Join(" ", uniqueKey, lang.T("A hash of the body or of the signature will not do, where a retry is signed anew.")),
			repeating(func(t *judge.Trial, message dialect.Message, first wire.Request) wire.Exchange {
				return t.Send(lang.T("its second attempt"), t.Retry(message, first, 2))
			})),
		once("once-later", lang.T("Acts once on a repeat that follows other events"), lang.T("a settlement, %d for other payments, and the first again", eventsBetween),
			lang.Join(" ", uniqueKey, lang.T("Remember every event, not only the last.")), repeating(repeatAfterOthers)),
		once("once-concurrent", lang.T("Acts once on copies that arrive together"), lang.T("%d copies of a settlement, released at the same instant", copiesTogether),
			lang.Join(" ", lang.T("Looking for the event and then inserting it leaves a gap in which another copy gets through."), uniqueKey), actsOnceOnCopies),
	}, when(!noKey, judge.Check{
		ID: "duplicate/forgery-first", Level: dialect.Should, Needs: []judge.Need{judge.NeedsProbe}, Rule: rule,
		Title: lang.T("Does not let a forgery use up an event's id"),
		Sends: lang.T("a forgery, and then the real event with the same id"),
		Fix:   lang.T("Record an event as seen only after its signature is verified."),
		Run: func(t *judge.Trial) {
			payment := t.Payment()
			message := t.Plain(payment, books.Settled)
			t.Send(lang.T("the forgery"), withStrangersKey(t, message))
			t.Deliver(message)
			requireEffect(t, payment, books.Settled, judge.Finding{
				What: lang.T("The real event was taken for a repeat of the forgery. Whoever guesses an id can make a payment vanish."),
			})
		},
	}), when(unsignedID, judge.Check{
		ID: "duplicate/other-id-header", Level: dialect.Should, Needs: []judge.Need{judge.NeedsProbe},
		Title: lang.T("Acts once on a replay under another id header"),
		Rule:  lang.T("%s is not signed, so only the body can be trusted.", idHeader),
		Sends: lang.T("a settlement, and then the same bytes with another %s", idHeader),
		Fix:   lang.T("Dedupe on %s, never on a header that anyone can change.", key),
		Run: repeating(func(t *judge.Trial, _ dialect.Message, first wire.Request) wire.Exchange {
			replay := first.Clone()
			replay.Headers.Set(idHeader, provider.Envelope.NewEventID())
			return t.Send(lang.T("the same bytes under another %s", idHeader), replay)
		}),
	}))
}

// settleOnce delivers a settlement for a new payment and, with a probe, sees it take effect.
func settleOnce(t *judge.Trial) (probe.Payment, dialect.Message, wire.Request) {
	payment := t.Payment()
	message := t.Plain(payment, books.Settled)
	request := t.Deliver(message)
	requireEffect(t, payment, books.Settled, judge.Finding{})
	return payment, message, request
}

// repeating returns a check's Run that settles a payment, has repeat send it again, and counts the effects.
func repeating(repeat func(*judge.Trial, dialect.Message, wire.Request) wire.Exchange) func(*judge.Trial) {
	return func(t *judge.Trial) {
		needCount(t)
		payment, message, first := settleOnce(t)
		t.SkipIfRateLimited(repeat(t, message, first))
		requireOneEffect(t, payment)
	}
}

func repeatAfterOthers(t *judge.Trial, _ dialect.Message, first wire.Request) wire.Exchange {
	aside := t.Aside()
	for range eventsBetween {
		aside.Premise(aside.Plain(aside.Payment(), books.Settled))
	}
	t.Tell(lang.T("Sent %d settlements for other payments", eventsBetween))
	return t.Send(lang.T("the first one again"), first)
}

func actsOnceOnCopies(t *judge.Trial) {
	needCount(t)
	payment := t.Payment()
	message := t.Plain(payment, books.Settled)
	request := t.Sign(message)
	exchanges := t.SendAll(slices.Repeat([]judge.Sending{{Request: request, Pause: judge.Together(request, copiesTogether)}}, copiesTogether)...)
	accepted := len(slices.DeleteFunc(exchanges, func(exchange wire.Exchange) bool { return !t.Accepted(exchange) }))
	t.Tell(lang.T("Sent %d copies of %s together: %d accepted", copiesTogether, message.Event, accepted))
	if accepted == 0 { // copies may collide and all be turned away; the provider would then retry
		t.RequireAccepted(t.Send(lang.T("its second attempt"), t.Retry(message, request, 2)))
	}
	settled := t.Learn(books.Settled, "")
	t.Within(t.Settle, func() bool { return t.Read(payment.ID).Effects != settled.Before.Effects })
	requireOneEffect(t, payment)
}

func needCount(t *judge.Trial) {
	if !t.Learn(books.Settled, "").Counts() {
		t.Unobserved(lang.T("The probe shows no count that a settlement adds to, and a state alone cannot show a double credit."),
			lang.T("Make the probe also count the payment's ledger rows, and name that count with --probe-effects."))
	}
}

func requireOneEffect(t *judge.Trial, payment probe.Payment) {
	t.Quiesce()
	reading, settled := t.Look(payment.ID), t.Learn(books.Settled, "")
	if reading.Effects != settled.After.Effects {
		settled = t.Relearn(books.Settled, "")
	}
	finding := judge.Finding{
		What:     lang.T("The receiver acted more than once on one event: the payment was credited again."),
		Expected: settled.After.Text(), Got: reading.Text(),
	}
	t.Require(reading.Effects, gomega.BeNumerically("<=", settled.After.Effects), finding)
	requireEffect(t, payment, books.Settled, judge.Finding{What: lang.T("After the repeat, the payment does not stand as one delivery leaves it.")})
}
