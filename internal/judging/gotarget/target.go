// Package gotarget runs the checks for a Go caller, one at a time, as go test and Ginkgo need them.
package gotarget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

// Target is scenarios.Target, which describes the fields. That one converts to this, so the compiler
// keeps them alike, and packages scenarios and suite share a Run without exporting it.
type Target struct {
	Provider                               *dialect.Provider
	Rail, Secret, OtherSecret              string
	NoKey                                  bool
	URL                                    string
	Handler                                http.Handler
	Start                                  func(context.Context, string) (http.Handler, error)
	Listen, KeyDir                         string
	Probe                                  func(context.Context, string) (string, int, error)
	Read                                   func(context.Context, probe.Payment) (Reading, error)
	Prepare                                func(context.Context, *probe.Payment) error
	Fault, Recover                         func(context.Context) error
	Hold                                   func(context.Context) (func(), error)
	Restart                                func(context.Context) error
	ReturnURL                              string
	Currencies, Events, Set                []string
	BalanceUnit                            string
	Header                                 http.Header
	CACert                                 []byte
	Insecure, AllowRemote                  bool
	Settle, KeyRefreshWait, Wait, Deadline time.Duration
	Only, Skip                             []string
	Seed                                   int64
	Concurrency                            int
	Strict, RequireObserved                bool
	Waivers                                []reports.Waiver
	Lang                                   string
}

// Reading is scenarios.Reading.
type Reading struct {
	State   string
	Effects int
	Balance string
}

// Catalogue is scenarios.Catalogue, which this package cannot import.
type Catalogue func(provider *dialect.Provider, noKey bool) []judge.Check

// IDs lists every check that a Run of the target could have. It reads only Provider, Rail, Events and NoKey.
func (t Target) IDs(catalogue Catalogue) (ids []string, err error) {
	provider, err := t.provider()
	if err != nil {
		return nil, inFields(err)
	}
	for _, check := range catalogue(provider, t.NoKey) {
		ids = append(ids, check.ID)
	}
	return ids, nil
}

func (t Target) provider() (*dialect.Provider, error) {
	if t.Provider == nil {
		return nil, errors.New("the Target has no Provider; take one from package providers, or use one such as bolivar.Provider()")
	}
	narrowed, err := judge.Narrow(t.Provider, t.Rail, t.Deadline)
	if err != nil {
		return nil, err
	}
	return narrowed.Subscribed(t.Events)
}

func (t Target) config() (config judge.Config, err error) {
	config = judge.Config{
		URL: t.URL, Secret: t.Secret, OtherSecret: t.OtherSecret, NoKey: t.NoKey, Listen: t.Listen, KeyDir: t.KeyDir,
		Sender: sender.Options{Headers: wire.Header(t.Header).Clone(), CACert: t.CACert, Insecure: t.Insecure},
		Settle: t.Settle, KeyRefreshWait: t.KeyRefreshWait, Wait: t.Wait,
		Only: t.Only, Skip: t.Skip, Seed: cmp.Or(t.Seed, judge.NewSeed()), Concurrency: t.Concurrency,
		Fault: guarded(t.Fault), Recover: guarded(t.Recover), Restart: guarded(t.Restart),
	}
	if t.NoKey && t.Secret != "" {
		return config, errors.New("the Target has both a Secret and NoKey; keep one")
	}
	if t.AllowRemote {
		config.Sender.Reach = sender.Anywhere
	}
	if t.Start != nil {
		config.Listen = cmp.Or(t.Listen, anyFreePort)
	}
	if t.Probe != nil && t.Read != nil {
		return config, errors.New("the Target has both a Probe and Read; keep one")
	}
	if t.Probe != nil || t.Read != nil {
		config.Probe = t.read
	}
	if t.Hold != nil {
		config.Hold = t.hold
	}
	if t.Prepare != nil {
		config.Prepare = t.prepare
	}
	if config.Provider, err = t.provider(); err != nil {
		return config, err
	}
	if err = config.Take(judge.Terms{Currencies: t.Currencies, Set: t.Set, Events: t.Events, BalanceUnit: t.BalanceUnit}); err != nil {
		return config, err
	}
	language, err := lang.Parse(t.Lang)
	config.Language = language.ForGo()
	return config, err
}

func (t Target) read(ctx context.Context, payment probe.Payment) (_ probe.Reading, err error) {
	defer catch(&err)
	var read Reading
	if t.Read != nil {
		read, err = t.Read(ctx, payment)
	} else {
		read.State, read.Effects, err = t.Probe(ctx, payment.ID)
	}
	_, isNumber := books.Number(read.Balance)
	switch {
	case err != nil:
	case read.Effects < 0:
		err = fmt.Errorf("it counted %d effects; a count is 0 or more", read.Effects)
	case read.Balance != "" && !isNumber:
		err = fmt.Errorf("its balance, %.50q, is not a number such as 125000 or 1250.00", read.Balance)
	}
	return probe.Reading{State: read.State, Effects: read.Effects, Counted: read.Effects > 0, Balance: read.Balance, Output: fmt.Sprintf("%q, %d", read.State, read.Effects)}, err
}

func (t Target) prepare(ctx context.Context, payment probe.Payment) (_ probe.Payment, err error) {
	defer catch(&err)
	if err = t.Prepare(ctx, &payment); err == nil && payment.ID == "" {
		err = errors.New("it left the payment with no ID")
	}
	return payment, err
}

func (t Target) hold(ctx context.Context) (release func(), err error) {
	defer catch(&err)
	if release, err = t.Hold(ctx); err == nil && release == nil {
		err = errors.New("it returned no function to release them")
	}
	return release, err
}

func guarded(hook func(context.Context) error) func(context.Context) error {
	if hook == nil {
		return nil
	}
	return func(ctx context.Context) (err error) {
		defer catch(&err)
		return hook(ctx)
	}
}

// catch keeps a panic in the caller's function from being reported as a fault in paydrill.
func catch(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("it panicked: %v", reason)
	}
}
