package sink_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/sink"
)

func receiver(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestForwardingPassesOnTheBytesAndTheQuery(t *testing.T) {
	behind, body := start(t, sink.Options{}), gzipped("{}")
	for suffix, want := range map[string]string{"": "/in/a%2Fb?data.id=7", "/hook": "/hook?data.id=7", "/hook?shop=1": "/hook?shop=1&data.id=7"} {
		r := start(t, sink.Options{Forward: behind.server.URL + suffix})
		r.send("PUT /in/a%2Fb?data.id=7", body, "Content-Encoding: gzip", "x_sign: 1")
		got := behind.last()
		r.Expect([]string{got.Method, got.URL, string(got.Body), got.Headers.Get("x_sign"), got.Headers.Get("Content-Encoding")}).
			To(Equal([]string{"PUT", behind.server.URL + want, body, "1", "gzip"}))
	}
}

func TestTheReceiversAnswerIsRecordedAndPassedBackUnfollowed(t *testing.T) {
	url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Location", "/login")
		w.WriteHeader(http.StatusFound)
		_, _ = io.WriteString(w, "saw "+password+" "+r.Header.Get("X-Api-Key"))
	})
	r := start(t, sink.Options{
		Forward: strings.Replace(url, "://", "://shop:hunter22@", 1),
		Sending: sender.Options{Headers: wire.Header{"X-Api-Key": {"key-1234"}}},
	})
	got := r.send("POST /", "{}")
	r.Expect([]any{got.Status, got.Header.Get("Location"), got.Body}).To(Equal([]any{302, "/login", "saw hunter22 key-1234"}))
	r.Expect(r.last()).To(And(HaveField("Status", 302), HaveField("Forwarded.Response.Body", []byte("saw REDACTED REDACTED"))))
	r.Expect(string(must(json.Marshal(r.last())))).NotTo(Or(ContainSubstring("hunter22"), ContainSubstring("key-1234")))
}

func TestAReceiverThatHangsUpGivesA502AndTheRequestIsKept(t *testing.T) {
	r := start(t, sink.Options{Forward: receiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })})
	r.Expect(r.send("POST /", "kept").Status).To(Equal(502))
	r.Expect(r.last()).To(And(HaveField("Body", []byte("kept")), HaveField("Forwarded.Failure", wire.Dropped)))
}

func TestARequestThatComesBackIsNotForwardedAgain(t *testing.T) {
	loop := httptest.NewUnstartedServer(nil)
	defer loop.Close()
	r := start(t, sink.Options{Forward: "http://" + loop.Listener.Addr().String()})
	loop.Config.Handler = r.sink
	loop.Start()
	r.Expect(r.send("POST /", "{}").Status).To(Equal(http.StatusLoopDetected))
	r.Expect(r.sink.List(sink.Query{}).Total).To(Equal(2))
}

// The resolver and the dialer are fakes, so nothing is sent even if the guard is broken.
func TestARemoteReceiverIsRefusedAtTheStart(t *testing.T) {
	fake := sender.Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.9")}, nil
		},
		Dial: func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, net.ErrClosed },
	}
	NewWithT(t).Expect(sink.New(sink.Options{Forward: "https://app.test", Sending: fake})).Error().To(MatchError(ContainSubstring("--allow-remote")))
}
