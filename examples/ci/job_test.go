//go:build unix

// Package ci_test runs the CI examples, the GitHub Action and the pages that show them.
package ci_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// secret is the one in both examples.
const secret = "whsec_only_for_this_job"

// job is a user's project, outside the checkout, whose receiver is already up. That one never
// reads a payment back, so its best verdict is partial.
type job struct {
	*WithT
	dir, receiver string
	env           []string
}

func newJob(t *testing.T, defects ...reference.Defect) *job {
	j := &job{WithT: NewWithT(t), dir: t.TempDir()}
	receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: secret, Defects: defects})
	j.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(receiver)
	t.Cleanup(func() { server.Close(); receiver.Close() })
	j.receiver = server.URL
	j.write("start-receiver", "#!/bin/sh\n")
	return j
}

// local puts this job's receiver where the examples have theirs.
func (j *job) local(text string) string {
	return strings.ReplaceAll(text, "http://127.0.0.1:3000", j.receiver)
}

// run runs a script as both CI systems do, and returns its output and exit code.
func (j *job) run(script string, env ...string) (string, int) {
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", j.local(script))
	cmd.Dir = j.dir
	cmd.Env = append(append(os.Environ(), j.env...), env...)
	output, err := cmd.CombinedOutput()
	j.Expect(cmd.ProcessState).NotTo(BeNil(), "%v", err)
	return string(output), cmd.ProcessState.ExitCode()
}

func (j *job) mustRun(script string, env ...string) string {
	output, code := j.run(script, env...)
	j.Expect(code).To(BeZero(), "%s\n%s", script, output)
	return output
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) write(name, text string) {
	j.Expect(os.MkdirAll(filepath.Dir(j.path(name)), 0o755)).To(Succeed())
	j.Expect(os.WriteFile(j.path(name), []byte(text), 0o755)).To(Succeed())
}

func (j *job) read(name string) string {
	text, err := os.ReadFile(j.path(name))
	j.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func (j *job) verdict(report string) string {
	var saved struct{ Verdict string }
	j.Expect(json.Unmarshal([]byte(j.read(report)), &saved)).To(Succeed())
	return saved.Verdict
}

func decode[T any](t *testing.T, path string, options ...yaml.DecodeOption) (value T) {
	t.Helper()
	NewWithT(t).Expect(yaml.UnmarshalWithOptions([]byte(testenv.Page(t, path)), &value, options...)).To(Succeed())
	return value
}
