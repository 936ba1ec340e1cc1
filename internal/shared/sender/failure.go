package sender

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func classify(cancelled, timedOut, connected bool, err error) (wire.Failure, string) {
	var network *net.OpError
	switch {
	case cancelled:
		return wire.Cancelled, "cancelled"
	case errors.As(err, new(forbiddenError)):
		return wire.Forbidden, err.Error()
	case timedOut && connected:
		return wire.Timeout, "timeout"
	case timedOut:
		return wire.Unreachable, tooSlowToConnect().String()
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)),
		errors.As(err, &network) && network.Op == "remote error":
		return wire.TLS, err.Error()
	case !connected:
		return wire.Unreachable, err.Error()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return wire.Dropped, closedUnanswered().String()
	}
	return wire.Dropped, err.Error()
}

func tooSlowToConnect() lang.Text { return lang.T("no connection was made in time") }

func closedUnanswered() lang.Text { return lang.T("the connection closed without an answer") }

// Reason makes a Text of an exchange's Error, which is stored in English.
func Reason(stored string) lang.Text {
	return lang.Recognise(stored, linkLocal(), remote(), notRoutable(), behindProxy(), tooSlowToConnect(), closedUnanswered())
}

// Undelivered explains an exchange whose request never reached a receiver, with the next step.
// For any other exchange it returns nil.
func (s *Sender) Undelivered(exchange wire.Exchange) error {
	host := "the target"
	target, err := url.Parse(exchange.Request.URL)
	if err == nil {
		host = target.Host
	}
	switch exchange.Failure {
	case wire.Forbidden:
		return lang.Errorf("%s", Reason(exchange.Error))
	case wire.TLS:
		if strings.Contains(exchange.Error, "does not look like a TLS handshake") {
			return lang.Errorf("%s does not speak TLS; use http:// in the URL", host)
		}
		return lang.Errorf("TLS with %s failed: %s; pass %s to trust its certificate, or %s to skip verification", host, exchange.Error, option.CACert, option.Insecure)
	case wire.Unreachable:
		if OutOfHandles(exchange) {
			return lang.Errorf("paydrill ran out of file handles, which is no fault of the receiver; raise the limit, as with ulimit -n 1024")
		}
		next := lang.T("start it, and check the host and port in the URL")
		if err == nil && s.options.InContainer && isLoopback(target.Hostname()) {
			next = lang.T("%s. paydrill is running in a container, where localhost is the container itself: for an app outside it, use its service's name, or host.docker.internal for the host", next)
		}
		return lang.Errorf("nothing is listening at %s (%s); %s", host, Reason(exchange.Error), next)
	}
	return nil
}

// OutOfHandles reports whether this machine had no file handle for the request.
func OutOfHandles(exchange wire.Exchange) bool {
	return strings.Contains(exchange.Error, syscall.EMFILE.Error())
}

// Busy reports whether an exchange may say nothing of the app: a rate limit, a proxy whose app is away, or no file handle.
func Busy(exchange wire.Exchange) bool {
	switch exchange.Status() {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return OutOfHandles(exchange)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Describe says in a few words what came of an exchange: "401 Unauthorized", or why there was no answer.
func Describe(exchange wire.Exchange) lang.Text {
	switch exchange.Failure {
	case "":
		return lang.Raw(strings.TrimSpace(fmt.Sprintf("%d %s", exchange.Status(), http.StatusText(exchange.Status()))))
	case wire.Timeout:
		return lang.T("no answer in %.1f s", exchange.Duration().Seconds())
	case wire.Dropped:
		return lang.T("a dropped connection")
	case wire.Unreachable:
		return lang.T("no connection")
	}
	return Reason(exchange.Error)
}
