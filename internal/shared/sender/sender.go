// Package sender is the one way that a request leaves paydrill.
package sender

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const (
	// MaxResponse is how much of a response's body, and of its headers, is read.
	MaxResponse = 64 << 10
	// bodyGrace is how long a body may trail its status line. The status is the answer.
	bodyGrace = 500 * time.Millisecond
	// longestIdle is shorter than common servers wait before they close a connection.
	longestIdle = time.Second
)

// Options configure a Sender. The zero value reaches loopback and private addresses directly.
type Options struct {
	// Headers go on every request, in place of any of the same name.
	Headers wire.Header
	// CACert holds PEM certificates to trust besides the system's.
	CACert   []byte
	Insecure bool
	Reach    Reach
	Proxy    func(*http.Request) (*url.URL, error)
	// IdleConnections is how many are kept for reuse per host. With none, each request has its own,
	// so a receiver that closes an idle connection can never look like one that crashed.
	IdleConnections int
	// InContainer changes the advice for a refused localhost.
	InContainer bool

	// Resolve and Dial replace the network in tests.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// Sender sends requests. It follows no redirect, and is safe for concurrent use.
type Sender struct {
	options   Options
	transport *http.Transport
}

// New makes a Sender.
func New(options Options) (*Sender, error) {
	config := &tls.Config{InsecureSkipVerify: options.Insecure}
	if len(options.CACert) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(options.CACert) {
			return nil, lang.Errorf("the CA file holds no PEM certificate; it should start with -----BEGIN CERTIFICATE-----")
		}
		config.RootCAs = roots
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.Dial == nil {
		options.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address.String())
		}
	}
	s := &Sender{options: options}
	s.transport = &http.Transport{
		Proxy:                  options.Proxy,
		DialContext:            s.dial,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    30 * time.Second,
		DisableCompression:     true,
		DisableKeepAlives:      options.IdleConnections == 0,
		MaxIdleConnsPerHost:    options.IdleConnections,
		IdleConnTimeout:        longestIdle,
		MaxResponseHeaderBytes: MaxResponse,
	}
	return s, nil
}

// Close drops idle connections.
func (s *Sender) Close() { s.transport.CloseIdleConnections() }

// Pause holds a request's body back part of the way through.
type Pause struct {
	// After is how many bytes of the body go first.
	After int
	// Until returns when the rest may follow. An error cuts the request off there.
	Until func(context.Context) error
}

// Send sends a request and waits for its answer, for at most timeout.
func (s *Sender) Send(ctx context.Context, request wire.Request, timeout time.Duration) wire.Exchange {
	return s.SendPaused(ctx, request, timeout, Pause{})
}

// SendPaused is Send with a pause in the body. The zero Pause is none.
func (s *Sender) SendPaused(parent context.Context, request wire.Request, timeout time.Duration, pause Pause) wire.Exchange {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	exchange := wire.Exchange{StartedAt: time.Now(), Request: s.Complete(request)}
	response, err := s.roundTrip(ctx, exchange.Request, pause)
	exchange.DurationMs = float64(time.Since(exchange.StartedAt).Microseconds()) / 1000
	if err != nil {
		exchange.Failure, exchange.Error = classify(parent.Err() != nil, ctx.Err() != nil, connected.Load(), err)
		return exchange
	}
	defer response.Body.Close()
	exchange.Response = &wire.Response{Status: response.StatusCode, Headers: wire.Header(response.Header)}
	if response.ContentLength != 0 && response.StatusCode != http.StatusSwitchingProtocols {
		defer time.AfterFunc(bodyGrace, cancel).Stop()
		body, err := io.ReadAll(io.LimitReader(response.Body, MaxResponse+1))
		exchange.Response.Body = body[:min(len(body), MaxResponse)]
		exchange.Response.Truncated = err != nil || len(body) > MaxResponse
	}
	return exchange
}

// Complete returns request with the headers that the Sender adds to it.
func (s *Sender) Complete(request wire.Request) wire.Request {
	request.Headers = request.Headers.Clone()
	for name, values := range s.options.Headers {
		request.Headers.Del(name)
		request.Headers[name] = values
	}
	if request.Headers.Values("User-Agent") == nil {
		request.Headers["User-Agent"] = []string{"paydrill"}
	}
	return request
}

func (s *Sender) roundTrip(ctx context.Context, request wire.Request, pause Pause) (*http.Response, error) {
	var body io.Reader = bytes.NewReader(request.Body)
	if pause.Until != nil {
		after := max(0, min(pause.After, len(request.Body)))
		body = io.MultiReader(bytes.NewReader(request.Body[:after]), gate{ctx, pause.Until}, bytes.NewReader(request.Body[after:]))
	}
	out, err := http.NewRequestWithContext(ctx, request.Method, request.URL, body)
	if err != nil {
		return nil, lang.Errorf("the URL or the method is not valid") // err would repeat any password
	}
	out.ContentLength = int64(len(request.Body))
	for name, values := range request.Headers {
		// net/http writes these itself, and knows them only in their usual case.
		switch strings.ToLower(name) {
		case "host":
			out.Host = request.Headers.Get(name)
		case "user-agent":
			out.Header["User-Agent"] = values
		case "content-length", "transfer-encoding":
		default:
			out.Header[name] = values
		}
	}
	if user := out.URL.User; user != nil && request.Headers.Values("Authorization") == nil {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	if out, err = s.routeThroughProxy(out); err != nil {
		return nil, err
	}
	return s.transport.RoundTrip(out)
}

// gate is an empty reader that takes its time.
type gate struct {
	ctx  context.Context
	open func(context.Context) error
}

func (g gate) Read([]byte) (int, error) {
	if err := g.open(g.ctx); err != nil {
		return 0, err
	}
	return 0, io.EOF
}
