package cli

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// shop is a receiver of Bolívar's events on a real database, in a process that can be killed.
// It verifies nothing. Its flaw is one of:
//
//	none    the event's id, the state and the ledger go in one transaction
//	race    it looks for the id and then inserts it, with no pause between the two
//	memory  it answers, and books a moment later
//	steps   each write is committed alone
type shop struct {
	db           *sql.DB
	driver, flaw string
}

// runShop takes a driver, its data source, a port and a flaw. It writes its pid to shop.pid.
func runShop() {
	db, err := sql.Open(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxIdleConns(16)
	s := shop{db, os.Args[1], os.Args[4]}
	if err := errors.Join(s.migrate(), os.WriteFile("shop.pid", []byte(strconv.Itoa(os.Getpid())), 0o600)); err != nil {
		log.Fatal(err)
	}
	for range 1000 { // the last process may still have the port
		if listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[3]); err == nil {
			log.Fatal((&http.Server{Handler: s, ReadHeaderTimeout: time.Minute}).Serve(listener))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s shop) migrate() (err error) {
	serial := map[string]string{"pgx": "bigserial", "mysql": "bigint AUTO_INCREMENT", "sqlite": "integer"}[s.driver] + " PRIMARY KEY"
	for _, table := range []string{
		"pedidos (id " + serial + ", pago varchar(80) UNIQUE, estado varchar(20), total bigint)",
		"movimientos (id " + serial + ", pedido_id bigint, monto bigint, FOREIGN KEY (pedido_id) REFERENCES pedidos (id))",
		"vistos (evento varchar(80) PRIMARY KEY)",
		"procesados (evento varchar(80))",
		"avisos (id " + serial + ", pago varchar(80), cuerpo text)",
	} {
		_, failed := s.db.Exec("CREATE TABLE IF NOT EXISTS " + table)
		err = errors.Join(err, failed)
	}
	return err
}

func (s shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	event := gjson.ParseBytes(body)
	if !event.Get("payload.paymentId").Exists() {
		return
	}
	var err error
	if s.driver != "sqlite" { // there a lock would hold the log back too
		_, err = s.db.Exec(s.bind("INSERT INTO avisos (pago, cuerpo) VALUES (?, ?)"), event.Get("payload.paymentId").Str, event.Raw)
	}
	if err == nil && s.flaw == "memory" {
		time.AfterFunc(100*time.Millisecond, func() { _ = s.book(event) })
	} else if err = errors.Join(err, s.book(event)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (s shop) bind(query string) string {
	for n := 1; s.driver == "pgx" && strings.Contains(query, "?"); n++ {
		query = strings.Replace(query, "?", fmt.Sprint("$", n), 1)
	}
	return query
}

func (s shop) book(event gjson.Result) (err error) {
	id, payment, seenIn := event.Get("id").Str, event.Get("payload.paymentId").Str, "vistos"
	if s.flaw == "race" {
		seenIn = "procesados"
	}
	var seen int
	if err := s.db.QueryRow(s.bind("SELECT count(*) FROM "+seenIn+" WHERE evento = ?"), id).Scan(&seen); err != nil || seen > 0 {
		return err
	}
	exec, commit := s.db.Exec, func() error { return nil }
	if s.flaw == "none" || s.flaw == "memory" {
		tx, err := s.db.Begin()
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it fails only after a commit
		exec, commit = tx.Exec, tx.Commit
	}
	write := func(query string, args ...any) {
		if err == nil {
			_, err = exec(s.bind(query), args...)
		}
	}
	write("INSERT INTO "+seenIn+" VALUES (?)", id)
	switch event.Get("eventType").Str {
	case "payment.settled":
		write("UPDATE pedidos SET estado = 'pagado' WHERE pago = ?", payment)
		write("INSERT INTO movimientos (pedido_id, monto) SELECT id, total FROM pedidos WHERE pago = ?", payment)
	case "payment.reversed":
		write("UPDATE pedidos SET estado = 'devuelto' WHERE pago = ?", payment)
		write("INSERT INTO movimientos (pedido_id, monto) SELECT id, -total FROM pedidos WHERE pago = ?", payment)
	case "payment.failed":
		write("UPDATE pedidos SET estado = 'rechazado' WHERE pago = ?", payment)
	}
	if err != nil {
		return err
	}
	return commit()
}
