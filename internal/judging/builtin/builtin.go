// Package builtin serves a reference receiver on loopback, for the demo and for a suite with no target.
package builtin

import (
	"context"
	"errors"
	"net"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const anyFreePort = "127.0.0.1:0"

// Serve runs a receiver until stop is called, and returns the Config that sees all of it.
func Serve(provider *dialect.Provider, defects ...reference.Defect) (config judge.Config, stop func(), err error) {
	config = judge.Config{Provider: provider, Listen: anyFreePort, Seed: judge.NewSeed(), Concurrency: judge.DefaultConcurrency, Unit: new(books.Minor())}
	if config.Secret, err = newSecret(provider); err == nil && len(provider.Rails) > 1 {
		config.OtherSecret, err = newSecret(provider)
	}
	if err != nil {
		return config, nil, err
	}
	receiver, err := reference.New(reference.Config{Provider: provider.Name, Secret: config.Secret, OtherSecret: config.OtherSecret, Defects: defects})
	if err != nil {
		return config, nil, err
	}
	listener, err := net.Listen("tcp", anyFreePort)
	if err == nil {
		go receiver.Serve(listener) //nolint:errcheck // it ends when the receiver closes
		err = connect(&config, receiver, "http://"+listener.Addr().String())
	}
	if err != nil {
		receiver.Close()
		return config, nil, err
	}
	return config, receiver.Close, nil
}

func newSecret(provider *dialect.Provider) (string, error) {
	if !provider.Scheme.Algorithm.Shared() {
		return "", nil
	}
	key, err := provider.Scheme.NewKey()
	return key.Secret, err
}

func connect(config *judge.Config, receiver *reference.Receiver, base string) error {
	via, err := sender.New(sender.Options{})
	if err != nil {
		return err
	}
	config.URL = base + "/webhook"
	config.OnAPI = func(url string) error { receiver.SetAPIBase(url); return nil }
	config.Fault = func(context.Context) error { receiver.BreakDatabase(true); return nil }
	config.Recover = func(context.Context) error { receiver.BreakDatabase(false); return nil }
	config.Restart = func(context.Context) error { receiver.Crash(); return nil }
	var problems [3]error
	config.Probe, problems[0] = probe.URL(via, base+"/probe/{id}", probe.DefaultPaths())
	config.Prepare, problems[1] = probe.PrepareURL(via, base+"/prepare/{id}")
	if config.Provider.API.Lookup != nil {
		config.Return, problems[2] = probe.ReturnURL(via, base+"/return/{id}")
	}
	return errors.Join(problems[:]...)
}
