package delivery

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/liveapi"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// placing is what came of a prepare call.
type placing struct {
	answer  probe.Payment
	err     error
	created []liveapi.Created
}

// prepare makes the prepare call. Calls take turns unless the first has shown that the app makes no payment in them.
func (e *Engine) prepare(ctx context.Context, proposed probe.Payment, onMove func(liveapi.Created)) (p placing) {
	call := func() { p.answer, p.err = e.options.Prepare(ctx, proposed) }
	if e.API == nil || !e.API.CanCreate() || e.MissesCheckout() {
		call()
		return p
	}
	created := e.API.Watch(call, onMove)
	if p.created = created; len(created) > 0 {
		e.checksOut.Store(true)
	} else if p.err == nil {
		e.preparesAlone.Store(true)
	}
	return p
}

// MissesCheckout reports whether the prepare step could have made a payment through the API, and never has.
func (e *Engine) MissesCheckout() bool { return e.preparesAlone.Load() && !e.checksOut.Load() }

// take makes a proposed payment the one that a prepare call left the app waiting for.
func (e *Engine) take(payment *Payment, p placing) error {
	unread, answered := errors.AsType[probe.Unread](p.err)
	switch {
	case len(p.created) == 0 && answered && unread.Redirected:
		return lang.Errorf("%w\n  next:     the checkout redirected, and made no payment through the provider's API. If it should, point the app's SDK at %s. If it redirected to a login, pass its cookie with --probe-header. If it only links to the provider's page, make the order with %s", p.err, option.Listen, option.PrepareDirectly)
	case p.err != nil && (len(p.created) == 0 || !answered):
		return p.err
	case len(p.created) == 0:
		return e.adopt(payment, p.answer)
	case answered:
		p.answer = payment.Of.Asked
	}
	created := p.created[len(p.created)-1]
	if at := slices.IndexFunc(p.created, func(each liveapi.Created) bool { return e.knownBy(each.Payment) == p.answer.ID }); at >= 0 {
		created = p.created[at]
	}
	if created.Vague {
		if p.answer.ID == payment.Of.Asked.ID {
			p.answer.ID = created.ID
		}
		err := e.adopt(payment, p.answer)
		payment.Of.Moves = true
		return err
	}
	return e.adoptCreated(payment, created, p.answer)
}

// knownBy is the id that the app was given for a payment.
func (e *Engine) knownBy(payment books.Payment) string {
	if provider := e.options.Provider; payment.Checkout && provider.API.Hosted != "" {
		return provider.ObjectID(provider.API.Hosted, payment)
	}
	return payment.ID
}

// adoptCreated takes the order from what the app told the provider. The prepare call's answer only names it for the probe.
func (e *Engine) adoptCreated(payment *Payment, created liveapi.Created, answer probe.Payment) error {
	proposed := payment.Of.Asked
	created.Kind = payment.Kind
	asked := e.asked(e.knownBy(created.Payment), created.Order)
	if answer.ID != proposed.ID && !strings.Contains(answer.ID, "/") { // a checkout may well answer the page's URL
		asked.ID = answer.ID
	}
	if answer.Reference != proposed.Reference || created.Reference == created.ID && slices.Contains(slices.Collect(maps.Values(created.Metadata)), proposed.Reference) {
		asked.Reference = answer.Reference
	}
	*payment.Of = Order{Order: created.Order, Asked: asked, Payments: payment.Of.Payments, ThroughAPI: true, Moves: created.Moves}
	if len(payment.Facts) > 0 && payment.ID == created.ID { // its outcome came before the call was answered
		return nil
	}
	payment.Payment = created.Payment
	if settled, _ := e.options.Provider.EventFor(books.Settled, payment.Kind); !slices.ContainsFunc(
		e.options.Provider.EventsOfFact(settled, payment.Payment), func(event dialect.Event) bool { return !event.Muted }) {
		return lang.Errorf("%s leaves out every event that would settle the payment which the app made; add %s", option.Events, settled.Name)
	}
	return nil
}

// PlaceRacing is Place with a race in it. Once the app has asked the API to move money, the answer
// is held back while meanwhile runs, for at most patience. It reports whether the app asked.
func (e *Engine) PlaceRacing(ctx context.Context, payment *Payment, patience time.Duration, meanwhile func()) (raced bool, err error) {
	proposed := payment.Of.Asked
	moving, answer, done := make(chan liveapi.Created, 1), make(chan struct{}), make(chan placing, 1)
	release := sync.OnceFunc(func() { close(answer) })
	defer release()
	go func() {
		done <- e.prepare(ctx, proposed, func(created liveapi.Created) {
			moving <- created
			<-answer
		})
	}()
	select {
	case placed := <-done:
		return false, e.opened(payment, e.take(payment, placed))
	case created := <-moving:
		if created.Vague { // we would have to guess its amount
			release()
			return false, e.opened(payment, e.take(payment, <-done))
		}
		if err := e.adoptCreated(payment, created, proposed); err != nil {
			return false, e.opened(payment, err)
		}
		defer time.AfterFunc(patience, release).Stop()
		meanwhile()
		release()
		placed := <-done
		payment.Of.Asked, placed.created = proposed, []liveapi.Created{created}
		return true, e.opened(payment, e.take(payment, placed))
	}
}

// Follow brings a payment up to date with what the app has done to it through the API, such as a refund.
func (e *Engine) Follow(payment *Payment) {
	if e.API == nil {
		return
	}
	if changed, is := e.API.Changed(payment.ID); is {
		payment.Payment = changed
	}
}

// tellApp delivers the events of a fact that the app made happen through the API. No check waits for them.
func (e *Engine) tellApp(ctx context.Context, messages []dialect.Message) {
	story := e.NewStory()
	for _, message := range messages {
		_ = story.Attempt(ctx, nil, &Event{Message: message}) // a fault in the set-up shows in the checks' own deliveries
	}
	_ = story.RetryOwed(ctx, time.Second)
}
