package probe

import (
	"context"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// Restart returns a function that runs a shell command which kills the receiver, and may start it again.
// Nothing that the command starts is ever stopped. If it runs the receiver itself, the function returns only with ctx.
func Restart(command string) func(context.Context) error {
	return func(ctx context.Context) error {
		// A pipe would end with paydrill, and the receiver's next line of log would kill it.
		output, err := os.CreateTemp("", "paydrill-restart")
		if err != nil {
			return err
		}
		defer os.Remove(output.Name())
		_ = os.Remove(output.Name()) // so that no exit leaves it behind; Windows refuses while it is open
		defer output.Close()
		process := shell(context.WithoutCancel(ctx), command)
		process.Stdout, process.Stderr = output, output
		if err := process.Start(); err != nil {
			return err
		}
		ended := make(chan error, 1)
		go func() { ended <- process.Wait() }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err = <-ended:
		}
		if err != nil {
			said, _ := io.ReadAll(io.NewSectionReader(output, 0, MaxOutput)) // the failure is told with or without it
			return lang.Errorf("the command failed: %w\n  it said:  %s", err, Quote(redact.ForCommand(command).Text(decode(said))))
		}
		return nil
	}
}

// RestartURL returns a function that POSTs to a URL which kills the receiver. That may be the
// receiver's own, which then dies before it answers, so a dropped call or a proxy's 502 is no failure.
func RestartURL(via *sender.Sender, address string) (func(context.Context) error, error) {
	target, err := sender.ParseURL(address)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		exchange := via.Send(ctx, wire.Request{Method: http.MethodPost, URL: target.String()}, time.Minute)
		if exchange.Failure == wire.Dropped || exchange.Status()/100 == 2 || exchange.Status() == http.StatusBadGateway {
			return nil
		}
		if err := via.Undelivered(exchange); err != nil {
			return err
		}
		return lang.Errorf("%s %s got %s", http.MethodPost, target.String(), sender.Describe(exchange))
	}, nil
}
