package failingreceiver

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// call is one delivery. Its context ends when the caller hangs up or the Receiver closes.
type call struct {
	ctx context.Context
	w   http.ResponseWriter
}

func (c call) answer(status int) {
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	c.w.WriteHeader(status)
	fmt.Fprintf(c.w, "paydrill failing-receiver: %d, as scripted\n", status)
}

func (c call) answerAfter(delay time.Duration) {
	if c.sleep(delay) {
		c.answer(http.StatusOK)
		return
	}
	c.reset()
}

func (c call) redirect(status int) {
	c.w.Header().Set("Location", "/redirected")
	c.answer(status)
}

func (c call) stall() {
	<-c.ctx.Done()
	c.reset()
}

// reset ends the connection with no answer, where returning would send a 200.
func (c call) reset() {
	conn, _, err := http.NewResponseController(c.w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // how a handler resets an HTTP/2 stream
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // at worst the connection closes without a reset
	}
	conn.Close()
}

// stream answers 200, with a body that flows at about 3 MB a second and never ends.
func (c call) stream() {
	control := http.NewResponseController(c.w)
	released := make(chan struct{})
	// A caller that has stopped reading would otherwise hold a write, and Close, for ever.
	context.AfterFunc(c.ctx, func() {
		_ = control.SetWriteDeadline(time.Now())
		close(released)
	})
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	chunk := bytes.Repeat([]byte("endless\n"), 4096)
	for sending := true; sending; {
		_, err := c.w.Write(chunk)
		sending = err == nil && control.Flush() == nil && c.sleep(10*time.Millisecond)
	}
	<-released
	panic(http.ErrAbortHandler) // returning would end the body properly
}

func (c call) sleep(delay time.Duration) (finished bool) {
	select {
	case <-time.After(delay):
		return true
	case <-c.ctx.Done():
		return false
	}
}
