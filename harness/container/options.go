package container

import (
	"github.com/testcontainers/testcontainers-go"

	"github.com/paydrill/paydrill/internal/provider/profile"
)

// WithProvider names the provider, as --provider does. A profile, such as ./acme.yaml, is copied in.
func WithProvider(nameOrPath string) testcontainers.CustomizeRequestOption {
	if !profile.IsPath(nameOrPath) {
		return withVariable("PAYDRILL_PROVIDER", nameOrPath)
	}
	const inside = "/profile.yaml"
	return func(request *testcontainers.GenericContainerRequest) error {
		request.Files = append(request.Files, testcontainers.ContainerFile{HostFilePath: nameOrPath, ContainerFilePath: inside, FileMode: 0o644})
		return withVariable("PAYDRILL_PROVIDER", inside)(request)
	}
}

// WithSecret sets the secret that signs events.
func WithSecret(secret string) testcontainers.CustomizeRequestOption {
	return withVariable("PAYDRILL_SECRET", secret)
}

// WithDestination sets the URL that a sandbox delivers to, as its container reaches it.
func WithDestination(url string) testcontainers.CustomizeRequestOption {
	return withVariable("PAYDRILL_URL", url)
}

func withVariable(name, value string) testcontainers.CustomizeRequestOption {
	return testcontainers.WithEnv(map[string]string{name: value})
}
