package scenariofile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	engine "github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// delivery is an event on its way. Its retries are made one at a time, in the provider's own
// order, so that a scenario plays the same way on every run.
type delivery struct {
	role    *role
	payment *payment
	message dialect.Message
	fact    *engine.Fact

	status   Status
	attempts int
	// waits counts the provider's waits used so far, and scripted the items of the receiver's script.
	waits, scripted int
	firstAt, due    time.Duration
	// key signed the first attempt, and last is the latest one's request.
	key  *dialect.Key
	last wire.Request
}

// breather is real time between retries, for a receiver that refused because it was still busy.
const breather = 20 * time.Millisecond

// next returns an event's next attempt as the provider makes it.
func (p *play) next(d *delivery) wire.Request {
	provider, age := p.trial.Provider, p.now-d.firstAt
	switch d.attempts++; {
	case d.attempts == 1:
		d.firstAt, d.key = p.now, p.key
		d.last = p.sign(d.message, 1, time.Now(), p.key)
	case provider.Delivery.Resign:
		d.last = p.sign(d.message, d.attempts, time.Now(), p.key)
	case provider.Scheme.Timestamp.Window > 0 && age > provider.Scheme.Timestamp.Window:
		// The receiver's clock did not skip, so the frozen timestamp is moved back instead.
		d.last = p.sign(d.message, 1, time.Now().Add(-age), d.key)
	}
	return d.last
}

func (p *play) sign(message dialect.Message, attempt int, at time.Time, key *dialect.Key) wire.Request {
	request := p.trial.Provider.Request(p.trial.URL, message, attempt)
	if key == nil || message.Unsigned {
		return request
	}
	request, err := p.trial.Provider.Scheme.Sign(request, at, *key)
	p.trial.Abort(err)
	return request
}

// conclude records what came of an attempt, and schedules the next.
func (p *play) conclude(d *delivery, accepted bool) {
	switch waits := p.trial.Provider.Delivery.Waits; {
	case accepted || d.status == Published:
		d.status = Published
	case d.waits < len(waits):
		d.status, d.due = Pending, p.now+waits[d.waits]
		d.waits++
	default:
		d.status, d.waits = Dead, 0
		p.tell(lang.T("The provider gave up: %s is dead", p.label(d.role)))
	}
}

// attempt makes an event's next attempt, through the receiver's script.
func (p *play) attempt(d *delivery) {
	request, met := p.next(d), p.script[min(d.scripted, len(p.script)-1)]
	d.scripted++
	label := lang.T("%s, attempt %d", p.label(d.role), d.attempts)
	if p.now > 0 {
		label = lang.T("%s, at %s", label, shortDuration(p.now))
	}
	var answer wire.Exchange
	switch status, _ := strconv.Atoi(met); met {
	case Pass:
		answer = p.send(d.payment, engine.Sending{Label: label, Request: request})[0]
	case Timeout:
		p.send(d.payment, engine.Sending{Label: label, Request: request})
		p.tell(lang.T("That answer came too late for the provider, as scripted"))
		answer = wire.Exchange{Failure: wire.Timeout, DurationMs: float64(p.trial.Provider.Delivery.Deadline.Milliseconds())}
	default:
		if answer.Failure = map[string]wire.Failure{Down: wire.Unreachable, Reset: wire.Dropped}[met]; status != 0 {
			answer.Response = &wire.Response{Status: status}
		}
		p.tell(lang.T("Sent %s: %s, as scripted; the receiver never saw it", label, sender.Describe(answer)))
	}
	d.payment.answers = []wire.Exchange{answer}
	p.conclude(d, p.trial.Accepted(answer))
}

// send sends requests about a payment at the same time, and keeps their answers.
func (p *play) send(payment *payment, sendings ...engine.Sending) []wire.Exchange {
	return p.sendBy(payment, p.trial.SendAll, sendings...)
}

func (p *play) sendBy(payment *payment, send func(...engine.Sending) []wire.Exchange, sendings ...engine.Sending) []wire.Exchange {
	for i := range sendings {
		sendings[i].Timeout, sendings[i].Exact = p.trial.Provider.Delivery.Deadline, true
	}
	exchanges := send(sendings...)
	for i, exchange := range exchanges {
		if err := p.trial.Undelivered(exchange); err == nil {
			p.run.reached = true
			payment.arrived = append(payment.arrived, exchange.Request)
		} else if !p.run.reached {
			p.trial.Abort(err)
		}
		p.run.accepted = p.run.accepted || p.trial.Accepted(exchange)
		p.tell(lang.T("Sent %s: %s", sendings[i].Label, sender.Describe(exchange)))
	}
	p.exchanges, payment.answers = append(p.exchanges, exchanges...), exchanges
	return exchanges
}

// sent lists the events that have had an attempt, in the scenario's order.
func (p *play) sent() []*delivery {
	var sent []*delivery
	for _, role := range p.cast.roles {
		if d := p.deliveries[role]; d != nil && d.attempts > 0 {
			sent = append(sent, d)
		}
	}
	return sent
}

func (p *play) advance(by time.Duration) {
	end := p.now + by
	for {
		due := slices.DeleteFunc(p.sent(), func(d *delivery) bool { return d.status != Pending || d.due > end })
		if len(due) == 0 {
			p.now = end
			return
		}
		next := slices.MinFunc(due, func(a, b *delivery) int { return cmp.Compare(a.due, b.due) })
		before := len(p.exchanges)
		p.now = next.due
		if p.attempt(next); next.status == Pending && len(p.exchanges) > before {
			p.trial.Sleep(breather)
		}
	}
}

func (p *play) retry(step Step, roles []*role) {
	if len(roles) > 0 {
		for range max(1, step.Times) {
			p.attempt(p.happen(roles[0]))
		}
		return
	}
	patience := p.trial.Settle
	if p.rotated {
		patience = max(patience, p.trial.KeyRefreshWait)
	}
	deadline := time.Now().Add(patience)
	for wait := breather; ; wait = min(2*wait, 2*time.Second) {
		late := time.Now().After(deadline) // noted first, so that the last try is after the deadline
		unaccepted := slices.DeleteFunc(p.sent(), func(d *delivery) bool { return d.status == Published })
		for _, d := range unaccepted {
			d.waits = 0 // these tries are ours, and do not use the provider's up
			p.attempt(d)
		}
		if late || !slices.ContainsFunc(unaccepted, func(d *delivery) bool { return d.status != Published }) {
			return
		}
		p.trial.Sleep(min(wait, time.Until(deadline)))
	}
}

func (p *play) repeat(step Step, d *delivery) {
	var answers []wire.Exchange
	for range max(1, step.Times) {
		answers = append(answers, p.send(d.payment, engine.Sending{Label: lang.T("%s again, byte for byte", p.label(d.role)), Request: p.withHeaders(d.last, step.Headers)})...)
	}
	d.payment.answers = answers
}

func (p *play) together(roles []*role, copies int) {
	var sendings []engine.Sending
	for _, role := range roles {
		request := p.next(p.happen(role))
		sendings = append(sendings, slices.Repeat([]engine.Sending{{
			Label: lang.T("%s, together with others", p.label(role)), Request: request,
		}}, copies)...)
	}
	answers := p.sendBy(p.payment(roles[0].payment), func(sendings ...engine.Sending) []wire.Exchange {
		exchanges, err := p.trial.Run(p.trial.Context, engine.Race{Sendings: sendings})
		p.trial.Abort(err)
		return exchanges
	}, sendings...)
	for i, role := range roles {
		p.conclude(p.deliveries[role], slices.ContainsFunc(answers[i*copies:][:copies], p.trial.Accepted))
	}
}

func (p *play) cut(d *delivery) {
	request, arrived := p.next(d), d.payment.arrived
	hangUp := func(context.Context) error {
		time.Sleep(breather) // the first half must have left before the connection closes
		return errors.New("cut off on purpose")
	}
	answers := p.send(d.payment, engine.Sending{Label: lang.T("half of %s", p.label(d.role)), Request: request, Pause: sender.Pause{After: len(request.Body) / 2, Until: hangUp}})
	d.payment.arrived = arrived
	p.conclude(d, p.trial.Accepted(answers[0]))
}

func (p *play) forge(step Step, role *role) {
	p.needKey()
	t, d, how := p.trial, p.draft(role), cmp.Or(step.How, WrongKey)
	key, at := cmp.Or(p.key, &t.Key), time.Now()
	switch how {
	case WrongKey:
		stranger := t.Stranger
		stranger.ID, key = key.ID, &stranger
	case Unsigned:
		key = nil
	case Stale:
		at = at.Add(-t.Provider.Scheme.Timestamp.Window - time.Minute)
	}
	request := p.sign(d.message, 1, at, key)
	if how == ChangedBody {
		path := t.Provider.Envelope.Fields.Amount
		request.Body, _ = dialect.Edit{Path: cmp.Or(path, "amount"), Typed: "999999999"}.Apply(request.Body) // the path is the provider's own
		if request.Body == nil || t.Provider.Scheme.Verify(request, *key) {
			t.Skipped(lang.T("Step %d changes the amount, which this provider does not sign.", p.step))
		}
	}
	accepted := p.run.accepted
	p.send(d.payment, engine.Sending{Label: lang.T("a forgery of %s (%s)", p.label(role), how), Request: p.withHeaders(request, step.Headers)})
	p.run.accepted = accepted
}
