package scenariofile

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

func (p *play) require(actual any, matcher judge.AnyMatcher, what lang.Text) {
	p.trial.Require(actual, matcher, judge.Finding{What: lang.T("Step %d: %s", p.step, what)})
}

func (p *play) requireCount(actual int, wanted *int, what lang.Text) {
	if wanted != nil {
		p.require(actual, judge.Equal(*wanted), what)
	}
}

func (p *play) expect(expect Expect, name string, roles []*role) {
	if expect.Response != "" {
		if discarded := p.expectResponse(word(expect.Response), p.payment(name)); discarded && !expect.probes() {
			expect.Like = Nothing
		}
	}
	for _, role := range roles {
		d := p.draft(role)
		if expect.Status != "" {
			haveStatus := judge.Equal(expect.Status)
			if answers := d.payment.answers; len(answers) > 0 {
				haveStatus.Got = func(status Status) lang.Text {
					return lang.T("%s; the last answer was %s", string(status), p.trial.Answer(answers[len(answers)-1]))
				}
			}
			p.require(d.status, haveStatus, lang.T("%s has another status at the provider.", p.label(role)))
		}
		p.requireCount(d.attempts, expect.Attempts, lang.T("%s took another number of attempts.", p.label(role)))
	}
	if expect.Sink != nil {
		p.expectSink(*expect.Sink, p.payment(name).arrived)
	}
	if expect.probes() {
		p.expectProbe(expect, name)
	}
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
		if wanted == Refused {
			t.SkipIfRateLimited(answer)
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
	if p.run.accepted {
		return
	}
	t := p.trial
	answer := t.Aside().Emit(t.Plain(t.Payment(), books.Settled), nil).Main.Answer
	t.Abort(t.Undelivered(answer))
	t.Require(answer, t.BeAccepted(), judge.Finding{
		What: lang.T("The receiver refuses even a plain, valid event, so step %d cannot be judged.", p.step),
		Fix:  lang.T("Check the secret and the URL. paydrill check names the cause."),
	})
	p.run.accepted = true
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
