// Package reports holds the result of a run, and writes it in each form that people and CI read.
package reports

import (
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Schema is the version of a report's JSON.
const Schema = 1

// Verdict sums up a run.
type Verdict string

// The verdicts.
const (
	VerdictPass    Verdict = "pass"
	VerdictPartial Verdict = "partial" // nothing failed, but something was unobserved or skipped
	VerdictFail    Verdict = "fail"
)

// Status is the result of one check.
type Status string

// The statuses.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"       // a MUST was broken
	Warn       Status = "warn"       // a SHOULD was broken
	Unobserved Status = "unobserved" // it could not be seen; never counted as a pass
	Skip       Status = "skip"
	Waived     Status = "waived"
)

// Level is how hard a check's rule is.
type Level string

// The levels.
const (
	Must   Level = "must"
	Should Level = "should"
)

// Report is the result of a run. Its text is in Lang, and holds no secret.
type Report struct {
	Schema int `json:"schema"`
	// Command is what made it: check, run or storm.
	Command    string    `json:"command"`
	Version    string    `json:"version"`
	Provider   string    `json:"provider"`
	Target     string    `json:"target"`
	Verdict    Verdict   `json:"verdict"`
	Seed       int64     `json:"seed"`
	Lang       string    `json:"lang"`
	StartedAt  time.Time `json:"startedAt"`
	DurationMs int64     `json:"durationMs"`
	// Error says why the run stopped early: an interrupt, or a broken probe.
	Error string `json:"error,omitempty"`
	// Rerun is the command that runs all of it again.
	Rerun  string   `json:"rerun,omitempty"`
	Checks []Check  `json:"checks"`
	Notes  []string `json:"notes,omitempty"`
	// Learned says what the run took from the receiver: its word for paid, and its balance's sign and unit.
	Learned []string `json:"learned,omitempty"`
	// Caveats go with the verdict: what was not judged, and what had to be assumed.
	Caveats []string `json:"caveats,omitempty"`
	// ReviewByHand lists what cannot be seen from outside.
	ReviewByHand []string `json:"reviewByHand,omitempty"`
	// PaymentIDs lists every payment that the run used, so that they can be cleaned up.
	PaymentIDs []string `json:"paymentIds,omitempty"`
	// Name is the target's name in the settings file.
	Name string `json:"name,omitempty"`
	// Strict and RequireObserved say that a warning, or a partial verdict, fails the run too.
	Strict          bool `json:"strict,omitempty"`
	RequireObserved bool `json:"requireObserved,omitempty"`
	// WaiverProblems lists the waivers that are expired, unknown or no longer needed. Any fails the run.
	WaiverProblems []string `json:"waiverProblems,omitempty"`
}

// Check is the result of one check.
type Check struct {
	// ID is area/name.
	ID     string `json:"id"`
	Level  Level  `json:"level"`
	Status Status `json:"status"`
	Title  string `json:"title"`
	// Rule is what the provider asks.
	Rule string `json:"rule"`
	// Sent says what the check sends.
	Sent     string `json:"sent,omitempty"`
	Expected string `json:"expected,omitempty"`
	Got      string `json:"got,omitempty"`
	// Statement compares the sums, where the finding is about one.
	Statement *Statement `json:"statement,omitempty"`
	// Finding says what is wrong, or why the check was unobserved or skipped.
	Finding string `json:"finding"`
	// Cause is the same in checks that a test has shown to fail for one reason.
	Cause string `json:"cause,omitempty"`
	// Fix says how to mend it, or which flag would show it.
	Fix string `json:"fix"`
	// Story lists the events and the probe's readings in order, for a finding that has several steps.
	Story      []string        `json:"story,omitempty"`
	Rerun      string          `json:"rerun,omitempty"`
	DurationMs int64           `json:"durationMs"`
	Exchanges  []wire.Exchange `json:"exchanges"`
	// Waiver is what excuses a check whose status is Waived.
	Waiver *Waiver `json:"waiver,omitempty"`
}

// Statement sets what the app booked for an order beside what the provider moved. Its sums are
// decimal numbers in the currency's major unit, and Difference is Booked less Moved.
type Statement struct {
	Currency   string `json:"currency"`
	Moved      string `json:"moved"`
	Booked     string `json:"booked"`
	Difference string `json:"difference"`
}

// Area returns the part of the id before the slash.
func (c Check) Area() string {
	area, _, _ := strings.Cut(c.ID, "/")
	return area
}

// Count returns how many checks have a status.
func (r *Report) Count(status Status) int {
	count := 0
	for _, check := range r.Checks {
		if check.Status == status {
			count++
		}
	}
	return count
}

// Conclude sets Verdict from the checks.
func (r *Report) Conclude() {
	switch {
	case r.Count(Fail) > 0 || len(r.WaiverProblems) > 0:
		r.Verdict = VerdictFail
	case r.Count(Unobserved)+r.Count(Skip) > 0 || r.Error != "":
		r.Verdict = VerdictPartial
	default:
		r.Verdict = VerdictPass
	}
}

// AtFault reports whether the receiver fails the run: by the verdict, by Strict or by RequireObserved.
func (r *Report) AtFault() bool {
	return r.Verdict == VerdictFail || r.Strict && r.Count(Warn) > 0 || r.RequireObserved && r.Verdict == VerdictPartial
}
