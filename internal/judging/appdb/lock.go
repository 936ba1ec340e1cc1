package appdb

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// LongestHold is when a lock ends by itself.
const LongestHold = 800 * time.Millisecond

// breather is the least time between two locks. A writer that waits for SQLite looks only every 100 ms, and would miss a shorter one.
const breather = 150 * time.Millisecond

// Lock holds back the writes to some tables, while reads go on.
type Lock struct {
	db    *DB
	names []string

	mutex  sync.Mutex
	tables []*Table
}

// Lock returns a lock on the named tables. It is not held yet.
func (db *DB) Lock(names ...string) *Lock { return &Lock{db: db, names: names} }

// LocksAll reports whether a lock on one table holds back the writes to all.
func (db *DB) LocksAll() bool { return db.engine.locksAll }

// Hold takes the lock until release is called, or for LongestHold. It has a connection of its own
// and goes with it, so that no crash can leave it behind.
func (l *Lock) Hold(ctx context.Context) (release func(), err error) {
	tables, err := l.find(ctx)
	if err != nil {
		return nil, err
	}
	select {
	case l.db.holding <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	conn, err := l.take(ctx, tables)
	if err != nil {
		<-l.db.holding
		return nil, err
	}
	release = sync.OnceFunc(func() {
		l.drop(conn)
		time.AfterFunc(breather, func() { <-l.db.holding })
	})
	time.AfterFunc(LongestHold, release)
	return release, nil
}

// take never queues for long behind a transaction of the app's, since the app's other writes would queue behind it.
func (l *Lock) take(ctx context.Context, tables []*Table) (*sql.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, probe.TimeLimit)
	defer cancel()
	var quoted []string
	for _, table := range tables {
		quoted = append(quoted, table.SQL+l.db.engine.lockMode)
	}
	for last, wasBusy := time.Now().Add(probe.TimeLimit/2), false; !wasBusy || time.Now().Before(last); wasBusy = true {
		conn, err := l.db.locker.Conn(ctx)
		if err != nil {
			return nil, l.db.explainConnecting(ctx, err)
		}
		for _, statement := range l.db.engine.lock(strings.Join(quoted, ", ")) {
			if _, err = conn.ExecContext(ctx, statement); err != nil {
				break
			}
		}
		if err == nil {
			return conn, nil
		}
		l.drop(conn)
		if cause, _ := l.db.engine.cause(err); cause != busy {
			return nil, l.db.explain(ctx, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil, lang.Errorf("%s could not be locked in %s, because a transaction that writes there stays open", strings.Join(l.names, ", "), probe.TimeLimit/2)
}

func (l *Lock) drop(conn *sql.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), LongestHold/8)
	defer cancel()
	_, _ = conn.ExecContext(ctx, l.db.engine.unlock) // closing the connection ends it too, a moment later
	conn.Close()
}

// find looks the names up, so that what reaches a statement is the database's own spelling.
func (l *Lock) find(ctx context.Context) ([]*Table, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.tables != nil {
		return l.tables, nil
	}
	all, err := l.db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	var found []*Table
	for _, name := range l.names {
		table, err := l.db.named(all, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(found, table) {
			found = append(found, table)
		}
	}
	l.tables = found
	return found, nil
}

func (db *DB) named(tables []*Table, typed string) (*Table, error) {
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	if at := slices.Index(names, typed); at >= 0 {
		return tables[at], nil
	}
	bare := strings.TrimPrefix(strings.NewReplacer(`"`, "", "`", "").Replace(strings.TrimSpace(typed)), "public.")
	if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, bare) }); at >= 0 {
		return tables[at], nil
	}
	if nearest := suggest.Nearest(bare, names); nearest != "" {
		return nil, lang.Errorf("no such table as %.80q in %s; did you mean %q?", typed, db.address, nearest)
	}
	return nil, lang.Errorf("no such table as %.80q in %s, which has: %s", typed, db.address, probe.Quote(strings.Join(names, ", ")))
}
