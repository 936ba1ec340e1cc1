package apis_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
)

// rig is a served sandbox whose clock moves only when it is advanced.
type rig struct {
	*WithT
	t       *testing.T
	sandbox *harness.Sandbox
	client  *control.Client
	url     string
}

func start(t *testing.T, name string) *rig {
	return startWith(t, harness.Config{Provider: must(providers.Named(name))})
}

func startWith(t *testing.T, config harness.Config) *rig {
	config.Options.TimeScale = new(0.0)
	sandbox := must(harness.New(config))
	server := httptest.NewServer(sandbox.Handler())
	t.Cleanup(func() {
		NewWithT(t).Expect(sandbox.Close()).To(Succeed())
		server.Close()
	})
	return &rig{NewWithT(t), t, sandbox, &control.Client{BaseURL: server.URL}, server.URL}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// call makes a request, to a path or a whole URL, and follows no redirect. Headers come as name, value, name, value.
func (r *rig) call(route, body string, headers ...string) (*http.Response, string) {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.url+strings.TrimPrefix(path, r.url), strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := must(http.DefaultTransport.RoundTrip(request))
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

// answer is call for a request that has to get a status, and JSON.
func (r *rig) answer(status int, route, body string, headers ...string) gjson.Result {
	r.t.Helper()
	response, reply := r.call(route, body, headers...)
	r.Expect(response.StatusCode).To(Equal(status), "%s answered %s", route, reply)
	r.Expect(gjson.Valid(reply)).To(BeTrue(), reply)
	return gjson.Parse(reply)
}

// choose presses a button of a pay page, and returns where the payer is sent.
func (r *rig) choose(page, outcome string) string {
	r.t.Helper()
	response, body := r.call("POST "+page, "outcome="+outcome)
	r.Expect(response.StatusCode).To(Equal(http.StatusSeeOther), body)
	return response.Header.Get("Location")
}

// told lists the events of a payment, which is named by any of its ids.
func (r *rig) told(id string) (names []string) {
	for _, event := range must(r.client.Payment(r.t.Context(), id)).Events {
		names = append(names, event.Type)
	}
	return names
}
