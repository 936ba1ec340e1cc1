// Package appdb works in the database of the app under test: it reads a payment, prepares one, and
// holds writes back for a moment. It brings in the drivers, so the Go library must not import it.
package appdb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// engine is all that differs between PostgreSQL, MySQL and SQLite.
type engine struct {
	scheme string
	// connect must not touch the database yet. readOnly is for an engine whose transactions cannot be.
	connect func(address Address, dial dialFunc, readOnly bool) (driver.Connector, error)
	// cause sorts an error of the driver's, and returns the database's own words.
	cause func(error) (cause, string)

	// quote goes around a name.
	quote string
	// backslashes says that one escapes the next character of a string.
	backslashes bool
	// opaque matches the strings, quoted names and comments in which a colon or a semicolon is only text.
	opaque      string
	placeholder func(position int) string
	// decimal is the type to which a text is cast to be added up.
	decimal string
	// toText follows a value that a function would not take as a text by itself.
	toText string

	// columns and foreignKeys are the queries behind Tables.
	columns, foreignKeys string

	// lock returns the statements that hold writes back, or fail soon. unlock ends that.
	lock   func(tables string) []string
	unlock string
	// lockMode follows each table's name.
	lockMode string
	// locksAll says that a lock holds every table.
	locksAll bool
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialError can be found again inside what a driver wraps it in.
type dialError struct{ error }

// connections is how many reads may run at once, and how many writes. The app needs the rest.
const connections = 4

// DB is an app's database. It is safe for concurrent use.
type DB struct {
	address                Address
	engine                 *engine
	reader, writer, locker *sql.DB
	// holding lets one lock run at a time, so that two cannot add up to a long one.
	holding chan struct{}
}

// Open returns a database, which is reached only where the options allow. It connects on first use,
// since the app may still be starting.
func Open(address Address, options sender.Options) (*DB, error) {
	guard, err := sender.New(options)
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if network == "unix" {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		conn, err := guard.Connect(ctx, address)
		if err != nil {
			return nil, &dialError{err}
		}
		return conn, nil
	}
	db := &DB{address: address, engine: address.engine, holding: make(chan struct{}, 1)}
	reads, readsErr := db.engine.connect(address, dial, true)
	writes, writesErr := db.engine.connect(address, dial, false)
	if err := cmp.Or(readsErr, writesErr); err != nil {
		return nil, err
	}
	db.reader, db.writer, db.locker = pool(reads, connections), pool(writes, connections), pool(writes, 0)
	return db, nil
}

func pool(connector driver.Connector, idle int) *sql.DB {
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(idle)
	pool.SetConnMaxIdleTime(5 * time.Second) // a run with many targets has a DB for each
	return pool
}

// Close ends the connections.
func (db *DB) Close() {
	db.reader.Close()
	db.writer.Close()
	db.locker.Close()
}

// Row is a row's values as text.
type Row []sql.NullString

// answer is what a statement returned.
type answer struct {
	columns []string
	rows    []Row
}

// read runs a query in a transaction that cannot write, and returns its first rows.
func (db *DB) read(ctx context.Context, limit int, query string, args ...any) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, probe.TimeLimit)
	defer cancel()
	tx, err := begin(ctx, db.reader, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return answer{}, db.explainConnecting(ctx, err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	got, err := collect(ctx, tx, limit, query, args)
	return got, db.explain(ctx, err)
}

// begin gets past the idle connections that a restart of the database has left dead.
func begin(ctx context.Context, pool *sql.DB, options *sql.TxOptions) (tx *sql.Tx, err error) {
	for range pool.Stats().Idle + 1 {
		if tx, err = pool.BeginTx(ctx, options); err == nil {
			break
		}
	}
	return tx, err
}

func collect(ctx context.Context, tx *sql.Tx, limit int, query string, args []any) (got answer, err error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return got, err
	}
	defer rows.Close()
	if got.columns, err = rows.Columns(); err != nil {
		return got, err
	}
	values, targets := make([]any, len(got.columns)), make([]any, len(got.columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for len(got.rows) < limit && rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return got, err
		}
		row := make(Row, len(values))
		for i, value := range values {
			row[i] = sql.NullString{String: asText(value), Valid: value != nil}
		}
		got.rows = append(got.rows, row)
	}
	return got, rows.Err()
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []byte:
		return string(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// Quote writes a name so that it stays one, whatever it holds.
func (db *DB) Quote(name string) string {
	quote := db.engine.quote
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// Literal writes a text as a constant.
func (db *DB) Literal(text string) string {
	if db.engine.backslashes {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// AsNumber writes a column so that it can be added up.
func (db *DB) AsNumber(column Column) string {
	if column.Kind == Integer || column.Kind == Decimal {
		return db.Quote(column.Name)
	}
	return "CAST(" + db.Quote(column.Name) + " AS " + db.engine.decimal + ")"
}

func questionMark(int) string { return "?" }
