package explain

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Schema is the version of an Explanation's JSON.
const Schema = 1

// Explanation is what a capture shows. Its text is in Lang, and holds no secret.
type Explanation struct {
	Schema   int           `json:"schema"`
	Lang     lang.Language `json:"lang"`
	Form     capture.Form  `json:"form"`
	Requests []Request     `json:"requests"`
	// Events holds each delivery history: a provider's dump, or several requests for one event.
	Events []History `json:"events,omitempty"`
	// Ticket is there when the capture has more than one delivery, or no body at all.
	Ticket *Ticket `json:"ticket,omitempty"`
	// Notes are about the files as a whole.
	Notes []string `json:"notes,omitempty"`
	// Ignored counts the requests with a body that are not webhooks.
	Ignored int `json:"ignored,omitempty"`
	// Reply is for the customer. It leaves out the payload, and so every personal field.
	Reply string `json:"reply"`
}

// AtFault reports whether any signature is invalid or absent.
func (e *Explanation) AtFault() bool { return slices.ContainsFunc(e.Requests, Request.failed) }

// Unjudged reports whether all that the capture holds is requests that could not be read well enough.
func (e *Explanation) Unjudged() bool {
	return len(e.Requests) > 0 && !e.Ticket.troubled() && !slices.ContainsFunc(e.Requests, func(r Request) bool { return r.Signature != Unreadable })
}

// Signature is the verdict on a request's signature.
type Signature string

// The verdicts on a signature.
const (
	Valid      Signature = "valid" // perhaps only once damage to the paste is undone
	Invalid    Signature = "invalid"
	Unsigned   Signature = "absent"
	Unverified Signature = "unverified" // no key was given
	Unreadable Signature = "unreadable" // the copy has lost something that a verdict needs
)

// Freshness is the verdict on a request's timestamp, at the moment that it arrived.
type Freshness string

// The verdicts on a timestamp.
const (
	Fresh     Freshness = "fresh"
	Stale     Freshness = "stale"
	Unstamped Freshness = "absent"
	Undated   Freshness = "unknown"
)

// Fault says where the trouble lies.
type Fault string

// The places where trouble lies.
const (
	NoFault       Fault = "none"
	ReceiverFault Fault = "receiver"
	KeyFault      Fault = "key"    // the secret or the JWKS that was given
	PasteFault    Fault = "paste"  // the copy is not good enough to judge
	SenderFault   Fault = "sender" // it was not signed as the provider signs
	ProviderFault Fault = "provider"
	UnknownFault  Fault = "unknown"
)

// Request is the explanation of one webhook.
type Request struct {
	// Number counts the capture's webhooks from 1.
	Number    int       `json:"number"`
	Provider  string    `json:"provider"`
	Signature Signature `json:"signature"`
	Freshness Freshness `json:"freshness"`
	// Cause is what was shown to be behind a mismatch, or "". CauseIDs names its parts for scripts.
	Cause    string   `json:"cause"`
	CauseIDs []string `json:"causeIds,omitempty"`
	Fault    Fault    `json:"fault"`
	Finding  string   `json:"finding"`
	Fix      string   `json:"fix,omitempty"`
	// Timing gives the reason for Freshness.
	Timing string   `json:"timing"`
	Notes  []string `json:"notes,omitempty"`

	Subject
	Method     string    `json:"method"`
	URL        string    `json:"url,omitempty"`
	KeyID      string    `json:"keyId,omitempty"`
	SignedAt   time.Time `json:"signedAt,omitzero"`
	ReceivedAt time.Time `json:"receivedAt,omitzero"`
	// Status is the receiver's answer, where the capture has it.
	Status int `json:"status,omitempty"`
	// Recipe says what the provider signs, and how.
	Recipe string `json:"recipe"`
	// File and Line say where the body is, and Reading how the request was pieced together from text.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Reading string `json:"reading,omitempty"`

	// mistake is the receiver's own, where its computed signature proved one.
	mistake string
	// slow says that the answer came after the provider's deadline.
	slow bool
}

func (r Request) failed() bool { return r.Signature == Invalid || r.Signature == Unsigned }

// Subject is what an event is about. A part that the capture does not show is empty.
type Subject struct {
	Event     string `json:"event,omitempty"`
	Outcome   string `json:"outcome,omitempty"`
	Variant   string `json:"variant,omitempty"`
	EventID   string `json:"eventId,omitempty"`
	PaymentID string `json:"paymentId,omitempty"`
}

// History is the explanation of one event's deliveries.
type History struct {
	Provider string `json:"provider"`
	Subject
	// Status is the provider's own word, which only a dump has.
	Status   string    `json:"status,omitempty"`
	Fault    Fault     `json:"fault"`
	Attempts []Attempt `json:"attempts"`
	Findings []string  `json:"findings"`
	Fix      string    `json:"fix,omitempty"`
	// RetryCommand redelivers a dead event. It is never run.
	RetryCommand string `json:"retryCommand,omitempty"`
}

// Attempt is one line of a timeline.
type Attempt struct {
	Number int `json:"number"`
	// At is worked out from the provider's schedule when Estimated is set.
	At         time.Time `json:"at,omitzero"`
	Estimated  bool      `json:"estimated,omitempty"`
	Status     int       `json:"status,omitempty"`
	Result     string    `json:"result"`
	Meaning    string    `json:"meaning"`
	Delivered  bool      `json:"delivered"`
	DurationMs int64     `json:"durationMs,omitempty"`
}

// Ticket says what went wrong across many deliveries.
type Ticket struct {
	// Cases has the gravest first. Unless there are few payments, it has only those with a problem.
	Cases   []Case  `json:"cases"`
	AtStake []Stake `json:"atStake,omitempty"`
	// Redeliver holds the commands that would redeliver the lost events. They are never run.
	Redeliver []string `json:"redeliver,omitempty"`
	Summary   []string `json:"summary,omitempty"`

	// unexplained tells of an access log's failures that belong to no case.
	unexplained string
}

func (t *Ticket) troubled() bool { return t != nil && len(t.Cases) > 0 && len(t.Cases[0].Problems) > 0 }

// Case is one payment, one run of retries in an access log, or a change in the receiver as a whole.
type Case struct {
	Provider  string    `json:"provider,omitempty"`
	PaymentID string    `json:"paymentId,omitempty"`
	Problems  []Problem `json:"problems"`
	// Shown is what an access log has for certain, where the problems are only likely.
	Shown    string   `json:"shown,omitempty"`
	Remarks  []string `json:"remarks,omitempty"`
	Fault    Fault    `json:"fault"`
	Fix      string   `json:"fix,omitempty"`
	Timeline []Step   `json:"timeline"`
}

// Problem is one thing that went wrong.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Certain says that the records show the Finding. Otherwise it is the likeliest reading of them.
	Certain bool   `json:"certain"`
	Title   string `json:"title"`
	Finding string `json:"finding"`
	Fix     string `json:"fix,omitempty"`
	Event   string `json:"event,omitempty"`
	EventID string `json:"eventId,omitempty"`
}

// ProblemKind names a Problem for scripts.
type ProblemKind string

// The kinds of problem.
const (
	AllRefused          ProblemKind = "all-refused"
	Overlap             ProblemKind = "overlap"
	RetriedAfterTimeout ProblemKind = "retried-after-timeout"
	AcceptedTwice       ProblemKind = "accepted-twice"
	ArrivedTwice        ProblemKind = "arrived-twice"
	RecordedTwice       ProblemKind = "recorded-twice"
	NeverArrived        ProblemKind = "never-arrived"
	NeverAccepted       ProblemKind = "never-accepted"
	OutOfOrder          ProblemKind = "out-of-order"
	AttemptsMissing     ProblemKind = "attempts-missing"
)

// problemKinds lists the kinds in the order in which they are told.
func problemKinds() []ProblemKind {
	return []ProblemKind{AllRefused, Overlap, RetriedAfterTimeout, AcceptedTwice, ArrivedTwice, RecordedTwice, NeverArrived, NeverAccepted, OutOfOrder, AttemptsMissing}
}

// Step is one line of a payment's timeline. Its Number is 0 if it is not an attempt.
type Step struct {
	Attempt
	// Neutral says that it neither failed nor succeeded, as far as is known.
	Neutral bool   `json:"neutral,omitempty"`
	Event   string `json:"event,omitempty"`
	EventID string `json:"eventId,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Stake is the money in the events that went wrong in one way: "twice" or "lost".
type Stake struct {
	Kind   string `json:"kind"`
	Events int    `json:"events"`
	// Sums has one for each currency, and leaves out the Unpriced events.
	Sums []string `json:"sums"`
	// Written holds the amounts that only a customer's table gives, as it writes them. They are not in Sums.
	Written  []string `json:"written,omitempty"`
	Unpriced int      `json:"unpriced,omitempty"`
	Text     string   `json:"text"`
}
