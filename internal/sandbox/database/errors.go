package database

import (
	"errors"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// What can be wrong with a data folder. Test for them with errors.Is.
var (
	ErrInUse   = lang.Errorf("in use by another paydrill")
	ErrFull    = lang.Errorf("the disk is full")
	ErrDamaged = lang.Errorf("damaged, or not a paydrill database")
	ErrNewer   = lang.Errorf("written by a newer paydrill")
)

var errUnwritable = lang.Errorf("check that its disk is not full and can be written")

// memoryFull is ErrFull with no disk.
type memoryFull struct{}

func (memoryFull) Is(target error) bool { return target == ErrFull }

func (m memoryFull) Error() string { return m.Text().String() }

func (memoryFull) Text() lang.Text {
	return lang.T("the limit of %d MiB in memory is reached; reset the sandbox, or keep its events on disk with --data", memoryLimit>>20)
}

// Explain words a failure of the storage itself for a user. Other errors, and nil, pass through.
func (db *DB) Explain(err error) error {
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff // the rest refines it
	}
	switch {
	case db.path == "" && code == codes.SQLITE_FULL:
		return memoryFull{}
	case db.path == "":
		return err
	case code == codes.SQLITE_FULL || errors.Is(err, syscall.ENOSPC):
		return lang.Errorf("cannot write to %s: %w; what was stored is safe, so free some space, or reset or clear it, and try again", db.path, ErrFull)
	case code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB:
		return db.Damaged()
	case code == codes.SQLITE_IOERR || code == codes.SQLITE_CANTOPEN || code == codes.SQLITE_READONLY:
		// A quota or a file size limit arrives as one of these.
		return lang.Errorf("cannot use %s (%s); %w", db.path, err.Error(), errUnwritable)
	}
	return err
}

// Damaged is the error for a file whose content makes no sense.
func (db *DB) Damaged() error {
	return lang.Errorf("%s is %w; restore it from a copy, or move it away to start afresh", db.path, ErrDamaged)
}
