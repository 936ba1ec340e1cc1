package discover

import (
	"context"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Through returns the App that a Session reaches. If its prepare step takes only a reference, and an order
// can have several payments, references differ from ids, so that a column of one is not taken for a column of the other.
func Through(session *judge.Session, byReference bool) App {
	payments := map[string]*delivery.Payment{}
	return App{
		Settle: session.Settle,
		NewPayment: func(ctx context.Context) (Payment, error) {
			var wanted delivery.Wanted
			if provider := session.Provider; byReference && provider.Life.SecondPayments {
				wanted.Reference = provider.Envelope.NewPaymentID()
			}
			payment, err := session.NewOrder(ctx, wanted)
			payments[payment.Of.Asked.ID] = payment
			return Payment{payment.Of.Asked, session.Provider.Money.Fee(payment.Payment)}, err
		},
		Deliver: func(ctx context.Context, payment Payment, outcome books.Outcome) (*Event, error) {
			return deliver(ctx, session, payments[payment.ID], outcome)
		},
	}
}

func deliver(ctx context.Context, session *judge.Session, payment *delivery.Payment, outcome books.Outcome) (*Event, error) {
	if _, has := session.Provider.EventFor(outcome, payment.Kind); !has {
		return nil, nil
	}
	happening, err := delivery.Plainly(session.Provider, outcome, payment.Kind)
	if err != nil {
		return nil, err
	}
	fact, err := session.Happen(payment, happening)
	if err != nil || fact.Main == nil {
		return nil, err
	}
	story := session.NewStory()
	if err := story.Emit(ctx, nil, fact); err != nil {
		return nil, err
	}
	if err := session.Undelivered(fact.Main.Answer); err != nil {
		return nil, err
	}
	switch {
	case fact.Acknowledged():
	case outcome == books.Settled:
		return nil, lang.Errorf("the receiver refused a valid settlement with %s, so there was nothing to watch; add --prepare-sql if the app only knows its own payments, or run paydrill check, which looks for the cause",
			sender.Describe(fact.Main.Answer))
	default:
		return nil, nil
	}
	event := &Event{Repeat: func(ctx context.Context) error { return story.Attempt(ctx, nil, fact.Events...) }}
	for _, notice := range fact.Events {
		event.IDs, event.Names, event.Bodies = append(event.IDs, notice.EventID), append(event.Names, notice.Event), event.Bodies+string(notice.Body)
	}
	return event, nil
}
