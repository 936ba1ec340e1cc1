package outbox

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// maxBatch is how many jobs share a commit.
const maxBatch = 1024

// job is a change to the store. Both functions run in the goroutine that writes; apply may run
// more than once, so it changes nothing but the transaction and its own results.
type job struct {
	apply func(*tx) error
	done  func(error)
	// result is optional. It hears once the revision counts the change, so that no caller reads an older one.
	result chan<- error
	// persistent jobs are kept, and tried again, until they are stored.
	persistent bool
	// vital jobs are the ones that starting and resetting need. They are stored even on a full disk.
	vital bool
}

// group is the events of one status and type.
type group struct {
	status    dialect.Status
	eventType string
}

// tx is one transaction.
type tx struct {
	*sql.Tx
	prepared *statements
	bound    map[*sql.Stmt]*sql.Stmt
	counts   map[group]int64
	attempts int
	// now is schedule time. Moving it moves the clock, once the transaction is committed.
	now   time.Time
	scale float64
}

// exec runs a prepared statement, and returns how many rows it changed.
func (t *tx) exec(statement *sql.Stmt, args ...any) (int64, error) {
	result, err := t.use(statement).Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t *tx) use(statement *sql.Stmt) *sql.Stmt {
	if t.bound[statement] == nil {
		t.bound[statement] = t.Stmt(statement)
	}
	return t.bound[statement]
}

// move keeps the counts in step with events that change status.
func (t *tx) move(eventType string, from, to dialect.Status, events int64) {
	t.counts[group{from, eventType}] -= events
	t.counts[group{to, eventType}] += events
}

// do returns once a change is stored, or has failed.
func (o *Outbox) do(ctx context.Context, apply func(*tx) error) error {
	return o.submit(ctx, job{apply: apply}, func() {})
}

// submit is do, with something for the goroutine that writes to do right after the commit.
func (o *Outbox) submit(ctx context.Context, change job, then func()) error {
	result := make(chan error, 1)
	change.result = result
	change.done = func(err error) {
		if err == nil {
			then()
		}
	}
	select {
	case o.jobs <- &change:
	case <-ctx.Done():
		return ctx.Err()
	case <-o.open.Done():
		return ErrClosed
	}
	// It is too late to cancel, and the caller has to know whether it was stored.
	select {
	case err := <-result:
		return err
	case <-o.open.Done():
		return ErrClosed
	}
}

func (o *Outbox) gather(batch []*job) []*job {
	batch, o.unsaved = append(o.unsaved, batch...), nil
	for range min(len(o.jobs), maxBatch) {
		batch = append(batch, <-o.jobs)
	}
	return batch
}

// commit stores a batch. Its error is that of the persistent jobs that had to be kept.
func (o *Outbox) commit(batch []*job) error {
	if len(batch) == 0 {
		return nil
	}
	err := o.transact(batch)
	switch {
	case err != nil && len(batch) > 1:
		// One job's failure must not be the others'.
		first, second := o.commit(batch[:len(batch)/2]), o.commit(batch[len(batch)/2:])
		if first != nil {
			return first
		}
		return second
	case err != nil && batch[0].persistent:
		o.unsaved = append(o.unsaved, batch[0])
		return err
	}
	for _, finished := range batch {
		finished.done(err)
	}
	if err == nil {
		o.Touch()
	}
	for _, finished := range batch {
		if finished.result != nil {
			finished.result <- err
		}
	}
	return nil
}

func (o *Outbox) transact(batch []*job) error {
	start, scale := o.Clock()
	write := o.db.Write
	if len(batch) == 1 && batch[0].vital {
		write = o.db.WriteEvenIfFull
	}
	var t *tx
	err := write(context.Background(), func(inner *sql.Tx) error {
		t = &tx{Tx: inner, prepared: o.prepared, bound: map[*sql.Stmt]*sql.Stmt{}, counts: map[group]int64{}, now: start, scale: scale}
		for _, change := range batch {
			if err := change.apply(t); err != nil {
				return err
			}
		}
		for changed, by := range t.counts {
			if _, err := t.exec(t.prepared.count, string(changed.status), changed.eventType, by); err != nil {
				return err
			}
		}
		if o.options.Dir == "" && t.attempts > 0 {
			if err := t.cutOldAnswers(); err != nil {
				return err
			}
		}
		return t.saveClock()
	})
	if err == nil && (t.now != start || t.scale != scale) {
		o.clock.adjust(t.now.Sub(start), t.scale)
	}
	return err
}

// statements are the ones that run for every event.
type statements struct{ insert, finish, attempt, due, count, payment, put, remove, cut *sql.Stmt }

func prepare(writer *sql.DB) (*statements, error) {
	var failure error
	one := func(query string) *sql.Stmt {
		statement, err := writer.Prepare(query)
		failure = errors.Join(failure, err)
		return statement
	}
	prepared := &statements{
		insert: one(`INSERT OR IGNORE INTO events (id, type, variant, outcome, payment_id, sent_id, rail, unsigned, fault, created_at, at, body)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`),
		finish: one(`UPDATE OR FAIL events SET status = ?, at = ?, attempts = attempts + 1, tries = tries + 1, last_status = ?, last_error = ?
			WHERE seq = ? AND round = ? AND id = ?`),
		attempt: one(`INSERT OR FAIL INTO attempts (event, number, at, ok, copy, lost, exchange) VALUES (?, ?, ?, ?, ?, ?, ?)`),
		due: one(`SELECT ` + eventColumns + ` FROM events INDEXED BY events_due WHERE status = 'pending' AND rail = ?
			AND seq NOT IN (SELECT value FROM json_each(?)) ORDER BY at, seq`),
		payment: one(putPayment),
		count:   one(`INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET events = events + excluded.events`),
		put:     one(`INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json`),
		remove:  one(`DELETE FROM documents WHERE kind = ? AND name = ?`),
		cut:     one(cutAnswers),
	}
	return prepared, failure
}
