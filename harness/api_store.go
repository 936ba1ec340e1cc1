package harness

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
)

// These methods make an apiCall a dialect.Store, which sees what it has staged.

func (c *apiCall) Put(payment books.Payment) (dialect.Entry, error) {
	l, err := c.put(payment)
	if err != nil {
		return dialect.Entry{}, err
	}
	return c.entry(l)
}

func (c *apiCall) put(payment books.Payment) (*ledger.Ledger, error) {
	l, err := c.read(payment.ID)
	if err != nil {
		return nil, err
	} else if l == nil {
		return c.add(payment), nil
	}
	if l, err = c.find(payment.ID); err != nil || l == nil {
		return nil, cmp.Or(err, noPayment(payment.ID))
	}
	l.Payment.Order, l.Payment.Given = payment.Order, payment.Given
	return l, nil
}

// read returns the payment with this very id, or nil.
func (c *apiCall) read(id string) (*ledger.Ledger, error) {
	if at := slices.IndexFunc(c.staged.Payments, func(l *ledger.Ledger) bool { return l.Payment.ID == id }); at >= 0 {
		return c.staged.Payments[at], nil
	}
	return c.outbox.Ledger(c.ctx, id)
}

func (c *apiCall) entry(l *ledger.Ledger) (dialect.Entry, error) {
	now := c.outbox.Now()
	entry := dialect.Entry{Payment: l.At(now)}
	if len(entry.Facts) == 0 || c.provider.API.Lookup == nil {
		return c.provider.NewEntry(entry.Payment), nil
	}
	events, err := c.outbox.EventsOf(c.ctx, entry.ID)
	entry.Record = l.Record(c.provider, events, now)
	return entry, err
}

// Find locks the first payment that a call which writes asks for, so that it acts on what it has seen.
func (c *apiCall) Find(anyID string) (dialect.Entry, error) {
	find := func(id string) (string, error) { return c.outbox.PaymentID(c.ctx, id) }
	if c.writes && c.locked == nil {
		find = c.lock
	}
	id, err := find(anyID)
	if err != nil {
		return dialect.Entry{}, err
	}
	for _, l := range c.staged.Payments {
		if slices.Contains(c.provider.PaymentIDsIn(anyID), l.Payment.ID) {
			id = l.Payment.ID
		}
	}
	l, err := c.read(id)
	if err != nil || l == nil {
		return dialect.Entry{}, cmp.Or(err, noPayment(anyID))
	}
	entry, err := c.entry(l)
	c.found = cmp.Or(c.found, entry.Last().Outcome)
	return entry, err
}

func (c *apiCall) List(reference string) (entries []dialect.Entry, err error) {
	ids, err := c.outbox.LatestPayments(c.ctx, reference)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		l, err := c.read(id)
		if err != nil {
			return nil, err
		} else if l == nil { // the sandbox was reset meanwhile
			continue
		}
		entry, err := c.entry(l)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (c *apiCall) Happen(payment books.Payment, fact books.Fact) (dialect.Entry, error) {
	l, err := c.put(payment)
	if err != nil {
		return dialect.Entry{}, err
	}
	now := c.moment(0)
	if err := cmp.Or(l.CheckLatest(now), c.provider.Allows(l.At(now), fact)); err != nil {
		return dialect.Entry{}, invalid(err)
	}
	event, _ := c.provider.EventFor(fact.Outcome, l.Payment.Kind) // Allows has found it
	if err := c.chooseRail(l, event, ""); err != nil {
		return dialect.Entry{}, err
	}
	if _, err := c.tell(l, dialect.Happening{Event: event, Sum: fact.Sum}, 0); err != nil {
		return dialect.Entry{}, err
	}
	return c.entry(l)
}

// Attempt gives a payment the life of its magic amount, or else of the user's plan, or else the usual one.
func (c *apiCall) Attempt(payment books.Payment, usual ...dialect.Step) (dialect.Entry, error) {
	l, err := c.put(payment)
	if err != nil {
		return dialect.Entry{}, err
	}
	steps, magic := c.provider.API.MagicAmounts[c.provider.Money.AmountOf(payment.Order)]
	if account := c.account.Load(); !magic && (len(account.Plan) > 0 || usual == nil) {
		steps = dialectSteps(account.plan())
	} else if !magic {
		steps = usual
	}
	if err := c.live(l, steps); err != nil {
		return dialect.Entry{}, err
	}
	return c.entry(l)
}

func (c *apiCall) Save(id string, object json.RawMessage) error {
	c.staged.Documents = append(c.staged.Documents, outbox.Document{Kind: outbox.Object, Name: id, Value: object})
	return nil
}

func (c *apiCall) Saved(id string) ([]json.RawMessage, error) {
	for _, staged := range slices.Backward(c.staged.Documents) {
		if staged.Kind == outbox.Object && staged.Name == id {
			return []json.RawMessage{staged.Value.(json.RawMessage)}, nil
		}
	}
	return c.outbox.Objects(c.ctx, id)
}

func (c *apiCall) LatestEvents() ([]dialect.StoredEvent, error) {
	page, err := c.outbox.List(c.ctx, outbox.Query{EventQuery: dialect.EventQuery{Limit: dialect.MaxListed}, Until: c.outbox.Now()})
	return page.Events, err
}
