package reference

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Receiver is a merchant's application. Its routes:
//
//	POST /webhook        takes the provider's events
//	GET  /probe/{id}     {"state","effects","balance"} of the order, by its reference or a payment's id; or 404
//	POST /prepare/{id}   creates a pending payment and its order
//	GET  /return/{id}    looks the payment up and books it if it is paid, where the provider has a lookup
//	POST /fault          breaks the database
//	POST /recover        mends it
//	POST /crash          kills the app and starts it again
type Receiver struct {
	cfg      Config
	provider provider
	routes   *http.ServeMux
	store    *store
	api      *api
	keys     *keyring

	process       atomic.Pointer[process]
	badSignatures atomic.Int64
	globalLock    chan struct{}
	busyWorkers   chan struct{}

	life     context.Context // ends at Close
	end      context.CancelFunc
	spawning sync.Mutex // keeps a new goroutine from slipping past Close
	running  sync.WaitGroup
}

// New returns a receiver, which the caller must close.
func New(cfg Config) (*Receiver, error) {
	p, err := findProvider(cfg.Provider)
	if err != nil {
		return nil, err
	}
	cfg = cfg.withDefaults(p)
	if err := cfg.validate(p); err != nil {
		return nil, err
	}
	r := &Receiver{
		cfg: cfg, provider: p, routes: http.NewServeMux(), store: newStore(cfg, p.payouts), api: newAPI(cfg.APIBase),
		globalLock: make(chan struct{}, 1), busyWorkers: make(chan struct{}, cfg.Style.Workers),
	}
	r.keys = &keyring{cfg: cfg, api: r.api}
	r.life, r.end = context.WithCancel(context.Background())
	r.boot()

	r.routes.HandleFunc("POST /webhook", r.mortal(r.webhook))
	r.routes.HandleFunc("GET /webhook", r.mortal(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) }))
	r.routes.HandleFunc("POST /crash", func(http.ResponseWriter, *http.Request) { r.Crash() })
	r.routes.HandleFunc("GET /probe/{id}", r.probe)
	if !cfg.Style.Wallet {
		r.routes.HandleFunc("POST /prepare/{id}", r.prepare)
	}
	if p.lookupPath != "" {
		r.routes.HandleFunc("GET /return/{id}", r.welcomeBack)
	}
	r.routes.HandleFunc("POST /fault", func(http.ResponseWriter, *http.Request) { r.BreakDatabase(true) })
	r.routes.HandleFunc("POST /recover", func(http.ResponseWriter, *http.Request) { r.BreakDatabase(false) })
	return r, nil
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) { r.routes.ServeHTTP(w, req) }

// SetAPIBase points the receiver at the provider's API, for callers that learn its port late.
func (r *Receiver) SetAPIBase(url string) { r.api.base.Store(&url) }

// BreakDatabase makes every write fail, or with false mends that.
func (r *Receiver) BreakDatabase(broken bool) { r.store.broken.Store(broken) }

// Close stops Serve, drops unfinished work and waits for the workers to leave.
func (r *Receiver) Close() {
	r.spawning.Lock()
	r.end()
	r.spawning.Unlock()
	r.running.Wait()
	r.api.client.CloseIdleConnections()
}

// spawn runs the job in the background, unless the receiver is closed.
func (r *Receiver) spawn(job func()) {
	r.spawning.Lock()
	defer r.spawning.Unlock()
	if r.life.Err() == nil {
		r.running.Go(job)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only when the caller has gone
}

// pause reports whether the whole time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
