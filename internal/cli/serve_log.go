package cli

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// serverLog prints a line for each request without ever keeping one waiting on the terminal.
type serverLog struct {
	lines   chan string
	skipped atomic.Int64
	stopped chan struct{}
	done    chan struct{}
}

// A serverLog prints at most serverLogBurst lines each serverLogPeriod, and counts the rest.
const (
	serverLogBurst  = 50
	serverLogPeriod = 100 * time.Millisecond
)

func startServerLog(out io.Writer) *serverLog {
	log := &serverLog{lines: make(chan string, serverLogBurst), stopped: make(chan struct{}), done: make(chan struct{})}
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
				text += fmt.Sprintf("… and %d more\n", skipped)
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
func (l *serverLog) add(line func() string) {
	if len(l.lines) < cap(l.lines) {
		select {
		case l.lines <- line() + "\n":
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
