package inspector

import (
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// scenario is a file for paydrill run.
type scenario struct {
	YAML string `json:"yaml"`
}

func scenarioOf(captured *capture.Capture, options explain.Options) (scenario, error) {
	written, err := explain.Reproduce(captured, options)
	if err != nil {
		return scenario{}, controlapi.Invalid(err)
	}
	text, err := written.YAML()
	return scenario{string(text)}, err
}
