package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/scenarios"
)

const secret = "whsec_example_0123456789abcdef"

func TestWebhook(t *testing.T) {
	db := testDatabase(t)
	scenarios.Test(t, scenarios.Target{
		Provider: bolivar.Provider(),
		Secret:   secret,
		Start: func(ctx context.Context, apiURL string) (http.Handler, error) {
			return http.HandlerFunc(startApp(ctx, db, secret, apiURL, "sk_test_example").webhook), nil
		},
		Probe: func(ctx context.Context, id string) (state string, effects int, err error) {
			err = db.QueryRowContext(ctx, `SELECT state, (SELECT count(*) FROM ledger WHERE payment_id = id)
				FROM payments WHERE id = ?`, id).Scan(&state, &effects)
			if errors.Is(err, sql.ErrNoRows) {
				err = nil
			}
			return state, effects, err
		},
		RequireObserved: true,
	})
}

func testDatabase(t testing.TB) *sql.DB {
	db, err := openDatabase(filepath.Join(t.TempDir(), "receiver.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
