package load

import (
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Limit names what held paydrill back, when the receiver could have taken more.
type Limit string

// The limits.
const (
	LimitCPU     Limit = "cpu"     // it used nearly all the cores that it may
	LimitSending Limit = "sending" // events waited on it, to be signed or for its turn on a core
	LimitSockets Limit = "sockets" // it ran out of ports or file descriptors
)

const (
	// tardy is a delay in sending that is more than a timer's inexactness.
	tardy = 10 * time.Millisecond
	// mostCPU is the share of its cores at which a sender cannot go faster.
	mostCPU = 0.85
	// leastJudged is how long a stage must last, in seconds, for the system's CPU clock to mean anything.
	leastJudged = 0.2
)

// blame divides the time of the events that could have left sooner between paydrill and the receiver.
type blame struct {
	// waited counts the events that found every connection busy, and tardy those that left late for any cause.
	waited, tardy   int64
	ours, theirs    time.Duration
	socketsRunShort bool
}

func (b *blame) add(r result, exchange wire.Exchange) {
	if r.free-r.due > tardy {
		b.waited++
	}
	if r.flatOut || r.sent-r.due > tardy {
		b.tardy++
	}
	if r.flatOut || r.done-r.due > tardy { // a slow answer counts too, since it holds the next events up
		b.ours, b.theirs = b.ours+r.sent-max(r.free, r.due), b.theirs+r.done-r.sent
	}
	if exchange.Failure == wire.Unreachable {
		b.socketsRunShort = b.socketsRunShort ||
			strings.Contains(exchange.Error, syscall.EMFILE.Error()) || strings.Contains(exchange.Error, syscall.EADDRNOTAVAIL.Error())
	}
}

func (t *tally) limit(f Figures) Limit {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	heldBack := shareOf(t.blame.tardy, t.sent) > 0.01
	switch {
	case t.blame.socketsRunShort:
		return LimitSockets
	case heldBack && t.blame.ours > t.blame.theirs:
		return LimitSending
	case heldBack && f.CPU >= mostCPU && f.Seconds >= leastJudged:
		return LimitCPU
	}
	return ""
}

// cpuMeter returns a function that says what share of its cores the process has used since.
func cpuMeter() func() Share {
	before, started := cpuTime(), time.Now()
	return func() Share {
		return Share(rounded(min(1, (cpuTime()-before).Seconds()/time.Since(started).Seconds()/float64(runtime.GOMAXPROCS(0))), 2))
	}
}
