package harness

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
)

// bookkeeper gathers one change to the books, with its events, to be stored whole or not at all.
// It may add any number of payments, but change only one that is stored, which stays locked until unlock.
type bookkeeper struct {
	*Sandbox
	ctx    context.Context
	staged outbox.Batch
	locked *sync.Mutex
}

// paymentLocks keep two changes to one payment apart, so that two refunds cannot both take the same money.
type paymentLocks [256]sync.Mutex

// keepBooks stores what change makes.
func (s *Sandbox) keepBooks(ctx context.Context, change func(*bookkeeper) error) error {
	k := &bookkeeper{Sandbox: s, ctx: ctx}
	defer k.unlock()
	if err := change(k); err != nil {
		return err
	}
	return s.outbox.Store(ctx, k.staged)
}

func noPayment(id string) error {
	return dialect.NoSuch("payment", id)
}

func (k *bookkeeper) add(payment books.Payment) *ledger.Ledger {
	payment.Facts, payment.CreatedAt = nil, cmp.Or(payment.CreatedAt, time.Now())
	l := &ledger.Ledger{Payment: payment}
	k.staged.Payments = append(k.staged.Payments, l)
	return l
}

// find returns a payment to change, by any of its ids, or nil.
func (k *bookkeeper) find(anyID string) (*ledger.Ledger, error) {
	staged := func(id string) int {
		return slices.IndexFunc(k.staged.Payments, func(l *ledger.Ledger) bool {
			return l.Payment.ID == id || slices.Contains(k.provider.GivenIDs(l.Payment), id)
		})
	}
	if at := staged(anyID); at >= 0 {
		return k.staged.Payments[at], nil
	}
	id, err := k.lock(anyID)
	if err != nil {
		return nil, err
	}
	if at := staged(id); at >= 0 {
		return k.staged.Payments[at], nil
	}
	l, err := k.outbox.Ledger(k.ctx, id)
	if l != nil {
		k.staged.Payments = append(k.staged.Payments, l)
	}
	return l, err
}

// lock returns the payment's own id. It asks again under the lock, since another change may just have made the payment.
func (k *bookkeeper) lock(anyID string) (string, error) {
	for lockedID := ""; ; {
		id, err := k.outbox.PaymentID(k.ctx, anyID)
		lock := &k.locks[crc32.ChecksumIEEE([]byte(id))%uint32(len(k.locks))]
		if err != nil || id == lockedID || lock == k.locked {
			return id, err
		}
		k.unlock()
		lock.Lock()
		k.locked, lockedID = lock, id
	}
}

func (k *bookkeeper) unlock() {
	if k.locked != nil {
		k.locked.Unlock()
		k.locked = nil
	}
}

// moment is no later than the time that the events will be stored with, so a lookup is never behind them.
func (k *bookkeeper) moment(after time.Duration) time.Time {
	return k.outbox.Now().Add(after).Truncate(time.Microsecond)
}

func (k *bookkeeper) tell(l *ledger.Ledger, h dialect.Happening, after time.Duration) (dialect.Telling, error) {
	telling, err := l.Tell(k.provider, h, k.moment(after))
	for _, message := range telling.Messages {
		k.staged.Events = append(k.staged.Events, outbox.Draft{Message: message, Rail: l.Rail, After: after})
	}
	return telling, invalid(err)
}

// chooseRail keeps a payment on its rail, unless another is named.
func (k *bookkeeper) chooseRail(l *ledger.Ledger, event dialect.Event, named string) error {
	if named = cmp.Or(named, l.Rail); named == "" && len(event.Rails) > 0 {
		named = event.Rails[0]
	}
	rail, err := k.provider.Rail(named)
	if err == nil && len(event.Rails) > 0 && !slices.Contains(event.Rails, rail) {
		return dialect.Invalid("the %s rail has no %s; it is sent only on: %s", rail, event.Name, strings.Join(event.Rails, ", "))
	}
	l.Rail = rail
	return invalid(err)
}
