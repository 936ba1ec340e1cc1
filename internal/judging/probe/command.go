package probe

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	// TimeLimit is how long a probe, or the preparing of a payment, may take.
	TimeLimit = 10 * time.Second
	// HookTimeLimit is longer, because a database takes a while to stop and start.
	HookTimeLimit = time.Minute
	// MaxOutput is how much any of them may answer.
	MaxOutput = sender.MaxResponse
)

// Command returns a probe that runs a shell command with the payment in its environment.
func Command(command string, paths Paths) Func {
	return func(ctx context.Context, payment Payment) (Reading, error) {
		output, err := run(ctx, command, TimeLimit, payment.environment()...)
		if err != nil {
			return Reading{}, lang.Errorf("%w\n  expected: %s", err, Expected())
		}
		reading, err := Parse(output, paths)
		if hidden := redact.ForCommand(command).Text(output); err != nil {
			_, again := Parse(hidden, paths) // for an error that quotes no password
			err = cmp.Or(again, err)
		} else if hidden != output {
			reading.Output = hidden
		}
		return reading, err
	}
}

// PrepareCommand returns a Prepare that runs a shell command with the proposal in its environment.
func PrepareCommand(command string) Prepare {
	return func(ctx context.Context, proposed Payment) (Payment, error) {
		output, err := run(ctx, command, TimeLimit, proposed.environment()...)
		if err != nil {
			return Payment{}, err
		}
		return Prepared(proposed, output)
	}
}

// Hook returns a function that runs a shell command for its effect alone.
func Hook(command string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := run(ctx, command, HookTimeLimit)
		return err
	}
}

func run(parent context.Context, command string, limit time.Duration, variables ...string) (string, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	defer time.AfterFunc(limit, func() { stop(lang.Errorf("it did not finish in %s", limit)) }).Stop()

	stdout, stderr := &cappedOutput{stop: stop}, &cappedOutput{stop: stop}
	process := shell(ctx, command)
	process.Env = append(process.Environ(), variables...)
	process.Stdout, process.Stderr = stdout, stderr
	process.Cancel = func() error { return killTree(process) }
	process.WaitDelay = time.Second // a child left in the background holds the pipes open
	err := process.Run()
	_ = killTree(process) // usually nothing is left

	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", lang.Errorf("the command failed: %w\n  it said:  %s", err, Quote(redact.ForCommand(command).Text(decode(stderr.data)+" "+decode(stdout.data))))
	}
	return decode(stdout.data), nil
}

// cappedOutput stops the command that prints too much.
type cappedOutput struct {
	data []byte
	stop context.CancelCauseFunc
}

func (c *cappedOutput) Write(data []byte) (int, error) {
	room := MaxOutput - len(c.data)
	if len(data) > room {
		c.stop(lang.Errorf("it printed more than the limit of %d KiB", MaxOutput>>10))
	}
	c.data = append(c.data, data[:min(room, len(data))]...)
	return len(data), nil
}

// decode drops the byte-order mark that PowerShell and some PHP files put first.
func decode(output []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), output) // these decoders replace what is invalid
	return string(text)
}
