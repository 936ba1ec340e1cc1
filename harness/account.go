package harness

import (
	"context"
	"maps"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// account is what can be changed while a sandbox runs. It is stored as JSON, and never changed
// once it is in use.
type account struct {
	Provider string `json:"provider"`
	// Webhooks and Secrets are by rail. A rail whose secret is empty has no key yet.
	Webhooks map[string]dialect.Webhook `json:"webhooks"`
	Secrets  map[string]secret          `json:"secrets"`
	// PEM holds the published key pairs, the signing one first; pairs is the same, parsed.
	PEM   string `json:"pairs,omitempty"`
	pairs []dialect.Key

	Faults         control.Faults   `json:"faults"`
	Plan           []control.Step   `json:"plan,omitempty"`
	Backdate       bool             `json:"backdate,omitempty"`
	URLChangeDelay control.Duration `json:"urlChangeDelay,omitempty"`
}

const accountName = "account"

// loadAccount lays the Config over what is stored.
func (s *Sandbox) loadAccount() error {
	ctx, config := s.open, s.config
	stored := account{Provider: s.provider.Name, Webhooks: map[string]dialect.Webhook{}, Secrets: map[string]secret{}}
	if _, err := s.outbox.Load(ctx, outbox.Setting, accountName, &stored); err != nil {
		return err
	}
	if stored.Provider != s.provider.Name {
		return lang.Errorf("the data folder %s holds a %s sandbox; give %s a folder of its own", config.DataDir, stored.Provider, s.provider.Name)
	}
	var err error
	if stored.pairs, err = dialect.DecodePairs([]byte(stored.PEM)); err != nil {
		return lang.Errorf("the keys in the data folder %s cannot be read: %w", config.DataDir, err)
	}
	s.account.Store(&stored)

	url, err := s.vetURL(ctx, config.URL)
	if err != nil {
		return err
	}
	if err := s.checkAndScale(ctx, config.Options); err != nil {
		return err
	}
	return s.change(ctx, func(a *account) error {
		starting, err := s.startingSecret()
		for _, rail := range s.rails() {
			if url != "" {
				a.Webhooks[rail] = dialect.Webhook{URL: url}
			}
			if _, known := a.Secrets[rail]; !known || config.Secret != "" || config.NoKey {
				a.Secrets[rail] = secret{Text: starting}
			}
		}
		a.applyOptions(config.Options)
		return err
	})
}

// change edits a copy of the account, stores it, and only then puts it in force.
func (s *Sandbox) change(ctx context.Context, edit func(*account) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	next := *s.account.Load()
	next.Webhooks, next.Secrets = maps.Clone(next.Webhooks), maps.Clone(next.Secrets)
	if err := edit(&next); err != nil {
		return err
	}
	for rail, stored := range next.Secrets {
		if err := stored.parse(s.provider.Scheme); err != nil {
			return invalid(err)
		}
		next.Secrets[rail] = stored
	}
	if err := s.outbox.Store(ctx, outbox.Batch{Documents: []outbox.Document{{Kind: outbox.Setting, Name: accountName, Value: next}}}); err != nil {
		return err
	}
	s.account.Store(&next)
	faults := next.Faults
	s.outbox.Configure(outbox.Settings{Webhooks: next.Webhooks, Backdate: next.Backdate, Faults: outbox.Faults{
		Seed: faults.Seed, Duplicate: faults.Duplicate, Drop: faults.Drop, Reorder: faults.Reorder,
		Delay: faults.Delay, DelayBy: time.Duration(faults.DelayBy),
	}})
	return nil
}

// rails lists the provider's rails, or the one nameless rail of a provider without any.
func (s *Sandbox) rails() []string {
	if len(s.provider.Rails) == 0 {
		return []string{""}
	}
	return s.provider.Rails
}

// railsNamed returns one rail, or for "" all of them.
func (s *Sandbox) railsNamed(name string) ([]string, error) {
	if name == "" {
		return s.rails(), nil
	}
	rail, err := s.provider.Rail(name)
	return []string{rail}, invalid(err)
}
