// A bolivar receiver on net/http and SQLite: verify, store, answer, then confirm and book in the background.
package main

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"

	_ "modernc.org/sqlite"
)

//go:embed schema.sql
var schema string

const tolerance = 5 * time.Minute

type app struct {
	secret, apiBase, apiKey string
	db                      *sql.DB
	wake                    chan struct{}
}

func main() {
	db, err := openDatabase(setting("DATABASE"))
	if err != nil {
		log.Fatal(err)
	}
	a := startApp(context.Background(), db, setting("WEBHOOK_SECRET"), setting("API_BASE"), setting("API_KEY"))
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", a.webhook)
	if os.Getenv("ENABLE_PROBE") != "" {
		mux.HandleFunc("POST /orders", a.prepare)
		mux.HandleFunc("GET /probe/{id}", a.probe)
	}
	address := cmp.Or(os.Getenv("LISTEN_HOST"), "127.0.0.1") + ":" + cmp.Or(os.Getenv("PORT"), "3000")
	server := &http.Server{Addr: address, Handler: mux, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func openDatabase(path string) (*sql.DB, error) {
	// A transaction takes SQLite's lock as it begins, since one that has already read cannot wait for it.
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(3000)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is fairer than waiting on its lock
	_, err = db.Exec(schema)
	return db, err
}

// startApp starts the worker, which runs until ctx ends.
func startApp(ctx context.Context, db *sql.DB, secret, apiBase, apiKey string) *app {
	a := &app{secret: secret, apiBase: apiBase, apiKey: apiKey, db: db, wake: make(chan struct{}, 1)}
	go a.work(ctx)
	return a
}

// setting has no default: anybody can sign with an empty secret.
func setting(name string) string {
	value := os.Getenv(name)
	if value == "" {
		log.Fatalf("Set %s.", name)
	}
	return value
}

func (a *app) isAuthentic(body []byte, timestamp, signature string) bool {
	mac := hmac.New(sha256.New, []byte(a.secret)) // the whole secret, whsec_ included
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	millis, err := strconv.ParseInt(timestamp, 10, 64)
	return hmac.Equal([]byte(signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) &&
		err == nil && time.Since(time.UnixMilli(millis)).Abs() <= tolerance
}

func (a *app) webhook(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || !a.isAuthentic(body, r.Header.Get("x-timestamp"), r.Header.Get("x-signature")) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	// The type and the id come from the body, as their headers are not signed.
	var event struct {
		ID, EventType string
		Payload       struct{ PaymentID string } // nothing else in a payload is promised
	}
	if err := json.Unmarshal(body, &event); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	switch event.EventType {
	case "payment.settled", "payment.failed", "payment.reversed":
		_, err := a.db.Exec("INSERT INTO inbox (event_id, payment_id, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
			event.ID, event.Payload.PaymentID, body)
		if err != nil {
			log.Printf("event %q was not stored: %v", event.ID, err)
			w.WriteHeader(http.StatusServiceUnavailable) // the provider will send it again
			return
		}
		select {
		case a.wake <- struct{}{}:
		default:
		}
	}
	w.WriteHeader(http.StatusNoContent)
}
