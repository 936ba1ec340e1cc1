package control

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Duration is written in JSON as text, such as "90s" or "24h".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || parsed < 0 {
		return lang.Errorf("%.40q is not a duration; write it like 90s, 6m or 48h", text)
	}
	*d = Duration(parsed)
	return nil
}

// JSONSchemaAlias tells the OpenAPI document that a Duration is a string.
func (Duration) JSONSchemaAlias() any { return "" }

// State is everything about a sandbox but its events and secrets.
type State struct {
	// Revision changes whenever anything else does, the running clock and the sink aside.
	Revision int64       `json:"revision"`
	Provider Provider    `json:"provider"`
	Rails    []Rail      `json:"rails"`
	Clock    Clock       `json:"clock"`
	Counts   Counts      `json:"counts"`
	Faults   Faults      `json:"faults"`
	Options  Options     `json:"options"`
	Plan     PaymentPlan `json:"paymentPlan"`
	// KeyIDs lists the published key pairs. The first one signs.
	KeyIDs []string `json:"keyIds"`
	// Live, StrictDestinations and Persistent say how the sandbox was started.
	Live               bool `json:"live"`
	StrictDestinations bool `json:"strictDestinations"`
	Persistent         bool `json:"persistent"`
	// Trouble says why deliveries have stopped, as when the disk is full.
	Trouble string `json:"trouble,omitempty"`
}

// Provider describes the provider that a sandbox stands in for.
type Provider struct {
	Name   string      `json:"name"`
	Events []EventType `json:"events"`
	// Routes lists its API, as in "GET /v1/events".
	Routes []string `json:"routes"`
	// Signed is the recipe of the signed bytes, such as "{timestamp}.{body}".
	Signed    string `json:"signed"`
	Algorithm string `json:"algorithm"`
	// PublishesKeys says that it signs with key pairs of its own, and so takes no secret.
	PublishesKeys     bool `json:"publishesKeys"`
	UnsignedBeforeKey bool `json:"unsignedBeforeKey"`
	// Resign says that each attempt is signed anew; otherwise it repeats the first one's bytes.
	Resign     bool    `json:"resign"`
	DeadlineMs int64   `json:"deadlineMs"`
	WaitsMs    []int64 `json:"waitsMs"`
}

// EventType is one thing that the provider can announce.
type EventType struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	// With names the event whose fact this one tells of too.
	With string `json:"with,omitempty"`
	// Rails lists the only rails that carry it, if not all do.
	Rails []string `json:"rails,omitempty"`
	// Variants starts with the default.
	Variants []string `json:"variants"`
}

// Rail is a destination and its key. A provider without rails has one, with no name.
type Rail struct {
	Name string `json:"name"`
	// URL is "" while there is no destination. Credentials in it are hidden.
	URL string `json:"url"`
	// NextURL takes over at NextAt.
	NextURL string    `json:"nextUrl,omitempty"`
	NextAt  time.Time `json:"nextAt,omitzero"`
	HasKey  bool      `json:"hasKey"`
}

// Clock is schedule time.
type Clock struct {
	Now time.Time `json:"now"`
	// Scale is how many times as fast as the wall clock it runs. At 0 it moves only when advanced.
	Scale float64 `json:"scale"`
}

// Advance is the body of POST /_control/clock/advance.
type Advance struct {
	By *Duration `json:"by"`
}

// Counts counts events by status.
type Counts struct {
	Pending   int `json:"pending"`
	Published int `json:"published"`
	Dead      int `json:"dead"`
}

// Changes is the answer of GET /_control/changes.
type Changes struct {
	Revision int64 `json:"revision"`
}

// Destination says where a rail's events go. With no Rail it is every rail's; with no URL they stay pending.
type Destination struct {
	Rail string `json:"rail,omitempty"`
	URL  string `json:"url"`
}

// Key is a signing key. As a request, it is for every rail unless it names one, and without a
// Secret a new key is made.
type Key struct {
	Rail   string `json:"rail,omitempty"`
	Secret string `json:"secret,omitempty"`
	// ID names a key pair, and Public is its public half as PEM. They are only ever an answer.
	ID     string `json:"id,omitempty"`
	Public string `json:"public,omitempty"`
}

// Keys is what a receiver verifies with: each rail's secret, or else the published keys.
type Keys struct {
	Keys []Key           `json:"keys"`
	JWKS json.RawMessage `json:"jwks,omitempty"`
}

// Faults are failures on purpose. The numbers are chances from 0 to 1, and the zero value is none.
type Faults struct {
	// Seed fixes which events and calls are struck.
	Seed uint64 `json:"seed,omitempty"`
	// Duplicate sends a successful attempt twice.
	Duplicate float64 `json:"duplicate,omitempty"`
	// Drop loses an attempt on its way, so that it is retried.
	Drop float64 `json:"drop,omitempty"`
	// Delay holds an event back for DelayBy of schedule time: 30s by default.
	Delay   float64  `json:"delay,omitempty"`
	DelayBy Duration `json:"delayBy,omitempty"`
	// Reorder lets the next event overtake this one.
	Reorder float64 `json:"reorder,omitempty"`
	// APIError answers a call to the provider's API with APIErrorStatus: 503 by default.
	APIError       float64 `json:"apiError,omitempty"`
	APIErrorStatus int     `json:"apiErrorStatus,omitempty"`
	// APISlow keeps such a call waiting for APISlowBy of real time: 3s by default.
	APISlow   float64  `json:"apiSlow,omitempty"`
	APISlowBy Duration `json:"apiSlowBy,omitempty"`
}

// Options can be changed while a sandbox runs. In a request, a nil one stays as it is.
type Options struct {
	// TimeScale is the Clock's Scale.
	TimeScale *float64 `json:"timeScale,omitempty"`
	// Backdate ages a frozen timestamp by the schedule time that has passed since it was first sent.
	Backdate *bool `json:"backdate,omitempty"`
	// URLChangeDelay is the schedule time before a URL that was changed through the provider's API applies.
	URLChangeDelay *Duration `json:"urlChangeDelay,omitempty"`
}

// PaymentPlan is the life of each payment that is created through the provider's API, unless
// its amount is a magic one. With no steps, it is settled after a second.
type PaymentPlan struct {
	Steps []Step `json:"steps"`
}

// Step is one event of a PaymentPlan. The Event "pending" sends nothing.
type Step struct {
	Event   string `json:"event"`
	Variant string `json:"variant,omitempty"`
	// After counts from the step before.
	After Duration `json:"after,omitempty"`
}

// Script is the script of the sandbox's failing receiver, such as "500,timeout,200".
type Script struct {
	Script string `json:"script"`
}
