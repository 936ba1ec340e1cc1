// Package outbox stores a provider's events and delivers each at least once, on its schedule.
//
// One goroutine writes. It commits whatever has queued up as one transaction, and then hands the
// events that are due to each rail's own senders, whose results queue up in turn.
package outbox

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/database"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrClosed is the answer to anything asked after Close.
var ErrClosed = lang.Errorf("the sandbox is closed")

// Options configure an Outbox.
type Options struct {
	Provider *dialect.Provider
	// Dir is the data folder; "" keeps everything in memory.
	Dir     string
	Sending sender.Options
	// HTTPSOnly refuses each delivery to any other scheme.
	HTTPSOnly bool
	// Keys returns the keys that sign on a rail. With none, events go out unsigned.
	Keys func(rail string) ([]dialect.Key, error)
	// OnAttempt is called once an attempt is stored, by the goroutine that writes. It must not block.
	OnAttempt func(dialect.StoredEvent, dialect.Attempt)
}

// Settings are what may change while an Outbox runs.
type Settings struct {
	// Webhooks is by rail. The events of a rail with no URL stay pending.
	Webhooks map[string]dialect.Webhook
	Faults   Faults
	// Backdate ages a frozen timestamp by the schedule time since the first attempt.
	Backdate bool
}

// Outbox is safe for concurrent use. It delivers nothing before its first Configure.
type Outbox struct {
	options   Options
	db        *database.DB
	prepared  *statements
	sender    *sender.Sender
	redactors *redactors
	clock     clock
	settings  atomic.Pointer[Settings]
	changes   signal
	// trouble is why the writer is stuck, if it is.
	trouble atomic.Pointer[error]
	// held maps an event's id to a channel that closes when it may be sent.
	held sync.Map

	jobs      chan *job
	wake      chan struct{}
	advancing chan struct{}
	open      context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup

	// These belong to the goroutine that writes.
	lanes      map[string]*lane
	unsaved    []*job
	sending    context.Context
	endSending context.CancelFunc
}

// Open opens the store, with whatever an earlier run left in it.
func Open(options Options) (*Outbox, error) {
	o := &Outbox{
		options: options, redactors: newRedactors(), lanes: map[string]*lane{},
		jobs: make(chan *job, maxBatch), wake: make(chan struct{}, 1), advancing: make(chan struct{}, 1),
	}
	o.settings.Store(&Settings{})
	options.Sending.IdleConnections = 2 * laneSenders
	var err error
	if o.sender, err = sender.New(options.Sending); err != nil {
		return nil, err
	}
	files, _ := fs.Sub(migrations, "migrations") // the name is valid
	if o.db, err = database.Open(context.Background(), options.Dir, "sandbox", files); err != nil {
		return nil, err
	}
	o.open, o.stop = context.WithCancel(context.Background())
	o.sending, o.endSending = context.WithCancel(o.open)
	if o.prepared, err = prepare(o.db.Writer); err == nil {
		err = o.loadClock()
	}
	if err == nil {
		err = o.recoverInFlight()
	}
	if err != nil {
		o.stop()
		return nil, errors.Join(o.db.Explain(err), o.db.Close())
	}
	o.running.Go(o.run)
	return o, nil
}

// Configure replaces the settings. The Outbox keeps their map, so do not change it afterwards.
func (o *Outbox) Configure(settings Settings) {
	o.settings.Store(&settings)
	select {
	case o.wake <- struct{}{}:
	default:
	}
	o.Touch()
}

// Vet says why a host is not an allowed destination, or does not resolve.
func (o *Outbox) Vet(ctx context.Context, host string) error {
	_, err := o.sender.Vet(ctx, host)
	return err
}

// Trouble says why results cannot be stored just now, as when the disk is full. It is usually nil.
func (o *Outbox) Trouble() error {
	if err := o.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Close cuts off the attempts in flight, which a later run makes again, and closes the store.
func (o *Outbox) Close() error {
	o.stop()
	o.running.Wait()
	o.sender.Close()
	return o.db.Close()
}

func (o *Outbox) run() {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	for {
		var batch []*job
		select {
		case first := <-o.jobs:
			batch = append(batch, first)
		case <-o.wake:
		case <-alarm.C:
		case <-o.open.Done():
			// Saves the clock and the last outcomes. If that fails, those events are only delivered again.
			_ = o.commit(o.gather([]*job{{apply: func(*tx) error { return nil }, done: func(error) {}}}))
			return
		}
		trouble := o.commit(o.gather(batch))
		sleep := time.Second
		if trouble == nil {
			sleep, trouble = o.dispatch()
		}
		if trouble = o.db.Explain(trouble); trouble != nil {
			o.trouble.Store(&trouble)
			o.Touch()
		} else if o.trouble.Swap(nil) != nil {
			o.Touch()
		}
		alarm.Reset(sleep)
	}
}
