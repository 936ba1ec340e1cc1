package gotarget

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// leastOutage is long enough to be seen, however fast a handler restarts.
const leastOutage = 50 * time.Millisecond

// outage makes a handler's restart look like a process's: what is under way gets no answer, and
// nothing is taken until the restart is over.
type outage struct {
	mutex sync.Mutex
	life  context.Context
	end   context.CancelFunc
}

func newOutage() *outage {
	o := &outage{}
	o.life, o.end = context.WithCancel(context.Background())
	return o
}

func (o *outage) during(restart func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		o.mutex.Lock()
		o.end()
		o.mutex.Unlock()
		err := restart(ctx)
		time.Sleep(leastOutage)
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.life, o.end = context.WithCancel(context.Background())
		return err
	}
}

func (o *outage) around(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mutex.Lock()
		life := o.life
		o.mutex.Unlock()
		if life.Err() == nil {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			handler.ServeHTTP(w, r.WithContext(ctx))
		}
		if life.Err() != nil {
			panic(http.ErrAbortHandler)
		}
	})
}
