package outbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
)

// Kind is a kind of Document.
type Kind string

// The kinds. Only a Setting outlasts Reset.
const (
	Setting Kind = "setting"
	Reply   Kind = "reply"
	// Object is one that the provider's API keeps apart from any payment, such as a customer.
	Object Kind = "object"

	paymentOfVersion1 Kind = "payment"
)

// Document is a value that is kept as JSON beside the events.
type Document struct {
	Kind  Kind
	Name  string
	Value any
}

// Draft is an event to be stored.
type Draft struct {
	dialect.Message
	Rail string
	// After is how much schedule time passes before the event happens.
	After time.Duration
}

// Batch is stored whole or not at all.
type Batch struct {
	Events    []Draft
	Payments  []*ledger.Ledger
	Documents []Document
}

// Store returns once a batch would survive a crash.
func (o *Outbox) Store(ctx context.Context, batch Batch) error {
	faults := o.settings.Load().Faults
	onlySettings := len(batch.Events)+len(batch.Payments) == 0 && !slices.ContainsFunc(batch.Documents, func(d Document) bool { return d.Kind != Setting })
	return o.submit(ctx, job{vital: onlySettings, apply: func(t *tx) error {
		for _, draft := range batch.Events {
			if err := t.insert(draft, faults); err != nil {
				return err
			}
		}
		for _, payment := range batch.Payments {
			if err := t.putPayment(o.options.Provider, payment); err != nil {
				return err
			}
		}
		for _, document := range batch.Documents {
			if err := t.put(document); err != nil {
				return err
			}
		}
		return nil
	}}, func() {})
}

// Hold keeps an event from being sent until release is called.
func (o *Outbox) Hold(id string) (release func()) {
	gate := make(chan struct{})
	o.held.Store(id, gate)
	return func() {
		o.held.Delete(id)
		close(gate)
	}
}

func (t *tx) insert(draft Draft, faults Faults) error {
	created := t.now.Add(draft.After)
	fault, delay, err := faults.holdBack(t)
	if err != nil {
		return err
	}
	added, err := t.exec(t.prepared.insert, draft.EventID, draft.Event, draft.Variant, string(draft.Outcome), draft.PaymentID, draft.SentID,
		draft.Rail, draft.Unsigned, fault, created.UnixMicro(), created.Add(delay).UnixMicro(), append([]byte{}, draft.Body...))
	if err == nil && added == 0 {
		return dialect.Refuse(http.StatusConflict, "conflict", "there is already an event %q; retry it to deliver it again, or use another id", draft.EventID)
	}
	t.counts[group{dialect.Waiting, draft.Event}]++
	return err
}

func (t *tx) put(document Document) error {
	value, err := json.Marshal(document.Value)
	if err == nil {
		_, err = t.exec(t.prepared.put, string(document.Kind), document.Name, value)
	}
	return err
}

// An event that has not happened yet keeps its time.
const requeue = `UPDATE events SET status = 'pending', at = max(?, created_at), round = round + 1, tries = 0 `

// Retry makes an event due now, whatever its status, with a whole schedule of attempts before it.
func (o *Outbox) Retry(ctx context.Context, id string) error {
	return o.do(ctx, func(t *tx) error {
		var was group
		err := t.QueryRow(`SELECT status, type FROM events WHERE id = ?`, id).Scan(&was.status, &was.eventType)
		if errors.Is(err, sql.ErrNoRows) {
			return noEvent(id)
		} else if err != nil {
			return err
		}
		t.move(was.eventType, was.status, dialect.Waiting, 1)
		_, err = t.Exec(requeue+`WHERE id = ?`, t.now.UnixMicro(), id)
		return err
	})
}

// RetryDead is Retry for every dead event, and counts them.
func (o *Outbox) RetryDead(ctx context.Context) (int, error) {
	counts, err := o.counts(ctx)
	if err != nil {
		return 0, err
	}
	var total int64
	err = o.do(ctx, func(t *tx) error {
		total = 0
		for dead := range counts {
			if dead.status != dialect.Dead {
				continue
			}
			result, err := t.Exec(requeue+`WHERE status = 'dead' AND type = ?`, t.now.UnixMicro(), dead.eventType)
			if err != nil {
				return err
			}
			moved, _ := result.RowsAffected() // SQLite always knows
			t.move(dead.eventType, dialect.Dead, dialect.Waiting, moved)
			total += moved
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return int(total), nil
}

// Reset forgets all but the settings, and cuts off the attempts in flight.
func (o *Outbox) Reset(ctx context.Context) error {
	return o.submit(ctx, job{vital: true, apply: func(t *tx) error {
		clear(t.counts)
		_, err := t.Exec(`DELETE FROM events; DELETE FROM attempts; DELETE FROM counts; DELETE FROM payments; DELETE FROM given_ids;
			DELETE FROM documents WHERE kind != 'setting'`)
		return err
	}}, func() {
		o.db.Shrink()
		o.endSending()
		o.sending, o.endSending = context.WithCancel(o.open)
	})
}

func noEvent(id string) error {
	return dialect.Refuse(http.StatusNotFound, "not_found", "there is no event %.100q", id)
}
