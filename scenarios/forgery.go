package scenarios

import (
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// forge turns a settlement into a request that the receiver must not act on.
type forge func(*judge.Trial, dialect.Message) wire.Request

// refusing returns a check's Run that sends one forgery. danger says what accepting it allows.
func refusing(danger lang.Text, build forge, suspicions ...suspicion) func(*judge.Trial) {
	return func(t *judge.Trial) {
		exchange := sendForgery(t, build, judge.Finding{What: danger}, suspicions...)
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

// sendEach sends what build makes of each of a fact's events, since the receiver may act on any. It
// returns the main one's exchange, or that of one which may not have reached the app or may have brought it down.
func sendEach(t *judge.Trial, fact *delivery.Fact, label lang.Text, build forge) (main wire.Exchange) {
	for _, event := range fact.Events {
		exchange := t.Send(label, build(t, event.Message))
		if exchange.Failure == wire.Dropped {
			return exchange
		}
		if event == fact.Main && !sender.Busy(main) || sender.Busy(exchange) {
			main = exchange
		}
	}
	return main
}

// sendForgery requires that a forgery have no effect or, with no probe, that it get no 2xx. Its
// payment is new and the lookup confirms it, so that only the signature can stop it.
func sendForgery(t *judge.Trial, build forge, finding judge.Finding, suspicions ...suspicion) wire.Exchange {
	payment := t.Payment()
	before, fact := t.Look(payment), t.Plain(payment, books.Settled)
	if t.Probe == nil { // the answer to an event that it does not act on would say nothing
		fact.Keep(func(event *delivery.Event) bool { return event == fact.Main })
	}
	exchange := sendEach(t, fact, lang.T("the forgery"), build)
	if t.Probe == nil {
		needHearing(t, exchange, build)
		requireRefusal(t, exchange, finding, suspicions)
		return exchange
	}
	t.Quiesce()
	after := t.Look(payment)
	if after.Unmoved(before) {
		needHearing(t, exchange, build)
		return exchange
	}
	if finding = oneCause(t, finding, suspicions); exchange.Status()/100 == 4 {
		finding.What, finding.Cause = anyoneCanForge(), "acts-then-refuses"
		finding.Fix = lang.T("Verify first, and stop there if it fails: the receiver answered with an error, but did the work all the same.")
	}
	finding.What = lang.Join(" ", lang.T("The receiver acted on it."), finding.What)
	showNoEffect := judge.ReadAs(lang.T("no effect"), before.Unmoved)
	showNoEffect.Got = func(reading probe.Reading) lang.Text {
		return lang.T("%s, after answering %s", reading.Text(), t.Answer(exchange))
	}
	finding.Still = func(t *judge.Trial) bool {
		now := t.Read(payment)
		return !now.Unmoved(before) && !now.Same(t.Read(t.Payment())) // the first reading may have been the wrong one
	}
	t.Require(after, showNoEffect, finding)
	return exchange
}

// needHearing ends the check unless the answer to a forgery is the app's own. A rate limiter refuses nothing.
func needHearing(t *judge.Trial, exchange wire.Exchange, build forge) {
	t.SkipIfRateLimited(exchange)
	if exchange.Failure == wire.Unreachable {
		t.Skipped(lang.T("The receiver took no connection, so the forgery never reached it."))
	}
	if !sender.Busy(exchange) {
		return
	}
	// A limiter or a proxy cannot tell the two apart, so it would not let valid events alone through, twice running.
	aside := t.Aside()
	for range 2 {
		forged, valid := aside.Plain(aside.Payment(), books.Settled).Main, aside.Plain(aside.Payment(), books.Settled).Main
		if answers := aside.PostInTurn(build(aside, forged.Message), aside.Sign(valid.Message)); answers[0].Status() != exchange.Status() || !t.Accepted(answers[1]) {
			t.Skipped(lang.T("The forgery only met %s, as a valid event may too, so a rate limiter or a proxy may have kept it from the app.", sender.Describe(exchange)))
		}
	}
}

func requireRefusal(t *judge.Trial, exchange wire.Exchange, finding judge.Finding, suspicions []suspicion) {
	beRefused := t.AnswerWith(lang.Raw("4xx"), func(exchange wire.Exchange) bool { return exchange.Status()/100 != 2 })
	if beRefused.Holds(exchange) {
		return
	}
	if differsFromValid(t, exchange) {
		t.Unobserved(lang.T("The receiver answers forgeries with a 2xx that differs from its answer to a valid event, so it may discard them."),
			lang.T("Add %s, to read a payment's state and its count of effects.", option.Probe))
	}
	finding = oneCause(t, finding, suspicions)
	finding.What = lang.Join(" ", lang.T("The receiver accepted it."), finding.What,
		lang.T("If it discards such events silently, a probe (%s) would show that, and clear it.", option.ProbeURL))
	finding.Still = judge.Irrevocable
	t.Require(exchange, beRefused, finding)
}

// differsFromValid reports whether an answer differs from those to valid events.
func differsFromValid(t *judge.Trial, exchange wire.Exchange) bool {
	valid := judge.Once(t, "valid answers", func(t *judge.Trial) (answers [2]wire.Exchange) {
		for i := range answers {
			answers[i] = t.Premise(t.Plain(t.Payment(), books.Settled)).Main.Answer
		}
		return answers
	})
	return valid[0].Response != nil && valid[1].Response != nil && differs(exchange, valid[0], valid[1])
}

// differs reports whether an answer differs from two others in a part in which they agree.
func differs(exchange, first, second wire.Exchange) bool {
	said := func(exchange wire.Exchange) string {
		if exchange.Response == nil {
			return ""
		}
		return redact.Particulars(string(exchange.Response.Body))
	}
	return first.Status() == second.Status() && (exchange.Status() != first.Status() || said(first) == said(second) && said(exchange) != said(first))
}

// suspicion is one fault that would let several forgeries through, and a request that only it would let through.
type suspicion struct {
	proof   forge
	finding judge.Finding
}

// oneCause replaces the finding of a forgery that got through with that of the first suspicion which proves true.
func oneCause(t *judge.Trial, finding judge.Finding, suspicions []suspicion) judge.Finding {
	verifiesNothing := suspicion{forged(delivery.WrongKey), judge.Finding{
		Cause: "verifies-nothing", Level: dialect.Must, Fix: verifyAll(),
		What: lang.Join(" ", lang.T("It takes a signature by any key, so it verifies nothing."), anyoneCanForge()),
	}}
	for _, suspected := range append([]suspicion{verifiesNothing}, suspicions...) {
		if judge.Once(t, suspected.finding.Cause, func(t *judge.Trial) bool { return getsThrough(t, suspected.proof) }) {
			return suspected.finding
		}
	}
	return finding
}

func getsThrough(t *judge.Trial, build forge) bool {
	payment := t.Payment()
	before := t.Read(payment)
	answer := sendEach(t, t.Plain(payment, books.Settled), lang.Text{}, build)
	if t.Probe == nil {
		return answer.Status()/100 == 2 && !differsFromValid(t, answer)
	}
	t.Quiesce()
	return !t.Read(payment).Unmoved(before)
}

func crashed(exchange wire.Exchange) bool { return exchange.Status() == 0 || exchange.Status() >= 500 }

// requireNoCrash tells a receiver that crashes on every forgery from one that crashes on this one's form.
func requireNoCrash(t *judge.Trial, exchange wire.Exchange) {
	survive := t.AnswerWith(lang.Raw("4xx"), func(exchange wire.Exchange) bool { return !crashed(exchange) })
	if survive.Holds(exchange) {
		return
	}
	finding := judge.Finding{
		What:  lang.T("Refused, but crashed. Anyone can fill the error log this way, or worse."),
		Level: dialect.Should,
		Fix:   lang.T("Read its log for the error, and answer 401 in its place. It may be a header that is missing, a value that does not parse, or a comparison that throws: Node's timingSafeEqual on unequal lengths, or Python's compare_digest on text that is not ASCII."),
	}
	if exchange.Response != nil && judge.Once(t, "crashes on any forgery", func(t *judge.Trial) bool {
		return sendEach(t, t.Plain(t.Payment(), books.Settled), lang.Text{}, forged(delivery.WrongKey)).Status() >= 500
	}) {
		finding.Cause = "crashes-on-any-forgery"
		finding.Fix = lang.T("It does so even for a well-formed signature by another key. Catch the error that a failed verification raises, and answer 401.")
	}
	t.Require(exchange, survive, finding)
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
