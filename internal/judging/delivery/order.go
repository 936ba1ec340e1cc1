package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Order is an order in the receiver's app, and the attempts to pay it. It belongs to one goroutine at a time.
type Order struct {
	books.Order
	// Asked is how the app knows it, which is what a probe is given.
	Asked    probe.Payment
	Payments []*Payment
	// AsProposed says that the app chose nothing of it.
	AsProposed bool
	// ThroughAPI says that the app made its first payment through the provider's API, and Moves that it asked there for the money to be moved.
	ThroughAPI, Moves bool
}

// Books returns the order's payments as they stand.
func (o *Order) Books() []books.Payment {
	payments := make([]books.Payment, len(o.Payments))
	for i, payment := range o.Payments {
		payments[i] = payment.Payment
	}
	return payments
}

// Payment is one attempt at an Order, as the provider has it now. Until its first fact, a caller
// may change its sum, currency or mode, as a payer who tampers does.
type Payment struct {
	books.Payment
	Of *Order
}

// Wanted describes an order to propose. What is zero is as usual.
type Wanted struct {
	Kind     string
	Currency books.Currency
	Amount   int64
	// Reference is usually the id of the order's first payment.
	Reference string
}

// NewOrder proposes an order and places it, and returns its first payment.
func (e *Engine) NewOrder(ctx context.Context, wanted Wanted) (*Payment, error) {
	payment := e.Propose(wanted)
	return payment, e.Place(ctx, payment)
}

// Propose makes up an order of which the app knows nothing yet, and returns its first payment.
func (e *Engine) Propose(wanted Wanted) *Payment {
	provider := e.options.Provider
	made := provider.NewPayment("", cmp.Or(wanted.Kind, e.usualKind), cmp.Or(wanted.Currency, e.options.Currency))
	made.Checkout, made.CreatedAt, made.Reference = true, time.Now(), cmp.Or(wanted.Reference, made.Reference)
	if wanted.Amount != 0 {
		made.Amount, made.Typed = wanted.Amount, ""
	}
	payment := &Payment{Payment: made, Of: &Order{Order: made.Order, AsProposed: true, Asked: e.asked(made.ID, made.Order)}}
	payment.Of.Payments = []*Payment{payment}
	return payment
}

func (e *Engine) asked(id string, order books.Order) probe.Payment {
	money := e.options.Provider.Money
	return probe.Payment{
		ID: id, Reference: order.Reference, Kind: order.Kind,
		Amount: money.AmountOf(order), AmountMinor: order.Amount, Currency: money.Code(order.Currency),
	}
}

// Place creates a proposed order in the app, if there is a prepare step, and takes on what the app chose.
func (e *Engine) Place(ctx context.Context, payment *Payment) error {
	if e.options.Prepare == nil {
		return e.opened(payment, nil)
	}
	return e.opened(payment, e.take(payment, e.prepare(ctx, payment.Of.Asked, nil)))
}

// opened makes a payment known to the API, unless preparing it failed.
func (e *Engine) opened(payment *Payment, err error) error {
	if err != nil {
		return lang.Errorf("preparing a payment failed: %w", err)
	}
	if len(payment.Facts) > 0 { // its event came before its order
		return nil
	}
	if id := payment.Of.Asked.ID; !e.use(id) {
		return lang.Errorf("preparing a payment answered the id %q twice; it must answer each new payment's id, or nothing", id)
	}
	e.open(payment)
	return nil
}

// adopt goes by what differs from the proposal, since many apps answer with the request and a change to it.
func (e *Engine) adopt(payment *Payment, answer probe.Payment) error {
	provider, proposed := e.options.Provider, payment.Of.Asked
	money, made := provider.Money, payment.Payment
	if answer.Reference != proposed.Reference {
		made.Reference = answer.Reference
	}
	if answer.ID != proposed.ID {
		made = provider.Named(made, answer.ID)
	}
	if currency, err := money.CurrencyNamed(answer.Currency); err == nil {
		made.Currency = currency
	} else if money.AnyCurrency || len(money.Others) > 0 { // with only one, the app's word for it does not matter
		return err
	}
	if made.Order = money.Priced(made.Order, answer.Amount); answer.AmountMinor != proposed.AmountMinor {
		made.Amount, made.Typed = answer.AmountMinor, ""
	}
	if made.Customer, made.Metadata = answer.Customer, answer.Metadata(); answer.Live != nil {
		made.Live = *answer.Live
	}
	asked := e.asked(answer.ID, made.Order)
	*payment.Of = Order{
		Order: made.Order, Asked: asked, Payments: payment.Of.Payments,
		AsProposed: asked == proposed && made.Customer == "" && len(made.Metadata) == 0 && made.Live == payment.Live,
	}
	payment.Of.Asked.Live, payment.Payment = answer.Live, made
	return nil
}

// Another returns a new attempt at an order, which the app did not make.
func (e *Engine) Another(order *Order) *Payment {
	id := e.options.Provider.Envelope.NewPaymentID()
	payment := &Payment{Payment: books.Payment{ID: id, Order: order.Order, Checkout: true, CreatedAt: time.Now()}, Of: order}
	if order.ThroughAPI {
		payment.Checkout, payment.Given = order.Payments[0].Checkout, order.Payments[0].Given
	}
	order.Payments = append(order.Payments, payment)
	e.use(id)
	e.open(payment)
	return payment
}

func (e *Engine) open(payment *Payment) {
	if e.API != nil {
		e.API.Open(payment.Payment)
	}
}
