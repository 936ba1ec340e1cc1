package outbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
)

const putPayment = `INSERT INTO payments (id, reference, ledger) VALUES (?1, nullif(?2, ?1), ?3)
	ON CONFLICT DO UPDATE SET reference = excluded.reference, ledger = excluded.ledger`

func (t *tx) putPayment(provider *dialect.Provider, l *ledger.Ledger) error {
	value, err := json.Marshal(l)
	if err != nil {
		return err
	}
	for _, id := range provider.GivenIDs(l.Payment) {
		if _, err := t.Exec(`INSERT OR REPLACE INTO given_ids VALUES (?, ?)`, id, l.Payment.ID); err != nil {
			return err
		}
	}
	_, err = t.exec(t.prepared.payment, l.Payment.ID, l.Payment.Reference, value)
	return err
}

func scanOne[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// PaymentID returns the id of the stored payment that has this id, or an object with it. For any other it returns the same id.
func (o *Outbox) PaymentID(ctx context.Context, anyID string) (string, error) {
	provider := o.options.Provider
	if len(provider.Objects) == 0 {
		return anyID, nil
	}
	given, err := collect(ctx, o, scanOne[string], `SELECT payment_id FROM given_ids WHERE id = ?`, anyID)
	if err != nil {
		return "", err
	}
	for _, id := range slices.Concat([]string{anyID}, given, provider.PaymentIDsIn(anyID)) {
		if found, err := collect(ctx, o, scanOne[int64], `SELECT seq FROM payments WHERE id = ?`, id); err != nil || len(found) > 0 {
			return id, err
		}
	}
	return anyID, nil
}

// Ledger returns the payment with this very id, or nil.
func (o *Outbox) Ledger(ctx context.Context, id string) (*ledger.Ledger, error) {
	found, err := collect(ctx, o, scanOne[sql.Null[[]byte]], `SELECT ledger FROM payments WHERE id = ?`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if found[0].Valid {
		stored := &ledger.Ledger{}
		return stored, json.Unmarshal(found[0].V, stored)
	}
	var old ledger.Version1
	if _, err := o.Load(ctx, paymentOfVersion1, id, &old); err != nil {
		return nil, err
	}
	events, err := o.EventsOf(ctx, id)
	return old.Recount(o.options.Provider, id, events), err
}

// EventsOf returns a payment's latest events, in the order that they happen.
func (o *Outbox) EventsOf(ctx context.Context, paymentID string) ([]dialect.StoredEvent, error) {
	page, err := o.List(ctx, Query{PaymentID: paymentID, EventQuery: dialect.EventQuery{Limit: ledger.MaxEntries}})
	slices.Reverse(page.Events)
	slices.SortStableFunc(page.Events, func(a, b dialect.StoredEvent) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return page.Events, err
}

// LatestPayments returns the ids of the latest payments of an order, or of all for "", newest first.
func (o *Outbox) LatestPayments(ctx context.Context, reference string) ([]string, error) {
	if reference == "" {
		return collect(ctx, o, scanOne[string], `SELECT id FROM payments ORDER BY seq DESC LIMIT ?`, dialect.MaxListed)
	}
	return collect(ctx, o, scanOne[string],
		`SELECT id FROM payments WHERE reference = ?1 OR id = ?1 AND reference IS NULL ORDER BY seq DESC LIMIT ?2`, reference, dialect.MaxListed)
}

// Objects returns the Object with an id or, for "", the latest ones, newest first.
func (o *Outbox) Objects(ctx context.Context, id string) ([]json.RawMessage, error) {
	scan := func(rows *sql.Rows) (json.RawMessage, error) { return scanOne[[]byte](rows) }
	if id == "" {
		return collect(ctx, o, scan, `SELECT json FROM documents WHERE kind = ? ORDER BY rowid DESC LIMIT ?`, string(Object), dialect.MaxListed)
	}
	return collect(ctx, o, scan, `SELECT json FROM documents WHERE kind = ? AND name = ?`, string(Object), id)
}
