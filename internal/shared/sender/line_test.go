package sender_test

import (
	"bufio"
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

func lineTo(t *testing.T, options sender.Options, target string) (*sender.Line, func() wire.Exchange) {
	via, err := sender.New(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	line, err := via.NewLine(t.Context(), target)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(line.Close)
	return line, func() wire.Exchange {
		return line.Send(wire.Request{Method: http.MethodPost, URL: target, Body: []byte("{}")}, 10*time.Second)
	}
}

func postOnLine(t *testing.T, options sender.Options, target string) wire.Exchange {
	_, send := lineTo(t, options, target)
	return send()
}

// rawServer gives each request the same bytes, and then closes the connection if told to.
func rawServer(t *testing.T, answer string, closes bool) (target string, connections *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { listener.Close() })
	connections = new(atomic.Int64)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			go func() {
				defer conn.Close()
				for reader, again := bufio.NewReader(conn), true; again; again = !closes {
					request, err := http.ReadRequest(reader)
					if err != nil {
						return
					}
					_, _ = io.Copy(io.Discard, request.Body)
					_, _ = io.WriteString(conn, answer)
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String(), connections
}

func TestALineWritesWhatSendWrites(t *testing.T) {
	g := NewWithT(t)
	got := make(chan []any, 1)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- []any{r.Method, r.Host, r.RequestURI, r.Header, string(body)}
	})
	target := strings.Replace(server.URL, "://", "://ana:p%40ss@", 1) + "/a b/ñ?q=1&r=%2F"
	request := wire.Request{Method: http.MethodPost, URL: target, Body: []byte("{\"a\":\"ó\"}\r\n"), Headers: wire.Header{"x-id": {"1"}, "X-Two": {"a", "b"}}}
	for _, headers := range []wire.Header{nil, {"X-ID": {"2", "3"}, "host": {"shop.test"}, "authorization": {"Bearer t"}, "user-agent": {"u"}, "content-length": {"1"}}} {
		options := sender.Options{Headers: headers, IdleConnections: 1}
		via, _ := sender.New(options)
		g.Expect(via.Send(t.Context(), request, 10*time.Second).Status()).To(Equal(200))
		want := <-got
		line, _ := lineTo(t, options, target)
		g.Expect(line.Send(request, 10*time.Second).Status()).To(Equal(200))
		g.Expect(<-got).To(Equal(want))

		split := request.Clone()
		split.Headers.Set("x-note", "1\r\nX-Admin: yes")
		g.Expect(line.Send(split, 10*time.Second).Error).To(ContainSubstring("line break"))
		g.Expect(got).NotTo(Receive())
	}
}

func TestALineReadsEveryKindOfAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		answer      string
		closes      bool
		status      int
		body        string
		connections int
	}{
		"length":      {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok", false, 200, "ok", 1},
		"chunked":     {"HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n", false, 500, "no", 1},
		"continue":    {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", false, 204, "", 1},
		"close":       {"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", true, 200, "", 3},
		"1.0":         {"HTTP/1.0 200 OK\r\n\r\nok", true, 200, "ok", 3},
		"stray bytes": {"HTTP/1.1 204 No Content\r\n\r\nok", false, 204, "", 3},
		"too long":    {"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n" + strings.Repeat("a", 99999), false, 200, strings.Repeat("a", sender.MaxResponse), 3},
		"not HTTP":    {"-ERR unknown command\r\n", false, 0, "", 3},
		"long header": {"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("a", 2*sender.MaxResponse) + "\r\n\r\n", false, 0, "", 3},
		"nothing":     {"", true, 0, "", 3},
	} {
		g := NewWithT(t)
		target, connections := rawServer(t, c.answer, c.closes)
		_, send := lineTo(t, sender.Options{}, target)
		for range 3 {
			if exchange := send(); c.status == 0 {
				g.Expect(exchange.Failure).To(Equal(wire.Dropped), name)
			} else {
				g.Expect([]any{exchange.Status(), string(exchange.Response.Body)}).To(Equal([]any{c.status, c.body}), name)
			}
		}
		g.Expect(connections.Load()).To(BeEquivalentTo(c.connections), name)
	}
}

func TestALineLosesNothingToAConnectionClosedWhileIdle(t *testing.T) {
	g := NewWithT(t)
	server := serve(t, func(http.ResponseWriter, *http.Request) {})
	line, send := lineTo(t, sender.Options{}, server.URL)
	g.Expect(send().Status()).To(Equal(200))
	server.CloseClientConnections()
	line.Idle(time.Now().Add(200 * time.Millisecond))
	g.Expect(send().Status()).To(Equal(200))
}

func TestALineTimesOutAndIsCancelled(t *testing.T) {
	g := NewWithT(t)
	target, _ := rawServer(t, "", false)
	ctx, cancel := context.WithCancel(t.Context())
	via, _ := sender.New(sender.Options{})
	line, _ := via.NewLine(ctx, target)
	request := wire.Request{Method: http.MethodPost, URL: target}
	g.Expect(line.Send(request, 500*time.Millisecond).Failure).To(Equal(wire.Timeout))
	time.AfterFunc(10*time.Millisecond, cancel)
	g.Expect(line.Send(request, time.Hour).Failure).To(Equal(wire.Cancelled))
}

func TestALineObeysTheGuardTheProxyAndTheTLSOptions(t *testing.T) {
	g := NewWithT(t)
	proxy := http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:3128"})
	for _, c := range []struct {
		reach   sender.Reach
		proxy   func(*http.Request) (*url.URL, error)
		dialled []string
	}{{sender.Local, nil, nil}, {sender.Local, proxy, nil}, {sender.Anywhere, nil, []string{"203.0.113.9:443"}}, {sender.Anywhere, proxy, []string{"127.0.0.1:3128"}}} {
		var dialled []string
		options := offline(c.reach, &dialled, "203.0.113.9")
		options.Proxy = c.proxy
		g.Expect(postOnLine(t, options, "https://shop.test/").Failure == wire.Forbidden).To(Equal(c.dialled == nil))
		g.Expect(dialled).To(Equal(c.dialled))
	}

	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	g.Expect(postOnLine(t, sender.Options{}, server.URL).Failure).To(Equal(wire.TLS))
	g.Expect(postOnLine(t, sender.Options{Insecure: true}, server.URL).Status()).To(Equal(404))
	g.Expect(postOnLine(t, sender.Options{CACert: authority}, server.URL).Status()).To(Equal(404))
}
