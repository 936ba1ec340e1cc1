// Package dialect says what a provider is: its events, envelope, signing scheme, retries,
// rules and API. A provider is plain data, so the built-in ones and profiles are the same thing.
package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// Provider describes one payment provider.
type Provider struct {
	Name    string
	Summary lang.Text
	// Rails each have their own key and URL. The first is the default.
	Rails []string
	// UnsignedBeforeKey says that events go out unsigned until a key is registered.
	UnsignedBeforeKey bool
	Events            []Event
	// Subscription holds the globs of the events that the endpoint asked for, if it did.
	Subscription []string
	// TestEvent is what the provider's "send a test" route delivers, if it has one.
	TestEvent *Event
	Envelope  Envelope
	Money     Money
	// Life says which stories it can produce. Its Outcomes are left to Books.
	Life     books.Rules
	Objects  []Object
	Scheme   Scheme
	Delivery Delivery
	Rules    Rules
	API      API
	// Assumptions are our choices where the provider's documentation is silent.
	Assumptions []lang.Text
	// Variables are the values that a profile lets its user set. They are already filled in.
	Variables []Variable
}

// Variable is a value of a profile that --var can set.
type Variable struct {
	Name  string
	Value string
	About lang.Text
	// Follows is the words that come before the value which a receiver wants, in its refusal of another.
	Follows string
}

// Delivery is how the provider sends and retries.
type Delivery struct {
	Deadline time.Duration
	// Waits come before the second attempt, the third, and so on.
	Waits []time.Duration
	// Resign says that each attempt is built and signed anew; otherwise it repeats the first one's bytes.
	Resign bool
	// Success lists the statuses that end the retries. Empty means any 2xx.
	Success []int
}

// Succeeds reports whether the provider takes status as delivered.
func (d Delivery) Succeeds(status int) bool {
	if len(d.Success) > 0 {
		return slices.Contains(d.Success, status)
	}
	return status/100 == 2
}

// SuccessText names the statuses that succeed, such as "2xx" or "200".
func (d Delivery) SuccessText() string {
	if len(d.Success) == 0 {
		return "2xx"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(d.Success), "[]"), " ", "/")
}

// Rail resolves a rail's name; "" is the default rail, which is also "" for a provider with none.
func (p *Provider) Rail(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch {
	case len(p.Rails) == 0 && name != "":
		return "", lang.Errorf("%s has no rails, so it has no rail %q", p.Name, name)
	case len(p.Rails) == 0 || slices.Contains(p.Rails, name):
		return name, nil
	case name == "":
		return p.Rails[0], nil
	}
	return "", suggest.Unknown(lang.T("rail"), name, p.Rails)
}

// OnRail returns a copy of p with only the events that the rail carries.
func (p *Provider) OnRail(rail string) *Provider {
	narrowed := *p
	narrowed.Events = slices.DeleteFunc(slices.Clone(p.Events), func(e Event) bool {
		return len(e.Rails) > 0 && !slices.Contains(e.Rails, rail)
	})
	return &narrowed
}
