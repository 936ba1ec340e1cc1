package delivery

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	// restartTime is how long the receiver may take to go down, and then to answer again.
	restartTime = time.Minute
	// afterword is how long a kill may follow its command's end, and that end the receiver's first answer.
	afterword = 2 * time.Second
	// reachTime is how long an event gets to reach a write that is held back.
	reachTime = 250 * time.Millisecond
	// streamWidth is how many events are under way at once when the receiver is killed among them.
	streamWidth = 8
)

// aim is what the last crash showed, by which the next one is timed.
type aim struct {
	// kill is how long the restart took to bring the receiver down, and pace the time between two answers.
	kill, pace time.Duration
}

// Restart kills the receiver, and returns once it answers again. down, which may be nil, is called as soon as it is seen to be gone.
func (e *Engine) Restart(ctx context.Context, down func()) error {
	return e.restart(ctx, nil, down)
}

// restart also takes the closing of cut as a sign that the receiver is gone, since a supervisor may keep its port open.
func (e *Engine) restart(ctx context.Context, cut <-chan struct{}, down func()) error {
	started, ended := time.Now(), make(chan error, 1)
	go func() { ended <- e.options.Restart(ctx) }()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	gone, limit := e.watchForOutage(watching), time.NewTimer(restartTime)
	defer limit.Stop()
	for isDown := false; !isDown; {
		select {
		case <-gone:
			isDown = true
		case <-cut:
			isDown = true
		case err := <-ended:
			if ended = nil; err != nil {
				return lang.Errorf("restarting the receiver failed: %w", err)
			}
			limit.Reset(afterword)
		case <-limit.C:
			return ErrNeverDown
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	e.mutex.Lock()
	e.aim.kill = time.Since(started)
	e.mutex.Unlock()
	if stop(); down != nil {
		down()
	}
	return e.awaitReturn(ctx, ended)
}

// ErrNeverDown says that a restart left the receiver answering, so that it showed nothing.
var ErrNeverDown = lang.Errorf("the receiver never stopped answering during its restart, so no crash was tested; %s must kill the process that listens, as kill -9 does, and not reload it", option.Restart)

func (e *Engine) answers(ctx context.Context) (up, down bool) {
	exchange := e.sender.Send(ctx, wire.Request{Method: http.MethodGet, URL: e.options.URL}, time.Second)
	return exchange.Response != nil && !fromGateway(exchange), showsOutage(exchange) && ctx.Err() == nil
}

func showsOutage(exchange wire.Exchange) bool {
	return exchange.Failure == wire.Unreachable || exchange.Failure == wire.Dropped || exchange.Status() == http.StatusBadGateway || exchange.Status() == http.StatusServiceUnavailable
}

func (e *Engine) watchForOutage(ctx context.Context) <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		for ok := true; ok; ok = Sleep(ctx, 4*time.Millisecond) == nil {
			if _, down := e.answers(ctx); down {
				close(gone)
				return
			}
		}
	}()
	return gone
}

// awaitReturn waits for the receiver to answer, and a little for the restart to end, unless ended is nil.
// A command that runs the receiver itself never ends.
func (e *Engine) awaitReturn(ctx context.Context, ended <-chan error) error {
	var failure error
	up := false
	_, err := Poll(ctx, restartTime, 0, func() bool {
		select {
		case failure = <-ended:
			ended = nil
		default:
			up, _ = e.answers(ctx)
		}
		return up || failure != nil
	})
	if up && ended != nil {
		select {
		case failure = <-ended:
		case <-time.After(afterword):
		}
	}
	switch {
	case err != nil:
		return err
	case failure != nil:
		return lang.Errorf("restarting the receiver failed: %w", failure)
	case !up:
		return lang.Errorf("the receiver did not answer again within %s of being killed; %s, or a supervisor, must start it", restartTime, option.Restart)
	}
	return nil
}

// attempts returns the next attempt at each of the facts' events.
func (s *Story) attempts(facts ...*Fact) (events []*Event, sendings []Sending, err error) {
	for _, fact := range facts {
		for _, event := range fact.Events {
			sending, err := s.Next(event)
			if err != nil {
				return nil, nil, err
			}
			events, sendings = append(events, event), append(sendings, sending)
		}
	}
	return events, sendings, nil
}

func (e *Engine) once(ctx context.Context, sending Sending) wire.Exchange {
	return e.Post(ctx, sending.Request, e.Patience(), sender.Pause{})
}

// CrashAmong streams the facts' events, and kills the receiver when about half have been answered.
// It reports whether the kill fell among them. Those that it cut off, or that came after, are owed.
func (s *Story) CrashAmong(ctx context.Context, facts ...*Fact) (hit bool, err error) {
	e := s.engine
	events, sendings, err := s.attempts(facts...)
	if err != nil {
		return false, err
	}
	e.mutex.Lock()
	aim := e.aim
	e.mutex.Unlock()
	// The restart begins this many answers into the stream. One that is slow to kill begins before it.
	trigger := len(events) / 2
	if aim.pace > 0 {
		trigger -= int(aim.kill / aim.pace)
	}
	cut, restarted := make(chan struct{}), make(chan error, 1)
	restart := sync.OnceFunc(func() { go func() { restarted <- e.restart(ctx, cut, nil) }() })
	noteCut := sync.OnceFunc(func() { close(cut) })
	if trigger <= 0 {
		restart()
		_ = Sleep(ctx, time.Duration(-trigger)*aim.pace) // the restart reports an interruption
	}

	answers, started := make([]wire.Exchange, len(events)), time.Now()
	var next, accepted, lastAccepted atomic.Int64
	var senders sync.WaitGroup
	for range streamWidth {
		senders.Go(func() {
			for at := int(next.Add(1)) - 1; at < len(events); at = int(next.Add(1)) - 1 {
				if at-streamWidth >= trigger-1 {
					restart()
				}
				switch answers[at] = e.once(ctx, sendings[at]); {
				case e.Accepted(answers[at]):
					accepted.Add(1)
					lastAccepted.Store(int64(time.Since(started)))
				case answers[at].Response == nil && showsOutage(answers[at]):
					noteCut()
				}
			}
		})
	}
	senders.Wait()
	restart()
	for at, event := range events {
		s.Note(event, answers[at])
	}
	count := int(accepted.Load())
	if count > 0 {
		e.mutex.Lock()
		e.aim.pace = time.Duration(lastAccepted.Load()) / time.Duration(count)
		e.mutex.Unlock()
	}
	s.Tell(lang.T("Sent %d events, and killed the receiver meanwhile: it acknowledged %d", len(events), count))
	return count > 0 && slices.ContainsFunc(answers, showsOutage), <-restarted
}

// CrashHeld sends a fact while writes are held back, and kills the receiver before they can go on.
// With onlyAcknowledged, a receiver whose answer waits for those writes is left alone.
func (s *Story) CrashHeld(ctx context.Context, hold Hold, fact *Fact, onlyAcknowledged bool) error {
	e := s.engine
	events, sendings, err := s.attempts(fact)
	if err != nil {
		return err
	}
	e.mutex.Lock()
	lead := e.aim.kill - writeHold
	e.mutex.Unlock()
	gone, restarted := make(chan struct{}), make(chan error, 1)
	restart := sync.OnceFunc(func() { go func() { restarted <- e.Restart(ctx, func() { close(gone) }) }() })
	if lead > 0 { // the hold would be over before so slow a kill
		restart()
		_ = Sleep(ctx, lead) // the restart reports an interruption
	}
	release, err := hold(ctx)
	if err != nil {
		return lang.Errorf("holding the receiver's writes back failed: %w", err)
	}
	release = sync.OnceFunc(release)
	defer release()

	answers, answered := make([]wire.Exchange, len(events)), make(chan struct{})
	go func() {
		defer close(answered)
		for at, sending := range sendings {
			answers[at] = e.once(ctx, sending)
		}
	}()
	_ = Sleep(ctx, reachTime) // the restart reports an interruption
	kills := lead > 0 || !onlyAcknowledged
	select {
	case <-answered:
		kills = kills || slices.ContainsFunc(answers, e.Accepted)
	default:
	}
	if kills {
		restart()
		select {
		case <-gone: // the new process must not meet the hold
			release()
			err = <-restarted
		case err = <-restarted:
		}
	}
	release()
	<-answered
	for at, event := range events {
		s.Note(event, answers[at])
		s.Keep(sendings[at].Label, answers[at])
	}
	if kills {
		s.Tell(lang.T("Held its writes back meanwhile, and killed it before they could go on"))
	}
	return err
}
