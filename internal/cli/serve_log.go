package cli

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/redact"
)

// attemptLog prints attempts without ever keeping a delivery waiting on the terminal.
type attemptLog struct {
	lines   chan string
	skipped atomic.Int64
	done    chan struct{}
}

// An attemptLog prints at most attemptLogBurst lines each attemptLogPeriod, and counts the rest.
const (
	attemptLogBurst  = 50
	attemptLogPeriod = 100 * time.Millisecond
)

func startAttemptLog(out io.Writer) *attemptLog {
	log := &attemptLog{lines: make(chan string, attemptLogBurst), done: make(chan struct{})}
	go func() {
		defer close(log.done)
		for first := range log.lines {
			text := first
			for range len(log.lines) {
				text += <-log.lines
			}
			if skipped := log.skipped.Swap(0); skipped > 0 {
				text += fmt.Sprintf("… and %d more attempts\n", skipped)
			}
			fmt.Fprint(out, text)
			time.Sleep(attemptLogPeriod)
		}
	}()
	return log
}

// add is called by one goroutine, so a free place stays free.
func (l *attemptLog) add(event control.Event, attempt control.Attempt) {
	if len(l.lines) == cap(l.lines) {
		l.skipped.Add(1)
		return
	}
	next := string(event.Status)
	if event.Status == control.Pending {
		next = "next in " + max(0, event.NextAttemptAt.Sub(attempt.At)-attempt.Duration()).Round(time.Second).String()
	}
	l.lines <- fmt.Sprintf("%s  %s %s  attempt %d: %s; %s\n", attempt.StartedAt.Format(time.TimeOnly),
		event.Type, redact.Printable(event.ID), attempt.Number, describeAttempt(attempt), next)
}

// stop does not wait long for a pipe that nobody reads.
func (l *attemptLog) stop() {
	close(l.lines)
	select {
	case <-l.done:
	case <-time.After(3 * attemptLogPeriod):
	}
}
