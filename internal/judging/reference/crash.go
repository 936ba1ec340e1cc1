package reference

import (
	"context"
	"net/http"
	"time"
)

// These show only when the process is killed.
const (
	QueuesInMemory   Defect = "queues-in-memory"
	CommitsSeenFirst Defect = "commits-seen-first"
)

const (
	// memoryLag is the least time that QueuesInMemory keeps its work.
	memoryLag = 150 * time.Millisecond
	// commitGap is the time between the two commits of CommitsSeenFirst.
	commitGap = 30 * time.Millisecond
	bootTime  = 40 * time.Millisecond
)

func crashDefects() []defectRow {
	oneEvent := []string{bolivar, rivopay, alibanca} // where a settlement has several, the next makes up for a lost one
	return []defectRow{
		{QueuesInMemory, "answers first and keeps the work in memory, so a crash loses it", oneEvent},
		{CommitsSeenFirst, "commits an event's id before it books, so after a crash between the two the retry is taken for a duplicate", oneEvent},
	}
}

// process is one run of the app, between crashes. Its context ends with it.
type process struct {
	context.Context
	kill context.CancelFunc
}

func (r *Receiver) boot() {
	ctx, kill := context.WithCancel(r.life)
	r.process.Store(&process{ctx, kill})
}

// Crash kills the app and starts it again. Its database is kept, and requests under way get no answer.
func (r *Receiver) Crash() {
	r.process.Load().kill()
	time.Sleep(bootTime)
	r.boot()
}

// mortal drops the connection of a request whose process is killed before it ends. A status alone is not sent until then.
func (r *Receiver) mortal(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		running := r.process.Load()
		if running.Err() == nil {
			serve(w, req.WithContext(context.WithValue(req.Context(), processKey{}, running)))
		}
		if running.Err() != nil && r.life.Err() == nil {
			panic(http.ErrAbortHandler)
		}
	}
}

type processKey struct{}

// waitsItsTurn is the time before an event is booked. It reports false if the work was lost meanwhile.
func (r *Receiver) waitsItsTurn(request context.Context) bool {
	running, isWebhook := request.Value(processKey{}).(*process)
	switch lag := r.cfg.Style.Lag; {
	case isWebhook && r.cfg.has(QueuesInMemory):
		return pause(running, lag)
	case isWebhook && r.cfg.has(CommitsSeenFirst):
		return pause(running, commitGap)
	case lag > 0 && r.cfg.Style.Polls:
		return pause(r.life, time.Until(time.Now().Truncate(lag).Add(lag)))
	case lag > 0 && r.cfg.Style.Workers > 0:
		r.busyWorkers <- struct{}{}
		defer func() { <-r.busyWorkers }()
		return pause(r.life, lag)
	case lag > 0:
		return pause(r.life, lag)
	}
	return true
}
