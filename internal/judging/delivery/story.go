package delivery

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Story is one goroutine's deliveries, and the telling of them.
type Story struct {
	// Keys sign its events. With none they go unsigned.
	Keys []dialect.Key
	// Skipped is how much of the provider's time has been skipped, which the receiver's clock has not.
	Skipped time.Duration
	// Timeout and Exact are for each Sending that does not set its own.
	Timeout time.Duration
	Exact   bool
	// Turn, if set, is held while it sends, so that stories which share it overlap only in their waits.
	Turn sync.Locker

	Lines     []lang.Text
	Exchanges []wire.Exchange

	engine *Engine
	hold   *Hold
	// events are those that have had an attempt, oldest first.
	events []*Event
}

// NewStory returns a Story that signs with the Engine's key.
func (e *Engine) NewStory() *Story { return &Story{Keys: e.keys(), engine: e} }

// HoldWith has its races use another Hold than the Engine's, or none.
func (s *Story) HoldWith(hold Hold) { s.hold = &hold }

// Tell adds a line.
func (s *Story) Tell(line lang.Text) { s.Lines = append(s.Lines, line) }

// Keep adds an exchange, with a line if it has a label.
func (s *Story) Keep(label lang.Text, exchange wire.Exchange) {
	s.Exchanges = append(s.Exchanges, exchange)
	if !label.IsZero() {
		s.Tell(lang.T("Sent %s: %s", label, sender.Describe(exchange)))
	}
}

// Send sends requests at the same time, and keeps what came of them.
func (s *Story) Send(ctx context.Context, sendings ...Sending) ([]wire.Exchange, error) {
	return s.keeping(sendings, func() ([]wire.Exchange, error) { return s.engine.SendAll(ctx, sendings...) })
}

func (s *Story) keeping(sendings []Sending, send func() ([]wire.Exchange, error)) ([]wire.Exchange, error) {
	for i, sending := range sendings {
		sendings[i].Timeout, sendings[i].Exact = cmp.Or(sending.Timeout, s.Timeout), sending.Exact || s.Exact
	}
	if s.Turn != nil {
		s.Turn.Lock()
		defer s.Turn.Unlock()
	}
	exchanges, err := send()
	for i, exchange := range exchanges {
		s.Keep(sendings[i].Label, exchange)
	}
	return exchanges, err
}

// Next returns an event's next attempt as the provider makes it, and counts it. It sends nothing.
func (s *Story) Next(event *Event) (_ Sending, err error) {
	provider := s.engine.options.Provider
	event.Attempts++
	turn := dialect.Turn{Number: event.Attempts, Keys: s.Keys, First: event.first, FirstKeys: event.firstKeys, Staleness: dialect.Refreshed}
	if age, window := s.Skipped-event.firstAt, provider.Scheme.Timestamp.Window; window > 0 && age > window {
		turn.Staleness, turn.Age = dialect.Backdated, age
	}
	if event.Last, err = provider.Attempt(s.engine.options.URL, event.Message, turn); err != nil {
		return Sending{}, err
	}
	label := lang.T("attempt %d of %s", event.Attempts, event.Event)
	if event.first == nil {
		event.first, event.firstKeys, event.firstAt = new(event.Last.Clone()), s.Keys, s.Skipped
		s.events, label = append(s.events, event), lang.Raw(event.Event)
	}
	return Sending{Label: label, Request: event.Last}, nil
}

// Note records what came of an event's attempt.
func (s *Story) Note(event *Event, answer wire.Exchange) {
	event.Answer, event.Acknowledged = answer, event.Acknowledged || s.engine.Accepted(answer)
}

// Change alters an attempt before it is sent.
type Change func(event *Event, sending *Sending)

// Attempt sends the next attempt of each event, one after another. change may be nil.
func (s *Story) Attempt(ctx context.Context, change Change, events ...*Event) error {
	for _, event := range events {
		sending, err := s.Next(event)
		if err != nil {
			return err
		}
		if change != nil {
			change(event, &sending)
			event.Last = sending.Request
		}
		answers, err := s.Send(ctx, sending)
		if err != nil {
			return err
		}
		s.Note(event, answers[0])
	}
	return nil
}

// Emit sends a fact's events. A receiver that took one may have put another off until then, so those get a second attempt.
func (s *Story) Emit(ctx context.Context, change Change, fact *Fact) error {
	if err := s.Attempt(ctx, change, fact.Events...); err != nil || !fact.Acknowledged() {
		return err
	}
	return s.Attempt(ctx, change, owed(fact.Events)...)
}

// Repeat sends the bytes of an event's last attempt again, with some headers replaced. No provider retries a repeat.
func (s *Story) Repeat(ctx context.Context, event *Event, headers map[string]string) (wire.Exchange, error) {
	sending := Sending{Label: lang.T("%s again, the same bytes", event.Event), Request: event.Last.Clone()}
	for name, value := range headers {
		sending.Request.Headers.Set(name, value)
		sending.Label = lang.T("%s again, under another %s", event.Event, name)
	}
	answers, err := s.Send(ctx, sending)
	if err != nil {
		return wire.Exchange{}, err
	}
	return answers[0], nil
}

// Together releases copies of each event's next attempt at the same instant, in a Race that may have a Rival.
// Copies may collide and be turned away: one acknowledgement is enough for the provider.
func (s *Story) Together(ctx context.Context, race Race, copies int, events ...*Event) ([]wire.Exchange, error) {
	var names []lang.Text
	race.hold = s.hold
	for _, event := range events {
		sending, err := s.Next(event)
		if err != nil {
			return nil, err
		}
		race.PaymentID, names = event.PaymentID, append(names, lang.Raw(event.Event))
		race.Sendings = append(race.Sendings, slices.Repeat([]Sending{{Request: sending.Request, Exact: true}}, copies)...)
	}
	answers, err := s.keeping(race.Sendings, func() ([]wire.Exchange, error) { return s.engine.Run(ctx, race) })
	if err != nil {
		return nil, err
	}
	accepted := 0
	for i, answer := range answers {
		if s.Note(events[i/copies], answer); s.engine.Accepted(answer) {
			accepted++
		}
	}
	if copies > 1 {
		s.Tell(lang.T("Sent %d copies of %s together: %d accepted", copies, lang.Join(", ", names...), accepted))
	} else {
		s.Tell(lang.T("Sent %s together: %d accepted", lang.Join(", ", names...), accepted))
	}
	return answers, nil
}

// overlapLead is how long the attempt that times out has been running when its retry arrives.
const overlapLead = 3 * time.Millisecond

// Overlap sends an attempt whose answer comes too late for the provider, and its retry while the first is still running.
func (s *Story) Overlap(ctx context.Context, event *Event) error {
	first, err := s.Next(event)
	if err != nil {
		return err
	}
	retry, err := s.Next(event)
	if err != nil {
		return err
	}
	first.Exact, retry.Exact, retry.Label = true, true, lang.T("%s, while that one was still running", retry.Label)
	race := Race{hold: s.hold, PaymentID: event.PaymentID, Sendings: []Sending{retry}, HeadStart: overlapLead, Rival: func(ctx context.Context) error {
		s.engine.Politely(ctx, first)
		return nil
	}}
	s.Tell(lang.T("Sent %s, and took it as timed out", first.Label))
	answers, err := s.keeping(race.Sendings, func() ([]wire.Exchange, error) { return s.engine.Run(ctx, race) })
	if err == nil {
		s.Note(event, answers[0])
	}
	return err
}

// Cut sends an event's next attempt, and hangs up in the middle of its body.
func (s *Story) Cut(ctx context.Context, event *Event) error {
	return s.Attempt(ctx, func(_ *Event, sending *Sending) {
		sending.Label = lang.T("half of %s", sending.Label)
		sending.Pause = sender.Pause{After: len(sending.Request.Body) / 2, Until: func(ctx context.Context) error {
			// The first half must have left before the connection closes.
			return cmp.Or(Sleep(ctx, 20*time.Millisecond), lang.Errorf("cut off on purpose"))
		}}
	}, event)
}

// Rotate signs with another key from here on, and publishes it where the provider publishes its keys.
func (s *Story) Rotate(key dialect.Key) {
	if s.Keys = []dialect.Key{key}; s.engine.options.Provider.PublishesKeys() {
		s.engine.API.Publish(key)
	}
}

// Owed lists the events that the provider would send again, oldest first.
func (s *Story) Owed() []*Event { return owed(s.events) }

func owed(events []*Event) []*Event {
	return slices.DeleteFunc(slices.Clone(events), func(event *Event) bool { return !event.Owed() })
}

// RetryOwed sends each owed event again until it is acknowledged, or patience has run out. Only an event's last try is told.
func (s *Story) RetryOwed(ctx context.Context, patience time.Duration) error {
	events, lines, exchanges := s.Owed(), len(s.Lines), len(s.Exchanges)
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; len(s.Owed()) > 0; pause = min(2*pause, 2*time.Second) {
		late := time.Now().After(deadline) // noted first, so that the last try is after the deadline
		if err := s.Attempt(ctx, func(_ *Event, sending *Sending) { sending.Exact = true }, s.Owed()...); err != nil {
			return err
		}
		if late || len(s.Owed()) == 0 {
			break
		}
		if err := Sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
	s.Lines, s.Exchanges = s.Lines[:lines], s.Exchanges[:exchanges]
	for _, event := range events {
		s.Keep(lang.T("attempt %d of %s", event.Attempts, event.Event), event.Answer)
	}
	return nil
}
