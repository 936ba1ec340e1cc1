package outbox

import "github.com/paydrill/paydrill/internal/provider/dialect"

// wholeAnswers is how many of the latest attempts keep their answer's whole body in memory.
const wholeAnswers = 1000

func (t *tx) addAttempt(seq int64, a dialect.Attempt, exchange []byte) error {
	t.attempts++
	_, err := t.exec(t.prepared.attempt, seq, a.Number, a.At.UnixMicro(), a.OK, a.Copy, a.Lost, exchange)
	return err
}

// cutOldAnswers leaves 768 bytes (1024 in base64) of each answer that this transaction's
// attempts have pushed out of the latest ones.
func (t *tx) cutOldAnswers() error {
	_, err := t.exec(t.prepared.cut, wholeAnswers, t.attempts)
	return err
}

const cutAnswers = `UPDATE attempts SET exchange = json_set(CAST(exchange AS TEXT),
		'$.response.bodyBase64', substr(CAST(exchange AS TEXT) ->> '$.response.bodyBase64', 1, 1024), '$.response.truncated', json('true'))
	WHERE rowid <= (SELECT max(rowid) FROM attempts) - ?1 AND rowid > (SELECT max(rowid) FROM attempts) - ?1 - ?2
	AND length(exchange) > 2048 AND length(CAST(exchange AS TEXT) ->> '$.response.bodyBase64') > 1024`
