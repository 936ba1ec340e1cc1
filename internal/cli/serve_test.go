package cli

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestSandboxScripts(t *testing.T) { runScripts(t, "sandbox", nil) }

// servedSandbox is a sandbox, a sink or a failing receiver in a process of its own.
type servedSandbox struct {
	*control.Client
	process *exec.Cmd
	log     *strings.Builder
}

func startServe(tb testing.TB, args ...string) servedSandbox {
	return startServeWith(tb, exec.Command("paydrill", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

func startServeWith(tb testing.TB, process *exec.Cmd) servedSandbox {
	tb.Helper()
	g := NewWithT(tb)
	served := servedSandbox{process: process, log: new(strings.Builder)}
	process.Env, process.Stderr = append(os.Environ(), "XDG_CACHE_HOME="+tb.TempDir()), served.log
	stdout, err := process.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(process.Start()).To(Succeed())
	tb.Cleanup(served.kill)
	first, _ := bufio.NewReader(stdout).ReadString('\n')
	g.Expect(first).To(MatchRegexp(`^http://127\.0\.0\.1:\d+\n$`))
	served.Client = &control.Client{BaseURL: strings.TrimSpace(first)}
	return served
}

func (s servedSandbox) kill() {
	_ = s.process.Process.Kill() // it may have ended already
	_ = s.process.Wait()
}

// command runs a shell command against the sandbox, and returns its stdout.
func (s servedSandbox) command(t *testing.T, line string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c", strings.ReplaceAll(line, "http://"+defaultSandboxAddress, s.BaseURL))
	var stderr strings.Builder
	shell.Env, shell.Stderr = append(os.Environ(), "PAYDRILL_SERVER="+s.BaseURL), &stderr
	stdout, err := shell.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s: %s", line, &stderr)
	return string(stdout)
}

// eventTally is a receiver that notes the events that reach it.
func eventTally(t *testing.T) (url string, seen *sync.Map) {
	seen = new(sync.Map)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen.Store(r.Header.Get("x-event-id"), true) }))
	t.Cleanup(server.Close)
	return server.URL, seen
}

func expectAllDelivered(t *testing.T, dir string, acknowledged, seen *sync.Map) {
	t.Helper()
	g := NewWithT(t)
	served := startServe(t, "-p", "bolivar", "--data", dir)
	g.Expect(served.Advance(t.Context(), time.Hour)).To(Succeed())
	count := 0
	for id := range acknowledged.Range {
		count++
		_, delivered := seen.Load(id)
		g.Expect(delivered).To(BeTrue(), "event %s was acknowledged and then lost", id)
	}
	g.Expect(count).NotTo(BeZero())
	g.Expect(served.State(t.Context())).To(HaveField("Counts", And(HaveField("Pending", 0), HaveField("Published", BeNumerically(">=", count)))))
}

func TestServeLosesNothingToRepeatedKills(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	url, seen := eventTally(t)
	var acknowledged sync.Map
	flags := []string{"--url", url} // later runs must find it in the folder
	for round := range 5 {
		served := startServe(t, append(flags, "-p", "bolivar", "--data", dir)...)
		flags = nil
		var load sync.WaitGroup
		for range 8 {
			load.Go(func() {
				for calls := 1; ; calls++ {
					events, err := served.Emit(t.Context(), control.Emit{Event: "settled", Count: 3})
					if err != nil {
						return
					}
					for _, event := range events {
						acknowledged.Store(event.ID, true)
					}
					if calls == 5+3*round {
						_ = served.process.Process.Kill() // another caller may have got there first
					}
				}
			})
		}
		load.Wait()
		served.kill()
	}
	expectAllDelivered(t, dir, &acknowledged, seen)
}

// A limit on the size of files stands in for a full disk.
func TestServeRefusesWhatItCannotStoreAndLosesNothing(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	url, seen := eventTally(t)
	served := startServeWith(t, exec.Command(testenv.Program(t, "sh"), "-c",
		`ulimit -f 2000; exec paydrill serve --listen 0 -p bolivar --data "$0" --url "$1"`, dir, url))
	var acknowledged sync.Map
	var err error
	for calls := 0; err == nil && calls < 1000; calls++ {
		var events []control.EventRef
		events, err = served.Emit(t.Context(), control.Emit{Event: "settled", Count: 20})
		for _, event := range events {
			acknowledged.Store(event.ID, true)
		}
	}
	g.Expect(err).To(MatchError(MatchRegexp(`sandbox\.db.*disk is (not )?full`)))
	g.Expect(served.Events(t.Context(), control.Query{})).To(HaveField("Events", Not(BeEmpty())))
	served.kill()
	expectAllDelivered(t, dir, &acknowledged, seen)
}

func TestServeKeepsItsSecretOutOfTheLogAndStopsCleanly(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	served := startServe(t, "-p", "rivopay", "--data", dir, "--schedule", "1m", "--time-scale", "0")
	g.Expect(served.command(t, "paydrill health")).To(Equal("ok\n"))
	g.Expect(served.command(t, "paydrill serve --listen 0 -p rivopay --data "+strconv.Quote(dir)+" 2>&1; echo exit $?")).To(MatchRegexp(`in use by another paydrill.*\nexit 2`))
	secret := strings.TrimSpace(served.command(t, "paydrill sandbox rotate-key --rail breb"))
	g.Expect(served.command(t, "paydrill sandbox remove-key --rail nequi >/dev/null; paydrill sandbox keys")).To(Equal("nequi (no key)\nbreb " + secret + "\n"))

	served.command(t, "paydrill sandbox script 503,200 && paydrill sandbox destination "+served.BaseURL+"/_failing-receiver")
	id, _, _ := strings.Cut(served.command(t, `paydrill sandbox emit expired --rail breb --payment-id "$(printf 'a\033[2Jb')" --set amount=7`), " ")
	g.Expect(served.command(t, "paydrill sandbox advance 1m")).To(ContainSubstring("0 pending, 1 published"))
	shown := served.command(t, "paydrill sandbox show "+id+"; paydrill sandbox events; paydrill sandbox status")
	g.Expect(shown).To(And(MatchRegexp(`attempt 1 .* 503`), MatchRegexp(`attempt 2 .* 200 OK`), ContainSubstring(`"amount":7,`)))
	g.Expect(shown).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring(secret)))

	g.Expect(served.process.Process.Signal(syscall.SIGTERM)).To(Succeed())
	g.Expect(served.process.Wait()).To(Succeed())
	g.Expect(served.log.String()).To(And(ContainSubstring("attempt 1: 503"), Not(MatchRegexp(`[0-9a-f]{64}`))))
	g.Expect(served.command(t, "paydrill health 2>&1; echo exit $?")).To(MatchRegexp(`nothing answers.*\nexit 2`))
}

func manualBlocks(t *testing.T, manual, language string) (text string) {
	for _, block := range testenv.Blocks(t, manual, language) {
		text += block.Text
	}
	return text
}

// playConsole runs a manual's console blocks, where each line after a command is part of what that command prints.
func (s servedSandbox) playConsole(t *testing.T, console string) {
	var printed string
	for line := range strings.Lines(console) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			printed = s.command(t, command)
		} else {
			NewWithT(t).Expect(printed).To(ContainSubstring(strings.TrimSpace(line)))
		}
	}
}

func TestTheSandboxManualsExamples(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g := NewWithT(t)
	testenv.Program(t, "curl")
	_, manual := sandboxPage(t)
	manual += testenv.Page(t, "docs/control-api.md")
	blocks := func(language string) string { return manualBlocks(t, manual, language) }
	replies := filepath.Join(t.TempDir(), "replies.yaml")
	g.Expect(os.WriteFile(replies, []byte(blocks("yaml")), 0o600)).To(Succeed())
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	serve := strings.Replace(strings.TrimSpace(blocks("sh")), "http://localhost:3000", down.URL, 1)
	served := startServeWith(t, exec.Command(testenv.Program(t, "sh"), "-c", "SECRET=whsec_1; exec "+serve+` --listen 0 --replies "$0"`, replies))

	served.playConsole(t, blocks("console"))
	g.Expect(served.command(t, "curl -s -X POST -H 'x-api-key: sk_test_1' "+served.BaseURL+"/v1/tenant/webhook-secret/rotate")).To(HavePrefix(`{"data":{"webhookSecret":"whsec_`))
}

// sandboxPage returns the section on orders apart from the rest, since it starts a sandbox of its own.
func sandboxPage(t *testing.T) (orders, rest string) {
	before, after, _ := strings.Cut(testenv.Page(t, "docs/sandbox.md"), "\n## Orders and refunds\n")
	orders, after, _ = strings.Cut(after, "\n## ")
	return orders, before + after
}

func TestTheSandboxManualsOrdersAndRefunds(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	page, _ := sandboxPage(t)
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	serve := strings.Replace(strings.TrimSpace(manualBlocks(t, page, "sh")), "http://localhost:3000", down.URL, 1)
	served := startServeWith(t, exec.Command(testenv.Program(t, "sh"), "-c", "SECRET=whsec_1; exec "+serve+" --listen 0"))
	served.playConsole(t, manualBlocks(t, page, "console"))
}

// BenchmarkServeReady runs from the start of the process to a healthy answer.
func BenchmarkServeReady(b *testing.B) {
	binary := testenv.Binary(b)
	b.Run("baseline --version", func(b *testing.B) {
		for b.Loop() {
			NewWithT(b).Expect(exec.Command(binary, "--version").Run()).To(Succeed())
		}
	})
	for _, provider := range []string{"bolivar", "alibanca"} {
		b.Run(provider, func(b *testing.B) {
			for b.Loop() {
				served := startServeWith(b, exec.Command(binary, "serve", "--listen", "0", "-p", provider, "--data", b.TempDir()))
				err := served.Health(context.Background())
				b.StopTimer()
				served.kill()
				b.StartTimer()
				NewWithT(b).Expect(err).NotTo(HaveOccurred())
			}
		})
	}
}
