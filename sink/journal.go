package sink

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"

	"github.com/paydrill/paydrill/internal/sandbox/database"
)

//go:embed migrations/*.sql
var migrations embed.FS

// journal puts each request on disk before its store holds it. Requests that arrive while one
// commit is being synced share the next.
type journal struct {
	db    *database.DB
	store *store

	queueing sync.Mutex
	next     *batch
	// writing is held from numbering a batch until the store holds it.
	writing sync.Mutex
}

type batch struct {
	requests []*Request
	once     sync.Once
	err      error
}

// openJournal fills an empty store with what a folder holds.
func openJournal(dir string, into *store) (*journal, error) {
	files, _ := fs.Sub(migrations, "migrations") // the name is valid
	db, err := database.Open(context.Background(), dir, "sink", files)
	if err != nil {
		return nil, err
	}
	j := &journal{db: db, store: into}
	if err := j.load(); err != nil {
		_ = db.Close() // the first error is the one that explains
		return nil, db.Explain(err)
	}
	return j, nil
}

func (j *journal) load() error {
	if err := j.db.Reader.QueryRow(`SELECT id FROM cleared`).Scan(&j.store.cleared); errors.Is(err, sql.ErrNoRows) {
		return j.db.Damaged()
	} else if err != nil {
		return err
	}
	j.store.lastID = j.store.cleared
	rows, err := j.db.Reader.Query(`SELECT request, body FROM requests ORDER BY id`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var text, body []byte
		if err := rows.Scan(&text, &body); err != nil {
			return err
		}
		request := &Request{}
		if err := json.Unmarshal(text, request); err != nil {
			return j.db.Damaged()
		}
		request.Body = append([]byte{}, body...)
		j.store.hold(request)
	}
	return rows.Err()
}

func (j *journal) add(request *Request) error {
	j.queueing.Lock()
	if j.next == nil {
		j.next = &batch{}
	}
	joined := j.next
	joined.requests = append(joined.requests, request)
	j.queueing.Unlock()

	joined.once.Do(func() {
		j.writing.Lock()
		defer j.writing.Unlock()
		j.queueing.Lock()
		j.next = nil
		j.queueing.Unlock()
		joined.err = j.commit(joined.requests)
	})
	return joined.err
}

// commit also deletes what the store has dropped since the commit before.
func (j *journal) commit(requests []*Request) error {
	first, last := j.store.span()
	err := j.db.Write(context.Background(), func(tx *sql.Tx) error {
		if _, err := tx.Exec(`DELETE FROM requests WHERE id < ?`, first); err != nil {
			return err
		}
		insert, err := tx.Prepare(`INSERT INTO requests VALUES (?, ?, ?)`)
		if err != nil {
			return err
		}
		for i, request := range requests {
			stored := *request
			stored.ID, stored.Body = last+1+int64(i), nil
			text, _ := json.Marshal(stored) // it holds nothing that can fail
			if _, err := insert.Exec(stored.ID, text, request.Body); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		j.store.add(requests...)
	}
	return err
}

func (j *journal) clear() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	_, last := j.store.span()
	err := j.db.WriteEvenIfFull(context.Background(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE cleared SET id = ?; DELETE FROM requests`, last)
		return err
	})
	if err == nil {
		j.store.clear()
		j.db.Shrink()
	}
	return err
}
