package container_test

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	mobycontainer "github.com/moby/moby/api/types/container"
	"github.com/testcontainers/testcontainers-go"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const secret = "whsec_example_0123456789abcdef"

var (
	suffix        = strings.ToLower(rand.Text()[:10])
	paydrillImage = "paydrill-test:" + suffix
	receiverImage = "paydrill-test-receiver:" + suffix

	building   sync.Once
	buildError error
	built      bool
)

func TestMain(m *testing.M) {
	os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true") // its image would have to be pulled
	if os.Getenv("DOCKER_HOST") == "" && os.Getenv("TESTCONTAINERS_HOST_OVERRIDE") == "" {
		// Inside a container, testcontainers may otherwise take the machine's gateway for the engine's host.
		os.Setenv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1")
	}
	m.Run()
	if built {
		_ = exec.Command("docker", "rmi", paydrillImage, receiverImage).Run()
		_ = exec.Command("docker", "rmi", "paydrill-test-folders:"+suffix).Run()
	}
}

// needImages builds both images from the checkout's Dockerfiles, once.
func needImages(t *testing.T) {
	t.Helper()
	testenv.Slow(t)
	t.Parallel()
	if output, err := exec.Command(testenv.Program(t, "docker"), "info").CombinedOutput(); err != nil {
		testenv.Lacks(t, fmt.Sprintf("no Docker engine answers: %s", output))
	}
	testenv.ChangeInterfaces(t)
	building.Do(func() {
		built = true
		root, context := testenv.Root(t), t.TempDir()
		for _, words := range [][]string{
			{"go", "build", "-ldflags=-s -w", "-o", filepath.Join(context, "paydrill"), "./cmd/paydrill"},
			{"go", "build", "-ldflags=-s -w", "-o", filepath.Join(context, "receiver"), "./examples/go"},
			// The first stage gets a tag, so that it can be removed.
			{"docker", "build", "--force-rm", "-t", "paydrill-test-folders:" + suffix, "--target", "folders", "-f", "Dockerfile", context},
			{"docker", "build", "--force-rm", "-t", paydrillImage, "-f", "Dockerfile", context},
			{"docker", "build", "--force-rm", "-t", receiverImage, "-f", "examples/compose/Dockerfile", context},
		} {
			command := exec.Command(words[0], words[1:]...)
			command.Dir, command.Env = root, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
			if output, err := command.CombinedOutput(); err != nil {
				buildError = fmt.Errorf("%s: %w\n%s", command, err, output)
				return
			}
		}
	})
	if buildError != nil {
		t.Fatal(buildError)
	}
}

// offline keeps a stopped container's name from being looked up outside the engine.
func offline() testcontainers.CustomizeRequestOption {
	return testcontainers.WithHostConfigModifier(func(config *mobycontainer.HostConfig) {
		config.DNS = []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	})
}
