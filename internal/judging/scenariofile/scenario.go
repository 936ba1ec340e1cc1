// Package scenariofile reads, writes and plays scenario files: a few events, what goes wrong with their
// delivery, and what must be true afterwards.
package scenariofile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// Version is the newest version of the format.
const Version = 1

func format() yamlfile.Format { return yamlfile.Format{Name: lang.T("scenario"), Version: Version} }

// Scenario is one file.
type Scenario struct {
	Title    string        `yaml:"title" doc:"what must be true, in one line"`
	About    string        `yaml:"about" doc:"the story behind it"`
	Provider string        `yaml:"provider" doc:"the provider's name; leave it out for a scenario that suits any"`
	Check    string        `yaml:"check" doc:"the id of the check whose rule this shows; the report takes its rule, fix and level"`
	Level    dialect.Level `yaml:"level" enum:"must,should" doc:"whether breaking it fails or only warns"`
	Rounds   int           `yaml:"rounds" doc:"play it this many times on fresh ids, to make a race show"`
	Steps    []Step        `yaml:"steps,required" doc:"a list of what happens, in order"`

	// Name is the file's, without its folder and ending.
	Name   string `yaml:"-"`
	source yamlfile.Value
}

// Step does one thing: exactly one of the fields from Emit to Expect is set. An event is named by
// its outcome, by the provider's name for it, or by what As called it.
type Step struct {
	Emit     string        `yaml:"emit" doc:"an event, such as settled: it happens, and its first attempt is sent"`
	Happen   string        `yaml:"happen" doc:"an event happens at the provider, whose lookup shows it, and is not sent yet"`
	Retry    string        `yaml:"retry" doc:"send an event's next attempt now, even if it is dead; unaccepted retries all that are not yet accepted"`
	Repeat   string        `yaml:"repeat" doc:"send the bytes of an event's last attempt again"`
	Together []string      `yaml:"together" doc:"events whose requests are released at the same instant"`
	Overlap  string        `yaml:"overlap" doc:"send an event's next attempt, take it as timed out, and send its retry while it is still running"`
	Cut      string        `yaml:"cut" doc:"send an event's next attempt, and hang up in the middle of its body"`
	Forge    string        `yaml:"forge" doc:"send a forgery of an event; the lookup confirms it only if it has happened"`
	Advance  time.Duration `yaml:"advance" doc:"skip this much of the provider's time, making the retries that fall due"`
	Wait     time.Duration `yaml:"wait" doc:"really wait this long"`
	Key      KeyChange     `yaml:"key" enum:"none,register,rotate" doc:"change the key that the provider signs with"`
	Receiver []string      `yaml:"receiver" doc:"what each event's next attempts meet, the last one repeating: a status such as 500, down, reset, timeout or ok"`
	Lookup   string        `yaml:"lookup" enum:"fail" doc:"make the payment's next lookup fail"`
	Restart  bool          `yaml:"restart" doc:"kill the receiver with --restart-cmd, and wait until it answers again"`
	Expect   *Expect       `yaml:"expect" doc:"what must be true now"`

	Payment string            `yaml:"payment" doc:"a short name for the payment, which gets a fresh id on each run; a by default"`
	As      string            `yaml:"as" doc:"a name for this event, to tell it from another of its kind"`
	Events  string            `yaml:"events" enum:"all" doc:"send every event that tells of the same fact, as the provider does"`
	Refund  string            `yaml:"refund" doc:"what a reversal gives back, in major units such as 30.00, or as a share such as 30%; all that is left by default"`
	Variant string            `yaml:"variant" doc:"the payload's variant, as paydrill providers lists them"`
	Body    string            `yaml:"body" doc:"the whole JSON body, in place of a variant; its ids are replaced"`
	Set     map[string]any    `yaml:"set" doc:"values to change in the body, by path, such as payload.amount"`
	How     delivery.Forgery  `yaml:"how" enum:"wrong-key,unsigned,no-signature,changed-body,stale" doc:"for forge; wrong-key by default"`
	Headers map[string]string `yaml:"headers" doc:"for repeat and forge: headers to replace; {newEventId} stands for a fresh id"`
	Copies  int               `yaml:"copies" doc:"for together: how many of each event"`
	Times   int               `yaml:"times" doc:"for repeat, retry and lookup: how many times"`

	Order     string            `yaml:"order" doc:"the name of another payment, whose order this one is a further attempt to pay"`
	Amount    string            `yaml:"amount" doc:"the order's amount in major units, such as 19.99"`
	Currency  string            `yaml:"currency" doc:"the order's currency, such as USD"`
	Reference string            `yaml:"reference" doc:"the order's reference; {id} stands for the payment's fresh id"`
	Customer  string            `yaml:"customer" doc:"the id of the order's customer"`
	Metadata  map[string]string `yaml:"metadata" doc:"values to add to the order's metadata; they may hold {id} and {reference}"`
}

// Expect is what must be true of a step's payment. Each part is optional.
type Expect struct {
	Response string `yaml:"response" doc:"the answer to what was last sent: accepted, refused, a status such as 200 or 4xx, or timeout"`
	Event    string `yaml:"event" doc:"the event that attempts and status are about, or all; the last one sent by default"`
	Attempts *int   `yaml:"attempts" doc:"how many attempts the provider has made"`
	Status   Status `yaml:"status" enum:"pending,published,dead" doc:"the event's status at the provider"`
	Sink     *Sink  `yaml:"sink" doc:"the payment's requests that reached the receiver"`

	Like      string   `yaml:"like" doc:"the probe reads as after one plain delivery of this outcome; nothing means no effect, and books what the provider's books say"`
	StateLike string   `yaml:"state-like" doc:"as like, for the state alone"`
	State     string   `yaml:"state" doc:"the probe's state, in the receiver's own word"`
	NotState  string   `yaml:"not-state" doc:"a word that the probe's state must not be"`
	Effects   []string `yaml:"effects" doc:"the probe's count: a number, or outcomes whose effects are added up"`
	AtMost    []string `yaml:"effects-at-most" doc:"as effects, for the most that is allowed"`
	AtLeast   []string `yaml:"effects-at-least" doc:"as effects, for the least that is allowed"`
	Balance   string   `yaml:"balance" doc:"the net sum booked for the order, in major units and before any fee, such as 70.00"`
}

// Sink is what must be true of the requests that arrived whole.
type Sink struct {
	Count    *int   `yaml:"count,short" doc:"how many arrived"`
	Unsigned *int   `yaml:"unsigned" doc:"how many of them had no signature"`
	Contains string `yaml:"contains" doc:"text that the last body holds"`
	Lacks    string `yaml:"lacks" doc:"text that the last body does not hold"`
}

// Words with a meaning of their own.
const (
	Unaccepted     = "unaccepted"   // for Retry
	AllEvents      = "all"          // for Events and Expect.Event
	Books          = "books"        // for Expect.Like
	Nothing        = "nothing"      // for Expect.Like and StateLike
	Accepted       = "accepted"     // for Expect.Response
	Refused        = "refused"      // for Expect.Response
	FailLookup     = "fail"         // for Lookup
	NewEventID     = "{newEventId}" // in Headers, since a receiver would remember a fixed one
	OrderReference = "{reference}"  // in Body and Metadata, likewise
)

// KeyChange is a step's change to the provider's key.
type KeyChange string

// The changes.
const (
	NoKey    KeyChange = "none"
	Register KeyChange = "register"
	Rotate   KeyChange = "rotate"
)

// Status is where an event stands at the provider.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Published Status = "published"
	Dead      Status = "dead"
)

func (s Step) payment() string { return cmp.Or(word(s.Payment), "a") }

// Names lists the events that the step is about, as it calls them.
func (s Step) Names() []string {
	if name := cmp.Or(s.Emit, s.Happen, s.Retry, s.Repeat, s.Overlap, s.Cut, s.Forge); name != "" {
		return []string{name}
	}
	return s.Together
}

// Races reports whether the step has requests meet in the receiver.
func (s Step) Races() bool { return s.Overlap != "" || len(s.Together) > 0 }

func word(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

var notInName = regexp.MustCompile(`[^\pL\pN._-]+`)

// Parse reads a scenario, and checks all that does not depend on its provider. See Fits.
func Parse(path string, text []byte) (*Scenario, error) {
	scenario := &Scenario{Name: notInName.ReplaceAllString(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "-")}
	var err error
	if scenario.source, err = format().Decode(path, text, scenario); err != nil {
		return nil, err
	}
	return scenario, scenario.validate()
}

// Schema returns the format's JSON Schema, for editors.
func Schema() []byte { return format().Schema(Scenario{}) }
