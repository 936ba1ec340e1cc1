package reference

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers on the listener until Close, and then returns nil. Unlike a plain http.Server it
// can see how header names were spelled, which CaseSensitiveHeaders needs.
func (r *Receiver) Serve(listener net.Listener) error {
	server := &http.Server{Handler: r, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	if r.cfg.has(CaseSensitiveHeaders) {
		listener = tappedListener{listener}
		server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, tapKey{}, conn)
		}
	}
	stop := context.AfterFunc(r.life, func() { server.Close() })
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// hideRespelled removes the header unless it came spelled exactly so.
// It reports false if the request did not come through Serve.
func hideRespelled(req *http.Request, name string) bool {
	conn, ok := req.Context().Value(tapKey{}).(*tappedConn)
	if ok && !bytes.Contains(conn.take(), []byte("\r\n"+name+":")) {
		req.Header.Del(name)
	}
	return ok
}

type tapKey struct{}

type tappedListener struct{ net.Listener }

func (l tappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tappedConn{Conn: conn}, nil
}

// tappedConn keeps what was read since the last take.
type tappedConn struct {
	net.Conn
	mu   sync.Mutex
	read []byte
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = append(c.read, p[:n]...)
	return n, err
}

func (c *tappedConn) take() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	read := c.read
	c.read = nil
	return read
}
