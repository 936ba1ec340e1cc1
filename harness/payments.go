package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
)

// Payment returns a payment's books, its events, and the lookups that were made of it. Any of its ids names it.
func (s *Sandbox) Payment(ctx context.Context, anyID string) (control.Payment, error) {
	id, err := s.outbox.PaymentID(ctx, anyID)
	if err != nil {
		return control.Payment{}, err
	}
	payment, err := s.describePayment(ctx, id)
	if payment.Lookups = s.lookups.of(id); err == nil {
		payment.Order.Payments, err = s.outbox.LatestPayments(ctx, cmp.Or(payment.Order.Reference, id))
		slices.Reverse(payment.Order.Payments)
	}
	return payment, err
}

func (s *Sandbox) describePayment(ctx context.Context, id string) (control.Payment, error) {
	l, err := s.outbox.Ledger(ctx, id)
	if err != nil || l == nil {
		return control.Payment{}, cmp.Or(err, noPayment(id))
	}
	events, err := s.outbox.EventsOf(ctx, id)
	if err != nil {
		return control.Payment{}, err
	}
	now := s.outbox.Now()
	kept := l.At(now)
	payment := control.Payment{
		ID: id, Outcome: string(kept.Last().Outcome), Checkout: kept.Checkout, IDs: s.objectIDs(kept), Events: []control.Event{},
		Order: control.Order{
			Reference: kept.Reference, Kind: kept.Kind, Amount: s.sum(kept.Amount, kept), Currency: string(kept.Currency),
			Customer: kept.Customer, Metadata: kept.Metadata, Live: kept.Live,
		},
		Facts: s.facts(l, now), Refunded: s.sum(kept.Refunded(), kept), Moved: s.sum(kept.Moved(), kept),
	}
	if s.provider.API.Lookup != nil {
		payment.Record = l.Record(s.provider, events, now)
	}
	for _, event := range events {
		payment.Events = append(payment.Events, briefEvent(event))
	}
	return payment, nil
}

func (s *Sandbox) sum(minor int64, of books.Payment) control.Sum {
	if s.provider.Money.Guessed { // its unit is not known
		return control.Sum{Minor: minor, Text: s.provider.Money.Spell(minor, of.Currency)}
	}
	return control.Sum{Minor: minor, Text: of.Currency.Text(minor)}
}

func (s *Sandbox) facts(l *ledger.Ledger, now time.Time) []control.Fact {
	facts, payment := []control.Fact{}, l.Payment
	for _, entry := range l.Until(now) {
		if !entry.Repeats(payment) {
			facts = append(facts, control.Fact{Outcome: string(entry.Outcome), At: entry.At})
		}
		payment = entry.Enter(payment)
		fact := &facts[len(facts)-1]
		if fact.Moved = s.sum(payment.Moved(), payment); entry.Outcome == books.Reversed {
			fact.Refund = s.sum(payment.Last().Sum, payment)
		}
	}
	return facts
}

// objectIDs names the objects that the payment's facts are told with.
func (s *Sandbox) objectIDs(payment books.Payment) map[string]string {
	ids := map[string]string{}
	for _, event := range s.provider.Events {
		bySession := slices.Contains(event.Only, dialect.ByCheckout)
		if event.Object != "" && (bySession && payment.Checkout || !bySession && payment.Had(event.Outcome)) {
			ids[event.Object] = s.provider.ObjectID(event.Object, payment)
		}
	}
	return ids
}
