package sender_test

import (
	"bufio"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func post(t *testing.T, options sender.Options, target string) (wire.Exchange, error) {
	via, err := sender.New(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	exchange := via.Send(t.Context(), wire.Request{Method: http.MethodPost, URL: target, Body: []byte("{}")}, 10*time.Second)
	return exchange, via.Undelivered(exchange)
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// offline resolves every name to the given addresses, and notes each dial without making it.
func offline(reach sender.Reach, dialled *[]string, addresses ...string) sender.Options {
	return sender.Options{
		Reach: reach,
		Resolve: func(context.Context, string) (found []netip.Addr, _ error) {
			for _, address := range addresses {
				found = append(found, netip.MustParseAddr(address))
			}
			return found, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			*dialled = append(*dialled, address.String())
			return nil, errors.New("offline")
		},
	}
}

func TestTheGuardDecidesBeforeAnyDial(t *testing.T) {
	for addresses, allowed := range map[string][3]bool{ // Local, Anywhere, Public
		"127.0.0.1": {true, true, false}, "::1": {true, true, false}, "0.0.0.0": {true, true, false},
		"10.1.2.3": {true, true, false}, "fd00::1": {true, true, false}, "::ffff:192.168.0.1": {true, true, false},
		"203.0.113.9": {false, true, true}, "2001:db8::1": {false, true, true}, "100.64.0.1": {false, true, false},
		"169.254.1.1": {}, "fe80::1": {}, "::ffff:169.254.1.1": {}, "224.0.0.1": {},
		"127.0.0.1 203.0.113.9": {false, true, false},
	} {
		for reach, want := range allowed {
			var dialled []string
			exchange, _ := post(t, offline(sender.Reach(reach), &dialled, strings.Fields(addresses)...), "http://shop.test/")
			NewWithT(t).Expect([]bool{len(dialled) > 0, exchange.Failure != wire.Forbidden}).To(HaveEach(want), "%s with reach %d", addresses, reach)
		}
	}
}

func TestAProxyIsNoWayAroundTheGuard(t *testing.T) {
	g := NewWithT(t)
	for reach, want := range map[sender.Reach][]string{sender.Local: nil, sender.Anywhere: {"127.0.0.1:3128"}} {
		var dialled []string
		options := offline(reach, &dialled, "203.0.113.9")
		options.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:3128"})
		_, err := post(t, options, "http://shop.test/")
		g.Expect(err).To(HaveOccurred())
		g.Expect(dialled).To(Equal(want))
	}
}

func TestBothAddressFamiliesAreTriedAndAContainerIsExplained(t *testing.T) {
	var dialled []string
	options := offline(sender.Local, &dialled, "::1", "127.0.0.1")
	options.InContainer = true
	_, err := post(t, options, "http://localhost:3000/")
	g := NewWithT(t)
	g.Expect(dialled).To(Equal([]string{"[::1]:3000", "127.0.0.1:3000"}))
	g.Expect(err).To(MatchError(ContainSubstring("localhost is the container itself")))
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	g := NewWithT(t)
	_, err := post(t, sender.Options{}, server.URL)
	g.Expect(err).To(MatchError(ContainSubstring("--ca-cert")))
	g.Expect(post(t, sender.Options{Insecure: true}, server.URL)).To(HaveField("Status()", 404))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	g.Expect(post(t, sender.Options{CACert: authority}, server.URL)).To(HaveField("Status()", 404))
	plain := strings.Replace(serve(t, http.NotFound).URL, "http:", "https:", 1)
	_, err = post(t, sender.Options{}, plain)
	g.Expect(err).To(MatchError(ContainSubstring("use http://")))
}

func TestNoAnswerCanHoldTheSender(t *testing.T) {
	endless := func(chunk int, pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				if _, err := w.Write(make([]byte, chunk)); err != nil {
					return
				}
				_ = http.NewResponseController(w).Flush()
				time.Sleep(pause)
			}
		}
	}
	g := NewWithT(t)
	g.Expect(post(t, sender.Options{}, serve(t, endless(1<<20, 0)).URL)).To(HaveField("Response", And(HaveField("Truncated", true), HaveField("Body", HaveLen(sender.MaxResponse)))))
	g.Expect(post(t, sender.Options{}, serve(t, endless(1, 20*time.Millisecond)).URL)).To(HaveField("Response.Truncated", true))
	g.Expect(post(t, sender.Options{}, serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).URL)).To(HaveField("Failure", wire.Dropped))
	redirecting := serve(t, http.RedirectHandler("/next", http.StatusTemporaryRedirect).ServeHTTP)
	g.Expect(post(t, sender.Options{}, redirecting.URL)).To(HaveField("Status()", 307))
}

func TestAPauseReachesTheWireAndHeadersKeepTheirCase(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	firstPart := make(chan string, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		reader := bufio.NewReader(conn)
		head, _ := reader.ReadString('|')
		firstPart <- head
		_, _ = reader.ReadString('.')
		_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
	}()
	via, _ := sender.New(sender.Options{})
	var head string
	request := wire.Request{Method: http.MethodPost, URL: "http://" + listener.Addr().String(), Headers: wire.Header{"x-oDd": {"1"}}, Body: []byte("one|two.")}
	exchange := via.SendPaused(t.Context(), request, 10*time.Second, sender.Pause{After: 4, Until: func(context.Context) error { head = <-firstPart; return nil }})
	g.Expect(exchange.Status()).To(Equal(204))
	g.Expect(head).To(And(ContainSubstring("x-oDd: 1\r\n"), ContainSubstring("Content-Length: 8\r\n"), HaveSuffix("\r\n\r\none|")))
}

func TestCurlSendsTheSameBytes(t *testing.T) {
	testenv.Program(t, "curl")
	got := make(chan wire.Request, 1)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- wire.Request{URL: r.RequestURI, Headers: wire.Header{"X-Empty": r.Header["X-Empty"], "X-Odd": r.Header["X-Odd"]}, Body: body}
	})
	for _, body := range []string{`{"a":"it's $HOME ó \u00f3 !"}`, "@/etc/hostname", "-{\r\n\t\"a\": \"100%s\\n\"\x00\xff}\n"} {
		want := wire.Request{URL: "/hook?a=[1]&b", Headers: wire.Header{"X-Empty": {""}, "X-Odd": {"'$(id)'"}}, Body: []byte(body)}
		request := want
		request.Method, request.URL = http.MethodPost, server.URL+want.URL
		output, err := exec.CommandContext(t.Context(), "sh", "-c", sender.Curl(request, "--noproxy", "*")).CombinedOutput()
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
		NewWithT(t).Expect(got).To(Receive(Equal(want)))
	}
}
