package appdb

import (
	"context"
	"errors"
	"os"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// cause is why a database refused something.
type cause int

const (
	otherCause cause = iota
	noTable
	noColumn
	noPermission
	wouldWrite
	badLogin
	noDatabase
	busy
)

// explain names the cause of an error, or returns nil for none.
func (db *DB) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	cause, said := db.sort(err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return lang.Errorf("the database did not answer in %s; look for a missing index, or a transaction that holds a lock", probe.TimeLimit)
	case cause == noTable:
		return lang.Errorf("no such table in %s; check its name, quote one that has capitals, and check that the app uses this database\n  it said:  %s", db.address, said)
	case cause == noColumn:
		return lang.Errorf("no such column; check its name, and quote one that has capitals\n  it said:  %s", said)
	case cause == noPermission:
		return lang.Errorf("no permission in %s; grant it, or use the app's own user\n  it said:  %s", db.address, said)
	case cause == wouldWrite:
		return lang.Errorf("the statement writes, where only reading is allowed\n  it said:  %s", said)
	}
	return lang.Errorf("the database refused the statement\n  it said:  %s", said)
}

// explainConnecting is explain for an error that came before any statement.
func (db *DB) explainConnecting(ctx context.Context, err error) error {
	cause, said := db.sort(err)
	if _, missing := os.Stat(db.address.path); db.address.path != "" && errors.Is(missing, os.ErrNotExist) {
		return lang.Errorf("there is no file %s; give the path of the SQLite file that the app uses", db.address.path)
	}
	switch cause {
	case badLogin:
		return lang.Errorf("%s refused the user or the password\n  it said:  %s", db.address, said)
	case noDatabase:
		return lang.Errorf("no such database as %s\n  it said:  %s", db.address, said)
	case noPermission:
		return db.explain(ctx, err)
	}
	return lang.Errorf("cannot connect to %s: %s", db.address, said)
}

func (db *DB) sort(err error) (cause, lang.Text) {
	cause, said := db.engine.cause(err)
	return cause, probe.Quote(redact.New("", nil, db.address.password).Text(said))
}
