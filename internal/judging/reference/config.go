// Package reference is a correct in-memory shop for each provider, with a webhook receiver, orders,
// a ledger, and defects that switch on one at a time. It is what the checks are tested against, so
// it shares no code with the mock providers: a shared bug would cancel out.
package reference

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Config describes one receiver.
type Config struct {
	Provider    string
	Secret      string
	OtherSecret string        // the other rail's key, which only AcceptsOtherSecret takes
	NoKey       bool          // rivopay before its key: unsigned events are taken
	APIBase     string        // serves the JWKS and the payment lookup; "" means no lookups, and so nothing booked for mercadopago
	Deadline    time.Duration // what the slow defects overrun; the provider's by default
	Outcome     string        // for CrashesOnOutcome: settled, failed, reversed, expired or unknown
	Style       Style
	Defects     []Defect
}

// Style holds the ways in which correct receivers differ. The zero value is the plainest.
type Style struct {
	Accept            int           // 200 (default), or 202 or 204 where the provider takes them
	Refuse            int           // 400, 401 (default), 403, or 200 to discard silently
	Lag               time.Duration // how long after its answer an event takes effect; 0 is inline
	Workers           int           // how many events can spend their Lag at once; 0 is no limit
	Polls             bool          // the worker wakes once in every Lag, and takes all that is waiting
	KnownPaymentsOnly bool          // 404 for a payment that was not prepared; only once an event, if it may be another app's
	KeyCooldown       time.Duration // least time between JWKS refetches, 1 s by default; the first is never held back
	RowsPerSettlement int           // 1 (default) or 2
	NoRowOnFailure    bool          // a failure or an expiry changes the state alone
	ShowReceived      bool          // the probe says "received" until the worker has finished
	DefersReversal    bool          // 409 to a reversal until its payment's settlement has come
	FollowsLookup     bool          // books the polled state even where the provider does not ask for that

	MajorUnits       bool   // the balance is a decimal string
	DebitsAtCreation bool   // a payout is booked when it is prepared, and given back if it fails
	NetOfFee         bool   // for rivopay, stripe and mercadopago; the others have no fee
	Wallet           bool   // there is no prepare step, and any sum is credited
	FixedPrice       int64  // every order's amount, in minor units, whatever prepare is asked for
	HidesPrice       bool   // prepare does not answer the FixedPrice
	Currency         string // the only one that it takes, which prepare answers
	OwnDetails       bool   // prepare answers a reference, a customer, metadata and the mode
	Live             bool   // it runs in live mode, which prepare answers
	CheckoutOnly     bool   // of Stripe's events it reads only checkout.session.* and charge.refunded
}

func (c Config) withDefaults(p provider) Config {
	c.Deadline = cmp.Or(c.Deadline, p.deadline)
	c.Style.Accept = cmp.Or(c.Style.Accept, http.StatusOK)
	if p.only200 {
		c.Style.Accept = http.StatusOK
	}
	c.Style.Currency = strings.ToUpper(c.Style.Currency)
	c.Style.Refuse = cmp.Or(c.Style.Refuse, http.StatusUnauthorized)
	c.Style.KeyCooldown = cmp.Or(c.Style.KeyCooldown, time.Second)
	c.Style.RowsPerSettlement = cmp.Or(c.Style.RowsPerSettlement, 1)
	if c.has(QueuesInMemory) {
		c.Style.Lag = max(c.Style.Lag, memoryLag)
	}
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
	if c.Style.CheckoutOnly {
		problems = append(problems, oneOf("the provider for Style.CheckoutOnly", c.Provider, stripe))
	}
	if p.usesHMAC() && c.Secret == "" && !c.NoKey {
		problems = append(problems, errors.New("no Secret is set"))
	}
	return errors.Join(problems...)
}

func (c Config) has(defect Defect) bool { return slices.Contains(c.Defects, defect) }

// races reports whether a defect leaves a gap between seeing that a payment is unpaid and crediting it.
func (c Config) races() bool { return c.has(SiblingsRace) || c.has(ReturnRacesWebhook) }

func oneOf[T comparable](what string, got T, good ...T) error {
	if slices.Contains(good, got) {
		return nil
	}
	return fmt.Errorf("%s is %q, which is none of %v", what, fmt.Sprint(got), good)
}
