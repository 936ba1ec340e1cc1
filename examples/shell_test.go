//go:build unix

package examples_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paydrill/paydrill/internal/cli"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// TestMain puts paydrill on the PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"paydrill": func() { os.Exit(cli.Main()) }})
}

// shell runs commands as the manual prints them, with this test's ports and databases put in.
type shell struct {
	t            *testing.T
	port         string
	replacements []string
}

func newShell(t *testing.T) *shell {
	testenv.Slow(t)
	s := &shell{t: t, port: testenv.FreePort(t)}
	s.replacements = []string{":3000", ":" + s.port, "=3000", "=" + s.port, ":4780", ":" + testenv.FreePort(t), "receiver.db", filepath.Join(t.TempDir(), "receiver.db")}
	return s
}

func (s *shell) adapt(text string) string {
	return strings.NewReplacer(s.replacements...).Replace(text)
}

func (s *shell) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", s.adapt(script))
	cmd.Dir = testenv.Root(s.t)
	cmd.Env = append(os.Environ(), "NODE_PATH="+nodePath)
	return cmd
}

// start runs a receiver.
func (s *shell) start(script string) {
	s.t.Helper()
	s.provide(script)
	background(s.t, s.command(script), s.port)
}

// provide finds the programs that a script needs, and starts its database.
func (s *shell) provide(script string) {
	s.t.Helper()
	const database = "postgres://localhost/receiver"
	switch {
	case strings.Contains(script, database):
		interpreter(s.t, "-e", "require('express'); require('pg')", "node")
		s.replacements = append(s.replacements, database, testenv.Postgres(s.t))
	case strings.Contains(script, "node "):
		interpreter(s.t, "-e", "require('express')", "node")
	case strings.Contains(script, "python3 "):
		imports := "import flask, cryptography"
		if strings.Contains(script, "stripe") {
			imports = "import flask, stripe.http_client"
		}
		// A link would take it out of its virtual environment.
		s.replacements = append(s.replacements, "python3 ", interpreter(s.t, "-c", imports, "python3", "/usr/bin/python3")+" ")
	case strings.Contains(script, "php "):
		interpreter(s.t, "-r", "new PDO('sqlite::memory:');", "php")
	}
}

// startExample runs an example by its heading in the manual, and returns the command that checks it.
func (s *shell) startExample(name string) string {
	s.t.Helper()
	commands := testenv.Code(s.t, "examples/README.md", name, "sh")
	s.start(commands[0])
	return commands[1]
}

type report struct {
	Verdict string
	Checks  []struct {
		ID, Status, Finding, Fix string
		Exchanges                []struct{ Response struct{ Status int } }
	}
	exit int
}

// check runs a `paydrill check` command and reads its report.
func (s *shell) check(command string, moreFlags ...string) report {
	s.t.Helper()
	cmd := s.command(strings.Join(append([]string{strings.TrimSpace(command), "--json -"}, moreFlags...), " "))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	var r report
	NewWithT(s.t).Expect(json.Unmarshal(stdout, &r)).To(Succeed(), "%v\n%s", err, &stderr)
	r.exit = cmd.ProcessState.ExitCode()
	return r
}

// with returns the findings of the checks that have one of the statuses, by id.
func (r report) with(statuses ...string) map[string]string {
	found := map[string]string{}
	for _, c := range r.Checks {
		if slices.Contains(statuses, c.Status) {
			found[c.ID] = c.Finding + " " + c.Fix
		}
	}
	return found
}

// answers returns the statuses that the receiver answered during a check.
func (r report) answers(id string) (statuses []int) {
	for _, c := range r.Checks {
		if c.ID == id {
			for _, exchange := range c.Exchanges {
				statuses = append(statuses, exchange.Response.Status)
			}
		}
	}
	return statuses
}

// expectNoFinding is for a run of some of the checks, of which these must be.
func (r report) expectNoFinding(t *testing.T, ids ...string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(r.with("fail", "warn", "unobserved")).To(BeEmpty())
	for _, id := range ids {
		g.Expect(r.with("pass")).To(HaveKey(id))
	}
}

func (r report) expectPass(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(r.with("fail", "warn", "unobserved", "skip")).To(BeEmpty())
	g.Expect(r.Verdict).To(Equal("pass"))
	g.Expect(r.exit).To(BeZero())
}
