package sender

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Line sends requests to one origin, one after another, on a connection that it keeps. It writes
// what Send writes, through the same guard, without net/http's goroutines and timers, which cost
// several times the request itself. It is not safe for concurrent use.
type Line struct {
	sender *Sender
	ctx    context.Context
	origin *url.URL
	// proxied leaves the sending to the Sender, which speaks to proxies.
	proxied bool
	// url is the last request's, and target is its path and query.
	url, target string
	// defaults are the headers that a request gets unless it has its own.
	defaults wire.Header

	conn    net.Conn
	unwatch func() bool
	used    time.Time
	budget  io.LimitedReader
	reader  *bufio.Reader
	out     []byte
}

// NewLine returns a Line to a URL's origin. It connects when it first sends, and ends with ctx.
func (s *Sender) NewLine(ctx context.Context, target string) (*Line, error) {
	origin, err := ParseURL(target)
	if err != nil {
		return nil, err
	}
	host, err := httpguts.PunycodeHostPort(origin.Host)
	if err != nil {
		return nil, lang.Errorf("the URL's host cannot be read: %w", err)
	}
	origin.Host = host
	l := &Line{sender: s, ctx: ctx, origin: origin, defaults: wire.Header{"Host": {host}, "User-Agent": {"paydrill"}}}
	if user := origin.User; user != nil {
		password, _ := user.Password()
		l.defaults.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if s.options.Proxy != nil {
		proxy, err := s.options.Proxy(&http.Request{URL: origin})
		l.proxied = proxy != nil || err != nil
	}
	l.reader = bufio.NewReader(&l.budget)
	return l, nil
}

// Close drops the connection. The next request makes another.
func (l *Line) Close() {
	if l.conn != nil {
		l.unwatch()
		_ = l.conn.Close() // nothing more is expected of it
		l.conn = nil
	}
}

// Idle waits until a moment, or the end of the Line's context. A connection that the receiver
// closes meanwhile is dropped, so that the next request is not lost on it.
func (l *Line) Idle(until time.Time) {
	if l.conn != nil && l.conn.SetReadDeadline(until) == nil {
		if _, err := l.reader.Peek(1); errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		l.Close()
	}
	select {
	case <-l.ctx.Done():
	case <-time.After(time.Until(until)):
	}
}

// Send sends a request to the Line's origin, and waits for its answer for at most timeout.
// The exchange holds the request as it was given, without the Sender's headers.
func (l *Line) Send(request wire.Request, timeout time.Duration) wire.Exchange {
	if l.proxied {
		return l.sender.Send(l.ctx, request, timeout)
	}
	exchange := wire.Exchange{StartedAt: time.Now(), Request: request}
	deadline := exchange.StartedAt.Add(timeout)
	if exchange.StartedAt.Sub(l.used) > longestIdle {
		l.Close()
	}
	response, err := l.roundTrip(request, deadline)
	l.used = time.Now()
	exchange.DurationMs = float64(l.used.Sub(exchange.StartedAt).Microseconds()) / 1000
	if err != nil {
		exchange.Failure, exchange.Error = classify(l.ctx.Err() != nil, !l.used.Before(deadline), l.conn != nil, err)
		l.Close()
		return exchange
	}
	exchange.Response = &wire.Response{Status: response.StatusCode, Headers: wire.Header(response.Header)}
	switched := response.StatusCode == http.StatusSwitchingProtocols
	if response.ContentLength != 0 && !switched {
		l.readBody(response, exchange.Response)
	}
	if response.Close || switched || exchange.Response.Truncated || l.reader.Buffered() > 0 {
		l.Close()
	}
	return exchange
}

func (l *Line) roundTrip(request wire.Request, deadline time.Time) (*http.Response, error) {
	if err := l.serialise(request); err != nil {
		return nil, err
	}
	if l.conn == nil {
		if err := l.connect(deadline); err != nil {
			return nil, err
		}
	}
	if err := l.conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	if _, err := l.conn.Write(l.out); err != nil {
		return nil, err
	}
	l.budget.N = MaxResponse
	for {
		response, err := http.ReadResponse(l.reader, nil)
		if err != nil || response.StatusCode/100 != 1 || response.StatusCode == http.StatusSwitchingProtocols {
			l.budget.N = 2 * MaxResponse // room for the body's chunk headers
			return response, err
		}
	}
}

func (l *Line) readBody(response *http.Response, into *wire.Response) {
	var err error
	if length := response.ContentLength; length > 0 && length <= int64(l.reader.Buffered()) {
		into.Body = make([]byte, length)
		_, err = io.ReadFull(response.Body, into.Body)
	} else if err = l.conn.SetReadDeadline(l.used.Add(bodyGrace)); err == nil {
		into.Body, err = io.ReadAll(io.LimitReader(response.Body, MaxResponse+1))
	}
	into.Truncated = err != nil || len(into.Body) > MaxResponse
	into.Body = into.Body[:min(len(into.Body), MaxResponse)]
}

func (l *Line) connect(deadline time.Time) error {
	ctx, cancel := context.WithDeadline(l.ctx, deadline)
	defer cancel()
	secure, port := l.origin.Scheme == "https", "80"
	if secure {
		port = "443"
	}
	socket, err := l.sender.dial(ctx, "tcp", net.JoinHostPort(l.origin.Hostname(), cmp.Or(l.origin.Port(), port)))
	if err != nil {
		return err
	}
	conn := socket
	if secure {
		config := l.sender.transport.TLSClientConfig.Clone()
		config.ServerName = l.origin.Hostname()
		client := tls.Client(socket, config)
		if err := client.HandshakeContext(ctx); err != nil {
			_ = socket.Close() // the handshake's error says more
			return err
		}
		conn = client
	}
	l.conn, l.budget.R = conn, conn
	l.reader.Reset(&l.budget)
	l.unwatch = context.AfterFunc(l.ctx, func() { _ = socket.Close() })
	return nil
}

// serialise leaves the whole request in l.out, so that it takes one write.
func (l *Line) serialise(request wire.Request) error {
	if request.URL != l.url {
		parsed, err := url.Parse(request.URL)
		if err != nil {
			return lang.Errorf("the URL is not valid") // err would repeat any password
		}
		l.url, l.target = request.URL, parsed.RequestURI()
	}
	l.out = l.out[:0]
	l.write(request.Method, " ", l.target, " HTTP/1.1\r\nContent-Length: ", strconv.Itoa(len(request.Body)), "\r\n")
	layers := [...]wire.Header{l.sender.options.Headers, request.Headers, l.defaults}
	var room [16]string
	written := append(room[:0], "Content-Length", "Transfer-Encoding")
	for _, layer := range layers { // the first to have a name decides its values
		earlier := written
		for name, values := range layer {
			if hasFold(earlier, name) {
				continue
			}
			written = append(written, name)
			for _, value := range values {
				if !httpguts.ValidHeaderFieldValue(value) {
					return lang.Errorf("the value of the header %s holds a line break or a control character", name)
				}
				l.write(name, ": ", value, "\r\n")
			}
		}
	}
	l.write("\r\n")
	l.out = append(l.out, request.Body...)
	return nil
}

func (l *Line) write(parts ...string) {
	for _, part := range parts {
		l.out = append(l.out, part...)
	}
}

func hasFold(names []string, name string) bool {
	for _, other := range names {
		if len(other) == len(name) && strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}
