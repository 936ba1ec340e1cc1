// Package database opens SQLite databases, in a data folder or in memory, and words their failures.
package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// checkedSize is the largest file that is checked whole when it is opened. Damage to a larger
// one is reported when a query meets it, so that starting stays quick.
const checkedSize = 8 << 20

// memoryLimit is the most that a database in memory holds.
const memoryLimit, pageSize = 512 << 20, 4096

// DB is an open database. Pass the errors of its queries through Explain.
type DB struct {
	// Writer has one connection, so writes never wait on a lock. Its commits are synced.
	Writer *sql.DB
	// Reader runs beside Writer on disk. In memory it is Writer itself, so close one query's
	// rows before starting the next.
	Reader *sql.DB

	path    string
	closers []func() error
}

// Open opens dir/name.db, or a new database in memory if dir is "", and applies the goose
// migrations at the top of migrations. Until Close, nobody else can open that name in dir.
func Open(ctx context.Context, dir, name string, migrations fs.FS) (*DB, error) {
	db := &DB{}
	var err error
	if dir == "" {
		err = db.openInMemory(ctx)
	} else {
		err = db.openOnDisk(ctx, dir, name, migrations)
	}
	if err == nil {
		err = db.withReserve(func() error { return db.migrate(ctx, migrations) })
	}
	if err != nil {
		_ = db.Close() // the first error is the one that explains
		return nil, db.Explain(err)
	}
	if dir != "" {
		db.fillReserve()
	}
	return db, nil
}

func (db *DB) openInMemory(ctx context.Context) error {
	source := "file:" + rand.Text() + "?mode=memory&cache=shared&_pragma=temp_store(memory)" + fmt.Sprintf("&_pragma=max_page_count(%d)", memoryLimit/pageSize)
	// database/sql replaces a connection whose query was cancelled, and the data goes with the
	// last connection. This one is never used, so it stays.
	keeper, err := db.pool(source, 1)
	if err != nil {
		return err
	}
	if err := keeper.PingContext(ctx); err != nil {
		return err
	}
	db.Writer, err = db.pool(source, 1)
	db.Reader = db.Writer
	return err
}

func (db *DB) openOnDisk(ctx context.Context, dir, name string, migrations fs.FS) error {
	db.path = filepath.Join(dir, name+".db")
	size, err := db.claim(ctx, dir, name)
	if err != nil {
		return err
	}
	if size < smallestFile {
		return db.Damaged()
	}
	if err := db.withReserve(func() error { return db.recognise(ctx, migrations) }); err != nil {
		return err
	}
	source := fileSource(db.path)
	const writing = "&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=cache_size(-32768)&_pragma=wal_autocheckpoint(4000)&_txlock=immediate"
	if db.Writer, err = db.pool(source+writing, 1); err != nil {
		return err
	}
	if db.Reader, err = db.pool(source+"&_pragma=query_only(true)", 4); err != nil || size > checkedSize {
		return err
	}
	return db.withReserve(func() error {
		var verdict string
		if err := db.Writer.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return db.Damaged()
	})
}

func (db *DB) pool(source string, connections int) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	db.closers = append(db.closers, pool.Close)
	return pool, nil
}

func (db *DB) migrate(ctx context.Context, migrations fs.FS) error {
	migrator, err := goose.NewProvider(goose.DialectSQLite3, db.Writer, migrations, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := migrator.GetVersions(ctx)
	if err != nil || stored == known {
		return err
	}
	if stored > known {
		return lang.Errorf("%s was %w (its format is version %d, and this one reads up to %d); upgrade paydrill, or use another data folder",
			db.path, ErrNewer, stored, known)
	}
	if _, err := db.Writer.ExecContext(ctx, markAsOurs()); err != nil {
		return err
	}
	_, err = migrator.Up(ctx)
	return err
}

// Write runs change in one transaction, and explains its error.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return db.Explain(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already
		return db.Explain(err)
	}
	return db.Explain(tx.Commit())
}

// Close closes the database and frees its lock.
func (db *DB) Close() error {
	var err error
	for _, closer := range slices.Backward(db.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
