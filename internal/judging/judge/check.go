package judge

import (
	"slices"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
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

// Need is something that a check cannot do without, named by its flag.
type Need string

// The needs. Without a probe or the API a check is unobserved; without the others it is left out.
const (
	NeedsProbe       Need = "--probe-url"
	NeedsListen      Need = "--listen"
	NeedsFault       Need = "--fault-cmd"
	NeedsOtherSecret Need = "--other-secret"
)

// missingOption returns the flag for want of which the check is left out, or "".
func (c Check) missingOption(config Config) Need {
	switch {
	case slices.Contains(c.Needs, NeedsFault) && config.Fault == nil:
		return NeedsFault
	case slices.Contains(c.Needs, NeedsOtherSecret) && (config.OtherSecret == "" || config.OtherSecret == config.Secret):
		return NeedsOtherSecret
	}
	return ""
}

// Finding is what a check has to say when it does not pass.
type Finding struct {
	// What says, as a sentence, what happened and why it matters.
	What     lang.Text
	Expected lang.Text
	Got      lang.Text
	// Fix and Level replace the check's own, if set.
	Fix   lang.Text
	Level dialect.Level
}
