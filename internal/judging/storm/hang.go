package storm

import (
	"context"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// watchForHang returns an error as soon as the receiver answers nothing at all for as long as the
// provider waits, since each of the storm's requests would wait that long in turn. It returns nil when ctx ends.
func (s *Storm) watchForHang(ctx context.Context) error {
	deadline, hung := s.Provider.Delivery.Deadline, false
	control := judge.Check{Run: func(t *judge.Trial) {
		// The order is not placed, since a prepare step may hang too, and a refusal is an answer.
		request := t.Sign(t.Plain(t.Propose(delivery.Wanted{}), books.Settled).Main.Message)
		hung = t.Post(ctx, request, deadline, sender.Pause{}).Failure == wire.Timeout && t.Silence() > deadline
	}}
	for !hung {
		if delivery.Sleep(ctx, 100*time.Millisecond) != nil {
			return nil //nolint:nilerr // the storm is over, which is no hang
		}
		if s.Silence() > deadline/2 {
			_, _ = s.Try(ctx, control) // the storm itself meets any fault in the set-up
		}
	}
	return lang.Errorf("the receiver stopped answering partway: no request got an answer in %s, not even a plain event; look in its log for a deadlock or a full pool, or lower --concurrency", deadline)
}
