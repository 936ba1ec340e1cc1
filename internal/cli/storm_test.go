package cli

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// TestStorm gives each script three receivers, and the manual's code blocks as block-0, block-1 and so on.
func TestStorm(t *testing.T) {
	testenv.Slow(t)
	const secret = "whsec_storm_test_secret"
	blocks := testenv.Blocks(t, testenv.Page(t, "docs/storm.md"))
	runScripts(t, "storm", func(env *testscript.Env) error {
		for name, defects := range map[string][]reference.Defect{
			"CORRECT": nil, "WEDGED": {reference.RepeatWedgesPayment}, "DOUBLING": {reference.NoDedupe},
		} {
			receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: secret, Defects: defects})
			if err != nil {
				return err
			}
			server := httptest.NewServer(receiver)
			env.Defer(receiver.Close)
			env.Defer(server.Close)
			env.Setenv(name, server.URL)
		}
		err := os.WriteFile(filepath.Join(env.WorkDir, "secret.txt"), []byte(secret), 0o600)
		for i, block := range blocks {
			text := strings.ReplaceAll(block.Text, "http://localhost:3000", env.Getenv("WEDGED"))
			err = errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, fmt.Sprint("block-", i)), []byte(text), 0o600))
		}
		return err
	})
}
