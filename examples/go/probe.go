package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
)

// prepare stands for the code in your app that asks the provider for a payment and stores its order.
func (a *app) prepare(w http.ResponseWriter, r *http.Request) {
	var order struct {
		ID          string
		AmountMinor int64
	}
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if _, err := a.db.Exec("INSERT INTO orders (payment_id, amount) VALUES (?, ?)", order.ID, order.AmountMinor); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (a *app) probe(w http.ResponseWriter, r *http.Request) {
	var state string
	var effects, balance int64
	err := a.db.QueryRow("SELECT state, effects, balance FROM books WHERE payment_id = ?", r.PathValue("id")).Scan(&state, &effects, &balance)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		http.NotFound(w, r)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"state": state, "effects": effects, "balance": balance})
	}
}
