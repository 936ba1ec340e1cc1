package load

import (
	"encoding/json"
	"io"
	"math"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/reports"
)

// Report is a report whose checks are the thresholds, with the figures that they judged.
type Report struct {
	*reports.Report
	Connections int   `json:"connections"`
	DeadlineMs  int64 `json:"deadlineMs"`
	// With a Search, the Figures are those of the highest rate held or, if none was, of the last one tried.
	Figures
	Search *Search `json:"search,omitempty"`
	Sample *Sample `json:"sample,omitempty"`
}

// Figures are what one stage measured.
type Figures struct {
	// Rate is the rate asked for; 0 is flat out.
	Rate    float64 `json:"rate"`
	Seconds float64 `json:"seconds"`
	// PerSecond counts accepted events only.
	PerSecond float64 `json:"perSecond"`
	Sent      int64   `json:"sent"`
	Accepted  int64   `json:"accepted"`
	// Unsent counts the events that found no free connection before the run ended. They are Late too.
	Unsent     int64       `json:"unsent"`
	Late       int64       `json:"late"`
	LateShare  Share       `json:"lateShare"`
	ErrorShare Share       `json:"errorShare"`
	Errors     []ErrorKind `json:"errors"`
	// Latency counts from when each event was meant to be sent, and Answer from when it was.
	Latency Spread `json:"latencyMs"`
	Answer  Spread `json:"answerMs"`
	// WaitShare is the share of the sent events that had to wait for a connection.
	WaitShare  Share `json:"waitShare"`
	FellBehind bool  `json:"fellBehind"`
	MadeAhead  int   `json:"madeAhead"`
	// CPU is the share of its cores that paydrill used.
	CPU      Share   `json:"senderCpu"`
	Limit    Limit   `json:"senderLimit,omitempty"`
	Timeline []Point `json:"timeline"`
}

// Spread holds percentiles, in milliseconds.
type Spread struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// ErrorKind counts the events that went wrong in one way.
type ErrorKind struct {
	// Kind is "status", or a wire.Failure.
	Kind   string `json:"kind"`
	Status int    `json:"status,omitempty"`
	Count  int64  `json:"count"`
	// Example is the first such answer or failure, in words.
	Example string `json:"example"`

	first wire.Exchange
}

// Point is a slice of a stage: the latencies of the events that were due in it, and the answers that came in it.
type Point struct {
	At       float64 `json:"at"`
	Seconds  float64 `json:"seconds"`
	Due      int64   `json:"due"`
	P50      float64 `json:"p50Ms"`
	P99      float64 `json:"p99Ms"`
	Max      float64 `json:"maxMs"`
	Accepted int64   `json:"accepted"`
	Errors   int64   `json:"errors"`
}

// WriteJSON writes the report, figures included.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func rounded(value float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(value*scale) / scale
}
