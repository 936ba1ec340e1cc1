package gotarget

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const anyFreePort = "127.0.0.1:0"

// host points config at the target's receiver, and runs that receiver until stop is called.
func (t Target) host(ctx context.Context, config *judge.Config) (stop func(), err error) {
	pathOnly := t.URL == "" || strings.HasPrefix(t.URL, "/")
	switch {
	case t.Handler != nil && t.Start != nil:
		return nil, errors.New("the Target has both a Handler and Start; keep Start if the receiver needs the address of the provider's API")
	case t.Handler != nil && !pathOnly:
		return nil, errors.New("with a Handler, Target.URL is only a path, such as /webhook")
	case t.Handler == nil && t.Start == nil && pathOnly:
		return nil, errors.New("the Target has no receiver; give it a Handler, Start, or a URL such as http://localhost:3000/webhook")
	}
	// Ginkgo ends a BeforeAll's context before the first spec runs.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	stop = end
	var listener net.Listener
	server := &http.Server{ReadHeaderTimeout: time.Minute}
	if pathOnly {
		if listener, err = net.Listen("tcp", anyFreePort); err != nil {
			end()
			return nil, err
		}
		config.URL = "http://" + listener.Addr().String() + t.URL
		stop = func() {
			_, _ = server.Close(), listener.Close() // the listener may never have been served
			end()
		}
	}
	outage := newOutage()
	if pathOnly && config.Restart != nil {
		config.Restart = outage.during(config.Restart)
	}
	serve := func(handler http.Handler) {
		server.Handler = outage.around(handler)
		go server.Serve(listener) //nolint:errcheck // it ends when closed
	}
	if t.Handler != nil {
		serve(t.Handler)
	}
	if t.Start != nil {
		config.OnAPI = func(apiURL string) error {
			defer context.AfterFunc(ctx, end)()
			handler, err := t.Start(life, apiURL)
			switch {
			case err != nil:
				return startError{fmt.Errorf("the Target's Start failed: %w", err)}
			case handler == nil && pathOnly:
				return errors.New("the Target's Start returned no handler, so Target.URL must be the receiver's whole URL")
			case handler != nil && !pathOnly:
				return errors.New("the Target's Start returned a handler, so Target.URL must be only a path, such as /webhook")
			case handler != nil:
				serve(handler)
			}
			return nil
		}
	}
	return stop, nil
}

// startError is in the caller's own words, which are passed on as they are.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// returnPage reads a path as one on the receiver's own host.
func returnPage(config judge.Config, page string) (probe.Visit, error) {
	receiver, err := sender.ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	options, origin := config.Sender, receiver.Scheme+"://"+receiver.Host
	if strings.HasPrefix(page, "/") {
		page = origin + page
	}
	if !strings.HasPrefix(page, origin+"/") {
		options.Headers = nil // they may be the receiver's credentials
	}
	via, err := sender.New(options)
	if err != nil {
		return nil, err
	}
	return probe.ReturnURL(via, page)
}
