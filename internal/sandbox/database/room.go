package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"os"
)

// SQLite needs room even to open a database or to delete from it. A file beside it holds some
// back, and gives it up a step at a time once the disk is full.
const (
	reserveSize = 1 << 20
	reserveStep = 64 << 10
)

func (db *DB) reservePath() string { return db.path + ".reserve" }

// fillReserve takes what room there is. Its bytes are random, since a disk may compress zeros.
func (db *DB) fillReserve() {
	if info, err := os.Lstat(db.reservePath()); err == nil && !info.Mode().IsRegular() {
		return // a link leads to someone else's file
	}
	file, err := os.OpenFile(db.reservePath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		_, _ = io.CopyN(file, rand.Reader, reserveSize-info.Size()) // a short reserve is better than none
	}
}

// withReserve tries again, with more of the reserve, for as long as there may be no room.
func (db *DB) withReserve(try func() error) error {
	for {
		err := db.Explain(try())
		if db.path == "" || !errors.Is(err, ErrFull) && !errors.Is(err, errUnwritable) {
			return err
		}
		info, missing := os.Lstat(db.reservePath())
		if missing != nil || !info.Mode().IsRegular() || info.Size() == 0 || os.Truncate(db.reservePath(), max(0, info.Size()-reserveStep)) != nil {
			return err
		}
	}
}

// WriteEvenIfFull is Write for the small changes that starting and clearing need. It may run
// change more than once.
func (db *DB) WriteEvenIfFull(ctx context.Context, change func(*sql.Tx) error) error {
	return db.withReserve(func() error { return db.Write(ctx, change) })
}

// Shrink gives the room of what was deleted back to the disk. If it cannot, the database uses
// that room again itself.
func (db *DB) Shrink() {
	if db.path == "" {
		return
	}
	err := db.withReserve(func() error {
		_, err := db.Writer.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
		return err
	})
	if err == nil {
		db.fillReserve()
	}
}
