package scenarios

import (
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func signatureRule(provider *dialect.Provider) lang.Text {
	scheme := provider.Scheme
	return lang.T("Act only on an event whose %s is the %s of %s.", scheme.Signature[0].Name(), scheme.Algorithm, scheme.Signed.Visible())
}

func anyoneCanForge() lang.Text {
	return lang.T("Anyone who knows the URL can make a payment look settled.")
}

func verifyAll() lang.Text {
	return lang.T("Verify every request before you read its body, and answer 401 unless the signature matches.")
}

func signatureChecks(provider *dialect.Provider) []judge.Check {
	scheme := provider.Scheme
	check := func(name string, title, sends, fix lang.Text, build forge) judge.Check {
		return judge.Check{
			ID: "signature/" + name, Level: dialect.Must, Title: title, Rule: signatureRule(provider), Sends: sends, Fix: fix,
			Run: refusing(anyoneCanForge(), build),
		}
	}
	demand := lang.T("Treat a missing or empty signature as a wrong one, and answer 401.")
	compareWhole := lang.T("Compare the whole signature, length included, with a constant-time function: hmac.compare_digest, hash_equals, timingSafeEqual, hmac.Equal.")

	return slices.Concat([]judge.Check{
		check("unsigned", lang.T("Refuses an event with no signature"), lang.T("a settlement with no signature"), demand, forged(delivery.NoSignature)),
	}, when(provider.UnsignedBeforeKey,
		check("unsigned-before-key", lang.T("Refuses an event as sent before a key was registered"), lang.T("a settlement with neither signature nor timestamp"),
			lang.T("Once a key is registered, refuse every unsigned event. Remove the fallback from the days before the key."),
			forged(delivery.Unsigned)),
	), []judge.Check{
		check("empty", lang.T("Refuses an empty signature"), lang.T("a settlement whose signature is empty"), demand, withEmptySignature),
	}, when(scheme.Signature[0].Prefix != "" && scheme.Signature[0].Separator == "",
		check("prefix-only", lang.T("Refuses the signature's prefix alone"), lang.T("a settlement whose signature is only %s", scheme.Signature[0].Prefix), compareWhole,
			withSignature(func(*judge.Trial, []byte) string { return "" })),
	), []judge.Check{
		check("truncated", lang.T("Refuses a truncated signature"), lang.T("a settlement with the first half of the right signature"), compareWhole,
			withSignature(func(_ *judge.Trial, right []byte) string { return scheme.Encoding.Encode(right[:len(right)/6*3]) })),
		check("first-byte", lang.T("Refuses a signature that is wrong in its first byte"), lang.T("a settlement whose signature has one wrong bit in its first byte"), compareWhole,
			withSignature(func(t *judge.Trial, right []byte) string { return flipped(t, right, 0) })),
		check("last-byte", lang.T("Refuses a signature that is wrong in its last byte"), lang.T("a settlement whose signature has one wrong bit in its last byte"), compareWhole,
			withSignature(func(t *judge.Trial, right []byte) string { return flipped(t, right, len(right)-1) })),
		check("wrong-key", lang.T("Refuses a signature by another key"), lang.T("a settlement signed with a key that is not the provider's"), verifyAll(), forged(delivery.WrongKey)),
	}, when(scheme.Algorithm.Shared(),
		check("empty-key", lang.T("Refuses a signature by the empty key"), lang.T("a settlement signed with an empty secret"),
			lang.T("Never verify with a secret that is unset, such as an old one kept for rotation. Refuse to start without one."),
			func(t *judge.Trial, message dialect.Message) wire.Request { return t.SignWith(message, dialect.Key{}) }),
	), when(len(provider.Rails) > 1, otherRailCheck(provider)), when(signsPaymentID(provider),
		check("changed-body", lang.T("Refuses a body changed after signing"), lang.T("a settlement with the signature of one for another payment"), verifyAll(), withChangedBody),
	), when(scheme.Signed.Uses("timestamp"),
		check("changed-timestamp", lang.T("Refuses a timestamp changed after signing"), lang.T("a settlement whose timestamp was moved by two seconds after signing"),
			lang.T("Build the signed string from the timestamp that came with the request, and verify it."),
			func(t *judge.Trial, message dialect.Message) wire.Request {
				request := t.SignAt(message, time.Now().Add(-2*time.Second))
				scheme.Timestamp.Place.Write(&request, scheme.Timestamp.Format.Format(time.Now()))
				return request
			}),
	), envelopeChecks(provider), overlapChecks(provider), malformedChecks(provider), contradictionChecks(provider))
}

// signsPaymentID reports whether changing the payment's id in the body breaks the signature.
func signsPaymentID(provider *dialect.Provider) bool {
	settled, _ := provider.EventFor(books.Settled, "")
	sample := settled.Variants[0].Body
	return signs(provider, sample, provider.PaymentFieldOf(sample))
}

// flipped changes the decoded bytes, since lenient decoders ignore stray characters.
func flipped(t *judge.Trial, signature []byte, at int) string {
	signature[at] ^= 1 << t.Rand.IntN(8)
	return t.Provider.Scheme.Encoding.Encode(signature)
}

func withEmptySignature(t *judge.Trial, message dialect.Message) wire.Request {
	request := t.Sign(message)
	for _, place := range t.Provider.Scheme.Signature {
		if place.Separator == "" {
			place.Prefix = ""
		}
		place.Write(&request, "")
	}
	return request
}

func withChangedBody(t *judge.Trial, message dialect.Message) wire.Request {
	path := t.Provider.PaymentFieldOf(message.Body)
	message.Body = dialect.Fill(message.Body, path, t.Provider.Envelope.NewPaymentID())
	request := t.Sign(message)
	request.Body = dialect.Fill(request.Body, path, message.SentID)
	return request
}

func otherRailCheck(provider *dialect.Provider) judge.Check {
	return judge.Check{
		ID: "signature/other-rail-key", Level: dialect.Must, Needs: []judge.Need{judge.NeedsOtherSecret},
		Title: lang.T("Refuses a signature by the other rail's key"),
		Rule:  lang.T("Each of %s's rails has its own key.", provider.Name),
		Sends: lang.T("a settlement signed with the other rail's key"),
		Fix:   lang.T("Give each rail its own URL and verify with that rail's key alone, or register one key for both."),
		Run: refusing(lang.T("A leak of one rail's key opens the other rail too."), func(t *judge.Trial, message dialect.Message) wire.Request {
			return t.SignWith(message, dialect.Key{Secret: t.OtherSecret})
		}),
	}
}

// malformedChecks are about crashes, but a receiver that takes such a signature has been forged.
func malformedChecks(provider *dialect.Provider) []judge.Check {
	check := func(name string, title, sends lang.Text, mangle func(wrong string) string) judge.Check {
		build := withSignature(func(t *judge.Trial, right []byte) string {
			for i := range right {
				right[i] ^= 0x55
			}
			return mangle(t.Provider.Scheme.Encoding.Encode(right))
		})
		return judge.Check{
			ID: "signature/" + name, Level: dialect.Should, Title: title, Rule: signatureRule(provider), Sends: sends,
			Fix: lang.T("Treat a signature that cannot be read as a wrong one, and answer 401. A provider's SDK may throw another kind of error here than for a wrong signature."),
			Run: func(t *judge.Trial) {
				requireNoCrash(t, sendForgery(t, build, judge.Finding{What: anyoneCanForge(), Level: dialect.Must}))
			},
		}
	}
	return []judge.Check{
		check("short", lang.T("Does not crash on a short signature"), lang.T("a settlement with a signature of four characters"),
			func(wrong string) string { return wrong[:4] }),
		check("long", lang.T("Does not crash on a long signature"), lang.T("a settlement with a signature four times too long"),
			func(wrong string) string { return strings.Repeat(strings.TrimRight(wrong, "="), 4) }),
		check("non-ascii", lang.T("Does not crash on a signature that is not ASCII"), lang.T("a settlement with %s in its signature", "ñ"),
			func(wrong string) string { return "ñ" + wrong[2:] }), // as long as the right one in bytes, to get past a length check
	}
}

// unsignedHeader finds a header that carries a hole of the envelope and that the signature leaves out.
func unsignedHeader(provider *dialect.Provider, hole string) (string, bool) {
	for name, template := range provider.Envelope.Headers {
		if template.Uses(hole) && !provider.Scheme.Signed.Uses("header:"+name) {
			return name, true
		}
	}
	return "", false
}

func contradictionChecks(provider *dialect.Provider) []judge.Check {
	header, unsigned := unsignedHeader(provider, "event")
	return when(unsigned && has(provider, books.Failed), judge.Check{
		ID: "signature/contradicting-header", Level: dialect.Should, Needs: []judge.Need{judge.NeedsProbe},
		Title: lang.T("Ignores an unsigned header that contradicts the body"),
		Rule:  lang.T("%s is not signed, so only the body can be trusted.", header),
		Sends: lang.T("an authentic failure, with %s changed to say that it settled", header),
		Fix:   lang.T("Take the event's type from the body, after verifying it."),
		Run: func(t *judge.Trial) {
			needDifference(t, books.Failed)
			fact := t.Plain(t.Payment(), books.Failed)
			t.SkipIfRateLimited(sendEach(t, fact, lang.T("the failure, under the changed header"), func(t *judge.Trial, message dialect.Message) wire.Request {
				message.Event = t.Plainly(fact.Of, books.Settled).Event.Name
				return t.Sign(message)
			}))
			requireUnpaid(t, fact.Of, books.Failed, lang.T("The receiver believed the header. Whoever captures a failure can replay it as a settlement."))
		},
	})
}

// noKeyCheck stands in for all the checks of signatures while there is no key to sign with.
func noKeyCheck(provider *dialect.Provider) judge.Check {
	return judge.Check{
		ID: "signature/no-key", Level: dialect.Should,
		Title: lang.T("Has a key, so that events can be verified"),
		Rule:  lang.T("Until a key is registered, %s sends its events unsigned.", provider.Name),
		Sends: lang.T("a settlement with neither signature nor timestamp"),
		Fix:   lang.T("Register a key with the provider, and run again with %s in place of %s.", option.Secret, option.NoKey),
		Run: func(t *judge.Trial) {
			exchange := t.Emit(t.Plain(t.Payment(), books.Settled), nil).Main.Answer
			needAKey := t.AnswerWith(lang.T("a registered key"), func(exchange wire.Exchange) bool { return !t.Accepted(exchange) })
			t.Require(exchange, needAKey, judge.Finding{
				What: lang.Join(" ", lang.T("With no key registered, the receiver has to accept unsigned events."), anyoneCanForge()),
			})
		},
	}
}
