package cli

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// serverLog prints a line for each request without ever keeping one waiting on the terminal.
type serverLog struct {
	language lang.Language
	lines    chan string
	skipped  atomic.Int64
	stopped  chan struct{}
	done     chan struct{}
}

// A serverLog prints at most serverLogBurst lines each serverLogPeriod, and counts the rest.
const (
	serverLogBurst  = 50
	serverLogPeriod = 100 * time.Millisecond
)

func startServerLog(cmd *cobra.Command) *serverLog {
	out := cmd.ErrOrStderr()
	log := &serverLog{language: languageOf(cmd), lines: make(chan string, serverLogBurst), stopped: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(log.done)
		for stopping := false; !stopping; {
			var text string
			select {
			case text = <-log.lines:
			case <-log.stopped:
				stopping = true
			}
			for range len(log.lines) {
				text += <-log.lines
			}
			if skipped := log.skipped.Swap(0); skipped > 0 {
				text += lang.T("… and %d more", skipped).In(log.language) + "\n"
			}
			fmt.Fprint(out, text)
			select {
			case <-time.After(serverLogPeriod):
			case <-log.stopped:
			}
		}
	}()
	return log
}

// add makes the line only if there is room for it. It is safe for concurrent use.
func (l *serverLog) add(line func() lang.Text) {
	if len(l.lines) < cap(l.lines) {
		select {
		case l.lines <- redact.Printable(line().In(l.language)) + "\n":
			return
		default:
		}
	}
	l.skipped.Add(1)
}

// stop does not wait long for a pipe that nobody reads.
func (l *serverLog) stop() {
	close(l.stopped)
	select {
	case <-l.done:
	case <-time.After(3 * serverLogPeriod):
	}
}
