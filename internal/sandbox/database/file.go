package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	// applicationID is "pdrl", in the place that SQLite keeps for the program that owns a file.
	applicationID = 0x7064726c
	// smallestFile is one page. SQLite takes a file of 0 or 1 byte for a new database.
	smallestFile = 512
)

var createsTable = regexp.MustCompile(`CREATE TABLE (\w+)`)

// claim locks the database, makes its file if there is none, and returns its size.
func (db *DB) claim(ctx context.Context, dir, name string) (int64, error) {
	unusable := func(err error) error { return lang.Errorf("cannot use %s as the data folder: %w", dir, err) }
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, unusable(err)
	}
	lock := flock.New(filepath.Join(dir, name+".lock"))
	if locked, err := lock.TryLock(); err != nil {
		return 0, unusable(err)
	} else if !locked {
		return 0, lang.Errorf("the data folder %s is %w; stop that one, or give this one another folder", dir, ErrInUse)
	}
	db.closers = append(db.closers, lock.Close)
	if _, err := os.Lstat(db.path); errors.Is(err, fs.ErrNotExist) {
		if err := create(ctx, db.path); err != nil {
			return 0, unusable(err)
		}
	}
	file, err := os.OpenFile(db.path, os.O_RDWR, 0)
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

// create makes a private file, since it may hold secrets. It gets its name only once it is
// marked, so a crash never leaves an empty one.
func create(ctx context.Context, path string) error {
	draft := path + ".new"
	_ = os.Remove(draft) // a crash may have left one, and a link must not be followed
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	pool, err := sql.Open("sqlite", fileSource(draft)+"&_pragma=journal_mode(off)")
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, markAsOurs())
	if err := errors.Join(err, pool.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func markAsOurs() string { return fmt.Sprint("PRAGMA application_id = ", applicationID) }

func fileSource(path string) string {
	absolute, _ := filepath.Abs(path) // it fails only with no working folder, and then so has the lock
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return file.String() + "?_pragma=busy_timeout(5000)&_pragma=temp_store(memory)"
}

// recognise refuses a file that is not ours, without writing to it. The first releases did not
// mark their files, so those are known by the tables of the first migration.
func (db *DB) recognise(ctx context.Context, migrations fs.FS) error {
	pool, err := sql.Open("sqlite", fileSource(db.path)+"&mode=ro")
	if err != nil {
		return err
	}
	defer pool.Close()
	var owner int64
	if err := pool.QueryRowContext(ctx, "PRAGMA application_id").Scan(&owner); err != nil || owner == applicationID {
		return err
	}
	names, _ := fs.Glob(migrations, "*.sql") // the pattern is valid
	first, err := fs.ReadFile(migrations, names[0])
	if err != nil {
		return err
	}
	for _, table := range createsTable.FindAllSubmatch(first, -1) {
		var found int
		err := pool.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema WHERE name IN (?, 'goose_db_version')", string(table[1])).Scan(&found)
		if err != nil {
			return err
		}
		if owner != 0 || found != 2 {
			return db.Damaged()
		}
	}
	return nil
}
