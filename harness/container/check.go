package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	mobycontainer "github.com/moby/moby/api/types/container"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/network"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/paydrill/paydrill/reports"
)

const (
	checkerHost, receiverHost = "paydrill", "receiver"
	reportFile                = "/data/report.json"
)

// APIURL is where a Receiver finds the provider's API during Check.
const APIURL = "http://" + checkerHost + ":" + port

// Receiver is an app's image. The app must listen on every address, not only on localhost.
type Receiver struct {
	Image string
	// Port is the one that the app listens on inside its container.
	Port int
	// Path takes the events. ProbePath and PreparePath, which hold {id}, are the paths of
	// --probe-url and --prepare-url, and may be empty.
	Path, ProbePath, PreparePath string
	// Options customise the app's container: its environment, or a second network with its database.
	Options []testcontainers.ContainerCustomizer
}

// Check starts the receiver and paydrill's image on a network of their own, runs paydrill check
// there, and removes all three. The options are for paydrill's container: WithProvider, WithSecret,
// and any flag with testcontainers.WithCmdArgs. The receiver has a minute to start, or --wait.
//
// The report's AtFault says whether the receiver fails. An error means that it could not be tested,
// and ends with both logs; if the run had begun, the report so far comes with it.
func Check(ctx context.Context, img string, receiver Receiver, opts ...testcontainers.ContainerCustomizer) (_ *reports.Report, err error) {
	command, err := receiver.checkCommand()
	if err != nil {
		return nil, err
	}
	shared, err := network.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("create a network: %w", err)
	}
	defer func() { err = errors.Join(err, shared.Remove(context.WithoutCancel(ctx))) }()
	remove := func(container *testcontainers.DockerContainer) {
		err = errors.Join(err, testcontainers.TerminateContainer(container, testcontainers.StopTimeout(time.Second)))
	}

	// paydrill goes first, since an app may fetch the provider's keys as it starts.
	checker, err := testcontainers.Run(ctx, img, slices.Concat([]testcontainers.ContainerCustomizer{
		testcontainers.WithCmd(command...),
		network.WithNetwork([]string{checkerHost}, shared),
		onlyContainerNames(),
		testcontainers.WithConfigModifier(func(config *mobycontainer.Config) { config.Hostname = checkerHost }),
		testcontainers.WithExposedPorts(exposedPort),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/").WithPort(exposedPort).WithStatusCodeMatcher(func(int) bool { return true })),
	}, opts)...)
	defer remove(checker)
	if checker == nil {
		return nil, fmt.Errorf("run paydrill: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("run paydrill: %w%s", err, lastWords(ctx, "paydrill", checker))
	}
	app, err := testcontainers.Run(ctx, receiver.Image, append(slices.Clip(receiver.Options), network.WithNetwork([]string{receiverHost}, shared))...)
	defer remove(app)
	if app == nil {
		return nil, fmt.Errorf("run the receiver: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("run the receiver: %w%s", err, lastWords(ctx, "the receiver", app))
	}

	var report *reports.Report
	if err = awaitEnd(ctx, checker, app); err == nil {
		report, err = readReport(ctx, checker)
	}
	if err != nil {
		err = fmt.Errorf("%w%s%s", err, lastWords(ctx, "paydrill", checker), lastWords(ctx, "the receiver", app))
	}
	return report, err
}

func (r Receiver) checkCommand() ([]string, error) {
	if r.Image == "" {
		return nil, errors.New("the Receiver has no Image")
	}
	if r.Port < 1 || r.Port > 65535 {
		return nil, fmt.Errorf("the Receiver's Port is %d; give the one that the app listens on, from 1 to 65535", r.Port)
	}
	at := func(path string) string {
		return fmt.Sprintf("http://%s:%d/%s", receiverHost, r.Port, strings.TrimPrefix(path, "/"))
	}
	command := []string{"check", at(r.Path), "--listen", everyAddress, "--wait", "1m", "--json", reportFile}
	if r.ProbePath != "" {
		command = append(command, "--probe-url", at(r.ProbePath))
	}
	if r.PreparePath != "" {
		command = append(command, "--prepare-url", at(r.PreparePath))
	}
	return command, nil
}

// onlyContainerNames keeps Docker from asking the host's DNS. While the app is not up, its name
// could otherwise find some other machine, which would get valid events.
func onlyContainerNames() testcontainers.CustomizeRequestOption {
	return testcontainers.WithHostConfigModifier(func(config *mobycontainer.HostConfig) {
		config.DNS = []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	})
}

// awaitEnd returns when the run is over. An app that exits during the checks is theirs to report,
// but one that exits as it starts would leave paydrill waiting for the whole of --wait.
func awaitEnd(ctx context.Context, checker, app *testcontainers.DockerContainer) error {
	const grace = 8 * time.Second
	for lastAlive := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		checking, err := checker.State(ctx)
		if err != nil || !checking.Running {
			return err
		}
		switch state, err := app.State(ctx); {
		case err != nil:
			return err
		case state.Running:
			lastAlive = time.Now()
		case time.Since(lastAlive) > grace:
			return fmt.Errorf("the receiver exited with code %d", state.ExitCode)
		}
	}
}

func readReport(ctx context.Context, checker *testcontainers.DockerContainer) (*reports.Report, error) {
	file, err := checker.CopyFileFromContainer(ctx, reportFile)
	if err != nil {
		return nil, errors.New("paydrill check could not test the receiver")
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("read the report: %w", err)
	}
	report, err := reports.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("read the report: %w", err)
	}
	if report.Error != "" {
		return report, errors.New("paydrill check stopped early")
	}
	return report, nil
}
