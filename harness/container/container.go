// Package container is a testcontainers-go module for paydrill's image. Run starts a sandbox, and
// Check judges a receiver's image. No other package of paydrill depends on a Docker client.
package container

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

const (
	port          = "4780"
	exposedPort   = port + "/tcp"
	everyAddress  = "0.0.0.0:" + port
	tokenVariable = "PAYDRILL_CONTROL_TOKEN"
)

// Container is a running sandbox. Other containers on its network reach it on port 4780.
type Container struct {
	testcontainers.Container
	token string
}

// Run starts paydrill serve in an image, and returns once it is ready. It needs WithProvider.
// Give any other flag with testcontainers.WithCmdArgs. Events outlast a Stop and a Start.
// As with every module, terminate the container even when there is an error; it may be nil.
func Run(ctx context.Context, img string, opts ...testcontainers.ContainerCustomizer) (*Container, error) {
	c := &Container{}
	noteToken := testcontainers.CustomizeRequestOption(func(request *testcontainers.GenericContainerRequest) error {
		c.token = request.Env[tokenVariable]
		return nil
	})
	started, err := testcontainers.Run(ctx, img, slices.Concat([]testcontainers.ContainerCustomizer{
		testcontainers.WithCmd("serve", "--listen", everyAddress, "--data", "/data"),
		testcontainers.WithEnv(map[string]string{tokenVariable: rand.Text()}),
		testcontainers.WithExposedPorts(exposedPort),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/_control/health").WithPort(exposedPort)),
	}, opts, []testcontainers.ContainerCustomizer{noteToken})...)
	if started == nil {
		return nil, fmt.Errorf("run paydrill: %w", err)
	}
	if c.Container = started; err != nil {
		return c, fmt.Errorf("run paydrill: %w%s", err, lastWords(ctx, "paydrill", started))
	}
	return c, nil
}

// URL returns the base URL of the provider's API, as this process reaches it. A restart may change it.
func (c *Container) URL(ctx context.Context) (string, error) {
	return c.PortEndpoint(ctx, exposedPort, "http")
}

// SinkURL returns the URL of the sandbox's sink, as this process reaches it.
func (c *Container) SinkURL(ctx context.Context) (string, error) {
	base, err := c.URL(ctx)
	if err != nil {
		return "", err
	}
	return base + harness.SinkPath, nil
}

// Client returns a client of the control API, at URL and with its token.
func (c *Container) Client(ctx context.Context) (*control.Client, error) {
	base, err := c.URL(ctx)
	if err != nil {
		return nil, err
	}
	return &control.Client{BaseURL: base, Token: c.token}, nil
}

// lastWords returns the end of a container's log, to follow an error, or "" if there is none.
func lastWords(ctx context.Context, name string, container *testcontainers.DockerContainer) string {
	const lastLines, lastBytes = 20, 16 << 10
	log, err := container.Logs(ctx)
	if err != nil {
		return ""
	}
	defer log.Close()
	var text []byte
	for chunk := make([]byte, lastBytes); err == nil; {
		var n int
		n, err = io.ReadFull(log, chunk)
		text = append(text[max(0, len(text)+n-lastBytes):], chunk[:n]...)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if lines[0] == "" {
		return ""
	}
	tail := strings.Join(lines[max(0, len(lines)-lastLines):], "\n  ")
	return "\n" + name + " said:\n  " + redact.Printable(redact.New("", nil).Line(tail))
}
