// Package rehearsal is a correct receiver for any provider, to stand where the user's would.
// It shares the provider's signing code, so it proves nothing about signing: package reference does.
package rehearsal

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const maxBody = 1 << 20

// Config describes a Receiver.
type Config struct {
	Provider *dialect.Provider
	// Keys returns the keys that are valid now. With none, unsigned events are taken.
	Keys func() []dialect.Key
	// APIBase returns where the provider's API is. If it is nil or returns "", nothing is looked up.
	APIBase func() string
}

// Receiver verifies, dedupes, answers, and then applies each event. Its states are the outcomes' names,
// each movement of money counts one effect, and its balance is in minor units.
type Receiver struct {
	config  Config
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	client  *http.Client
	reader  func() reader

	mutex  sync.Mutex
	seen   map[string]bool
	ledger ledger
}

// New makes a Receiver. Close it when its server has stopped.
func New(config Config) *Receiver {
	ctx, stop := context.WithCancel(context.Background())
	return &Receiver{
		config: config, ctx: ctx, stop: stop, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		seen: map[string]bool{}, ledger: ledger{payments: map[string]*entry{}, byReference: map[string][]*entry{}},
		reader: sync.OnceValue(func() reader { return newReader(config.Provider) }),
	}
}

// Close stops the background work.
func (r *Receiver) Close() {
	r.stop()
	r.workers.Wait()
}

// Probe is a probe.Func.
func (r *Receiver) Probe(_ context.Context, payment probe.Payment) (probe.Reading, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.ledger.read(payment), nil
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, incoming.Body, maxBody))
	if err != nil {
		http.Error(w, "the body could not be read", http.StatusBadRequest)
		return
	}
	request := wire.Request{Method: incoming.Method, URL: incoming.RequestURI, Headers: wire.Header(incoming.Header), Body: body}
	if reason := r.objection(request); reason != "" {
		http.Error(w, reason, http.StatusUnauthorized)
		return
	}
	provider := r.config.Provider
	// Where the lookup decides, a notice that was seen before may still lead to news.
	lookupDecides := provider.API.Lookup != nil && provider.API.Lookup.Wins && !provider.Scheme.Signed.Uses("body")
	if content := r.reader().Read(body); content.Event.Name != "" && (lookupDecides || r.firstSight(provider.Rules.DedupeKey.From(request))) {
		content.Outcome = content.Event.Outcome
		if provider.API.Lookup == nil || r.config.APIBase == nil || r.config.APIBase() == "" {
			r.apply(content)
		} else {
			r.workers.Go(func() { r.confirm(content) })
		}
	}
	if success := provider.Delivery.Success; len(success) > 0 {
		w.WriteHeader(success[0])
	}
}

func (r *Receiver) objection(request wire.Request) string {
	scheme, keys := r.config.Provider.Scheme, r.config.Keys()
	if len(keys) == 0 {
		return ""
	}
	if !slices.ContainsFunc(keys, func(key dialect.Key) bool {
		return (scheme.KeyID.IsZero() || scheme.KeyID.First(request) == key.ID) && scheme.Verify(request, key)
	}) {
		return "the signature is missing or wrong"
	}
	if stamp := scheme.Timestamp; stamp.Window > 0 {
		if signed, err := stamp.Parse(stamp.Place.First(request)); err != nil || !stamp.Fresh(signed, time.Now()) {
			return "the timestamp is stale"
		}
	}
	return ""
}

func (r *Receiver) firstSight(key string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	first := !r.seen[key]
	r.seen[key] = true
	return first
}

// confirm reads the payment back until the provider answers.
func (r *Receiver) confirm(content dialect.Content) {
	provider := r.config.Provider
	address := r.config.APIBase() + strings.Replace(provider.API.Lookup.Path, "{id}", url.PathEscape(content.PaymentID), 1)
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		status, reply := r.get(address)
		if status == http.StatusOK {
			r.apply(r.reader().withLookup(content, reply))
		}
		if status != 0 && status < 500 {
			return
		}
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (r *Receiver) apply(content dialect.Content) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ledger.book(content)
}

func (r *Receiver) get(address string) (int, []byte) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, address, nil)
	if err != nil {
		return http.StatusBadRequest, nil
	}
	request.Header.Set("x-api-key", "sk_test_standin")
	response, err := r.client.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return 0, nil
	}
	return response.StatusCode, reply
}
