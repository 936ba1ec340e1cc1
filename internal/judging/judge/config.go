// Package judge runs checks against a receiver: it sends their events, plays the provider's API,
// watches effects through the probe, and turns what happens into a report.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Defaults for a Config.
const (
	DefaultSettle         = 2 * time.Second
	DefaultKeyRefreshWait = 35 * time.Second
	// DefaultListen is used for a provider whose receivers cannot verify without its JWKS.
	DefaultListen = "127.0.0.1:4780"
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
	// Fault breaks the receiver's database, and Recover mends it.
	Fault, Recover func(context.Context) error

	// Settle, KeyRefreshWait and Wait are how long an effect, a rotated key and start-up may take.
	Settle, KeyRefreshWait, Wait time.Duration

	Only, Skip []string
	Seed       int64
	Language   lang.Language
	// Hidden lists further secrets to keep out of the report.
	Hidden []string
}

// Narrow returns a provider as a Config takes it: on one rail, and with another deadline unless that is 0.
func Narrow(provider *dialect.Provider, rail string, deadline time.Duration) (*dialect.Provider, error) {
	rail, err := provider.Rail(rail)
	if err != nil {
		return nil, err
	}
	if deadline < 0 {
		return nil, errors.New("--deadline cannot be negative")
	}
	narrowed := provider.OnRail(rail)
	narrowed.Delivery.Deadline = cmp.Or(deadline, provider.Delivery.Deadline)
	return narrowed, nil
}

// NewSeed returns a random seed that is short enough to type.
func NewSeed() int64 { return 1 + rand.Int64N(999_999) }

// complete fills the defaults in, and says what is wrong with the rest.
func (c Config) complete() (Config, error) {
	if c.Provider == nil {
		return c, errors.New("no provider was given")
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
		return c, fmt.Errorf("%s has no other rail, so --other-secret does not apply", c.Provider.Name)
	case (c.Fault == nil) != (c.Recover == nil):
		return c, errors.New("--fault-cmd and --recover-cmd go together: one breaks the database, and the other mends it")
	case c.Settle < 0 || c.KeyRefreshWait < 0 || c.Wait < 0:
		return c, errors.New("--settle, --key-refresh-wait and --wait cannot be negative")
	}
	if c.Listen == "" && c.Provider.PublishesKeys() {
		c.Listen = DefaultListen
	}
	c.Settle = cmp.Or(c.Settle, DefaultSettle)
	c.KeyRefreshWait = cmp.Or(c.KeyRefreshWait, DefaultKeyRefreshWait)
	c.Language = cmp.Or(c.Language, lang.English)
	return c, nil
}
