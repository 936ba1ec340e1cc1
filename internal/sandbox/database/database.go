// Package database opens SQLite databases, in a data folder or in memory, and words their failures.
package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

// checkedSize is the largest file that is checked whole when it is opened. Damage to a larger
// one is reported when a query meets it, so that starting stays quick.
const checkedSize = 8 << 20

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
		err = db.openOnDisk(ctx, dir, name)
	}
	if err == nil {
		err = db.migrate(ctx, migrations)
	}
	if err != nil {
		_ = db.Close() // the first error is the one that explains
		return nil, db.Explain(err)
	}
	return db, nil
}

func (db *DB) openInMemory(ctx context.Context) error {
	source := "file:" + rand.Text() + "?mode=memory&cache=shared&_pragma=temp_store(memory)"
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

func (db *DB) openOnDisk(ctx context.Context, dir, name string) error {
	db.path = filepath.Join(dir, name+".db")
	size, err := db.claim(dir, name)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(db.path)
	if err != nil {
		return err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	source := file.String() + "?_pragma=busy_timeout(5000)&_pragma=temp_store(memory)"
	const writing = "&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=cache_size(-32768)&_pragma=wal_autocheckpoint(4000)&_txlock=immediate"
	if db.Writer, err = db.pool(source+writing, 1); err != nil {
		return err
	}
	if db.Reader, err = db.pool(source+"&_pragma=query_only(true)", 4); err != nil || size > checkedSize {
		return err
	}
	var verdict string
	if err := db.Writer.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return db.Damaged()
}

// claim locks the database, makes its file private (it may hold secrets) and returns its size.
func (db *DB) claim(dir, name string) (int64, error) {
	unusable := func(err error) error { return fmt.Errorf("cannot use %s as the data folder: %w", dir, err) }
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, unusable(err)
	}
	lock := flock.New(filepath.Join(dir, name+".lock"))
	if locked, err := lock.TryLock(); err != nil {
		return 0, unusable(err)
	} else if !locked {
		return 0, fmt.Errorf("the data folder %s is %w; stop that one, or give this one another folder", dir, ErrInUse)
	}
	db.closers = append(db.closers, lock.Close)
	file, err := os.OpenFile(db.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return 0, unusable(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, unusable(err)
	}
	return info.Size(), nil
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
		return fmt.Errorf("%s was %w (its format is version %d, and this one reads up to %d); upgrade paydrill, or use another data folder",
			db.path, ErrNewer, stored, known)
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
