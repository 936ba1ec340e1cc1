package delivery

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	// gatherTime is how long a race waits for all to connect: some servers take one connection at a time.
	gatherTime = 500 * time.Millisecond
	// Writes and lookups are held this long after the start, for every runner to reach them.
	writeHold  = 400 * time.Millisecond
	lookupHold = 25 * time.Millisecond
)

// Race is requests about one payment that reach the receiver at the same instant.
type Race struct {
	PaymentID string
	Sendings  []Sending
	// Rival, if set, runs beside them, as a payer's browser does. It starts HeadStart before them.
	Rival     func(context.Context) error
	HeadStart time.Duration

	// hold replaces the Engine's, if set.
	hold *Hold
}

// Run holds the last byte of each request until all are connected. It then holds back the payment's lookups
// and, if it can, the receiver's writes, so that each passes the app's "seen it?" test before any is done.
func (e *Engine) Run(ctx context.Context, race Race) ([]wire.Exchange, error) {
	ctx, finished := context.WithCancel(ctx)
	defer finished()
	hold := *cmp.Or(race.hold, &e.options.Hold)
	var waiting atomic.Int64
	connected, start := make(chan struct{}), make(chan struct{})
	atTheLine := func(ctx context.Context) error {
		if waiting.Add(1) == int64(len(race.Sendings)) {
			close(connected)
		}
		select {
		case <-start:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	for i, sending := range race.Sendings {
		race.Sendings[i].Pause = sender.Pause{After: len(sending.Request.Body) - 1, Until: atTheLine}
	}
	var starter, rival sync.WaitGroup
	var holdErr, rivalErr error
	rival.Add(1)
	starter.Go(func() {
		select {
		case <-connected:
		case <-time.After(gatherTime):
		case <-ctx.Done():
		}
		holdErr = e.holding(ctx, hold, race.PaymentID, func() {
			go func() {
				defer rival.Done()
				if race.Rival != nil {
					rivalErr = race.Rival(ctx)
				}
			}()
			time.Sleep(race.HeadStart)
			close(start)
		})
	})
	exchanges, err := e.SendAll(ctx, race.Sendings...)
	rival.Wait()
	if hold == nil { // a worker may come to its writes after the answers
		finished()
	}
	starter.Wait()
	return exchanges, errors.Join(err, holdErr, rivalErr)
}

// holding calls start, even if the writes cannot be held, and returns when all is released.
func (e *Engine) holding(ctx context.Context, hold Hold, paymentID string, start func()) (err error) {
	releaseLookups, rest := func() {}, time.Duration(0)
	if hold != nil {
		release, failure := hold(ctx)
		if failure != nil {
			err = lang.Errorf("holding the receiver's writes back failed: %w", failure)
		} else {
			defer release()
			rest = writeHold - lookupHold
		}
	}
	if e.API != nil {
		releaseLookups = e.API.HoldLookups(paymentID)
	}
	start()
	_ = Sleep(ctx, lookupHold) // a race that is over needs no holding
	releaseLookups()
	_ = Sleep(ctx, rest)
	return err
}
