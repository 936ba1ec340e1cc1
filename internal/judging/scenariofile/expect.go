package scenariofile

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

func (p *play) require(actual any, matcher types.GomegaMatcher, what, expected, got lang.Text) {
	p.trial.Require(actual, matcher, judge.Finding{What: lang.T("Step %d: %s", p.step, what), Expected: expected, Got: got})
}

func (p *play) requireCount(actual int, wanted *int, what lang.Text) {
	if wanted != nil {
		p.require(actual, gomega.Equal(*wanted), what, lang.Raw(strconv.Itoa(*wanted)), lang.Raw(strconv.Itoa(actual)))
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
			got := lang.Raw(string(d.status))
			if answers := d.payment.answers; len(answers) > 0 {
				got = lang.T("%s; the last answer was %s", got, p.trial.Answer(answers[len(answers)-1]))
			}
			p.require(d.status, gomega.Equal(expect.Status), lang.T("%s has another status at the provider.", p.label(role)), lang.Raw(string(expect.Status)), got)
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
	p.require(payment.answers, gomega.Not(gomega.BeEmpty()), lang.T("nothing has been sent about this payment."), expected, lang.Text{})
	for _, answer := range payment.answers {
		if wanted == Refused {
			t.SkipIfRateLimited(answer)
		}
		p.require(answer, gomega.Satisfy(matches), what, expected, t.Answer(answer))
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
	t.Require(answer, gomega.Satisfy(t.Accepted), judge.Finding{
		What:     lang.T("The receiver refuses even a plain, valid event, so step %d cannot be judged.", p.step),
		Expected: lang.Raw(t.Provider.Delivery.SuccessText()), Got: t.Answer(answer),
		Fix: lang.T("Check the secret and the URL. paydrill check names the cause."),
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
	got := lang.Raw(cmp.Or(string(last), "-"))
	if sink.Contains != "" {
		p.require(bytes.Contains(last, []byte(sink.Contains)), gomega.BeTrue(), lang.T("the last body lacks the text."), lang.Raw(sink.Contains), got)
	}
	if sink.Lacks != "" {
		p.require(last != nil && !bytes.Contains(last, []byte(sink.Lacks)), gomega.BeTrue(), lang.T("the last body holds the text, or none arrived."), lang.T("no %s", sink.Lacks), got)
	}
}
