package scenarios

import (
	"bytes"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// variantChecks has one check for every event in every variant.
func variantChecks(provider *dialect.Provider) []judge.Check {
	var checks []judge.Check
	for _, event := range provider.Events {
		for _, variant := range event.Variants {
			// The unsigned variant is a forgery once there is a key.
			if !variant.Unsigned && !event.Muted && provider.Hears(event.Kind, event.Outcome.Prelude()...) && !isValidEvent(provider, event, variant) {
				checks = append(checks, variantCheck(provider, event, variant))
			}
		}
	}
	return checks
}

// isValidEvent reports whether accept/valid-event already judges this very payload, as it does where a settlement has no other event.
func isValidEvent(provider *dialect.Provider, event dialect.Event, variant dialect.Variant) bool {
	plain, err := delivery.Plainly(provider, books.Settled, "")
	return err == nil && event.Name == plain.Event.Name && variant.Name == plain.Variant.Name && bytes.Equal(plain.Variant.Body, variant.Body) && !hasSiblings(provider)
}

func variantCheck(provider *dialect.Provider, event dialect.Event, variant dialect.Variant) judge.Check {
	check := judge.Check{
		ID: "accept/" + event.Name, Level: dialect.Must,
		Title: lang.T("Accepts %s", event.Name),
		Rule:  acceptRule(provider),
		Sends: lang.Join(", ", lang.Raw(event.Name), variant.About),
		Fix:   lang.T("Handle this event in this shape. Rely only on the fields that the provider guarantees, and take the rest from your own record of the payment."),
		Run:   func(t *judge.Trial) { acceptsVariant(t, event, variant) },
	}
	if event.Optional {
		check.Level, check.Fix = dialect.Should, acknowledgeAll(provider)
	}
	if variant.Name != "default" {
		check.ID += "-" + variant.Name
		check.Title = lang.T("Accepts %s (%s)", event.Name, variant.Name)
	}
	if !variant.Assumed.IsZero() {
		check.Sends = lang.T("%s (assumed: %s)", check.Sends, variant.Assumed)
	}
	if variant.OwnPaymentID {
		check.Fix = lang.T("Accept a reversal whose id you have never seen, and store it for someone to match with its payment.")
	}
	return check
}

func acknowledgeAll(provider *dialect.Provider) lang.Text {
	return lang.T("Answer %s to an event that you do not act on. If your endpoint is not subscribed to it, name those that it is with %s.", provider.Delivery.SuccessText(), option.Events)
}

func acceptsVariant(t *judge.Trial, event dialect.Event, variant dialect.Variant) {
	payment := t.PaymentOf(event.Kind)
	if !payment.Checkout && slices.Contains(event.Only, dialect.ByCheckout) {
		t.LeaveOut(lang.T("the app's payments are not made on the provider's own page."))
	}
	t.Lead(payment, event.Prelude()...)
	fact := t.Happen(payment, dialect.Happening{Event: event, Variant: variant})
	subject, own := fact.Main, payment.Of.Asked
	if variant.OwnPaymentID {
		own.ID, own.Reference = subject.SentID, subject.SentID
	}
	before, ownBefore := t.Read(payment), t.Ask(own)
	if t.Spared(fact); !slices.Contains(fact.Events, subject) { // it is judged alone, since it is refused or doubles another
		fact.Events = []*delivery.Event{subject}
		t.Timed(fact)
		requireHeard(t, subject, true)
		return
	}
	t.Timed(fact)
	if !subject.Acknowledged && event.Optional && !fact.Acknowledged() && t.Probe != nil {
		if t.Quiesce(); !t.Look(payment).Unmoved(before) { // it acts on the event, and each retry may do so again
			finding := judge.Refusal()
			finding.Level = dialect.Must
			t.Require(subject.Answer, t.BeAccepted(), finding)
		}
	}
	requireHeard(t, subject, fact.Acknowledged())
	switch plain, _ := t.Provider.EventFor(event.Outcome, event.Kind); {
	case t.Probe != nil && event.Outcome == books.Failed && slices.Contains(event.Only, dialect.AfterPending):
		judgeFailureAfterPending(t, event, payment, before)
	case t.Probe == nil || event.Optional || event.With != "": // the money checks judge what these do
	case event.Outcome == books.Reversed && payment.Moved() > 0:
		judgePart(t, payment)
	case !variant.OwnPaymentID && !t.Learn(event.Outcome, event.Kind).Moved():
		judgeStillOutcome(t, event, fact, before)
	case plain.Name == event.Name && !variant.OwnPaymentID && t.Provider.CarriesAmount(event, variant):
		requireEffect(t, payment, event.Outcome, judge.Finding{})
	case plain.Name == event.Name && !variant.OwnPaymentID: // money/no-amount judges its sum
		want := t.Learn(event.Outcome, event.Kind).After
		t.RequireReading(payment, t.Await(payment, want.Same), judge.ReadAs(want.Standing(), want.Same), judge.Finding{What: notAsPlain()})
	default:
		// A second event for one outcome may have a state word of its own, and one with its own id may show under either.
		traced := func(reading probe.Reading) bool { return !reading.Unmoved(before) || !t.Ask(own).Unmoved(ownBefore) }
		t.RequireReading(payment, t.Await(payment, traced), judge.HaveMoved(traced), ignored(event))
	}
}

// requireHeard only warns of a refused event if the receiver takes another of the same fact.
func requireHeard(t *judge.Trial, event *delivery.Event, othersHeard bool) {
	t.SkipIfRateLimited(event.Answer)
	finding := judge.Refusal()
	if othersHeard {
		finding.What = lang.T("The receiver refused an authentic event, though it takes another of the same fact. The provider would retry it for days, and may then switch the endpoint off.")
		finding.Level, finding.Fix = dialect.Should, acknowledgeAll(t.Provider)
	} else if own, _ := t.Provider.Event(event.Event); hasSiblings(t.Provider) && own.Outcome != books.Settled { // where there are so many, few endpoints take all
		finding.Fix = lang.Join(" ", lang.T("Handle this event if you need it."), acknowledgeAll(t.Provider))
	}
	t.Require(event.Answer, t.BeAccepted(), finding)
}

func ignored(event dialect.Event) judge.Finding {
	return judge.Finding{What: lang.T("The receiver accepts %s, and does nothing about it. The provider will not send it again.", event.Name)}
}

// judgeStillOutcome judges an event of which even a plain delivery moves nothing.
func judgeStillOutcome(t *judge.Trial, event dialect.Event, fact *delivery.Fact, before probe.Reading) {
	reading, finding := t.Look(fact.Of), ignored(event)
	switch {
	case event.Outcome == books.Reversed:
		finding = lostReversal(t, fact)
		finding.Statement = t.Audit(fact.Of, reading).Statement()
		if override, soft := softened(t.Provider, reversalID); soft {
			finding.Level, finding.What = dialect.Should, lang.Join(" ", finding.What, override.Why)
		}
	case event.Outcome != books.Settled && !t.Learn(event.Outcome, "").Moved():
		t.Unobserved(lang.T("The receiver accepted it, but the probe shows nothing for %s.", outcomeText(event.Outcome)), t.Learn(books.Settled, "").HowToSeeUnpaid())
	default:
		finding.Fix = lang.T("Handle this event too. If your endpoint is not subscribed to it, name those that it is with %s.", option.Events)
	}
	plain := t.Learn(event.Outcome, event.Kind) // without that, a late effect of the facts before would pass for this one's
	t.Require(reading, judge.HaveMoved(func(reading probe.Reading) bool { return plain.Moved() && !reading.Unmoved(before) }), finding)
}
