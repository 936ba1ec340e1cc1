package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"time"
)

type payment struct {
	ID, Status string
	Amount     int64 `json:",string"`
}

var errUnknownPayment = errors.New("the provider does not know the payment")

func (a *app) work(ctx context.Context) {
	for ctx.Err() == nil {
		err := a.workOne()
		if err == nil {
			continue
		}
		if !errors.Is(err, sql.ErrNoRows) {
			log.Print("worker: ", err)
		}
		select {
		case <-a.wake:
		case <-time.After(250 * time.Millisecond): // for retries, and for what a restart left behind
		}
	}
}

// workOne returns sql.ErrNoRows when no event is due.
func (a *app) workOne() error {
	var eventID, paymentID string
	err := a.db.QueryRow("SELECT event_id, payment_id FROM inbox WHERE due_at <= unixepoch('subsec') ORDER BY due_at LIMIT 1").
		Scan(&eventID, &paymentID)
	if err != nil {
		return err
	}
	if err = a.confirmAndBook(eventID, paymentID); err != nil {
		// The event was acknowledged, so only we can retry it.
		log.Printf("event %q will be retried: %v", eventID, err)
		_, err = a.db.Exec(`UPDATE inbox SET attempts = attempts + 1, due_at = unixepoch('subsec') + 0.25 * (1 << min(attempts, 10))
			WHERE event_id = ?`, eventID)
	}
	return err
}

func (a *app) confirmAndBook(eventID, paymentID string) error {
	polled, lookupErr := a.lookUp(paymentID) // booking the polled state makes the events' order harmless
	if lookupErr != nil && !errors.Is(lookupErr, errUnknownPayment) {
		return lookupErr
	}
	tx, err := a.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if lookupErr != nil {
		log.Printf("event %q is dropped: %v", eventID, lookupErr)
	} else if err := book(tx, polled); err != nil {
		return err
	}
	if _, err := tx.Exec("UPDATE inbox SET due_at = NULL WHERE event_id = ?", eventID); err != nil {
		return err
	}
	return tx.Commit()
}

// book is where your business logic goes. It commits together with the mark that the event is done.
func book(tx *sql.Tx, p payment) error {
	// The ledger entries that a payment must have in each state. A reversed one was settled first.
	entries, final := map[string]map[string]int64{
		"failed":   {},
		"settled":  {"settled": p.Amount},
		"reversed": {"settled": p.Amount, "reversed": -p.Amount},
	}[p.Status]
	if !final {
		return fmt.Errorf("the payment is still %q", p.Status)
	}
	var ordered int64
	if err := tx.QueryRow("SELECT amount FROM orders WHERE payment_id = ?", p.ID).Scan(&ordered); err != nil {
		return fmt.Errorf("its order may not be stored yet: %w", err)
	}
	state := p.Status
	if state == "settled" && p.Amount != ordered {
		state = "review"
	}
	if _, err := tx.Exec("UPDATE orders SET state = ? WHERE payment_id = ? AND state != 'reversed'", state, p.ID); err != nil {
		return err
	}
	for entry, amount := range entries {
		if _, err := tx.Exec("INSERT INTO ledger VALUES (?, ?, ?) ON CONFLICT DO NOTHING", p.ID, entry, amount); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) lookUp(paymentID string) (payment, error) {
	var p payment
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.apiBase+"/v1/payments/"+url.PathEscape(paymentID), nil)
	if err != nil {
		return p, err
	}
	req.Header.Set("x-api-key", a.apiKey)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return p, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(resp.Body).Decode(&p)
	case http.StatusNotFound:
		err = errUnknownPayment
	default:
		err = fmt.Errorf("the lookup answered %s", resp.Status)
	}
	return p, err
}
