// Package judge runs checks against a receiver: it has their events delivered, watches effects through
// the probe, compares them with the books, and turns what happens into a report.
package judge

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/liveapi"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Defaults for a Config.
const (
	DefaultSettle         = 2 * time.Second
	DefaultKeyRefreshWait = 35 * time.Second
	DefaultListen         = liveapi.DefaultListen
	// DefaultConcurrency is how many checks may be under way at once, and MostConcurrency the limit.
	DefaultConcurrency = 64
	MostConcurrency    = 128
)

// Config says what to test, and how to see what it does.
type Config struct {
	// Provider is already narrowed to the rail under test.
	Provider    *dialect.Provider
	URL         string
	Secret      string
	OtherSecret string
	NoKey       bool
	Sender      sender.Options
	// Listen is where the provider's API is served during the run.
	Listen string
	// OnAPI, if set, gets the API's base URL once it is served, and before the receiver is awaited.
	OnAPI func(url string) error
	// KeyDir is where key pairs are kept between runs.
	KeyDir string

	Probe   probe.Func
	Prepare probe.Prepare
	// Return opens the page that a payer comes back to.
	Return probe.Visit
	// Hold holds the receiver's writes back until release is called.
	Hold delivery.Hold
	// HoldParts each hold one of the tables that Hold does. There are none unless it has several.
	HoldParts []delivery.Hold
	// Restart kills the receiver hard. It, or a supervisor, starts it again.
	Restart func(context.Context) error
	// Fault breaks the receiver's database, and Recover mends it.
	Fault, Recover func(context.Context) error

	// Settle, KeyRefreshWait and Wait are how long an effect, a rotated key and start-up may take.
	Settle, KeyRefreshWait, Wait time.Duration

	// Currencies starts with the run's own, and the others are each paid in once. With none, it is the provider's usual one.
	Currencies []books.Currency
	// Edits change every event.
	Edits []dialect.Edit
	// Unit pins what the balance counts in, which is otherwise learned.
	Unit *books.Unit
	// Concurrency is how many checks may overlap. With less than two, each runs only when it is asked for.
	Concurrency int

	Only, Skip []string
	Seed       int64
	Language   lang.Language
	// Hidden lists further secrets to keep out of the report.
	Hidden []string
	// OtherURLs are those that the probe and the like call, whose credentials stay out of it too.
	OtherURLs []string
}

// EachHold returns the holds to play in turn. Each table is held alone, because a write that comes
// before the app's "seen it?" test would otherwise stop the copies too early.
func (c Config) EachHold() []delivery.Hold {
	if len(c.HoldParts) == 0 && c.Hold != nil {
		return []delivery.Hold{c.Hold}
	}
	return c.HoldParts
}

// Narrow returns a provider as a Config takes it: on one rail, and with another deadline unless that is 0.
func Narrow(provider *dialect.Provider, rail string, deadline time.Duration) (*dialect.Provider, error) {
	rail, err := provider.Rail(rail)
	if err != nil {
		return nil, err
	}
	if deadline < 0 {
		return nil, lang.Errorf("%s cannot be negative", option.Deadline)
	}
	narrowed := provider.OnRail(rail)
	narrowed.Delivery.Deadline = cmp.Or(deadline, provider.Delivery.Deadline)
	return narrowed, nil
}

// Terms are what a user says of the money and the events, as they wrote it.
type Terms struct {
	Currencies, Set, Events []string
	BalanceUnit             string
}

// Take reads terms into a Config that has its Provider.
func (c *Config) Take(terms Terms) (err error) {
	for _, code := range terms.Currencies {
		currency, err := c.Provider.Money.CurrencyNamed(code)
		if err != nil {
			return lang.Errorf("%s: %w", option.Currency, err)
		}
		if !slices.Contains(c.Currencies, currency) {
			c.Currencies = append(c.Currencies, currency)
		}
	}
	if c.Edits, err = dialect.ParseEdits(terms.Set); err != nil {
		return lang.Errorf("%s: %w", option.Set, err)
	}
	if terms.BalanceUnit != "" {
		unit, err := books.ParseUnit(terms.BalanceUnit)
		if err != nil {
			return lang.Errorf("%s: %w", option.BalanceUnit, err)
		}
		c.Unit = &unit
	}
	subscribed, err := c.Provider.Subscribed(terms.Events)
	if err != nil {
		return err
	}
	if c.Provider = subscribed; len(terms.Events) > 0 && len(subscribed.Kinds()) == 0 {
		return lang.Errorf("%s leaves no event of a settlement, on which every check rests", option.Events)
	}
	return nil
}

// NewSeed returns a random seed that is short enough to type.
func NewSeed() int64 { return 1 + rand.Int64N(999_999) }

// complete fills the defaults in, and says what is wrong with the rest.
func (c Config) complete() (Config, error) {
	if c.Provider == nil {
		return c, lang.Errorf("no provider was given")
	}
	target, err := sender.ParseURL(c.URL)
	if err != nil {
		return c, err
	}
	c.URL = target.String()
	if err := c.Provider.CheckSecret(c.Secret, c.NoKey); err != nil {
		return c, err
	}
	switch {
	case c.OtherSecret != "" && len(c.Provider.Rails) < 2:
		return c, lang.Errorf("%s has no other rail, so %s does not apply", c.Provider.Name, option.OtherSecret)
	case (c.Fault == nil) != (c.Recover == nil):
		return c, lang.Errorf("%s and %s go together: one breaks the database, and the other mends it", option.Fault, option.Recover)
	case c.Concurrency < 0 || c.Concurrency > MostConcurrency:
		return c, lang.Errorf("%s is from 1 to %d, not %d", option.Concurrency, MostConcurrency, c.Concurrency)
	case c.Settle < 0 || c.KeyRefreshWait < 0 || c.Wait < 0:
		return c, lang.Errorf("%s, %s and %s cannot be negative", option.Settle, option.KeyRefreshWait, option.Wait)
	}
	if c.Listen == "" && c.Provider.PublishesKeys() {
		c.Listen = DefaultListen
	}
	if len(c.Currencies) == 0 {
		c.Currencies = []books.Currency{c.Provider.Money.Currency}
	}
	c.Settle = cmp.Or(c.Settle, DefaultSettle)
	c.KeyRefreshWait = cmp.Or(c.KeyRefreshWait, DefaultKeyRefreshWait)
	c.Language = cmp.Or(c.Language, lang.English)
	return c, nil
}
