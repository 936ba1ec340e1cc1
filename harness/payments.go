package harness

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
)

const (
	maxSteps = 20
	// keptLookups is how many lookups are remembered, of all payments together.
	keptLookups = 10_000
)

// history is what is stored about a payment. Its record is worked out from the events on each
// reading, so the lookup cannot disagree with them.
type history struct {
	// created is set for a payment that was made through the provider's API.
	created dialect.Payment
	// events holds the latest ones, in the order that they happen.
	events []dialect.StoredEvent
}

func (s *Sandbox) history(ctx context.Context, id string) (history, error) {
	var past history
	if _, err := s.outbox.Load(ctx, outbox.Payment, id, &past.created); err != nil {
		return past, err
	}
	page, err := s.outbox.List(ctx, outbox.Query{PaymentID: id, EventQuery: dialect.EventQuery{Limit: maxLimit}})
	past.events = page.Events
	slices.Reverse(past.events)
	slices.SortStableFunc(past.events, func(a, b dialect.StoredEvent) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return past, err
}

func (h history) amount(provider *dialect.Provider) string {
	for _, event := range slices.Backward(h.events) {
		if amount := field(event.Body, provider.Envelope.Fields.Amount); amount != "" {
			return amount
		}
	}
	return h.created.Amount
}

// Payment returns a payment with its events, and the lookups that were made of it.
func (s *Sandbox) Payment(ctx context.Context, id string) (control.Payment, error) {
	payment, err := s.payment(ctx, id)
	payment.Lookups = s.lookups.of(id)
	return payment, err
}

func (s *Sandbox) payment(ctx context.Context, id string) (control.Payment, error) {
	past, err := s.history(ctx, id)
	if err != nil {
		return control.Payment{}, err
	}
	if id == "" || past.created.ID == "" && len(past.events) == 0 {
		return control.Payment{}, dialect.Refuse(http.StatusNotFound, "not_found", "there is no payment %.100q", id)
	}
	payment := control.Payment{ID: id, Outcome: string(books.Pending), Record: past.created.Record, Events: []control.Event{}}
	lookup, now := s.provider.API.Lookup, s.outbox.Now()
	kept := s.provider.NewPayment(id, "", "")
	if amount := past.amount(s.provider); amount != "" {
		kept.Order = s.provider.Money.Priced(kept.Order, amount)
	}
	if lookup != nil && payment.Record == nil {
		payment.Record = lookup.Pending(kept)
	}
	for _, event := range past.events {
		payment.Events = append(payment.Events, briefEvent(event))
		if event.CreatedAt.After(now) || event.Outcome == "" {
			continue
		}
		kept = s.provider.Recount(kept, event.Message)
		event.Payment = kept
		if payment.Outcome = string(event.Outcome); lookup != nil {
			payment.Record = applyValid(lookup, payment.Record, event.Message)
		}
	}
	return payment, nil
}

// SetPaymentPlan decides the life of the payments that are created through the provider's API
// from now on, unless their amount is a magic one.
func (s *Sandbox) SetPaymentPlan(ctx context.Context, plan control.PaymentPlan) error {
	if s.provider.API.CreatePath == "" {
		return dialect.Invalid("%s has no route that creates a payment; emit its events instead", s.provider.Name)
	}
	if len(plan.Steps) > maxSteps {
		return dialect.Invalid("the plan has %d steps; the limit is %d", len(plan.Steps), maxSteps)
	}
	if _, err := s.live(dialect.Payment{}, dialectSteps(plan.Steps)); err != nil {
		return invalid(err)
	}
	return s.change(ctx, func(a *account) error {
		a.Plan = slices.Clone(plan.Steps)
		return nil
	})
}

func (a *account) plan() []control.Step {
	if len(a.Plan) == 0 {
		return []control.Step{{Event: string(books.Settled), After: control.Duration(time.Second)}}
	}
	return slices.Clone(a.Plan)
}

func dialectSteps(steps []control.Step) []dialect.Step {
	converted := make([]dialect.Step, len(steps))
	for i, step := range steps {
		converted[i] = dialect.Step{Event: step.Event, Variant: step.Variant, After: time.Duration(step.After)}
	}
	return converted
}

// live drafts every event of a payment's life at once, so that a restart loses none.
func (s *Sandbox) live(payment dialect.Payment, steps []dialect.Step) ([]outbox.Draft, error) {
	var drafts []outbox.Draft
	var after time.Duration
	for _, step := range steps {
		if err := checkSpan("a step's wait", control.Duration(step.After), maxSpan); err != nil {
			return nil, err
		}
		if after += step.After; strings.EqualFold(step.Event, string(books.Pending)) {
			continue
		}
		event, rail, err := s.choose(control.Emit{Event: step.Event}, history{})
		if err != nil {
			return nil, err
		}
		variant, err := event.Variant(step.Variant)
		if err != nil {
			return nil, err
		}
		message := s.compose(event, variant, dialect.Details{PaymentID: payment.ID, Amount: payment.Amount}, payment)
		drafts = append(drafts, outbox.Draft{Message: message, Rail: rail, After: after})
	}
	return drafts, nil
}

// lookupLog remembers the latest lookups, in memory only.
type lookupLog struct {
	mutex   sync.Mutex
	entries []loggedLookup
}

type loggedLookup struct {
	paymentID string
	control.Lookup
}

func (l *lookupLog) add(paymentID string, lookup control.Lookup) {
	if len(paymentID) > maxID {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-keptLookups):], loggedLookup{strings.Clone(paymentID), lookup})
}

func (l *lookupLog) of(paymentID string) []control.Lookup {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	found := []control.Lookup{}
	for _, entry := range l.entries {
		if entry.paymentID == paymentID {
			found = append(found, entry.Lookup)
		}
	}
	return found[max(0, len(found)-maxLimit):]
}

func (l *lookupLog) clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = nil
}

// applyValid keeps the record JSON, though a custom body need not be.
func applyValid(lookup *dialect.Lookup, record []byte, message dialect.Message) []byte {
	if applied := lookup.Apply(record, message); json.Valid(applied) {
		return applied
	}
	return record
}
