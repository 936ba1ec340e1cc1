package scenarios

import (
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// toleranceChecks send what a provider, or a proxy on the way, may legally start sending any day.
func toleranceChecks(provider *dialect.Provider) []judge.Check {
	growth := lang.T("Providers add fields and events without notice. Ignore what you do not know.")
	extra := func(name, value string, title, fix lang.Text) judge.Check {
		return judge.Check{
			ID: "accept/" + name, Level: dialect.Should, Title: title, Rule: growth, Fix: fix,
			Sends: lang.T("a settlement with %s in an extra field", value),
			Run: func(t *judge.Trial) {
				needExtraField(t)
				acceptingExtraField(value)(t)
			},
		}
	}
	return slices.Concat([]judge.Check{
		{
			ID: "accept/unknown-field", Level: dialect.Should, Rule: growth,
			Title: lang.T("Accepts a field that it does not know"),
			Sends: lang.T("a settlement with %s in an extra field", plainExtra),
			Fix:   lang.T("Turn off the strict mode of your JSON decoder or schema for webhooks."),
			Run:   acceptingExtraField(plainExtra),
		},
		extra("extra-emoji", `"gracias 🙏"`, lang.T("Accepts an emoji"),
			lang.T("Verify the raw bytes, and store the body in a column that takes four-byte characters: utf8mb4 in MySQL.")),
		extra("extra-decimal", "1.0", lang.T("Accepts a number written as 1.0"), dialect.RawBodyAdvice()),
		extra("extra-big-integer", "9007199254740993", lang.T("Accepts an integer above 2^53"), dialect.RawBodyAdvice()),
		{
			ID: "accept/charset", Level: dialect.Should,
			Title: lang.T("Accepts a charset in Content-Type"),
			Rule:  lang.T("A media type may carry parameters."),
			Sends: lang.T("a settlement as application/json; charset=utf-8"),
			Fix:   lang.T("Compare only the part of Content-Type before the semicolon, or do not look at it."),
			Run: accepting(func(t *judge.Trial, message dialect.Message) wire.Request {
				request := t.Sign(message)
				request.Headers.Set("Content-Type", "application/json; charset=utf-8")
				return request
			}),
		},
		{
			ID: "accept/header-case", Level: dialect.Should,
			Title: lang.T("Accepts header names in another case"),
			Rule:  lang.T("Header names have no case, and proxies change it."),
			Sends: lang.T("a settlement with its header names in the other letter case"),
			Fix:   lang.T("Read headers through the framework's case-insensitive accessor, not from a plain map."),
			Run:   accepting(withOtherHeaderCase),
		},
	}, when(provider.Envelope.Fields.Type != "", judge.Check{
		ID: "accept/unknown-event", Level: dialect.Should, Rule: growth,
		Title: lang.T("Accepts an event type that it does not know"),
		Sends: lang.T("an authentic event of type %s", unknownEvent),
		Fix:   lang.T("Answer %s to an authentic event that you do not handle, or the provider retries it for hours.", provider.Delivery.SuccessText()),
		Run: func(t *judge.Trial) {
			t.RequireAccepted(sendUnknownType(t, t.Payment()))
		},
	}), when(hasOwnTestEvent(provider), judge.Check{
		ID: "accept/test-event", Level: dialect.Should,
		Title: lang.T("Accepts the provider's test event"),
		Rule:  lang.T("The provider's test event is signed like any other, and is about no real payment."),
		Sends: lang.T("the test event"),
		Fix:   lang.T("Answer %s to an authentic event that is about no payment of yours.", provider.Delivery.SuccessText()),
		Run: func(t *judge.Trial) {
			t.Deliver(t.Happen(t.Payment(), dialect.Happening{Event: *provider.TestEvent}))
		},
	}))
}

const (
	unknownEvent = "paydrill.unknown"
	plainExtra   = `"text"`
)

func sendUnknownType(t *judge.Trial, payment *delivery.Payment) wire.Exchange {
	message := t.Plain(payment, books.Settled).Main.Message
	message.Event, message.Body = unknownEvent, dialect.Fill(message.Body, t.Provider.Envelope.Fields.Type, unknownEvent)
	return t.Send(lang.Raw(unknownEvent), t.Sign(message))
}

// hasOwnTestEvent is false where the test event is an ordinary one, which other checks already send.
func hasOwnTestEvent(provider *dialect.Provider) bool {
	return provider.TestEvent != nil && !slices.Contains(provider.EventNames(), provider.TestEvent.Name)
}

func withExtraField(t *judge.Trial, body []byte, value string) []byte {
	// It goes beside the payment's id, where a provider would add one.
	idPath := t.Provider.Envelope.Fields.PaymentID
	body, err := dialect.SetJSON(body, idPath[:strings.LastIndex(idPath, ".")+1]+"paydrillExtra", []byte(value))
	t.Abort(err)
	return body
}

func acceptingExtraField(value string) func(*judge.Trial) {
	return accepting(func(t *judge.Trial, message dialect.Message) wire.Request {
		message.Body = withExtraField(t, message.Body, value)
		return t.Sign(message)
	})
}

func needExtraField(t *judge.Trial) {
	if !t.HoldsOnce("extra field", acceptingExtraField(plainExtra)) {
		t.Skipped(lang.T("This travels in an extra field, and the receiver refuses even a plain one: see accept/unknown-field."))
	}
}

func withOtherHeaderCase(t *judge.Trial, message dialect.Message) wire.Request {
	request := t.Sign(message)
	headers := wire.Header{}
	for name, values := range request.Headers {
		other := strings.ToLower(name)
		if other == name {
			other = http.CanonicalHeaderKey(name)
		}
		headers[other] = values
	}
	request.Headers = headers
	return request
}
