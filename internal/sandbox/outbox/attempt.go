package outbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// attempt makes one attempt, and its copy if it is duplicated. It returns none if it was called off.
func (o *Outbox) attempt(d delivery) []dialect.Attempt {
	if gate, held := o.held.Load(d.EventID); held {
		select {
		case <-gate.(chan struct{}):
		case <-d.ctx.Done():
		}
	}
	settings := o.settings.Load()
	attempt := dialect.Attempt{Number: d.AttemptCount + 1, At: o.Now()}
	target := settings.Webhooks[d.Rail].At(attempt.At).URL
	if target == "" || d.ctx.Err() != nil {
		return nil
	}
	faults, delivery, hide := settings.Faults, o.options.Provider.Delivery, o.redactorFor(d.Rail, target)
	request, err := o.request(d, target, settings.Backdate)
	switch {
	case err != nil:
		attempt.Exchange = o.unsent(hide, request, wire.Forbidden, "the request could not be made: "+err.Error())
	case faults.strikes(faults.Drop, dropDice, d.seq, attempt.Number):
		attempt.Lost, attempt.Exchange = true, o.unsent(hide, request, wire.Dropped, "lost on the way, by the drop fault")
	case !o.announce(d, attempt, hide, request):
		return nil
	default:
		attempt.Exchange = o.send(d.ctx, hide, request)
	}
	if attempt.Exchange.Response == nil && d.ctx.Err() != nil {
		return nil
	}
	attempt.OK = delivery.Succeeds(attempt.Exchange.Status())
	if !attempt.OK || !faults.strikes(faults.Duplicate, duplicateDice, d.seq, attempt.Number) {
		return []dialect.Attempt{attempt}
	}
	again := dialect.Attempt{Number: attempt.Number, At: o.Now(), Copy: true}
	again.Exchange = o.send(d.ctx, hide, request)
	again.OK = delivery.Succeeds(again.Exchange.Status())
	return []dialect.Attempt{attempt, again}
}

// SendOnce signs and sends a message that is not stored.
func (o *Outbox) SendOnce(ctx context.Context, rail, target string, message dialect.Message) (wire.Exchange, error) {
	request, err := o.request(delivery{row: row{StoredEvent: dialect.StoredEvent{Message: message, Rail: rail}}}, target, false)
	if err != nil {
		return wire.Exchange{}, err
	}
	return o.send(ctx, o.redactorFor(rail, target), request), nil
}

func (o *Outbox) request(d delivery, target string, backdate bool) (request wire.Request, err error) {
	provider, turn := o.options.Provider, dialect.Turn{Number: d.AttemptCount + 1}
	if turn.Keys, err = o.options.Keys(d.Rail); err != nil {
		return provider.Request(target, d.Message, turn.Number), err
	}
	if !provider.Delivery.Resign && d.AttemptCount > 0 {
		first, err := o.attempts(d.ctx, d.seq, "ASC", 1)
		if err != nil || len(first) == 0 {
			return provider.Request(target, d.Message, 1), err
		}
		turn.First, turn.Age = &first[0].Exchange.Request, o.Now().Sub(first[0].At)
		maps.DeleteFunc(turn.First.Headers, func(_ string, values []string) bool { return slices.Contains(values, redact.Mask) })
	}
	if backdate {
		turn.Staleness = dialect.Backdated
	}
	return provider.Attempt(target, d.Message, turn)
}

func (o *Outbox) send(ctx context.Context, hide *redact.Redactor, request wire.Request) wire.Exchange {
	if o.options.HTTPSOnly && !strings.HasPrefix(request.URL, "https://") {
		return o.unsent(hide, request, wire.Forbidden, "the URL is not https, which strict destinations demand")
	}
	exchange := o.sender.Send(ctx, request, o.options.Provider.Delivery.Deadline)
	if advice := o.sender.Undelivered(exchange); advice != nil {
		exchange.Error = advice.Error()
	}
	return o.withoutCredentials(hide, exchange)
}

func (o *Outbox) unsent(hide *redact.Redactor, request wire.Request, failure wire.Failure, why string) wire.Exchange {
	return o.withoutCredentials(hide, wire.Exchange{StartedAt: time.Now(), Request: o.sender.Complete(request), Failure: failure, Error: why})
}
