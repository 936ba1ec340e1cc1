package judge

import (
	"slices"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

// Check is one rule, and the way to test it.
type Check struct {
	// ID is area/name, and never changes.
	ID    string
	Level dialect.Level
	Title lang.Text
	Rule  lang.Text
	Sends lang.Text
	Fix   lang.Text
	// Leniency says why the provider's rules give it this Level, where that is unusual.
	Leniency lang.Text
	Needs    []Need
	Role     Role
	Company  Company
	// Run passes by returning. Any other result ends it through the Trial.
	Run func(*Trial)
}

// Role marks the checks that run whatever is selected.
type Role int

// The roles.
const (
	Ordinary Role = iota
	Opening       // if it does not pass, nothing else can be judged
	Closing       // it runs even after the receiver has stopped taking valid events
)

// Company says whether other checks may be under way beside a check.
type Company int

// The kinds of Company.
const (
	Overlapping Company = iota // it keeps to payments of its own
	Alone                      // it changes or counts what all share: the keys, the lookup, the database, the process, the clock
	AloneOnce                  // as Alone, and a second playing would not be the same test
	Racing                     // Alone where writes can be held back, since that would delay the others' effects
)

func (c Company) overlaps(config Config) bool {
	return c == Overlapping || c == Racing && config.Hold == nil
}

// Need is something that a check cannot do without, named by its flag.
type Need string

// The needs. Without a probe or the API a check is unobserved; without the others it is left out.
const (
	NeedsProbe       Need = "--probe-url"
	NeedsListen      Need = "--listen"
	NeedsFault       Need = "--fault-cmd"
	NeedsRestart     Need = "--restart-cmd"
	NeedsOtherSecret Need = "--other-secret"
	NeedsPrepare     Need = "--prepare-url"
	NeedsReturn      Need = "--return-url"
	NeedsCurrency    Need = "--currency"
	NeedsBalance     Need = "--probe-balance"
	NeedsReference   Need = "{reference}"
)

// Text names the need as its reader would give it.
func (n Need) Text() lang.Text {
	if name, isOption := map[Need]lang.Text{
		NeedsProbe: option.ProbeURL, NeedsListen: option.Listen, NeedsFault: option.Fault, NeedsRestart: option.Restart, NeedsOtherSecret: option.OtherSecret,
		NeedsPrepare: option.PrepareURL, NeedsReturn: option.ReturnURL, NeedsCurrency: option.Currency, NeedsBalance: option.ProbeBalance,
	}[n]; isOption {
		return name
	}
	return lang.Raw(string(n))
}

// missingOption returns the flag for want of which the check is left out, or "".
func (c Check) missingOption(config Config) Need {
	lacks := map[Need]bool{
		NeedsFault: config.Fault == nil, NeedsRestart: config.Restart == nil, NeedsOtherSecret: config.OtherSecret == "" || config.OtherSecret == config.Secret,
		NeedsPrepare: config.Prepare == nil, NeedsReturn: config.Return == nil, NeedsCurrency: len(config.Currencies) < 2,
		NeedsBalance: config.Probe == nil, NeedsReference: config.Probe == nil,
	}
	if at := slices.IndexFunc(c.Needs, func(need Need) bool { return lacks[need] }); at >= 0 {
		return c.Needs[at]
	}
	return ""
}

// wanting says what a check that is left out needs. It is empty where that is not worth a note.
func (n Need) wanting() lang.Text {
	switch n {
	case NeedsFault:
		return lang.T("it needs %s and %s.", option.Fault, option.Recover)
	case NeedsRestart:
		return lang.T("it needs %s, which kills the receiver.", option.Restart)
	case NeedsPrepare:
		return lang.T("it needs orders in the app, which %s makes.", option.Prepare)
	case NeedsReturn:
		return lang.T("it needs %s, the page that the payer comes back to.", option.ReturnURL)
	case NeedsBalance:
		return lang.T("it needs a probe that answers the balance.")
	case NeedsReference:
		return lang.T("it needs a probe that asks by {reference} or $PAYMENT_REFERENCE.")
	}
	return lang.Text{}
}

// Finding is what a check has to say when it does not pass.
type Finding struct {
	// What says, as a sentence, what happened and why it matters.
	What lang.Text
	// Expected and Got are set by Require, from the matcher that failed.
	Expected, Got lang.Text
	// Fix and Level replace the check's own, if set.
	Fix   lang.Text
	Level dialect.Level
	// Cause names what a test has shown to be behind it, where several checks can fail for that one reason.
	Cause string
	// Statement compares the sums, where the finding is about one.
	Statement *reports.Statement
	// Still looks again at a record that was seen to be wrong. While it is, a second playing that holds does not clear the receiver.
	Still func(*Trial) bool

	// lost is set if the record reads as if no event had come.
	lost *loss
}

// Irrevocable is the Still of a finding about something that was done once, and leaves no record to look at.
func Irrevocable(*Trial) bool { return true }
