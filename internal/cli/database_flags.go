package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const databaseFlag, prepareSQLFlag = "db", "prepare-sql"

// databaseFlags say how to read and prepare payments in the app's own database.
type databaseFlags struct {
	url, probe, prepare string
	// db is set by apply, if there is a URL.
	db      *appdb.DB
	address appdb.Address
}

func (f *databaseFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, databaseFlag, "", "the app's database: a `URL` such as postgres://…, mysql://… or sqlite:PATH")
	flags.StringVar(&f.probe, "probe-sql", "", "read a payment's state, effects and balance with this `query`, which holds :id or :reference")
	flags.StringVar(&f.prepare, prepareSQLFlag, "", "create each payment first with these `statements`, which get :id, :reference, :amount, :amount_minor, :amount_major and :currency")
}

// apply sets config's Probe and Prepare, where they are SQL. Its Sender must be set already.
func (f *databaseFlags) apply(cmd *cobra.Command, config *judge.Config) (err error) {
	if f.url == "" {
		if f.probe != "" || f.prepare != "" {
			return lang.Errorf("--probe-sql and --prepare-sql need --db, the database to run them in")
		}
		return nil
	}
	if f.address, err = appdb.ParseAddress(f.url); err == nil {
		f.db, err = appdb.Open(f.address, config.Sender)
	}
	if err != nil {
		return lang.Errorf("%s: %w", flagAndSource(cmd.Flag(databaseFlag)), err)
	}
	context.AfterFunc(cmd.Context(), f.db.Close)
	config.Hidden = append(config.Hidden, f.address.Password())
	if f.probe != "" {
		if config.Probe, err = f.db.Probe(f.probe); err != nil {
			return lang.Errorf("%s: %w", flagAndSource(cmd.Flag("probe-sql")), err)
		}
	}
	if f.prepare != "" {
		if config.Prepare, err = f.db.Prepare(f.prepare); err != nil {
			return lang.Errorf("%s: %w", flagAndSource(cmd.Flag(prepareSQLFlag)), err)
		}
	}
	return nil
}

// holdsPassword reports whether a value of --db may not be shown.
func holdsPassword(url string) bool {
	address, err := appdb.ParseAddress(url)
	return err != nil || address.Password() != ""
}

// mishapFlags bring about what otherwise happens only by bad luck.
type mishapFlags struct {
	lock                []string
	restart, restartURL string
}

func (f *mishapFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.lock, "db-lock", nil, "hold back writes to this `table` of --db for a moment, to make races and crashes certain; may be repeated")
	flags.StringVar(&f.restart, "restart-cmd", "", "a shell `command` that kills the receiver hard; it, or your supervisor, starts it again")
	flags.StringVar(&f.restartURL, "restart-url", "", "or kill it with a POST to this `URL`, where there is no shell")
	rivals(flags, "restart-cmd", "restart-url")
}

// apply comes after that of the probe's flags, whose database and headers it uses.
func (f *mishapFlags) apply(config *judge.Config, probing *probeFlags) error {
	if f.restart != "" {
		config.Restart = probe.Restart(f.restart)
	}
	if f.restartURL != "" {
		via, err := probing.senderFor(f.restartURL, config)
		if err != nil {
			return err
		}
		if config.Restart, err = probe.RestartURL(via, f.restartURL); err != nil {
			return lang.Errorf("--restart-url: %w", err)
		}
	}
	db := probing.database.db
	switch {
	case len(f.lock) == 0:
		return nil
	case db == nil:
		return lang.Errorf("--db-lock needs --db, the database that has those tables")
	}
	config.Hold = db.Lock(f.lock...).Hold
	if len(f.lock) > 1 && !db.LocksAll() {
		for _, table := range f.lock {
			config.HoldParts = append(config.HoldParts, db.Lock(table).Hold)
		}
	}
	return nil
}
