package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

const (
	copiesTogether = 8
	eventsBetween  = 3
	// unheldRounds is how often a race is run with no writes held back. Each hold adds a round.
	unheldRounds = 5
)

func duplicateChecks(provider *dialect.Provider, noKey bool) []judge.Check {
	key := provider.Rules.DedupeAdvice
	rule := lang.T("Delivery is at least once. Dedupe on %s, and answer %s to a repeat.", key, provider.Delivery.SuccessText())
	uniqueKey := dedupeFix(provider)
	closeGap := lang.Join(" ", lang.T("Looking for the event and then inserting it leaves a gap in which another copy gets through."), uniqueKey)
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
				for _, answer := range repeat(t, settleOnce(t), nil) {
					t.RequireAccepted(answer)
				}
			},
		},
		once("once-repeat", lang.T("Acts once on a repeat"), lang.T("one settlement, twice"), uniqueKey,
			repeating(sendAgain)),
		once("once-retry", lang.T("Acts once on the provider's retry"), lang.T("a settlement, and then its second attempt, as after a time-out"),
			retryFix(provider),
			repeating(retry)),
		once("once-later", lang.T("Acts once on a repeat that follows other events"), lang.T("a settlement, %d for other payments, and the first again", eventsBetween),
			lang.Join(" ", uniqueKey, lang.T("Remember every event, not only the last.")), repeating(repeatAfterOthers)),
		asRace(once("once-concurrent", lang.T("Acts once on copies that arrive together"), lang.T("%d copies of a settlement, released at the same instant", copiesTogether),
			closeGap, racing(sendCopies))),
		asRace(once("once-overlap", lang.T("Acts once on a retry that overlaps a timed-out attempt"), lang.T("a settlement, and its second attempt while the first is still running"),
			closeGap, racing(func(t *judge.Trial, fact *delivery.Fact, _ int) {
				for _, event := range fact.Events {
					t.Abort(t.Story.Overlap(t.Context, event))
				}
			}))),
	}, when(!noKey, judge.Check{
		ID: "duplicate/forgery-first", Level: dialect.Must, Needs: []judge.Need{judge.NeedsProbe}, Rule: rule,
		Title: lang.T("Does not let a forgery use up an event's id"),
		Sends: lang.T("a forgery, and then the real event with the same id"),
		Fix:   lang.T("Record an event as seen only after its signature is verified."),
		Run: func(t *judge.Trial) {
			fact := t.Plain(t.Payment(), books.Settled)
			sendEach(t, fact, lang.T("the forgery"), forged(delivery.WrongKey))
			requireEffect(t, t.Deliver(fact).Of, books.Settled, judge.Finding{
				What: lang.T("The real event was taken for a repeat of the forgery. Whoever guesses an id can make a payment vanish."),
			})
		},
	}), when(unsignedID, judge.Check{
		ID: "duplicate/other-id-header", Level: dialect.Should, Needs: []judge.Need{judge.NeedsProbe},
		Title: lang.T("Acts once on a replay under another id header"),
		Rule:  lang.T("%s is not signed, so only the body can be trusted.", idHeader),
		Sends: lang.T("a settlement, and then the same bytes with another %s", idHeader),
		Fix:   lang.T("Dedupe on %s, never on a header that anyone can change.", key),
		Run: repeating(func(t *judge.Trial, fact *delivery.Fact) {
			repeat(t, fact, map[string]string{idHeader: provider.Envelope.NewEventID()})
		}),
	}))
}

func dedupeFix(provider *dialect.Provider) lang.Text {
	return lang.T("Insert %s into a column with a unique index, in the same transaction as the effect. If it is already there, do nothing more.", provider.Rules.DedupeAdvice)
}

func retryFix(provider *dialect.Provider) lang.Text {
	return lang.Join(" ", dedupeFix(provider), lang.T("A hash of the body or of the signature will not do, where a retry is signed anew."))
}

// settleOnce delivers a settlement for a new payment and, with a probe, sees it take effect.
func settleOnce(t *judge.Trial) *delivery.Fact {
	fact := t.Deliver(t.Plain(t.Payment(), books.Settled))
	requireEffect(t, fact.Of, books.Settled, judge.Finding{})
	return fact
}

func repeat(t *judge.Trial, fact *delivery.Fact, headers map[string]string) (answers []wire.Exchange) {
	for _, event := range fact.Events {
		answer, err := t.Story.Repeat(t.Context, event, headers)
		t.Abort(err)
		t.SkipIfRateLimited(answer)
		answers = append(answers, answer)
	}
	return answers
}

// repeating returns a check's Run that settles a payment, has again send it once more, and counts the effects.
func repeating(again func(*judge.Trial, *delivery.Fact)) func(*judge.Trial) {
	return func(t *judge.Trial) {
		needCount(t)
		fact := settleOnce(t)
		again(t, fact)
		t.Rest()
		requireOneEffect(t, fact.Of)
	}
}

func repeatAfterOthers(t *judge.Trial, first *delivery.Fact) {
	aside := t.Aside()
	for range eventsBetween {
		aside.Premise(aside.Plain(aside.Payment(), books.Settled))
	}
	t.Tell(lang.T("Sent %d settlements for other payments", eventsBetween))
	repeat(t, first, nil)
}

// asRace marks a check that plays inRounds.
func asRace(check judge.Check) judge.Check {
	check.Company = judge.Racing
	return check
}

// racing returns a check's Run that has race send a settlement, in rounds on new payments, and counts the effects of each.
func racing(race func(t *judge.Trial, fact *delivery.Fact, round int)) func(*judge.Trial) {
	return func(t *judge.Trial) {
		needCount(t)
		inRounds(t, race, requireOneEffect)
	}
}

// inRounds keeps the story of the round that breaks the rule, or else of the last.
func inRounds(t *judge.Trial, race func(*judge.Trial, *delivery.Fact, int), require func(*judge.Trial, *delivery.Payment)) {
	holds := slices.Concat(make([]delivery.Hold, unheldRounds), t.EachHold())
	rounds := make([]*judge.Trial, len(holds))
	payments := make([]*delivery.Payment, len(rounds))
	for i := range rounds {
		rounds[i], payments[i] = t.Aside(), t.Payment()
		rounds[i].Story.HoldWith(holds[i])
		race(rounds[i], rounds[i].Plain(payments[i], books.Settled), i%unheldRounds)
		rounds[i].RetryOwed(t.Settle)
	}
	t.Quiesce()
	for i, round := range rounds {
		t.Story = round.Story
		// A copy that is refused once the payment is booked costs no money, and is duplicate/acknowledged's finding.
		for _, event := range t.Story.Owed() {
			if !t.Learn(books.Settled, "").Reached(t.Read(payments[i])) {
				t.RequireAccepted(event.Answer)
			}
		}
		require(t, payments[i])
	}
}

func sendCopies(t *judge.Trial, fact *delivery.Fact, _ int) {
	for _, event := range fact.Events {
		answers, err := t.Story.Together(t.Context, delivery.Race{}, copiesTogether, event)
		t.Abort(err)
		// A copy that met a locked database would be sent again, and may then be acted on.
		if slices.ContainsFunc(answers, func(answer wire.Exchange) bool { return !t.Accepted(answer) }) {
			t.Abort(t.Story.Attempt(t.Context, nil, event))
		}
	}
}

func needCount(t *judge.Trial) {
	switch settled := t.Learn(books.Settled, ""); {
	case settled.ShowsDoubles():
	case settled.Booked:
		t.LeaveOut(lang.T("the app debits a payout when it is made, so a settlement books nothing that could be doubled; see %s.", givesBackID))
	default:
		t.Unobserved(lang.T("The probe shows no count that a settlement adds to, and a state alone cannot show a double credit."),
			lang.T("Make the probe also count the payment's ledger rows, and name that count with %s.", option.ProbeEffects))
	}
}

// requireOneEffect is for a receiver that has come to rest.
func requireOneEffect(t *judge.Trial, payment *delivery.Payment) {
	reading, settled := t.Read(payment), t.Learn(books.Settled, "")
	if reading.Effects > settled.After.Effects {
		settled = t.Relearn(books.Settled, "")
	}
	if once := beBookedOnce(t, settled, payment); !once.Holds(reading) {
		t.RequireReading(payment, t.Look(payment), once, creditedAgain(t))
	}
	requireEffect(t, payment, books.Settled, judge.Finding{What: lang.T("After the repeat, the payment does not stand as one delivery leaves it.")})
}

func beBookedOnce(t *judge.Trial, settled judge.Lesson, payment *delivery.Payment) judge.Matcher[probe.Reading] {
	return judge.ReadAs(settled.After.Text(), func(reading probe.Reading) bool {
		return reading.Effects <= settled.After.Effects && !t.Audit(payment, reading).Overbooked()
	})
}

// creditedAgain puts a double credit down to the plainest repeat that also causes one, so that a missing dedupe is not taken for a race.
func creditedAgain(t *judge.Trial) judge.Finding {
	doubles := func(name string, again func(*judge.Trial, *delivery.Fact)) bool {
		return judge.Once(t, name, func(t *judge.Trial) bool {
			payment := t.Payment()
			fact := t.Offer(t.Plain(payment, books.Settled))
			t.Rest()
			again(t, fact)
			t.Rest()
			return !beBookedOnce(t, t.Learn(books.Settled, ""), payment).Holds(t.Read(payment))
		})
	}
	finding := judge.Finding{What: lang.T("The receiver acted more than once on one event: the payment was credited again.")}
	switch {
	case t.Width() > 1: // other checks' events would come between, so this waits for the second playing
	case doubles("doubles a repeat", sendAgain):
		finding.Cause, finding.Fix = "no-dedupe", dedupeFix(t.Provider)
	case doubles("doubles a retry", retry):
		finding.Cause, finding.Fix = "retry-is-new", retryFix(t.Provider)
	}
	return finding
}

func sendAgain(t *judge.Trial, fact *delivery.Fact) { repeat(t, fact, nil) }

func retry(t *judge.Trial, fact *delivery.Fact) { t.Offer(fact) }
