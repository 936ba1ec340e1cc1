package scenarios

import (
	"bytes"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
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

// forged returns one of the forgeries that scenarios and storms send too.
func forged(how delivery.Forgery) forge {
	return func(t *judge.Trial, message dialect.Message) wire.Request {
		request, err := t.Story.Forged(message, how)
		t.Abort(err)
		return request
	}
}

// sendEach sends what build makes of each of a fact's events, since the receiver may act on any. It returns the main one's exchange.
func sendEach(t *judge.Trial, fact *delivery.Fact, label lang.Text, build forge) (main wire.Exchange) {
	for _, event := range fact.Events {
		if exchange := t.Send(label, build(t, event.Message)); event == fact.Main || exchange.Failure == wire.Dropped {
			if main = exchange; exchange.Failure == wire.Dropped { // it may have brought the receiver down
				break
			}
		}
	}
	return main
}

// sendForgery requires that a forgery have no effect or, with no probe, that it get no 2xx. Its
// payment is new and the lookup confirms it, so that only the signature can stop it.
func sendForgery(t *judge.Trial, build forge, finding judge.Finding) wire.Exchange {
	payment := t.Payment()
	before, fact := t.Look(payment), t.Plain(payment, books.Settled)
	if t.Probe == nil { // the answer to an event that it does not act on would say nothing
		fact.Keep(func(event *delivery.Event) bool { return event == fact.Main })
	}
	exchange := sendEach(t, fact, lang.T("the forgery"), build)
	t.SkipIfRateLimited(exchange)
	if exchange.Failure == wire.Unreachable {
		t.Skipped(lang.T("The receiver took no connection, so the forgery never reached it."))
	}
	if t.Probe == nil {
		requireRefusal(t, exchange, finding)
		return exchange
	}
	t.Quiesce()
	after := t.Look(payment)
	if after.Unmoved(before) {
		return exchange
	}
	if finding = oneCause(t, finding); exchange.Status()/100 != 2 {
		finding.Fix = lang.T("Verify first, and stop there if it fails: the receiver answered with an error, but did the work all the same.")
	}
	finding.What = lang.Join(" ", lang.T("The receiver acted on it."), finding.What)
	finding.Expected, finding.Got = lang.T("no effect"), lang.T("%s, after answering %s", after.Text(), t.Answer(exchange))
	finding.Still = func(t *judge.Trial) bool { return !t.Read(payment).Unmoved(before) }
	t.Require(after, gomega.Satisfy(before.Unmoved), finding)
	return exchange
}

func requireRefusal(t *judge.Trial, exchange wire.Exchange, finding judge.Finding) {
	if exchange.Status()/100 != 2 {
		return
	}
	if differsFromValid(t, exchange) {
		t.Unobserved(lang.T("The receiver answers forgeries with a 2xx that differs from its answer to a valid event, so it may discard them."),
			lang.T("Add --probe-url or --probe-cmd, to read a payment's state and its count of effects."))
	}
	finding = oneCause(t, finding)
	finding.What = lang.Join(" ", lang.T("The receiver accepted it."), finding.What,
		lang.T("If it discards such events silently, a probe (--probe-url) would show that, and clear it."))
	finding.Expected, finding.Got = lang.Raw("4xx"), t.Answer(exchange)
	t.Require(exchange.Status()/100, gomega.Not(gomega.Equal(2)), finding)
}

// differsFromValid reports whether an answer differs from those to valid events in a part in which they agree.
func differsFromValid(t *judge.Trial, exchange wire.Exchange) bool {
	valid := judge.Once(t, "valid answers", func(t *judge.Trial) (answers [2]wire.Exchange) {
		for i := range answers {
			answers[i] = t.Premise(t.Plain(t.Payment(), books.Settled)).Main.Answer
		}
		return answers
	})
	if valid[0].Response == nil || valid[1].Response == nil {
		return false
	}
	first, second, other := valid[0].Response, valid[1].Response, exchange.Response
	return first.Status == second.Status && other.Status != first.Status || bytes.Equal(first.Body, second.Body) && !bytes.Equal(other.Body, first.Body)
}

// oneCause gives every forgery that gets past a receiver which verifies nothing the same finding.
func oneCause(t *judge.Trial, finding judge.Finding) judge.Finding {
	verifies := judge.Once(t, "verifies", func(t *judge.Trial) bool {
		payment := t.Payment()
		before := t.Read(payment)
		answer := sendEach(t, t.Plain(payment, books.Settled), lang.Text{}, forged(delivery.WrongKey))
		if t.Probe == nil {
			return answer.Status()/100 != 2 || differsFromValid(t, answer)
		}
		t.Quiesce()
		return t.Read(payment).Unmoved(before)
	})
	if !verifies {
		finding.What = lang.Join(" ", lang.T("It takes a signature by any key, so it verifies nothing."), anyoneCanForge())
		finding.Fix, finding.Level = verifyAll(), dialect.Must
	}
	return finding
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
