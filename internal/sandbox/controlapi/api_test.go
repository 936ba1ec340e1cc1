package controlapi_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/browserguard"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type note struct {
	Title string         `json:"title"`
	Extra map[string]any `json:"extra,omitempty"`
	Reply *struct {
		Count int `json:"count"`
	} `json:"reply"`
}

type rig struct {
	*WithT
	server *httptest.Server
}

// start serves on loopback. The guard is told that it listens on listensOn, if that is given.
func start(t *testing.T, token string, listensOn net.IP) rig {
	api := controlapi.New(controlapi.Options{Title: "notes", Token: token},
		controlapi.Accept("POST /_control/notes", "Add", func(_ *http.Request, in note) (note, error) { return in, nil }).WithStatus(http.StatusCreated),
		controlapi.Reply("GET /_control/notes", "List", func(r *http.Request) (int, error) { return controlapi.Int(r, "limit", 5, 1, 9) }).
			WithQuery(controlapi.Param{Name: "limit", Type: "integer"}, controlapi.Param{Name: "order", Choices: []string{"oldest", "newest"}}),
		controlapi.Reply("DELETE /_control/notes/{id}", "Forget", func(r *http.Request) (none controlapi.NoContent, err error) {
			if r.PathValue("id") == "stuck" {
				err = errors.New("it is stuck")
			}
			return none, err
		}),
	)
	rest := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	server := httptest.NewUnstartedServer(controlapi.Beside(api, browserguard.Handler(rest)))
	if listensOn != nil {
		server.Config.BaseContext = func(net.Listener) context.Context {
			return controlapi.WithListener(context.Background(), &net.TCPAddr{IP: listensOn})
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return rig{NewWithT(t), server}
}

// answer demands a status. Headers are written "Name: value".
func (r rig) answer(status int, route, body string, headers ...string) gjson.Result {
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, r.server.URL+path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := r.server.Client().Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.Expect(response.StatusCode, err).To(Equal(status), "%s %q answered %s", route, headers, text)
	if status >= 400 && status != http.StatusTeapot {
		r.Expect(response.Header.Get("Content-Type")).To(Equal("application/problem+json"))
	}
	return gjson.ParseBytes(text)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	r := start(t, "", nil)
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"POST /_control/notes", `{"title":}`, 400, "at byte 10"},
		{"POST /_control/notes", `{"title":"a"`, 400, "ends early"},
		{"POST /_control/notes", `{}{}`, 400, "send one object"},
		{"POST /_control/notes", `[]`, 400, "must be a JSON object"},
		{"POST /_control/notes", `{"titel":"a"}`, 400, "did you mean title?"},
		{"POST /_control/notes", `{"reply":{"count":"1"}}`, 400, `"reply.count" must be a JSON integer`},
		{"POST /_control/notes", `{"extra":{"a":` + strings.Repeat("[", 20_000), 400, "max depth"},
		{"POST /_control/notes", strings.Repeat(" ", controlapi.MaxBody+1), 413, "1 MiB"},
		{"GET /_control/notes?limit=10", "", 400, "1 to 9"},
		{"GET /_control/notes?limt=1", "", 400, "did you mean limit?"},
		{"GET /_control/notes?order=new", "", 400, "oldest"},
		{"GET /_control/notes?limit=%zz", "", 400, "query cannot be read"},
		{"GET /_control/health?a=1", "", 400, "no query parameter"},
		{"PUT /_control/notes", "", 405, "GET or POST"},
		{"GET /_control/note", "", 404, "did you mean /_control/notes?"},
		{"DELETE /_control/notes/stuck", "", 500, "it is stuck"},
	} {
		r.Expect(r.answer(c.status, c.route, c.body).Get("detail").Str).To(ContainSubstring(c.says))
	}
}

func TestABodyMayHaveABOMAndKeepsItsDigits(t *testing.T) {
	r := start(t, "", nil)
	r.Expect(r.answer(201, "POST /_control/notes", "\ufeff{\"extra\":{\"n\":9007199254740993.10}}\r\n").Get("extra.n").Raw).To(Equal("9007199254740993.10"))
	r.answer(201, "POST /_control/notes", "")
	r.answer(204, "DELETE /_control/notes/1", "")
	r.answer(418, "GET /_controller", "")
}

func TestAPageFromAnotherSiteIsRefusedEverywhere(t *testing.T) {
	r := start(t, "", nil)
	for route, allowed := range map[string]int{"GET /_control/health": 200, "POST /_control/notes": 201, "POST /hook": 418} {
		for _, header := range []string{"Origin: https://other.test", "Origin: null", "Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
			r.answer(403, route, "", header)
		}
		r.answer(allowed, route, "", "Origin: "+r.server.URL)
		r.answer(allowed, route, "", "Sec-Fetch-Site: none")
	}
	link := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}
	r.answer(200, "GET /_control/notes", "", link...)
	r.answer(403, "POST /_control/notes", "", link...)
}

func TestOnLoopbackOnlyItsOwnNamesAreAnswered(t *testing.T) {
	r := start(t, "", nil)
	for host, status := range map[string]int{
		"localhost:4780": 200, "LOCALHOST.": 200, "app.localhost": 200, "[::1]:4780": 200, "127.0.0.2": 200,
		"other.test": 403, "localhost.other.test": 403, "127.0.0.1.other.test": 403, "notlocalhost": 403,
	} {
		r.answer(status, "GET /_control/notes", "", "Host: "+host)
		r.answer(418, "POST /hook", "", "Host: "+host)
	}
}

func TestOffLoopbackEveryRouteButHealthNeedsTheToken(t *testing.T) {
	r := start(t, "t0ken", net.IPv4zero)
	r.answer(200, "GET /_control/health", "", "Host: sandbox")
	r.answer(200, "GET /_control/notes", "", "Host: sandbox", "Authorization: bearer t0ken")
	for _, route := range []string{"GET /_control/notes", "GET /_control/openapi.json", "GET /_control/none"} {
		for _, given := range []string{"", "Bearer", "Bearer t0ke", "Basic t0ken", "t0ken"} {
			r.Expect(r.answer(401, route, "", "Authorization: "+given).Raw).NotTo(ContainSubstring("t0ken"))
		}
	}
	start(t, "", net.IPv4zero).answer(403, "GET /_control/notes", "")
}

func TestTheOpenAPIDocumentDescribesWhatIsAnswered(t *testing.T) {
	r := start(t, "", nil)
	paths := r.answer(200, "GET /_control/openapi.json", "").Get("paths")
	r.Expect(paths.Get("@keys").Value()).To(ConsistOf("/_control/health", "/_control/openapi.json", "/_control/notes", "/_control/notes/{id}"))
	r.Expect(paths.Map()["/_control/notes/{id}"].Get("delete.parameters.0.[name,in]").Raw).To(Equal(`["id","path"]`))
	r.Expect(paths.Get("/_control/notes.get.parameters.1.schema.enum").Raw).To(Equal(`["oldest","newest"]`))

	compiler := jsonschema.NewCompiler()
	r.Expect(compiler.AddResource("note.json", paths.Get("/_control/notes.post.responses.201.content.application/json.schema").Value())).To(Succeed())
	schema := compiler.MustCompile("note.json")
	for _, body := range []string{`{}`, `{"reply":{"count":1},"extra":{"a":[1]}}`} {
		r.Expect(schema.Validate(r.answer(201, "POST /_control/notes", body).Value())).To(Succeed())
	}
	r.Expect(schema.Validate(map[string]any{"title": 1, "reply": nil})).NotTo(Succeed())
}
