package scenarios

import (
	"context"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/reports"
)

// Target is a receiver to judge. It needs a Provider, that provider's Secret if it has one, and
// URL, Handler or Start. A field that is not described does what the flag of paydrill check does.
type Target struct {
	// Provider comes from package providers, or from one below it.
	Provider    *dialect.Provider
	Rail        string
	Secret      string
	OtherSecret string
	NoKey       bool

	// URL is where events go. With a handler it is only the path, which is "/" by default.
	URL string
	// Handler is served on a loopback port for the run.
	Handler http.Handler
	// Start makes a receiver that calls the provider, to fetch its keys or to read a payment back.
	// It gets the base URL of a stand-in for the provider's API, which already answers, and a
	// context that ends with the run. It returns the handler, or nil if the receiver is at URL.
	Start func(ctx context.Context, apiURL string) (http.Handler, error)
	// Listen is the stand-in's HOST:PORT. With Start it is a free loopback port by default.
	Listen string
	// KeyDir keeps the provider's key pairs, for a receiver that outlives the run and caches them.
	KeyDir string

	// Probe reads a payment's state, in the app's own words, and counts what must happen only
	// once, such as ledger rows. For a payment with no record it returns "", 0 and nil.
	// Without it, double credits and lost reversals are unobserved. Calls may overlap.
	Probe func(ctx context.Context, paymentID string) (state string, effects int, err error)
	// Read is a Probe that can answer the balance too, and find an order by its Reference. Give one of the two.
	Read func(ctx context.Context, payment Payment) (Reading, error)
	// Prepare creates an order in an app that only knows its own. It may change any of the payment but its Kind.
	Prepare func(ctx context.Context, payment *Payment) error
	// Fault breaks the app's database and Recover mends it, to see whether an event is then lost.
	Fault, Recover func(context.Context) error
	// Hold holds the app's writes back until release is called, while its reads go on, as a table lock does.
	// Races and crashes are then certain. It is released in under a second, unless Restart is slower to kill.
	Hold func(ctx context.Context) (release func(), err error)
	// Restart kills the app hard and starts it again, for the crash checks. With a handler, it must drop
	// what the app keeps in memory; requests are cut off, and their contexts ended, while it runs.
	Restart func(context.Context) error

	// ReturnURL may be only a path, on the receiver's own host.
	ReturnURL string
	// Currencies, Events and Set each hold what one --currency, --events or --set would.
	Currencies, Events, Set []string
	BalanceUnit             string

	Header http.Header
	// CACert holds PEM certificates to trust besides the system's.
	CACert      []byte
	Insecure    bool
	AllowRemote bool

	// A duration that is zero takes its flag's default.
	Settle, KeyRefreshWait, Wait, Deadline time.Duration

	Only, Skip []string
	// Seed is random if it is zero.
	Seed int64
	// Concurrency is for Check alone. In a test, each check runs when its turn comes.
	Concurrency int
	// Strict makes a warning fail, and RequireObserved a check that is unobserved or skipped.
	Strict, RequireObserved bool
	Waivers                 []reports.Waiver
	// Lang is "en", the default, or "es".
	Lang string
}

// Payment is a payment that events will be about, and its order. It has an ID and a Reference; an Amount,
// as the provider writes it, which is AmountMinor of the Currency's minor unit; and a Kind, the provider's
// word for it where it has several, such as payin and payout. Prepare may also set its Customer and Live,
// and call its SetMetadata.
type Payment = probe.Payment

// Reading is what an app holds for an order: its State, in the app's own words; its count of Effects; and
// its Balance, the net sum booked, as a decimal number such as "125000" or "1250.00". Each may be left zero.
type Reading = gotarget.Reading
