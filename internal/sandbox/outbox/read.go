package outbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// MaxAttempts is how many of an event's attempts are read back: the latest ones.
const MaxAttempts = 200

const eventColumns = `seq, round, tries, id, type, variant, outcome, payment_id, sent_id, rail, unsigned, fault,
	created_at, at, status, attempts, last_status, last_error, body`

// row is an event with what only the store knows of it.
type row struct {
	dialect.StoredEvent
	seq          int64
	round, tries int
}

func scanEvent(rows *sql.Rows) (row, error) {
	var r row
	var created, at int64
	var outcome, status string
	err := rows.Scan(&r.seq, &r.round, &r.tries, &r.EventID, &r.Event, &r.Variant, &outcome, &r.PaymentID, &r.SentID, &r.Rail, &r.Unsigned, &r.Fault,
		&created, &at, &status, &r.AttemptCount, &r.LastStatus, &r.LastError, &r.Body)
	r.Outcome, r.Status, r.CreatedAt = books.Outcome(outcome), dialect.Status(status), fromMicro(created)
	if r.Status == dialect.Waiting {
		r.NextAttemptAt = fromMicro(at)
	} else {
		r.FinishedAt = fromMicro(at)
	}
	return r, err
}

// collect runs a query and scans all its rows. Every query is short, and interrupting one would
// cost its connection, so ctx is looked at only beforehand.
func collect[T any](ctx context.Context, o *Outbox, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rows, err := o.db.Reader.Query(query, args...)
	if err != nil {
		return nil, o.explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, o.explain(err)
		}
		all = append(all, one)
	}
	return all, o.explain(rows.Err())
}

func (o *Outbox) explain(err error) error {
	if err != nil && o.open.Err() != nil {
		return ErrClosed
	}
	return o.db.Explain(err)
}

func (o *Outbox) events(ctx context.Context, where string, args ...any) ([]row, error) {
	return collect(ctx, o, scanEvent, `SELECT `+eventColumns+` FROM events WHERE `+where, args...)
}

// Event returns an event with its attempts, oldest first.
func (o *Outbox) Event(ctx context.Context, id string) (dialect.StoredEvent, error) {
	found, err := o.events(ctx, `id = ?`, id)
	if err != nil {
		return dialect.StoredEvent{}, err
	}
	if len(found) == 0 {
		return dialect.StoredEvent{}, noEvent(id)
	}
	return o.withAttempts(ctx, found[0])
}

func (o *Outbox) withAttempts(ctx context.Context, event row) (dialect.StoredEvent, error) {
	attempts, err := o.attempts(ctx, event.seq, "DESC", MaxAttempts)
	slices.Reverse(attempts)
	// One that was stored after the event was read would contradict it.
	event.Attempts = slices.DeleteFunc(attempts, func(a dialect.Attempt) bool { return a.Number > event.AttemptCount })
	return event.StoredEvent, err
}

func (o *Outbox) attempts(ctx context.Context, seq int64, order string, limit int) ([]dialect.Attempt, error) {
	return collect(ctx, o, func(rows *sql.Rows) (attempt dialect.Attempt, err error) {
		var at int64
		var exchange []byte
		if err := rows.Scan(&attempt.Number, &at, &attempt.OK, &attempt.Copy, &attempt.Lost, &exchange); err != nil {
			return attempt, err
		}
		attempt.At = fromMicro(at)
		err = json.Unmarshal(exchange, &attempt.Exchange)
		return attempt, err
	}, `SELECT number, at, ok, copy, lost, exchange FROM attempts WHERE event = ? ORDER BY rowid `+order+` LIMIT ?`, seq, limit)
}

// Load reads a Document's value, and reports whether there is one.
func (o *Outbox) Load(ctx context.Context, kind Kind, name string, into any) (bool, error) {
	var value []byte
	err := o.db.Reader.QueryRowContext(context.WithoutCancel(ctx), `SELECT json FROM documents WHERE kind = ? AND name = ?`, string(kind), name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, o.explain(err)
	}
	return true, json.Unmarshal(value, into)
}

// Counts counts the events of each status.
func (o *Outbox) Counts(ctx context.Context) (map[dialect.Status]int, error) {
	counts, err := o.counts(ctx)
	totals := map[dialect.Status]int{}
	for counted, events := range counts {
		totals[counted.status] += events
	}
	return totals, err
}

func (o *Outbox) counts(ctx context.Context) (map[group]int, error) {
	counts := map[group]int{}
	_, err := collect(ctx, o, func(rows *sql.Rows) (counted group, err error) {
		var events int
		err = rows.Scan(&counted.status, &counted.eventType, &events)
		counts[counted] = events
		return counted, err
	}, `SELECT status, type, events FROM counts WHERE events > 0`)
	return counts, err
}

// seqList writes a list for json_each, which lets one statement take a list of any length.
func seqList(seqs []int64) string {
	list, _ := json.Marshal(append([]int64{}, seqs...)) // numbers cannot fail
	return string(list)
}
