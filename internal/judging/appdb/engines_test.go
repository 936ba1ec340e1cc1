//go:build unix

package appdb

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func open(t *testing.T, url string) *DB {
	t.Helper()
	address, err := ParseAddress(url)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	db, err := Open(address, sender.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(db.Close)
	return db
}

func prepare(ctx context.Context, db *DB, script string, payment probe.Payment) (probe.Payment, error) {
	step, err := db.Prepare(script)
	if err != nil {
		return payment, err
	}
	return step(ctx, payment)
}

func read(ctx context.Context, db *DB, query, id string) (string, error) {
	ask, err := db.Probe(query)
	if err != nil {
		return "", err
	}
	reading, err := ask(ctx, probe.Payment{ID: id})
	return reading.Text().String(), err
}

func TestEachEngine(t *testing.T) {
	for name, start := range map[string]func(testing.TB) string{"PostgreSQL": testenv.Postgres, "MariaDB": testenv.MariaDB, "SQLite": testenv.SQLite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := start(t)
			db := open(t, url)
			_, err := prepare(t.Context(), db, `
				CREATE TABLE orders (id varchar(80) PRIMARY KEY, status varchar(20), total bigint);
				CREATE TABLE ledger (order_id varchar(80), amount decimal(12, 2), FOREIGN KEY (order_id) REFERENCES orders (id))`, probe.Payment{})
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			t.Run("statements", func(t *testing.T) { testStatements(t, db) })
			t.Run("lock", func(t *testing.T) { testLock(t, db) })
			if name != "SQLite" {
				t.Run("access", func(t *testing.T) { testAccess(t, db, url) })
			}
		})
	}
}

func testStatements(t *testing.T, db *DB) {
	g, ctx := NewWithT(t), t.Context()
	const id = `o'); DROP TABLE ledger; -- \`
	prepared, err := prepare(ctx, db, `
		INSERT INTO orders VALUES (:id, 'paid', :amount_minor);
		INSERT INTO ledger VALUES (:id, :amount), (:id, :amount_major);
		SELECT 7 AS reference, total + 1 AS amount_minor, '{"shop":"a"}' AS metadata, true AS live FROM orders WHERE id = :id`,
		probe.Payment{ID: id, Amount: "19.99", AmountMinor: 1999, Currency: "usd"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]any{prepared.ID, prepared.Reference, prepared.AmountMinor, prepared.Metadata()["shop"], *prepared.Live}).To(Equal([]any{id, "7", int64(2000), "a", true}))

	const whole = "SELECT status, count(*), sum(amount) FROM orders JOIN ledger ON order_id = id WHERE id = :id GROUP BY status"
	g.Expect(read(ctx, db, whole, id)).To(Equal(`state "paid" and 2 effects, with a balance of 39.98`))
	g.Expect(read(ctx, db, whole, "other")).To(Equal("no record"))
	g.Expect(read(ctx, db, "SELECT count(*) FROM ledger WHERE order_id = :id;", id)).To(Equal("2 effects"))
	g.Expect(read(ctx, db, "SELECT total AS balance, status FROM orders WHERE id = :id", id)).To(Equal(`state "paid", with a balance of 1999`))

	for query, cause := range map[string]string{
		"SELECT status FROM ordres WHERE id = :id":         "no such table",
		"SELECT estado FROM orders WHERE id = :id":         "no such column",
		"SELECT amount FROM ledger WHERE order_id = :id":   "several rows",
		"SELECT 1, 2, 3, 4 FROM orders WHERE id = :id":     "4 columns",
		"SELECT status FORM orders WHERE id = :id":         "refused the statement",
		"SELECT status FROM orders":                        "by :id or :reference",
		"DELETE FROM ledger WHERE order_id = :id":          "only reads",
		"SELECT :id; COMMIT; DELETE FROM ledger":           "only reads",
		"SELECT status, status FROM orders WHERE id = :id": "neither a count",
	} {
		_, err := read(ctx, db, query, id)
		g.Expect(err).To(MatchError(ContainSubstring(cause)), query)
	}
	_, err = db.read(ctx, 1, "DELETE FROM ledger")
	g.Expect(err).To(MatchError(ContainSubstring("only reading is allowed")))

	_, err = prepare(ctx, db, "INSERT INTO orders VALUES (:id, 'new', 1); SELECT 1 AS order_number", probe.Payment{ID: "undone"})
	g.Expect(err).To(MatchError(ContainSubstring(`"order_number"; name each with AS`)))
	g.Expect(read(ctx, db, "SELECT status FROM orders WHERE id = :id", "undone")).To(Equal("no record"))

	tables, err := db.Tables(ctx)
	g.Expect(tables, err).To(HaveLen(2))
	g.Expect(tables[0].Columns).To(HaveExactElements(HaveField("Parent", tables[1]), Equal(Column{Name: "amount", Kind: Decimal})))
	g.Expect(tables[1].Columns[tables[1].Key]).To(Equal(Column{Name: "id", Kind: Text, Indexed: true, Unique: true}))
}

func testLock(t *testing.T, db *DB) {
	g, ctx := NewWithT(t), t.Context()
	_, err := db.Lock("ledgr").Hold(ctx)
	g.Expect(err).To(MatchError(ContainSubstring(`did you mean "ledger"?`)))

	for _, id := range []string{"released", "forgotten"} {
		started := time.Now()
		release, err := db.Lock("ledger", `"ORDERS"`).Hold(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		written := make(chan error, 1)
		go func() {
			_, err := prepare(ctx, db, "INSERT INTO orders VALUES (:id, 'new', 1)", probe.Payment{ID: id})
			written <- err
		}()
		time.Sleep(100 * time.Millisecond)
		got, err := read(ctx, db, "SELECT status FROM orders WHERE id = :id", id)
		g.Expect(err).NotTo(HaveOccurred())
		if time.Since(started) < LongestHold { // on a busy machine it may have ended
			g.Expect(got).To(Equal("no record"), "reads go on, and the write waits")
		}
		if id == "released" {
			release()
		}
		g.Eventually(written, time.Minute).Should(Receive(BeNil()))
		if id == "forgotten" {
			g.Expect(time.Since(started)).To(BeNumerically(">=", LongestHold))
		}
	}

	written := make(chan error, 1)
	for hold := 0; len(written) == 0; hold++ {
		g.Expect(hold).To(BeNumerically("<", 8), "one lock after another starves the app")
		release, err := db.Lock("orders").Hold(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		if hold == 0 {
			go func() {
				_, err := prepare(ctx, db, "INSERT INTO orders VALUES ('between', 'new', 1)", probe.Payment{})
				written <- err
			}()
		}
		time.Sleep(400 * time.Millisecond)
		release()
	}
	g.Expect(<-written).To(Succeed())

	if !db.LocksAll() { // a process that is frozen cannot release its lock, so the server does
		tables, _ := db.Lock("orders").find(ctx)
		conn, err := db.Lock("orders").take(ctx, tables)
		g.Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		_, err = prepare(ctx, db, "INSERT INTO orders VALUES ('frozen', 'new', 1)", probe.Payment{})
		g.Expect(err).NotTo(HaveOccurred())
	}
}

func testAccess(t *testing.T, db *DB, url string) {
	g, ctx := NewWithT(t), t.Context()
	grant := "CREATE USER clerk PASSWORD 'p@ss/w#rd'; GRANT SELECT ON orders TO clerk"
	if strings.HasPrefix(url, "mysql") {
		grant = "CREATE USER clerk IDENTIFIED BY 'p@ss/w#rd'; GRANT SELECT ON orders TO clerk"
	}
	_, err := prepare(ctx, db, grant, probe.Payment{})
	g.Expect(err).NotTo(HaveOccurred())
	as := func(user string) *DB {
		return open(t, db.engine.scheme+"://"+user+url[strings.Index(url, "@"):]+"?connection_limit=5")
	}
	const query = "SELECT status FROM orders WHERE id = :id"

	clerk := as("clerk:p@ss/w#rd")
	g.Expect(read(ctx, clerk, query, "released")).To(Equal(`state "new"`))
	_, err = read(ctx, clerk, "SELECT count(*) FROM ledger WHERE order_id = :id", "x")
	g.Expect(err).To(MatchError(And(HavePrefix("no permission"), Not(ContainSubstring("w#rd")))))
	_, err = clerk.Lock("orders").Hold(ctx)
	g.Expect(err).To(MatchError(HavePrefix("no permission")))
	_, err = read(ctx, as("clerk:mistaken"), query, "x")
	g.Expect(err).To(MatchError(And(ContainSubstring("refused the user or the password"), Not(ContainSubstring("mistaken")))))
	_, err = read(ctx, open(t, url+"2"), query, "x")
	g.Expect(err).To(MatchError(HavePrefix("no such database")))
}

func TestASQLiteFileIsNeverMade(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "shop #1.db")
	_, err := open(t, "sqlite:"+path).Tables(t.Context())
	g.Expect(err).To(MatchError(HavePrefix("there is no file")))
	g.Expect(path).NotTo(BeAnExistingFile())
	g.Expect(os.WriteFile(path, []byte(strings.Repeat("CREATE TABLE orders;\n", 20)), 0o600)).To(Succeed())
	_, err = open(t, "sqlite:"+path).Tables(t.Context())
	g.Expect(err).To(MatchError(ContainSubstring("not a database")))
}
