package storm

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	markers        = 3
	leastPatience  = 100 * time.Millisecond
	leastRetries   = 3
	firstRetryWait = 10 * time.Millisecond
	lastRetryWait  = time.Second
)

// stage plays scripts against the receiver. Its methods belong on the Trial's goroutine; those of
// payment, which run side by side, use only the Session.
type stage struct {
	*judge.Trial
	model model
	plain dialect.Happening
	// lag is how long the receiver took over a marker event when it was idle.
	lag        time.Duration
	rotatedKey func() (dialect.Key, error)
	rotatedAt  time.Time
	// keyTaken says that the receiver has accepted an event under the rotated key.
	keyTaken atomic.Bool
}

func newStage(t *judge.Trial) *stage {
	s := &stage{Trial: t, plain: t.Plainly(t.Propose(delivery.Wanted{}), books.Settled)}
	s.rotatedKey = sync.OnceValues(func() (dialect.Key, error) {
		key, err := t.NextKey()
		if err == nil {
			t.API.Publish(key)
			s.rotatedAt = time.Now()
		}
		return key, err
	})
	started := time.Now()
	t.Quiesce()
	s.lag = min(time.Since(started), t.Settle)
	return s
}

// briskly is a patience that suits a guess: a verdict always waits for --settle.
func (s *stage) briskly() time.Duration { return min(max(s.lag, leastPatience), s.Settle) }

// play plays each script on a new payment, width of them at a time, and returns when the receiver
// agrees with the model, or has made no move towards it for as long as patience.
func (s *stage) play(scripts []script, width int, patience time.Duration) []*payment {
	payments := make([]*payment, len(scripts))
	for i, script := range scripts {
		payments[i] = s.cast(script)
	}
	s.each(payments, width, func(ctx context.Context, p *payment) error { return p.play(ctx) })
	s.retryUntilAcknowledged(payments, width, patience)

	// The first watch lets a backlog drain. The marker then brings out effects that should not be.
	moved := s.watch(payments, time.Now(), patience)
	s.QuiesceInsisting(markers)
	s.relearn()
	s.watch(payments, moved, patience)
	return payments
}

func (s *stage) cast(script script) *payment {
	p := &payment{script: script, Payment: s.PaymentOf(script.kind), stage: s, events: map[books.Outcome]*event{}}
	for _, step := range script.steps {
		if step.action == other {
			p.others = append(p.others, s.Payment())
		}
	}
	return p
}

func (s *stage) each(payments []*payment, width int, work func(context.Context, *payment) error) {
	group, ctx := errgroup.WithContext(s.Context)
	group.SetLimit(width)
	for _, p := range payments {
		group.Go(func() error { return work(ctx, p) })
	}
	s.Abort(group.Wait())
	s.Abort(s.Context.Err())
}

// retryUntilAcknowledged gives up only when nothing has been taken for as long as patience, and
// the receiver has had its time to pick up a rotated key.
func (s *stage) retryUntilAcknowledged(payments []*payment, width int, patience time.Duration) {
	taken, pause := time.Now(), firstRetryWait
	for round := 1; ; round++ {
		payments = slices.DeleteFunc(slices.Clone(payments), func(p *payment) bool { return len(p.owed()) == 0 })
		if len(payments) == 0 {
			return
		}
		deadline := taken.Add(patience)
		if refreshed := s.rotatedAt.Add(s.KeyRefreshWait); refreshed.After(deadline) && slices.ContainsFunc(payments, s.mayAwaitKey) {
			deadline = refreshed
		}
		s.Sleep(min(pause, max(time.Until(deadline), firstRetryWait)))
		last := round >= leastRetries && time.Now().After(deadline)
		var progress atomic.Bool
		s.each(payments, width, func(ctx context.Context, p *payment) error {
			some, err := p.retryOwed(ctx)
			progress.CompareAndSwap(false, some)
			return err
		})
		if progress.Load() {
			taken = time.Now()
		} else if last {
			return
		}
		pause = min(2*pause, lastRetryWait)
	}
}

// mayAwaitKey reports whether a refusal may only mean that the rotated key is not known yet. Each
// process of a receiver may have its own cache, so one that knows it does not speak for all.
func (s *stage) mayAwaitKey(p *payment) bool {
	unverified := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}
	return slices.ContainsFunc(p.owed(), func(e *event) bool {
		return e.newKey && (!s.keyTaken.Load() || slices.Contains(unverified, e.answer.Status()))
	})
}

// watch reads every payment, and then those that still differ from the model, until none does or
// none has moved for as long as patience. It returns when one last moved.
func (s *stage) watch(payments []*payment, moved time.Time, patience time.Duration) time.Time {
	for started := time.Now(); ; {
		late := time.Since(moved) >= patience // noted first, so that the last look is after the limit
		var waiting []*payment
		for _, p := range payments {
			reading := s.Read(p.Payment)
			if !reading.Same(p.reading) {
				moved, late = time.Now(), false
			}
			p.reading = reading
			if s.model.judge(p).mayPass() {
				waiting = append(waiting, p)
			}
		}
		if payments = waiting; len(payments) == 0 || late {
			return moved
		}
		s.Sleep(min(max(time.Since(started)/4, 5*time.Millisecond), 250*time.Millisecond))
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func (s *stage) alone(payment *delivery.Payment, event dialect.Event, variant dialect.Variant) dialect.Message {
	fact, err := s.Engine.Happen(payment, dialect.Happening{Event: event, Variant: variant, Alone: true})
	if err != nil { // only an edit can fail, and the opening check has tried those
		return dialect.Message{}
	}
	return fact.Main.Message
}
