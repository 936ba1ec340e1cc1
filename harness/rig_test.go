package harness_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
)

const secret = "whsec_test"

// Every test closes its sandboxes, so this shows that Close leaves nothing running.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a served sandbox whose clock moves only when it is advanced.
type rig struct {
	*WithT
	tb      testing.TB
	sandbox *harness.Sandbox
	client  *control.Client
	url     string
}

func named(tb testing.TB, name string) *providers.Provider {
	tb.Helper()
	provider, err := providers.Named(name)
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	return provider
}

func start(tb testing.TB, provider string, config harness.Config) *rig {
	tb.Helper()
	if config.Provider == nil {
		config.Provider = named(tb, provider)
	}
	if config.Options.TimeScale == nil {
		config.Options.TimeScale = new(0.0)
	}
	sandbox, err := harness.New(config)
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(sandbox.Handler())
	tb.Cleanup(func() {
		NewWithT(tb).Expect(sandbox.Close()).To(Succeed())
		server.Close()
	})
	return &rig{NewWithT(tb), tb, sandbox, &control.Client{BaseURL: server.URL, Token: config.ControlToken, HTTP: server.Client()}, server.URL}
}

// must is the result of a call that may not fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) ok(err error) {
	r.tb.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

// to sends every rail's events to a path of the sandbox itself.
func (r *rig) to(path string) *rig {
	r.ok(r.client.SetDestination(r.tb.Context(), control.Destination{URL: r.url + path}))
	return r
}

func (r *rig) failing(script string) *rig {
	r.ok(r.client.SetScript(r.tb.Context(), script))
	return r.to(harness.FailingReceiverPath)
}

func (r *rig) emit(emit control.Emit) string {
	return must(r.client.Emit(r.tb.Context(), emit))[0].ID
}

func (r *rig) advance(by time.Duration) {
	r.tb.Helper()
	r.ok(r.client.Advance(r.tb.Context(), by))
}

// settled returns an event once nothing is in flight.
func (r *rig) settled(id string) control.Event {
	r.advance(0)
	return must(r.client.Event(r.tb.Context(), id))
}

// call makes a request with a test key. Headers come as name, value, name, value.
func (r *rig) call(route, body string, headers ...string) (int, gjson.Result) {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(r.tb.Context(), method, r.url+path, strings.NewReader(body)))
	request.Header.Set("x-api-key", "sk_test_1")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response := must(r.client.HTTP.Do(request))
	defer response.Body.Close()
	return response.StatusCode, gjson.ParseBytes(must(io.ReadAll(response.Body)))
}

// answer is call for a request that has to get a status.
func (r *rig) answer(status int, route, body string, headers ...string) gjson.Result {
	r.tb.Helper()
	got, reply := r.call(route, body, headers...)
	r.Expect(got).To(Equal(status), "%s answered %s", route, reply.Raw)
	return reply
}

func receiver(tb testing.TB, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	tb.Cleanup(server.Close)
	return server.URL
}

var settledEvent = control.Emit{Event: "settled"}
