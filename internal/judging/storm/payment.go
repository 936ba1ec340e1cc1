package storm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// staleAfter is when a request is signed anew even where retries repeat their bytes. A slow storm
// must not run into the timestamp's limit, which would be the provider's fault.
const staleAfter = time.Minute

// payment is one playing of a script, on ids of its own. One goroutine plays it at a time.
type payment struct {
	script
	*delivery.Payment
	stage *stage
	// others are the payments for its steps that settle another one.
	others  []*delivery.Payment
	events  map[books.Outcome]*event
	rotated bool
	// turnedAway says that a request that nobody retries got 429.
	turnedAway bool
	// requests counts all that was sent about it, forgeries and retries included.
	requests int
	told     []line
	reading  probe.Reading
}

// event is one event of a payment, and how its delivery stands.
type event struct {
	message  dialect.Message
	attempts int
	request  wire.Request
	signedAt time.Time
	// newKey says that the request is signed with the rotated key.
	newKey bool
	// owed says that its latest delivery was not acknowledged; acknowledged, that one ever was.
	owed, acknowledged bool
	answer             wire.Exchange
	// retries counts the attempts made after the script's last step.
	retries int
}

// line is one step as a finding tells it.
type line struct {
	text      lang.Text
	exchanges []wire.Exchange
}

func (p *payment) play(ctx context.Context) error {
	for _, step := range p.steps {
		if err := errors.Join(p.take(ctx, step), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (p *payment) take(ctx context.Context, step step) error {
	switch step.action {
	case send, retry:
		return p.deliver(ctx, p.happen(step.events[0]), step.action)
	case together:
		return p.deliverTogether(ctx, step.events)
	case cut:
		return p.cutOff(ctx, p.happen(step.events[0]))
	case relabel:
		e, header := p.happen(step.events[0]), idHeader(p.stage.Provider)
		replay := e.request.Clone()
		replay.Headers.Set(header, p.stage.Provider.Envelope.NewEventID())
		p.intrude(ctx, lang.T("%s again, under another %s", e.message.Event, header), replay)
	case unsigned, wrongKey:
		return p.forge(ctx, step)
	case other:
		request, err := p.stage.Signed(p.stage.alone(p.others[0], p.stage.plain.Event, p.stage.plain.Variant), 1, time.Now())
		if err != nil {
			return err
		}
		p.others = p.others[1:]
		p.tell(lang.T("a settlement for another payment"), p.stage.Politely(ctx, delivery.Sending{Request: request, Exact: true}))
	case failLookup:
		p.stage.API.FailLookups(p.ID, 1)
		p.told = append(p.told, line{text: lang.T("The next lookup is set to answer 503")})
	case rotate:
		p.rotated = true
		p.told = append(p.told, line{text: lang.T("The provider published a new key, and signs with it from here on")})
	case wait:
		sleep(ctx, p.stage.lag)
		p.told = append(p.told, line{text: lang.T("Waited %d ms", p.stage.lag.Milliseconds())})
	}
	return nil
}

// happen makes an event of the life happen at the provider, after those that come before it.
func (p *payment) happen(outcome books.Outcome) *event {
	life := p.life()
	for _, next := range life[:slices.Index(life, outcome)+1] {
		if p.events[next] == nil {
			kind, variant := p.event(p.stage.Provider, next)
			p.events[next] = &event{message: p.stage.alone(p.Payment, kind, variant)}
		}
	}
	return p.events[outcome]
}

// sign makes the event's request ready: the same bytes as last time or, if next, a new attempt.
func (p *payment) sign(e *event, next bool) (err error) {
	first := e.attempts == 0
	if first || next {
		e.attempts++
	}
	if !first && (!next || !p.stage.Provider.Delivery.Resign) && time.Since(e.signedAt) < staleAfter {
		return nil
	}
	e.signedAt, e.newKey = time.Now(), p.rotated
	if !p.rotated {
		e.request, err = p.stage.Signed(e.message, e.attempts, e.signedAt)
		return err
	}
	key, err := p.stage.rotatedKey()
	if err == nil {
		e.request, err = p.stage.Provider.Scheme.Sign(p.stage.Provider.Request(p.stage.URL, e.message, e.attempts), e.signedAt, key)
	}
	return err
}

func (p *payment) deliver(ctx context.Context, e *event, how action) error {
	first := e.answer.StartedAt.IsZero()
	if err := p.sign(e, how == retry); err != nil {
		return err
	}
	label := lang.Raw(e.message.Event)
	switch {
	case first && p.variants[e.message.Outcome] != "":
		label = lang.T("%s (%s)", label, e.message.Variant)
	case first:
	case how == retry:
		label = lang.T("attempt %d of %s", e.attempts, label)
	default:
		label = lang.T("%s again, the same bytes", label)
	}
	p.note(e, p.post(ctx, e.request))
	p.tell(label, e.answer)
	return nil
}

func (p *payment) deliverTogether(ctx context.Context, outcomes []books.Outcome) error {
	events := make([]*event, len(outcomes))
	for i, outcome := range outcomes {
		events[i] = p.happen(outcome)
		if err := p.sign(events[i], false); err != nil {
			return err
		}
	}
	race := delivery.Race{PaymentID: p.ID}
	for _, e := range events {
		race.Sendings = append(race.Sendings, delivery.Sending{Request: e.request, Exact: true})
	}
	exchanges, err := p.stage.Run(ctx, race)
	if err != nil {
		return err
	}
	p.requests += len(events)

	var names []lang.Text
	accepted := 0
	for i, e := range events {
		// Copies may collide and be turned away: one acknowledgement is enough for the provider.
		if fresh := !slices.Contains(events[:i], e); fresh || e.owed {
			p.note(e, exchanges[i])
		}
		if p.stage.Accepted(exchanges[i]) {
			accepted++
		}
		names = append(names, lang.Raw(e.message.Event))
	}
	text := lang.T("Sent %s together: %d accepted", lang.Join(", ", names...), accepted)
	if events[0] == events[1] {
		text = lang.T("Sent %d copies of %s together: %d accepted", len(events), names[0], accepted)
	}
	p.told = append(p.told, line{text, exchanges})
	return nil
}

func (p *payment) cutOff(ctx context.Context, e *event) error {
	if err := p.sign(e, false); err != nil {
		return err
	}
	hangUp := func(context.Context) error { return errors.New("cut off on purpose") }
	exchange := p.stage.Post(ctx, e.request, p.stage.Patience(), sender.Pause{After: len(e.request.Body) / 2, Until: hangUp})
	p.requests++
	p.told = append(p.told, line{lang.T("Sent half of %s, and hung up", e.message.Event), []wire.Exchange{exchange}})
	return nil
}

func (p *payment) forge(ctx context.Context, step step) error {
	provider, outcome := p.stage.Provider, step.events[0]
	key := p.stage.Stranger
	key.ID = p.stage.Key.ID
	message := p.forged(outcome)
	request, err := provider.Scheme.Sign(provider.Request(p.stage.URL, message, 1), time.Now(), key)
	if err != nil {
		return err
	}
	label := lang.T("a forged %s, signed with another key", message.Event)
	if step.action == unsigned {
		provider.Scheme.WriteSignature(&request)
		label = lang.T("a forged %s, with no signature", message.Event)
	}
	p.intrude(ctx, label, request)
	return nil
}

// forged returns what a forger sends. It copies a real event's id where there is one. The lookup
// confirms it where no real event could lead the receiver there, so only the signature can stop it.
func (p *payment) forged(outcome books.Outcome) dialect.Message {
	life := p.life()
	kind, variant := p.event(p.stage.Provider, outcome)
	switch {
	case slices.Contains(life, outcome):
		return p.happen(outcome).message
	case len(life) == 0:
		return p.stage.alone(p.Payment, kind, variant)
	}
	return p.stage.Provider.Compose(kind, variant, dialect.Details{Payment: p.After(outcome)})
}

// retryOwed sends each unacknowledged event again, oldest first, and reports whether any was taken.
func (p *payment) retryOwed(ctx context.Context) (progress bool, err error) {
	for _, e := range p.owed() {
		if err := p.sign(e, true); err != nil {
			return false, err
		}
		e.retries++
		p.note(e, p.post(ctx, e.request))
		progress = progress || !e.owed
	}
	return progress, nil
}

func (p *payment) owed() []*event {
	var owed []*event
	for _, outcome := range p.life() {
		if e := p.events[outcome]; e != nil && e.owed {
			owed = append(owed, e)
		}
	}
	return owed
}

// rateLimited reports whether a request's last answer was 429, which neither accepts nor refuses.
func (p *payment) rateLimited() bool {
	return p.turnedAway || slices.ContainsFunc(p.owed(), func(e *event) bool { return e.answer.Status() == http.StatusTooManyRequests })
}

func (p *payment) post(ctx context.Context, request wire.Request) wire.Exchange {
	p.requests++
	return p.stage.Politely(ctx, delivery.Sending{Request: request, Exact: true})
}

// intrude sends a request that is not the provider's, and so is never retried.
func (p *payment) intrude(ctx context.Context, label lang.Text, request wire.Request) {
	answer := p.post(ctx, request)
	p.turnedAway = p.turnedAway || answer.Status() == http.StatusTooManyRequests
	p.tell(label, answer)
}

func (p *payment) note(e *event, answer wire.Exchange) {
	e.answer, e.owed = answer, !p.stage.Accepted(answer)
	e.acknowledged = e.acknowledged || !e.owed
	if e.newKey && !e.owed {
		p.stage.keyTaken.Store(true)
	}
}

func (p *payment) tell(label lang.Text, exchange wire.Exchange) {
	p.told = append(p.told, line{lang.T("Sent %s: %s", label, sender.Describe(exchange)), []wire.Exchange{exchange}})
}
