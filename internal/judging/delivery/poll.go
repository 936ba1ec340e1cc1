package delivery

import (
	"context"
	"time"
)

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// Poll asks until done is true, for at most limit, and reports whether it became so. It asks less
// often as time goes by, and where the answer is expected to take long.
func Poll(ctx context.Context, limit, expected time.Duration, done func() bool) (bool, error) {
	started := time.Now()
	for {
		late := time.Since(started) >= limit // noted first, so that the last look is after the limit
		if done() {
			return true, nil
		}
		if late {
			return false, ctx.Err()
		}
		pause := max(min(time.Since(started)/8, 100*time.Millisecond), expected/8, 2*time.Millisecond)
		if err := Sleep(ctx, min(pause, limit-time.Since(started))); err != nil {
			return false, err
		}
	}
}
