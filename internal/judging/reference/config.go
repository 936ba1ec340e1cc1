// Package reference is a correct in-memory webhook receiver for each provider, with defects that
// switch on one at a time. It is what the checks are tested against, so it shares no code with the
// mock providers: a shared bug would cancel out.
package reference

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Config describes one receiver.
type Config struct {
	Provider    string
	Secret      string
	OtherSecret string        // the other rail's key, which only AcceptsOtherSecret takes
	NoKey       bool          // rivopay before its key: unsigned events are taken
	APIBase     string        // serves the JWKS and the payment lookup; "" means no lookups
	Deadline    time.Duration // what the slow defects overrun; the provider's by default
	Outcome     string        // for CrashesOnOutcome: settled, failed, reversed, expired or unknown
	Style       Style
	Defects     []Defect
}

// Style holds the ways in which correct receivers differ. The zero value is the plainest.
type Style struct {
	Accept            int           // 200 (default), 202 or 204
	Refuse            int           // 400, 401 (default), 403, or 200 to discard silently
	Lag               time.Duration // how long after its answer an event takes effect; 0 is inline
	KnownPaymentsOnly bool          // 404 for a payment that was not prepared
	KeyCooldown       time.Duration // least time between JWKS refetches, 1 s by default; the first is never held back
	RowsPerSettlement int           // 1 (default) or 2
	NoRowOnFailure    bool          // a failure or an expiry changes the state alone
	ShowReceived      bool          // the probe says "received" until the worker has finished
	DefersReversal    bool          // 409 to a reversal until its payment's settlement has come
	FollowsLookup     bool          // books the polled state even where the provider does not ask for that
}

func (c Config) withDefaults(p provider) Config {
	c.Deadline = cmp.Or(c.Deadline, p.deadline)
	c.Style.Accept = cmp.Or(c.Style.Accept, http.StatusOK)
	c.Style.Refuse = cmp.Or(c.Style.Refuse, http.StatusUnauthorized)
	c.Style.KeyCooldown = cmp.Or(c.Style.KeyCooldown, time.Second)
	c.Style.RowsPerSettlement = cmp.Or(c.Style.RowsPerSettlement, 1)
	c.Defects = slices.Clone(c.Defects)
	return c
}

func (c Config) validate(p provider) error {
	problems := []error{
		oneOf("Style.Accept", c.Style.Accept, 200, 202, 204),
		oneOf("Style.Refuse", c.Style.Refuse, 200, 400, 401, 403),
		oneOf("Style.RowsPerSettlement", c.Style.RowsPerSettlement, 1, 2),
	}
	var applicable []Defect
	for _, info := range Defects() {
		if slices.Contains(info.Providers, c.Provider) {
			applicable = append(applicable, info.Defect)
		}
	}
	for _, defect := range c.Defects {
		problems = append(problems, oneOf("the defect for "+c.Provider, defect, applicable...))
	}
	if c.has(CrashesOnOutcome) {
		problems = append(problems, oneOf("Outcome", outcome(c.Outcome), p.outcomes...))
	}
	if c.has(AcceptsOtherSecret) && c.OtherSecret == "" {
		problems = append(problems, fmt.Errorf("the defect %s needs OtherSecret", AcceptsOtherSecret))
	}
	if c.NoKey && !p.unsignedBeforeKey {
		problems = append(problems, fmt.Errorf("NoKey is set, but %s always signs", c.Provider))
	}
	if p.usesHMAC() && c.Secret == "" && !c.NoKey {
		problems = append(problems, errors.New("no Secret is set"))
	}
	return errors.Join(problems...)
}

func (c Config) has(defect Defect) bool { return slices.Contains(c.Defects, defect) }

func oneOf[T comparable](what string, got T, good ...T) error {
	if slices.Contains(good, got) {
		return nil
	}
	return fmt.Errorf("%s is %q, which is none of %v", what, fmt.Sprint(got), good)
}
