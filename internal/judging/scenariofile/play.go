package scenariofile

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	engine "github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// play is one round of a scenario, on payments of its own.
type play struct {
	// trial is an aside: only the round that fails, or the last, goes in the report.
	trial *judge.Trial
	run   *Run
	cast  *cast
	// step counts from 1.
	step int

	payments   map[string]*payment
	deliveries map[*role]*delivery
	// now is the provider's time since the round began.
	now    time.Duration
	script []string
	// key is nil while the provider has none.
	key     *dialect.Key
	rotated bool

	story     []lang.Text
	exchanges []wire.Exchange
	// unseen is the first expectation that could not be observed.
	unseen *judge.Finding
}

type payment struct {
	*engine.Payment
	// answers are to what was last sent about it.
	answers []wire.Exchange
	// arrived holds the requests that reached the receiver whole.
	arrived []wire.Request
}

func newPlay(t *judge.Trial, run *Run, cast *cast) *play {
	p := &play{trial: t.Aside(), run: run, cast: cast, payments: map[string]*payment{}, deliveries: map[*role]*delivery{}, script: []string{Pass}}
	if !t.NoKey {
		p.key = &t.Key
	}
	return p
}

func (p *play) tell(line lang.Text) { p.story = append(p.story, line) }

func (p *play) do(step Step, roles []*role) {
	switch step.verb() {
	case "happen":
		p.happen(roles[0])
		p.tell(lang.T("%s happened at the provider, and was not sent yet", p.label(roles[0])))
	case "emit":
		p.attempt(p.happen(roles[0]))
	case "retry":
		p.retry(step, roles)
	case "repeat":
		p.repeat(step, p.happen(roles[0]))
	case "together":
		p.together(roles, max(1, step.Copies))
	case "cut":
		p.cut(p.happen(roles[0]))
	case "forge":
		p.forge(step, roles[0])
	case "advance":
		p.advance(step.Advance)
	case "wait":
		p.trial.Sleep(step.Wait)
	case "key":
		p.changeKey(step.Key)
	case "receiver":
		p.script, _ = parseScript(step.Receiver) // it was validated
		for _, delivery := range p.deliveries {
			delivery.scripted = 0
		}
	case "lookup":
		p.failLookup(step)
	case "expect":
		p.expect(*step.Expect, step.payment(), roles)
	}
}

func (p *play) payment(name string) *payment {
	if p.payments[name] == nil {
		made := p.trial.PaymentOf(p.cast.kinds[name])
		p.payments[name] = &payment{Payment: made}
	}
	return p.payments[name]
}

// label names an event, and its payment where there are several.
func (p *play) label(role *role) lang.Text {
	if len(p.cast.kinds) > 1 {
		return lang.T("%s for payment %s", role.name, role.payment)
	}
	return lang.Raw(role.name)
}

// draft gives an event its ids, without the provider's lookup knowing of it.
func (p *play) draft(role *role) *delivery {
	if p.deliveries[role] == nil {
		payment := p.payment(role.payment)
		fact, err := p.trial.Draft(payment.Payment, dialect.Happening{Event: role.event, Variant: role.variant, Alone: true})
		p.trial.Abort(err)
		p.deliveries[role] = &delivery{role: role, payment: payment, message: fact.Main.Message, fact: fact, status: Pending}
	}
	return p.deliveries[role]
}

func (p *play) happen(role *role) *delivery {
	delivery := p.draft(role)
	p.trial.Commit(delivery.fact)
	return delivery
}

func (p *play) changeKey(change KeyChange) {
	t := p.trial
	switch {
	case change == NoKey:
		p.key = nil
		p.tell(lang.T("The provider has no key, so it sends new events unsigned"))
	case t.NoKey:
		p.needKey()
	case change == Register:
		p.key = &t.Key
		p.tell(lang.T("A key was registered"))
	default:
		key := p.nextKey()
		p.key, p.rotated = &key, true
		p.tell(lang.T("The key was rotated"))
	}
}

func (p *play) needKey() {
	if p.trial.NoKey {
		p.trial.Unobserved(lang.T("Step %d is about signatures, and this run has no key.", p.step), lang.T("Run it with --secret in place of --no-key."))
	}
}

func (p *play) nextKey() dialect.Key {
	t := p.trial
	if t.Provider.PublishesKeys() {
		key, err := t.Provider.Scheme.NewKey()
		t.Abort(err)
		t.API.Publish(key)
		return key
	}
	if p.run.nextSecret == "" {
		t.Unobserved(lang.T("Step %d rotates the secret, and paydrill cannot give the receiver a new one.", p.step),
			lang.T("Give the receiver a second secret, and pass it as --next-secret."))
	}
	key, err := t.Provider.Scheme.KeyFrom(p.run.nextSecret)
	t.Abort(err)
	return key
}

func (p *play) failLookup(step Step) {
	if p.trial.API == nil {
		p.trial.Unobserved(lang.T("Step %d fails a lookup, and paydrill was not serving the provider's API.", p.step),
			lang.T("Add --listen %s, and point the receiver's API base URL there.", judge.DefaultListen))
	}
	p.trial.API.FailLookups(p.payment(step.payment()).ID, max(1, step.Times))
	p.tell(lang.T("The next lookup of payment %s will fail", step.payment()))
}

func (p *play) withHeaders(request wire.Request, headers map[string]string) wire.Request {
	request = request.Clone()
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		request.Headers.Set(name, strings.ReplaceAll(headers[name], NewEventID, p.trial.Provider.Envelope.NewEventID()))
	}
	return request
}
