//go:build unix

package discover

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// Each file of testdata is an app, as the SQL that it runs for each event, and what must be found
// in it. In that SQL :kind is the event's id, and :amount is its body.
func TestWhatIsFoundInEachApp(t *testing.T) {
	for engine, start := range map[string]func(testing.TB) string{"postgres": testenv.Postgres, "mariadb": testenv.MariaDB, "sqlite": testenv.SQLite} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			files, _ := filepath.Glob("testdata/" + engine + "/*.txtar")
			NewWithT(t).Expect(files).NotTo(BeEmpty())
			server := start(t)
			for _, file := range files {
				t.Run(filepath.Base(file), func(t *testing.T) {
					app := readApp(t, file, emptyDatabase(t, server))
					app.run(t, "schema", probe.Payment{})
					result, err := Run(t.Context(), app.db, app.driver(t))
					NewWithT(t).Expect(err).NotTo(HaveOccurred())
					found := app.summary(t, result)
					t.Logf("found:\n%s\nwith:\n%s", found, result.ProbeSQL)
					page := "internal/judging/discover/" + file
					scripts, _, _ := strings.Cut(testenv.Page(t, page), "-- found --\n")
					testenv.Generated(t, page, scripts+"-- found --\n"+found)
				})
			}
		})
	}
}

func open(t testing.TB, url string) *appdb.DB {
	address, err := appdb.ParseAddress(url)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	db, err := appdb.Open(address, sender.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(db.Close)
	return db
}

func emptyDatabase(t testing.TB, server string) *appdb.DB {
	if strings.HasPrefix(server, "sqlite") {
		return open(t, testenv.SQLite(t))
	}
	name := "s" + strings.ToLower(rand.Text())
	admin := app{open(t, server), map[string]string{"postgres": "DROP SCHEMA public CASCADE; CREATE SCHEMA public", "mysql": "CREATE DATABASE " + name}}
	engine, _, _ := strings.Cut(server, ":")
	admin.run(t, engine, probe.Payment{})
	return open(t, strings.Replace(server, "/shop", "/"+name, 1))
}

type app struct {
	db      *appdb.DB
	scripts map[string]string
}

func readApp(t testing.TB, file string, db *appdb.DB) app {
	archive, err := txtar.ParseFile(file)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	scripts := map[string]string{}
	for _, part := range archive.Files {
		for name := range strings.SplitSeq(part.Name, ", ") {
			scripts[name] += string(part.Data)
		}
	}
	return app{db, scripts}
}

func (a app) run(t testing.TB, script string, payment probe.Payment) probe.Payment {
	if a.scripts[script] == "" {
		return payment
	}
	step, err := a.db.Prepare(a.scripts[script])
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), script)
	payment, err = step(t.Context(), payment)
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), script)
	return payment
}

func (a app) driver(t testing.TB) App {
	return App{
		NewPayment: func(context.Context) (Payment, error) {
			id := uuid.NewString()
			return Payment{a.run(t, "prepare", probe.Payment{ID: id, Reference: id, AmountMinor: 125000, Currency: "MXN"}), 4500}, nil
		},
		Deliver: func(_ context.Context, payment Payment, outcome books.Outcome) (*Event, error) {
			event := &Event{IDs: []string{"evt_" + rand.Text()}, Names: []string{"payment." + string(outcome)}}
			event.Bodies = fmt.Sprintf(`{"id":%q,"type":%q,"payment":%q,"status":"approved"}`, event.IDs[0], event.Names[0], payment.ID)
			payment.Kind, payment.Amount = event.IDs[0], event.Bodies
			a.run(t, string(outcome), payment.Payment)
			event.Repeat = func(context.Context) error {
				a.run(t, "repeat", payment.Payment)
				return nil
			}
			return event, nil
		},
	}
}

func (a app) summary(t testing.TB, result Result) string {
	var text strings.Builder
	if result.ProbeSQL != "" {
		read, err := a.db.Probe(result.ProbeSQL)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for _, sample := range result.Samples {
			reading, err := read(t.Context(), sample.Payment)
			NewWithT(t).Expect(err).NotTo(HaveOccurred(), result.ProbeSQL)
			fmt.Fprintf(&text, "%s: %s|%d|%s\n", sample.Story, reading.State, reading.Effects, reading.Sum().RatString())
		}
	}
	fmt.Fprintf(&text, "lock: %v\n", result.Lock)
	for _, reason := range result.Reasons {
		fmt.Fprintln(&text, reason)
	}
	for _, doubt := range result.Doubts {
		fmt.Fprintln(&text, "?", doubt)
	}
	return text.String()
}
