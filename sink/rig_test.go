package sink_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/paydrill/paydrill/sink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a sink on a socket.
type rig struct {
	*WithT
	sink   *sink.Sink
	server *httptest.Server
}

func start(tb testing.TB, options sink.Options) *rig {
	tb.Helper()
	recorder, err := sink.New(options)
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(recorder)
	tb.Cleanup(func() {
		NewWithT(tb).Expect(recorder.Close()).To(Succeed())
		server.Close()
	})
	return &rig{NewWithT(tb), recorder, server}
}

// must is the result of a call that may not fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type answer struct {
	Status int
	Header http.Header
	Body   string
}

// raw writes a request as it is given, so that no client tidies it, and then stops writing.
func (r *rig) raw(text string) answer {
	conn := must(net.Dial("tcp", r.server.Listener.Addr().String()))
	defer conn.Close()
	_, _ = io.WriteString(conn, text) // a refusal may come before the end
	_ = conn.(*net.TCPConn).CloseWrite()
	response := must(http.ReadResponse(bufio.NewReader(conn), nil))
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// send takes a route such as "POST /hook", and headers as "Name: value".
func (r *rig) send(route, body string, headers ...string) answer {
	headers = append(headers, "Host: sink.test", fmt.Sprint("Content-Length: ", len(body)))
	return r.raw(route + " HTTP/1.1\r\n" + strings.Join(headers, "\r\n") + "\r\n\r\n" + body)
}

func (r *rig) last() sink.Request {
	return r.sink.List(sink.Query{NewestFirst: true, Limit: 1}).Requests[0]
}

func ids(page sink.Page) []int64 {
	list := []int64{}
	for _, request := range page.Requests {
		list = append(list, request.ID)
	}
	return list
}

func gzipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	must(io.WriteString(writer, text))
	writer.Close()
	return packed.String()
}
