package scenariofile

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

func (p *play) require(actual any, matcher judge.AnyMatcher, what lang.Text) {
	p.Symptom = OtherAnswer
	p.trial.Require(actual, matcher, judge.Finding{What: stepText(p.step, what)})
}

func (p *play) requireCount(actual int, wanted *int, what lang.Text) {
	if wanted != nil {
		p.require(actual, judge.Equal(*wanted), what)
	}
}

// cannotSee lets the scenario go on, since a later step may still fail, but keeps it from passing.
func (p *play) cannotSee(why, fix lang.Text) {
	if p.reserve.Status == reports.Pass {
		p.reserve = Playing{Status: reports.Unobserved, Symptom: Unseen, Finding: judge.Finding{What: stepText(p.step, why), Fix: fix}}
	}
}

func (p *play) skipIfRateLimited(answer wire.Exchange) {
	if answer.Status() == http.StatusTooManyRequests {
		p.Symptom = RateLimited
		p.trial.SkipIfRateLimited(answer)
	}
}

// warnOfSibling lets the scenario go on too, since the fact has reached the receiver through another event.
func (p *play) warnOfSibling(answer wire.Exchange) {
	if p.reserve.Status == reports.Fail {
		return
	}
	success := p.trial.Provider.Delivery.SuccessText()
	why := lang.T("The receiver refused an authentic event, though it takes another of the same fact. The provider would retry it for days, and may then switch the endpoint off.")
	finding := judge.Finding{
		What: stepText(p.step, why), Expected: lang.Raw(success), Got: p.trial.Answer(answer), Level: dialect.Should,
		Fix: lang.T("Answer %s to an event that you do not act on. If your endpoint is not subscribed to it, name those that it is with %s.", success, option.Events),
	}
	p.reserve = Playing{Status: reports.Fail, Finding: finding, Symptom: SiblingRefused, Why: why, Refused: p.trial.Provider.Read(answer.Request.Body).Event.Name}
}

// expect judges what the provider can see, and reports whether the probe has to be read too.
func (p *play) expect(expect Expect, name string, roles []*role) (probes bool) {
	discarded := expect.Response != "" && p.expectResponse(word(expect.Response), p.payment(name))
	for _, role := range roles {
		for _, n := range p.draft(role).notices {
			p.expectStatus(expect.Status, n)
			p.requireCount(n.Attempts, expect.Attempts, lang.T("%s took another number of attempts.", p.label(role, n)))
		}
	}
	if expect.Sink != nil {
		p.expectSink(*expect.Sink, p.payment(name).arrived)
	}
	return discarded || expect.probes()
}

func (p *play) expectStatus(wanted Status, n *notice) {
	t := p.trial
	if wanted == "" || wanted == n.status {
		return
	}
	finding := judge.Finding{What: stepText(p.step, lang.T("%s has another status at the provider.", p.label(n.of.role, n))), Expected: lang.Raw(string(wanted)), Got: lang.Raw(string(n.status))}
	if p.Symptom = OtherAnswer; n.Attempts > 0 {
		finding.Got = lang.T("%s; the last answer was %s", finding.Got, t.Answer(n.Answer))
	}
	if wanted == Published && n.Attempts > 0 {
		if p.skipIfRateLimited(n.Answer); n.of.Acknowledged() {
			p.warnOfSibling(n.Answer)
			return
		}
		p.Symptom, p.Refused = EventRefused, n.of.Main.Event
		finding.Still = func(t *judge.Trial) bool { return !t.Aside().Offer(n.of.Fact).Acknowledged() }
	}
	t.Broken(finding)
}

// expectResponse reports whether a request that should be refused got a 2xx, which only the probe can excuse.
func (p *play) expectResponse(wanted string, payment *payment) (discarded bool) {
	t := p.trial
	what, expected := lang.T("the receiver gave another answer."), lang.Raw(wanted)
	matches := func(answer wire.Exchange) bool {
		return answer.Status() != 0 && strings.HasPrefix(strconv.Itoa(answer.Status()), strings.TrimRight(wanted, "x"))
	}
	switch wanted {
	case Accepted:
		what, expected, matches = lang.T("the receiver did not accept the event."), lang.Raw(t.Provider.Delivery.SuccessText()), t.Accepted
	case Timeout:
		matches = func(answer wire.Exchange) bool { return answer.Failure == wire.Timeout }
	case Refused:
		what, expected = lang.T("the receiver accepted what it should refuse. If it discards such events silently, a probe (--probe-url) would show that, and clear it."), lang.Raw("4xx")
		matches = func(answer wire.Exchange) bool {
			discarded = discarded || answer.Status()/100 == 2
			return !discarded || t.Probe != nil
		}
	}
	exist := judge.Matcher[int]{Expected: expected, Holds: func(answers int) bool { return answers > 0 }, Got: func(int) lang.Text { return lang.Text{} }}
	p.require(len(payment.answers), exist, lang.T("nothing has been sent about this payment."))
	for _, answer := range payment.answers {
		if wanted == Refused || wanted == Accepted {
			p.skipIfRateLimited(answer)
		}
		if wanted == Accepted && payment.siblings && !t.Accepted(answer) && slices.ContainsFunc(payment.answers, t.Accepted) {
			p.warnOfSibling(answer)
			continue
		}
		p.require(answer, t.AnswerWith(expected, matches), what)
	}
	if wanted == Refused {
		p.requireValidEvents()
	}
	return discarded
}

// requireValidEvents keeps a receiver that refuses everything from passing for one that refuses the right things.
func (p *play) requireValidEvents() {
	if p.stage.accepted.Load() {
		return
	}
	t := p.trial
	plain := t.Aside().Emit(t.Plain(t.Payment(), books.Settled), nil)
	answer := plain.Main.Answer
	t.Abort(t.Undelivered(answer))
	t.Require(answer, t.AnswerWith(t.BeAccepted().Expected, func(wire.Exchange) bool { return plain.Acknowledged() }), judge.Finding{
		What: lang.T("The receiver refuses even a plain, valid event, so step %d cannot be judged.", p.step),
		Fix:  lang.T("Check the secret and the URL. paydrill check names the cause."),
	})
	p.stage.accepted.Store(true)
}

func (p *play) expectSink(sink Sink, arrived []wire.Request) {
	unsigned, last := 0, []byte(nil)
	for _, request := range arrived {
		if last = request.Body; len(p.trial.Provider.Scheme.Signatures(request)) == 0 {
			unsigned++
		}
	}
	p.requireCount(len(arrived), sink.Count, lang.T("another number of requests reached the receiver."))
	p.requireCount(unsigned, sink.Unsigned, lang.T("another number of unsigned requests reached the receiver."))
	if sink.Contains != "" {
		p.require(last, holdText(sink.Contains, true), lang.T("the last body lacks the text."))
	}
	if sink.Lacks != "" {
		p.require(last, holdText(sink.Lacks, false), lang.T("the last body holds the text, or none arrived."))
	}
}

// holdText matches a body that arrived, with the text or without it.
func holdText(text string, wanted bool) judge.Matcher[[]byte] {
	expected := lang.Raw(text)
	if !wanted {
		expected = lang.T("no %s", text)
	}
	return judge.Matcher[[]byte]{
		Expected: expected,
		Holds:    func(body []byte) bool { return body != nil && bytes.Contains(body, []byte(text)) == wanted },
		Got:      func(body []byte) lang.Text { return lang.Raw(cmp.Or(string(body), "-")) },
	}
}
