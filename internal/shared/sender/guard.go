package sender

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// Reach says which addresses a Sender may connect to. Link-local ones, where cloud metadata
// services live, are never among them.
type Reach int

// The reaches.
const (
	Local    Reach = iota // loopback and private addresses: a valid event can move money
	Anywhere              // what --allow-remote gives
	Public                // only routable addresses, as a provider in production
)

// forbiddenError is a destination that the Reach rules out.
type forbiddenError struct {
	host      string
	objection lang.Text
}

func (e forbiddenError) Error() string { return e.Text().String() }

func (e forbiddenError) Text() lang.Text { return lang.T("%s %s", e.host, e.objection) }

func linkLocal() lang.Text {
	return lang.T("is a link-local or multicast address, which is never a destination")
}

func remote() lang.Text {
	return lang.T("is neither loopback nor private, and a valid event can move money; pass %s if you mean it", option.AllowRemote)
}

func notRoutable() lang.Text { return lang.T("is not a routable address") }

func behindProxy() lang.Text {
	return lang.T("resolves only at the proxy, so it may be remote; pass %s if you mean it", option.AllowRemote)
}

// ParseURL reads a target as a person types it. With no scheme, it is http.
func ParseURL(typed string) (*url.URL, error) {
	typed = strings.TrimSpace(typed)
	if !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	target, err := url.Parse(typed)
	if err != nil {
		// The inner error leaves the URL, and so any password, out.
		return nil, lang.Errorf("the URL cannot be read (%w); write it like http://localhost:3000/webhook", errors.Unwrap(err))
	}
	if target.Scheme != "http" && target.Scheme != "https" {
		return nil, lang.Errorf("the URL's scheme is %q; use http or https", target.Scheme)
	}
	if target.Hostname() == "" {
		return nil, lang.Errorf("the URL has no host; write it like http://localhost:3000/webhook")
	}
	if _, err := strconv.ParseUint(target.Port(), 10, 16); err != nil && target.Port() != "" {
		return nil, lang.Errorf("the URL's port is %s; a port is at most 65535", target.Port())
	}
	target.Fragment = ""
	return target, nil
}

// Vet resolves a host and returns its addresses, unless any of them is out of reach.
func (s *Sender) Vet(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := s.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if reason := s.options.Reach.objection(address.Unmap()); !reason.IsZero() {
			if shown := address.Unmap().String(); shown != host {
				host = fmt.Sprintf("%s (%s)", host, shown)
			}
			return nil, forbiddenError{host, reason}
		}
	}
	return addresses, nil
}

// Permits returns an error if a URL's host is known to be out of reach. One that does not resolve
// yet may be starting, and is vetted when it is dialled.
func (s *Sender) Permits(ctx context.Context, target string) error {
	parsed, err := ParseURL(target)
	if err != nil {
		return err
	}
	if _, err := s.Vet(ctx, parsed.Hostname()); errors.As(err, new(forbiddenError)) {
		return err
	}
	return nil
}

func (s *Sender) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	return s.options.Resolve(ctx, host)
}

func (r Reach) objection(address netip.Addr) lang.Text {
	local := address.IsLoopback() || address.IsPrivate() || address.IsUnspecified()
	switch {
	case address.IsLinkLocalUnicast() || address.IsMulticast():
		return linkLocal()
	case r == Local && !local:
		return remote()
	case r == Public && (local || netip.MustParsePrefix("100.64.0.0/10").Contains(address)):
		return notRoutable()
	}
	return lang.Text{}
}

type viaProxy struct{}

// routeThroughProxy vets the target of a proxied request, since dial will see only the proxy.
func (s *Sender) routeThroughProxy(request *http.Request) (*http.Request, error) {
	if s.options.Proxy == nil {
		return request, nil
	}
	proxy, err := s.options.Proxy(request)
	if err != nil || proxy == nil {
		return request, err
	}
	host := request.URL.Hostname()
	if _, err := s.Vet(request.Context(), host); errors.As(err, new(forbiddenError)) {
		return nil, err
	} else if err != nil && s.options.Reach != Anywhere {
		return nil, forbiddenError{host, behindProxy()}
	}
	return request.WithContext(context.WithValue(request.Context(), viaProxy{}, true)), nil
}

// Connect opens a TCP connection to a host that is within reach, for a protocol other than HTTP.
func (s *Sender) Connect(ctx context.Context, hostPort string) (net.Conn, error) {
	return s.dial(ctx, "tcp", hostPort)
}

func (s *Sender) dial(ctx context.Context, _, hostPort string) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, lang.Errorf("%q is not a port", portText)
	}
	find := s.Vet
	if ctx.Value(viaProxy{}) != nil {
		find = s.resolve
	}
	// Dialling the very addresses that were vetted leaves no gap for DNS to change its answer.
	addresses, err := find(ctx, host)
	if err != nil {
		return nil, err
	}
	err = lang.Errorf("%s has no address", host)
	for i, address := range addresses {
		limit := 30 * time.Second
		if i < len(addresses)-1 {
			limit = 1500 * time.Millisecond // a dead address family must leave time for the other
		}
		attempt, cancel := context.WithTimeout(ctx, limit)
		conn, dialErr := s.options.Dial(attempt, netip.AddrPortFrom(address.Unmap(), uint16(port)))
		cancel()
		if dialErr == nil {
			return conn, nil
		}
		if i == 0 || address.Unmap().Is4() { // IPv6 is often just absent, which says less
			err = dialErr
		}
	}
	return nil, err
}
