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
	scenarios.Test(t, shopTarget(testDatabase(t, t.TempDir())))
}

func shopTarget(db *sql.DB) scenarios.Target {
	return scenarios.Target{
		Provider: bolivar.Provider(),
		Secret:   secret,
		Start: func(ctx context.Context, apiURL string) (http.Handler, error) {
			return http.HandlerFunc(startApp(ctx, db, secret, apiURL, "sk_test_example").webhook), nil
		},
		Prepare: func(ctx context.Context, payment *scenarios.Payment) error {
			_, err := db.ExecContext(ctx, "INSERT INTO orders (payment_id, amount) VALUES (?, ?)", payment.ID, payment.AmountMinor)
			return err
		},
		Read: func(ctx context.Context, payment scenarios.Payment) (order scenarios.Reading, err error) {
			err = db.QueryRowContext(ctx, "SELECT state, effects, balance FROM books WHERE payment_id = ?", payment.ID).
				Scan(&order.State, &order.Effects, &order.Balance)
			if errors.Is(err, sql.ErrNoRows) {
				err = nil
			}
			return order, err
		},
		Strict:          true,
		RequireObserved: true,
	}
}

func testDatabase(t testing.TB, dir string) *sql.DB {
	db, err := openDatabase(filepath.Join(dir, "receiver.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
