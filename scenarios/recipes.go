package scenarios

import (
	"maps"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// overlapChecks are for a provider that sends one signature for each key during a rotation.
func overlapChecks(provider *dialect.Provider) []judge.Check {
	header := provider.Scheme.Signature[0].Name()
	check := func(name string, title, sends, fix lang.Text, run func(*judge.Trial)) judge.Check {
		return judge.Check{
			ID: "signature/" + name, Level: dialect.Must, Title: title, Sends: sends, Fix: fix, Run: run,
			Rule: lang.T("While a key is rotated, %s holds one signature for each key. An event is authentic if any of them matches.", header),
		}
	}
	tryEach := lang.T("Split %s into its items and try each signature. A map keeps only one of them.", header)
	return when(provider.Scheme.Overlap > 0,
		check("several-first", lang.T("Accepts the first of several signatures"), lang.T("a settlement signed with the receiver's key, and then with another"), tryEach,
			acceptingSeveral(signedByBoth(func(t *judge.Trial) (_, _ dialect.Key) { return t.Key, t.Stranger }))),
		check("several-last", lang.T("Accepts the last of several signatures"), lang.T("a settlement signed with another key, and then with the receiver's"), tryEach,
			acceptingSeveral(signedByBoth(func(t *judge.Trial) (_, _ dialect.Key) { return t.Stranger, t.Key }))),
		check("several-wrong", lang.T("Refuses several signatures that are all wrong"), lang.T("a settlement signed twice with a key that is not the provider's"),
			lang.T("Refuse the event unless one of its signatures matches."),
			refusing(anyoneCanForge(), signedByBoth(func(t *judge.Trial) (_, _ dialect.Key) { return t.Stranger, t.Stranger }))),
	)
}

// acceptingSeveral judges the header of a live event first. That of a test event has a decoy too, and moves no money.
func acceptingSeveral(build forge) func(*judge.Trial) {
	return func(t *judge.Trial) {
		place, decoy := t.Provider.Scheme.Signature[0], t.Provider.Scheme.Decoy.Prefix
		if decoy == "" {
			accepting(build)(t)
			return
		}
		accepting(func(t *judge.Trial, message dialect.Message) wire.Request {
			request, item := build(t, message), place
			item.Prefix = decoy
			item.Write(&request)
			return request
		})(t)
		if !t.Holds(accepting(build)) {
			t.Broken(judge.Finding{
				What:     lang.T("The receiver takes two signatures, but not when the %s item of a test event follows them. During a rotation it loses events in test mode only.", decoy),
				Expected: lang.T("the same with that item as without it"), Got: lang.T("an event that was refused or had no effect"),
				Fix: lang.T("Put no limit on the number of items in %s, and ignore those that you do not know.", place.Name()), Level: dialect.Should,
			})
		}
	}
}

func signedByBoth(choose func(*judge.Trial) (first, second dialect.Key)) forge {
	return func(t *judge.Trial, message dialect.Message) wire.Request {
		first, second := choose(t)
		first.ID = t.Key.ID
		return t.SignWith(message, first, second)
	}
}

// envelopeChecks change a header or a query parameter that the signature covers.
func envelopeChecks(provider *dialect.Provider) []judge.Check {
	check := func(part string, title lang.Text, values map[string]dialect.Template, take func(*wire.Request, wire.Request, string)) []judge.Check {
		name, signed := signedID(provider, part, values)
		return when(signed, judge.Check{
			ID: "signature/changed-" + part, Level: dialect.Must, Title: title, Rule: signatureRule(provider),
			Sends: lang.T("a settlement with the signature of one that has another %s", name),
			Fix:   lang.T("Build the signed string from the %s that came with the request, and verify it.", name),
			Run: refusing(anyoneCanForge(), func(t *judge.Trial, message dialect.Message) wire.Request {
				other := message
				other.EventID, other.SentID = provider.Envelope.NewEventID(), provider.Envelope.NewPaymentID()
				request := provider.Request(t.URL, message, 1)
				original := request.Clone()
				take(&request, provider.Request(t.URL, other, 1), name)
				request, err := provider.Scheme.Sign(request, time.Now(), t.Key)
				t.Abort(err)
				take(&request, original, name)
				return request
			}),
		})
	}
	return slices.Concat(
		check("header", lang.T("Refuses a header changed after signing"), provider.Envelope.Headers,
			func(request *wire.Request, from wire.Request, name string) {
				request.Headers.Set(name, from.Headers.Get(name))
			}),
		check("query", lang.T("Refuses a query changed after signing"), provider.Envelope.Query,
			func(request *wire.Request, from wire.Request, _ string) { request.URL = from.URL }),
	)
}

// signedID finds a signed header or query parameter that differs from one event to the next.
func signedID(provider *dialect.Provider, part string, values map[string]dialect.Template) (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if provider.Scheme.Signed.Uses(part+":"+name) && slices.ContainsFunc([]string{"paymentId", "eventId", "requestId"}, values[name].Uses) {
			return name, true
		}
	}
	return "", false
}
