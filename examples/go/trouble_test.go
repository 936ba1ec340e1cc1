package main

import (
	"context"
	"database/sql"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/paydrill/paydrill/scenarios"
)

func TestWebhookInTrouble(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	dir := t.TempDir()
	db, locker := testDatabase(t, dir), testDatabase(t, dir)
	shop := &restartable{db: db}

	target := shopTarget(db)
	target.Only = []string{"confirm/failed-write", "duplicate/once-concurrent", "crash"}
	target.RequireObserved = false // it would fail the checks that Only skips
	target.Start, target.Restart = shop.start, shop.restart
	target.Fault = statement(db, "ALTER TABLE inbox RENAME TO inbox_away")
	target.Recover = statement(db, "ALTER TABLE inbox_away RENAME TO inbox")
	target.Hold = func(ctx context.Context) (release func(), err error) {
		conn, err := locker.Conn(ctx)
		if err != nil {
			return nil, err
		}
		_, err = conn.ExecContext(ctx, "BEGIN IMMEDIATE")
		return func() {
			_, _ = conn.ExecContext(context.Background(), "ROLLBACK")
			conn.Close()
		}, err
	}
	scenarios.Test(t, target)
}

func statement(db *sql.DB, text string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, text)
		return err
	}
}

// restartable serves the app, and can replace it with one that shares only its database.
type restartable struct {
	db      *sql.DB
	running atomic.Pointer[app]
	launch  func()
	stop    context.CancelFunc
}

func (r *restartable) start(run context.Context, apiURL string) (http.Handler, error) {
	r.launch = func() {
		var life context.Context
		life, r.stop = context.WithCancel(run)
		r.running.Store(startApp(life, r.db, secret, apiURL, "sk_test_example"))
	}
	r.launch()
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.running.Load().webhook(w, request) }), nil
}

func (r *restartable) restart(context.Context) error {
	r.stop()
	r.launch()
	return nil
}
