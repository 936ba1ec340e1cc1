package scenarios

import (
	"bytes"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// variantChecks has one check for every event in every variant.
func variantChecks(provider *dialect.Provider) []judge.Check {
	var checks []judge.Check
	for _, event := range provider.Events {
		for _, variant := range event.Variants {
			// The unsigned variant is a forgery once there is a key.
			if !variant.Unsigned && !isValidEvent(provider, event, variant) {
				checks = append(checks, variantCheck(provider, event, variant))
			}
		}
	}
	return checks
}

// isValidEvent reports whether accept/valid-event already sends this very payload.
func isValidEvent(provider *dialect.Provider, event dialect.Event, variant dialect.Variant) bool {
	first, _ := provider.EventFor(books.Settled, "")
	return event.Name == first.Name && variant.Name == first.Variants[0].Name && bytes.Equal(judge.PlainBody(provider, variant), variant.Body)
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

func acceptsVariant(t *judge.Trial, event dialect.Event, variant dialect.Variant) {
	payment := t.PaymentOf(event.Kind)
	if event.Outcome == books.Reversed {
		t.SettleFirst(payment)
	}
	message := t.Happen(payment, event, variant)
	before, own := t.Read(payment.ID), t.Read(message.SentID)
	t.Deliver(message)
	if t.Probe == nil {
		return
	}
	if !variant.OwnPaymentID && !t.Learn(event.Outcome, event.Kind).Moved() {
		judgeStillOutcome(t, event, t.Look(payment.ID))
	}
	if plain, _ := t.Provider.EventFor(event.Outcome, event.Kind); plain.Name == event.Name && !variant.OwnPaymentID {
		requireEffect(t, payment, event.Outcome, judge.Finding{})
		return
	}
	// A second event for one outcome may have a state word of its own, and one with its own id may show under either.
	traced := func(reading probe.Reading) bool { return !reading.Same(own) || !t.Read(payment.ID).Same(before) }
	reading := t.Await(message.SentID, traced)
	t.Require(reading, gomega.Satisfy(traced), ignored(event, reading))
}

func ignored(event dialect.Event, reading probe.Reading) judge.Finding {
	return judge.Finding{
		What:     lang.T("The receiver accepts %s, and does nothing about it. The provider will not send it again.", event.Name),
		Expected: lang.T("a change of state, or an effect"),
		Got:      reading.Text(),
	}
}

// judgeStillOutcome ends the check for an event of which even a plain delivery moves nothing.
func judgeStillOutcome(t *judge.Trial, event dialect.Event, reading probe.Reading) {
	finding := ignored(event, reading)
	switch {
	case event.Outcome == books.Reversed:
		finding.Fix = reversalFix(t.Provider)
		if override, soft := softened(t.Provider, reversalID); soft {
			finding.Level, finding.What = dialect.Should, lang.Join(" ", finding.What, override.Why)
		}
	case event.Outcome != books.Settled && !t.Learn(event.Outcome, "").Moved():
		t.Unobserved(lang.T("The receiver accepted it, but the probe shows nothing for %s.", outcomeText(event.Outcome)),
			lang.T("Make the probe answer the payment's state as well, and name it with --probe-state."))
	default:
		finding.Fix = lang.T("Handle this event too. If your app never has such payments, leave these checks out with --skip.")
	}
	t.Broken(finding)
}
