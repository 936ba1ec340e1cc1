package sinkapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/sandbox/sinkapi"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/sink"
)

type rig struct {
	*WithT
	*control.Client
}

func start(t *testing.T, options sink.Options) rig {
	recorder, err := sink.New(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(controlapi.Beside(controlapi.New(controlapi.Options{}, sinkapi.Routes(recorder)...), recorder))
	t.Cleanup(func() {
		recorder.Close()
		server.Close()
	})
	return rig{NewWithT(t), &control.Client{BaseURL: server.URL, HTTP: server.Client()}}
}

func (r rig) call(route, body string) gjson.Result {
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, r.BaseURL+path, strings.NewReader(body))
	request.Header["x_sign"] = []string{"1", "2"}
	response, err := r.HTTP.Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return gjson.ParseBytes(text)
}

func TestWaitingAndPaging(t *testing.T) {
	r := start(t, sink.Options{})
	r.Expect(r.call("GET /_control/sink?wait=1ms", "").Raw).To(MatchJSON(`{"total":0,"requests":[],"dropped":0,"timedOut":true}`))
	waited := make(chan sink.Page)
	go func() {
		page, _ := r.SinkRequests(t.Context(), 120, time.Minute)
		waited <- page
	}()
	for range 120 {
		r.call("POST /hook", "\xff")
	}
	r.Expect((<-waited).Requests).To(HaveLen(120))
	r.Expect(r.call("GET /_control/sink", "").Get("[total,requests.#,nextCursor,requests.0.[method,path,headers.X_sign,bodyBase64]]").Raw).
		To(Equal(`[120,100,100,["POST","/hook",["1","2"],"/w=="]]`))
	r.Expect(r.SearchSink(t.Context(), sink.Query{NewestFirst: true, Cursor: 50, Limit: 1}, 0, 0)).To(HaveField("Requests", ConsistOf(HaveField("ID", int64(49)))))
	r.Expect(r.SinkRequest(t.Context(), 7)).To(HaveField("Body", []byte{0xff}))
	r.Expect(r.ClearSink(t.Context())).To(Succeed())
	r.Expect(r.SinkRequest(t.Context(), 7)).Error().To(MatchError(ContainSubstring("dropped or cleared")))
}

func TestBadQueriesNameTheirCause(t *testing.T) {
	r := start(t, sink.Options{})
	for query, says := range map[string]string{
		"?wait=5": "such as 500ms", "?wait=6m": "at most 5m", "?count=-1": "count", "?limit=1001": "1 to 1000", "?cursor=x": "cursor",
		"?after=x": "after", "?signature=vaild": "did you mean valid?", "/har?wait=1s": "unknown query parameter", "/x": `no request "x"`,
	} {
		r.Expect(r.call("GET /_control/sink"+query, "").Get("detail").Str).To(ContainSubstring(says))
	}
}

func TestTheArchiveGivesBackTheExactBodies(t *testing.T) {
	behind := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusUnauthorized) }))
	defer behind.Close()
	r := start(t, sink.Options{MaxRequests: 3, Forward: behind.URL})
	bodies := []string{"{ \"a\":\t\"<año>\u2028\" }\r\n", "\x1f\x8b\x00\xff"}
	for _, body := range append([]string{"dropped"}, bodies...) {
		r.call("POST /hook?a=%C3%B1", body)
	}
	r.call("POST /other", "filtered out")
	archive, err := r.SinkHAR(t.Context(), sink.Query{Path: "/hook"})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(gjson.GetBytes(archive, "log.[version,comment,entries.0.[request.queryString,response.status,response.content.text]]").Raw).
		To(MatchJSON(`["1.2","The sink had dropped 1 older requests.",[[{"name":"a","value":"ñ"}],401,"no\n"]]`))

	captured, err := capture.Read(archive)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(captured.Requests).To(HaveLen(2))
	for i, request := range captured.Requests {
		r.Expect([]any{string(request.Body), request.Headers.Values("x_sign")}).To(Equal([]any{bodies[i], []string{"1", "2"}}))
	}
}
