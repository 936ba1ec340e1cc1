package harness

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Config sets a Sandbox up. Only Provider is needed. With a DataDir, URL, Secret, NoKey and
// Options win over what is stored there, and those left out keep it.
type Config struct {
	// Provider comes from package providers.
	Provider *dialect.Provider
	// URL is the receiver's, on every rail. Without one, events stay pending.
	URL string
	// Secret signs on every rail. Without one, or NoKey, a secret is made: Keys returns it.
	Secret string
	// NoKey starts the provider as it is before a key is registered, sending unsigned events.
	NoKey   bool
	Options control.Options

	// Events are globs, such as "checkout.session.*", for the events that the endpoint subscribes to.
	// With any, an outcome sends each of its events that match. With none, the endpoint takes them all.
	Events []string

	// DataDir keeps events, keys, destinations and the clock. Without it nothing is written.
	DataDir string
	// KeyDir keeps the starting key pairs between runs. Without it each sandbox makes its own.
	KeyDir string

	// Deadline and Schedule, the waits before the second attempt and on, replace the provider's.
	// A Schedule that is empty but not nil allows no retry.
	Deadline time.Duration
	Schedule []time.Duration
	// Replies replaces the bodies of the provider's API. It holds JSON by route, as in
	// "GET /v1/payments/{id}", or under "error". A string "${path}" in it stands for that part
	// of the usual body.
	Replies map[string]json.RawMessage

	// APIKeys are the only keys that the provider's API takes. With none, it takes any sk_test_ or sk_live_ key.
	APIKeys []string
	// Live makes it a live account, where changing the URL or the secret needs an sk_live_ key.
	Live bool
	// ControlToken is demanded by the control API. Without it, that API serves only loopback.
	ControlToken string
	// AllowRemote allows destinations that are neither loopback nor private.
	AllowRemote bool
	// StrictDestinations allows only https URLs at routable addresses, as a provider in production does.
	StrictDestinations bool

	// OnAttempt is told of each attempt once it is stored. Deliveries wait for it, so it must
	// return at once, and must not call the Sandbox.
	OnAttempt func(control.Event, control.Attempt)
	// Sending and Routes, which adds to the control API, are for paydrill's own use, and their types may change.
	Sending sender.Options
	Routes  func(*Sandbox) []controlapi.Route
}

const (
	// maxSpan bounds any one stretch of schedule time.
	maxSpan     = 10 * 365 * 24 * time.Hour
	maxDeadline = 10 * time.Minute
	maxRetries  = 100
)

// provider returns the provider with the Config's delivery facts.
func (c Config) provider() (*dialect.Provider, error) {
	if c.Provider == nil {
		return nil, lang.Errorf("the sandbox needs a provider, from package providers")
	}
	provider := *c.Provider
	if c.NoKey && c.Secret != "" {
		return nil, lang.Errorf("a secret and no key cannot both be asked for; keep one")
	}
	if c.NoKey || c.Secret != "" {
		if err := provider.CheckSecret(c.Secret, c.NoKey); err != nil {
			return nil, err
		}
	}
	if err := checkSpan(lang.T("the deadline"), control.Duration(c.Deadline), maxDeadline); err != nil {
		return nil, err
	}
	if len(c.Schedule) > maxRetries {
		return nil, lang.Errorf("the schedule has %d waits; the limit is %d", len(c.Schedule), maxRetries)
	}
	for _, wait := range c.Schedule {
		if err := checkSpan(lang.T("a wait of the schedule"), control.Duration(wait), maxSpan); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(c.APIKeys, func(key string) bool { return key == "" || key != strings.TrimSpace(key) }) {
		return nil, lang.Errorf("an API key is empty, or starts or ends with white space, which a header cannot carry")
	}
	if c.Deadline > 0 {
		provider.Delivery.Deadline = c.Deadline
	}
	if c.Schedule != nil {
		provider.Delivery.Waits = slices.Clone(c.Schedule)
	}
	return provider.Subscribed(c.Events)
}

// sinkDir is apart from the data folder itself, so that paydrill sink can use that at the same time.
func (c Config) sinkDir() string {
	if c.DataDir == "" {
		return ""
	}
	return filepath.Join(c.DataDir, "sandbox-sink")
}

func (c Config) sending() sender.Options {
	switch {
	case c.StrictDestinations:
		c.Sending.Reach = sender.Public
	case c.AllowRemote:
		c.Sending.Reach = sender.Anywhere
	}
	return c.Sending
}

func checkSpan(what lang.Text, span control.Duration, most time.Duration) error {
	if span < 0 || time.Duration(span) > most {
		return dialect.Invalid("%s is %s; it must be from 0s to %s", what, span, most)
	}
	return nil
}

// invalid marks an error as the caller's mistake.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return dialect.Invalid("%v", err)
}
