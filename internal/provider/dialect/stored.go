package dialect

import (
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Status is where an event stands.
type Status string

// The statuses.
const (
	Waiting   Status = "pending"
	Published Status = "published"
	Dead      Status = "dead"
)

// Statuses lists every Status.
func Statuses() []string { return []string{string(Waiting), string(Published), string(Dead)} }

// StoredEvent is a Message as its provider keeps it. Its times are schedule time.
type StoredEvent struct {
	Message
	Rail      string
	Status    Status
	CreatedAt time.Time
	// NextAttemptAt is set while it is pending, and FinishedAt once it is published or dead.
	NextAttemptAt time.Time
	FinishedAt    time.Time
	// Fault names the fault that held its first attempt back, if one did.
	Fault        string
	AttemptCount int
	// LastStatus and LastError say how the latest attempt ended.
	LastStatus int
	LastError  string
	// Attempts is filled in only where it is asked for.
	Attempts []Attempt
}

// Attempt is one delivery of an event.
type Attempt struct {
	Number int
	// At is when it began, in schedule time.
	At time.Time
	OK bool
	// Copy marks the second sending of an attempt, by the duplicate fault. It decides nothing.
	Copy bool
	// Lost marks an attempt that the drop fault kept from being sent.
	Lost     bool
	Exchange wire.Exchange
}

// EventQuery picks a page of events, newest first.
type EventQuery struct {
	Status Status
	Type   string
	// Cursor is the id of the event that the page follows.
	Cursor string
	Limit  int
}
