package scenarios

import (
	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// forge turns a settlement into a request that the receiver must not act on.
type forge func(*judge.Trial, dialect.Message) wire.Request

// refusing returns a check's Run that sends one forgery. danger says what accepting it allows.
func refusing(danger lang.Text, build forge) func(*judge.Trial) {
	return func(t *judge.Trial) {
		exchange := sendForgery(t, build, judge.Finding{What: danger})
		if t.Probe == nil {
			requireNoCrash(t, exchange)
		}
	}
}

// sendForgery requires that a forgery have no effect or, with no probe, that it get no 2xx. Its
// payment is new and the lookup confirms it, so that only the signature can stop it.
func sendForgery(t *judge.Trial, build forge, finding judge.Finding) wire.Exchange {
	payment := t.Payment()
	before := t.Look(payment.ID)
	exchange := t.Send(lang.T("the forgery"), build(t, t.Plain(payment, books.Settled)))
	t.SkipIfRateLimited(exchange)
	if exchange.Failure == wire.Unreachable {
		t.Skipped(lang.T("The receiver took no connection, so the forgery never reached it."))
	}
	if t.Probe == nil {
		finding.What = lang.Join(" ", lang.T("The receiver accepted it."), finding.What,
			lang.T("If it discards such events silently, a probe (--probe-url) would show that, and clear it."))
		finding.Expected, finding.Got = lang.Raw("4xx"), t.Answer(exchange)
		t.Require(exchange.Status()/100, gomega.Not(gomega.Equal(2)), finding)
		return exchange
	}
	t.Quiesce()
	after := t.Look(payment.ID)
	finding.What = lang.Join(" ", lang.T("The receiver acted on it."), finding.What)
	if exchange.Status()/100 != 2 {
		finding.Fix = lang.T("Verify first, and stop there if it fails: the receiver answered with an error, but did the work all the same.")
	}
	finding.Expected, finding.Got = lang.T("no effect"), lang.T("%s, after answering %s", after.Text(), t.Answer(exchange))
	t.Require(after, readAs(before), finding)
	return exchange
}

func requireNoCrash(t *judge.Trial, exchange wire.Exchange) {
	t.Require(exchange.Status(), gomega.And(gomega.BeNumerically(">", 0), gomega.BeNumerically("<", 500)), judge.Finding{
		What:     lang.T("Refused, but crashed. Anyone can fill the error log this way, or worse."),
		Expected: lang.Raw("4xx"),
		Got:      t.Answer(exchange),
		Fix:      lang.T("Treat a missing or malformed signature as a wrong one, and answer 401. Node's timingSafeEqual throws unless both lengths in bytes are equal, and Python's compare_digest throws on text that is not ASCII."),
		Level:    dialect.Should,
	})
}

// withSignature returns a forge that replaces the right signature, given as bytes, with other text.
func withSignature(replace func(t *judge.Trial, right []byte) string) forge {
	return func(t *judge.Trial, message dialect.Message) wire.Request {
		scheme, request := t.Provider.Scheme, t.Sign(message)
		right, err := scheme.Encoding.Decode(scheme.Signature[0].First(request))
		t.Abort(err)
		scheme.WriteSignature(&request, replace(t, right))
		return request
	}
}

func withStrangersKey(t *judge.Trial, message dialect.Message) wire.Request {
	stranger := t.Stranger
	stranger.ID = t.Key.ID
	return t.SignWith(message, stranger)
}
