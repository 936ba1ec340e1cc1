package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func serveForSupport(t *testing.T, config reference.Config) string {
	receiver, err := reference.New(config)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(receiver)
	t.Cleanup(func() { server.Close(); receiver.Close() })
	return server.URL
}

func TestSupportCommands(t *testing.T) {
	testenv.Slow(t)
	const secret = "whsec_example_0123456789abcdef"
	// The echo refuses everything, so that replay prints what arrived.
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.Error(w, fmt.Sprintf("%s %s bytes=%d cookie=%q id=%s", r.Host, r.RequestURI, len(body), r.Header.Get("Cookie"), r.Header.Get("x-event-id")), http.StatusTeapot)
	}))
	t.Cleanup(echo.Close)
	correct := serveForSupport(t, reference.Config{Provider: "bolivar", Secret: secret})
	doubling := serveForSupport(t, reference.Config{Provider: "bolivar", Secret: secret, Defects: []reference.Defect{reference.DedupesOnBody}})
	runScripts(t, "support", func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "SECRET="+secret, "ECHO="+echo.URL, "CORRECT="+correct, "DOUBLING="+doubling)
		sandbox, err := harness.New(harness.Config{Provider: bolivar.Provider(), Secret: secret})
		if err != nil {
			return err
		}
		served := httptest.NewServer(sandbox.Handler())
		env.Defer(func() { served.Close(); sandbox.Close() })
		// With no destination, the event is never attempted.
		events, err := sandbox.Emit(t.Context(), control.Emit{Event: "settled"})
		if err != nil {
			return err
		}
		env.Vars = append(env.Vars, "SANDBOX="+served.URL, "EVENT="+events[0].ID)
		root := testenv.Root(t)
		if err := os.CopyFS(env.WorkDir, os.DirFS(filepath.Join(root, "docs", "ticket"))); err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(env.WorkDir, "logs"), os.DirFS(filepath.Join(root, "internal", "support", "explain", "testdata", "logs"))); err != nil {
			return err
		}
		return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join(root, "internal", "support", "capture", "testdata")))
	})
}

// TestTheSupportPages runs each page's commands, finds the lines that it shows in their output, and plays its scenarios.
func TestTheSupportPages(t *testing.T) {
	testenv.Slow(t)
	shell := testenv.Program(t, "sh")
	for _, page := range []string{"support.md", "explain.md", "scenarios.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "docs", "ticket")))).To(Succeed())
			receiver := serveForSupport(t, reference.Config{Provider: "rivopay", Secret: strings.TrimSpace(testenv.Page(t, "docs/ticket/secret.txt"))})
			run := func(script, stdin string) string {
				command := exec.CommandContext(t.Context(), shell, "-ec", script)
				command.Dir, command.Stdin = dir, strings.NewReader(stdin)
				command.Env = append(os.Environ(), "RECEIVER="+receiver+"/webhook", "XDG_CACHE_HOME="+dir)
				if page == "support.md" { // its reader may have set up their own app in the same shell
					command.Env = append(command.Env, "PAYDRILL_PROVIDER=bolivar", "PAYDRILL_SECRET=whsec_example")
				}
				output, err := command.CombinedOutput()
				g.Expect(err).NotTo(HaveOccurred(), "%s\n%s", script, output)
				return string(output)
			}
			text, output := testenv.Page(t, "docs/"+page), ""
			for _, block := range testenv.Blocks(t, text) {
				switch block.Language {
				case "sh":
					output = run(block.Text, "")
				case "yaml":
					run("paydrill run - --require-observed", block.Text)
				default:
					for line := range strings.SplitSeq(strings.TrimSuffix(block.Text, "\n"), "\n") {
						g.Expect(output).To(ContainSubstring(line))
					}
				}
			}
			for _, mention := range regexp.MustCompile("`paydrill run ([a-z-]+)`|(?m)^\\| `([a-z-]+)` \\| (?:any|bolivar|rivopay|alibanca) ").FindAllStringSubmatch(text, -1) {
				g.Expect(builtInScenarioNames()).To(ContainElement(mention[1] + mention[2]))
			}
		})
	}
}
