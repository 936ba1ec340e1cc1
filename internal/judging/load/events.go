package load

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	// mostAhead is how many events may be made before the clock starts: about 100 MB of them.
	mostAhead = 100_000
	// aheadTime bounds the making of events ahead, when not all of a stage's can be.
	aheadTime = 30 * time.Second
	preparers = 8
)

// event is a signed settlement of a new payment. Where a settlement has several events, it is the main one.
type event struct {
	payment  *delivery.Payment
	request  wire.Request
	signedAt time.Time
}

// source makes events. It keeps nothing of them, so that memory does not grow with a run.
type source struct {
	*judge.Session
	settlement dialect.Happening
}

func newSource(session *judge.Session) (*source, error) {
	provider := session.Provider
	settlement, err := delivery.Plainly(provider, books.Settled, provider.UsualKind())
	if err != nil {
		return nil, lang.Errorf("load sends settlements, and %w", err)
	}
	settlement.Alone, settlement.EveryEdit = !settlement.Event.Muted, session.Edits
	s := &source{Session: session, settlement: settlement}
	if provider.API.Lookup != nil && s.API != nil {
		s.API.AnswerStrangers(func(id string) dialect.Entry {
			payment := provider.NewPayment(id, settlement.Event.Kind, s.Currencies[0]).After(books.Settled)
			return dialect.Entry{Payment: payment, Record: provider.RecordAfter(provider.Compose(settlement.Event, settlement.Variant, dialect.Details{Payment: payment}))}
		})
	}
	return s, nil
}

func (s *source) make(ctx context.Context, now time.Time) (event, error) {
	payment, settlement := s.Propose(delivery.Wanted{}), s.settlement
	settlement.At = now
	var message dialect.Message
	if s.Prepare == nil {
		telling, err := s.Provider.Tell(payment.Payment, settlement)
		if err != nil {
			return event{}, err
		}
		payment.Payment, message = telling.Lead.Payment, telling.Messages[telling.Main]
	} else if err := s.Place(ctx, payment); err != nil {
		return event{}, err
	} else if fact, err := s.Happen(payment, settlement); err != nil {
		return event{}, err
	} else {
		message = fact.Main.Message
	}
	request, err := s.Signed(message, 1, now)
	return event{payment, request, now}, err
}

// refresh signs an event again if it has waited for half of the provider's window.
func (s *source) refresh(e event, now time.Time) (_ event, err error) {
	scheme := s.Provider.Scheme
	if window := scheme.Timestamp.Window; window > 0 && !s.NoKey && now.Sub(e.signedAt) > window/2 {
		e.request, err = scheme.Sign(e.request, now, s.Key)
	}
	return e, err
}

// slow reports whether making an event takes longer than a receiver needs to answer it.
func (s *source) slow() bool {
	algorithm := s.Provider.Scheme.Algorithm
	return s.Prepare != nil || algorithm == dialect.RSASHA256 || algorithm == dialect.RSASHA512
}

// ahead makes slow events before the clock starts. A flat-out stage with no count gets as many as
// can be made in its own duration, and its schedule is cut down to those.
func (s *source) ahead(ctx context.Context, plan *schedule, watch watcher) ([]event, error) {
	if !s.slow() {
		return nil, nil
	}
	open := plan.flat() && plan.events == mostEvents
	if s.Prepare != nil && !open && plan.events > mostAhead {
		return nil, lang.Errorf("with --prepare-url or --prepare-cmd a run has at most %d events, not %d", mostAhead, plan.events)
	}
	wanted, limit, workers := min(plan.events, mostAhead), mostDuration, runtime.GOMAXPROCS(0)
	if open {
		limit = min(plan.duration, aheadTime)
	} else if plan.events > mostAhead {
		limit = aheadTime
	}
	doing := lang.T("signing ahead")
	if s.Prepare != nil {
		workers, doing = preparers, lang.T("preparing payments")
	}

	var mutex sync.Mutex
	var stock []event
	var claimed atomic.Int64
	started := time.Now()
	defer watch(func() (float64, lang.Text) {
		made := min(claimed.Load(), wanted)
		return max(float64(made)/float64(wanted), time.Since(started).Seconds()/limit.Seconds()), lang.Join(": ", doing, lang.Raw(fmt.Sprint(made)))
	})()
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for ctx.Err() == nil && claimed.Add(1) <= wanted {
				e, err := s.make(ctx, time.Now())
				if err != nil {
					return err
				}
				mutex.Lock()
				stock = append(stock, e)
				mutex.Unlock()
				if time.Since(started) > limit {
					break
				}
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, lang.Errorf("%s", s.Quote(lang.OfError(err).In(s.Language)))
	}
	if open {
		plan.events = int64(len(stock))
	}
	return stock, nil
}
