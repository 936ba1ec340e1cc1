package rehearsal

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

// Run runs checks as config would, but against a stand-in on loopback, and returns the report
// and the number of requests. Nothing reaches the user's receiver, and none of their commands runs.
func Run(ctx context.Context, config judge.Config, checks []judge.Check) (*reports.Report, int, error) {
	var session atomic.Pointer[judge.Session]
	receiver := New(Config{
		Provider: config.Provider,
		Keys: func() []dialect.Key {
			switch s := session.Load(); {
			case s.NoKey:
				return nil
			case s.Provider.PublishesKeys():
				return s.API.Keys()
			default:
				return []dialect.Key{s.Key}
			}
		},
		APIBase: func() string {
			if api := session.Load().API; api != nil {
				return api.URL
			}
			return ""
		},
	})
	defer receiver.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, 0, err
	}
	server := &http.Server{Handler: receiver, ReadTimeout: time.Minute}
	defer server.Close()

	config.URL, config.Sender, config.Wait, config.Hold = "http://"+listener.Addr().String(), sender.Options{}, 0, nil
	config.HoldParts, config.Restart = nil, nil
	if config.Prepare != nil {
		config.Prepare = func(_ context.Context, proposed probe.Payment) (probe.Payment, error) { return proposed, nil }
	}
	if config.Return != nil {
		config.Return = func(context.Context, probe.Payment) error { return nil }
	}
	if config.Listen != "" || config.Provider.PublishesKeys() {
		config.Listen = "127.0.0.1:0"
	}
	if config.Probe != nil {
		config.Probe = receiver.Probe
	}
	if config.Fault != nil && config.Recover != nil {
		nothing := func(context.Context) error { return nil }
		config.Fault, config.Recover = nothing, nothing
	}
	plan, err := judge.Start(ctx, config, checks)
	if err != nil {
		return nil, 0, err
	}
	session.Store(plan.Session)
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	report := plan.Run(ctx)
	sent, _ := plan.Usage()
	return report, sent, plan.Err()
}
