package outbox

import (
	"database/sql"
	"encoding/json"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// inFlight is the kind of Document that holds, by event id, an attempt with no result yet.
const inFlight Kind = "in-flight"

// announce stores an attempt before it is sent, so that a kill cannot take it out of the history.
// It reports whether to go on.
func (o *Outbox) announce(d delivery, attempt dialect.Attempt, hide *redact.Redactor, request wire.Request) bool {
	if o.options.Dir == "" {
		return true
	}
	attempt.Exchange = o.unsent(hide, request, wire.Cancelled, "the sandbox stopped during this attempt, so the receiver may or may not have got it")
	stored := make(chan struct{})
	select {
	case o.jobs <- &job{
		persistent: true,
		apply:      func(t *tx) error { return t.put(Document{Kind: inFlight, Name: d.EventID, Value: attempt}) },
		done:       func(error) { close(stored) },
	}:
	case <-d.ctx.Done():
		return false
	}
	select {
	case <-stored:
		return true
	case <-d.ctx.Done():
		return false
	}
}

// recoverInFlight moves the attempts that the last run left open into the history. They use up
// none of the schedule, so their events are due at once.
func (o *Outbox) recoverInFlight() error {
	type open struct {
		seq     int64
		attempt dialect.Attempt
	}
	left, err := collect(o.open, o, func(rows *sql.Rows) (one open, err error) {
		var text []byte
		if err := rows.Scan(&one.seq, &text); err != nil {
			return one, err
		}
		err = json.Unmarshal(text, &one.attempt)
		return one, err
	}, `SELECT seq, json FROM documents JOIN events ON id = name WHERE kind = ?`, string(inFlight))
	if err != nil || len(left) == 0 {
		return err
	}
	// On a full disk the job is kept, and nothing is sent until it is stored.
	_ = o.commit([]*job{{persistent: true, done: func(error) {}, apply: func(t *tx) error {
		for _, one := range left {
			a := one.attempt
			result, err := t.Exec(`UPDATE events SET attempts = ?1, last_status = 0, last_error = ?2 WHERE seq = ?3 AND attempts = ?1 - 1`, a.Number, a.Exchange.Error, one.seq)
			if err != nil {
				return err
			}
			if changed, _ := result.RowsAffected(); changed == 0 { // SQLite always knows
				continue
			}
			exchange, _ := json.Marshal(a.Exchange) // it holds nothing that can fail
			if err := t.addAttempt(one.seq, a, exchange); err != nil {
				return err
			}
		}
		_, err := t.Exec(`DELETE FROM documents WHERE kind = ?`, string(inFlight))
		return err
	}}})
	return nil
}
