package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/sink"
)

func startSink(tb testing.TB, args ...string) servedSandbox {
	return startServeWith(tb, exec.Command("paydrill", append([]string{"sink", "--listen", "0"}, args...)...))
}

// recordingReceiver answers 200, and shows what reached it.
func recordingReceiver(t *testing.T) (url string, received func() []sink.Request) {
	recorder, err := sink.New(sink.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(recorder)
	t.Cleanup(server.Close)
	return server.URL, func() []sink.Request { return recorder.List(sink.Query{}).Requests }
}

func TestTheSinkManualsExamples(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, manual := NewWithT(t), testenv.Page(t, "docs/sink.md")
	var servers []servedSandbox
	for line := range strings.Lines(manualBlocks(t, manual, "sh")) {
		servers = append(servers, startServeWith(t, exec.Command(testenv.Program(t, "sh"), "-c", "SECRET=whsec_1; exec "+strings.TrimSpace(line)+" --listen 0")))
	}
	receiver, _ := recordingReceiver(t)
	servers[0].playConsole(t, strings.NewReplacer(
		"$ ", fmt.Sprintf("$ cd %q; SECRET=whsec_1; ", t.TempDir()),
		"http://127.0.0.1:4781", servers[0].BaseURL, "http://127.0.0.1:4782", servers[1].BaseURL, "http://localhost:3000", receiver,
	).Replace(manualBlocks(t, manual, "console")))
	for line := range strings.Lines(manualBlocks(t, manual, "go")) {
		g.Expect(testenv.Page(t, "sink/example_test.go")).To(ContainSubstring(line))
	}
	for _, server := range servers {
		g.Expect(server.Health(t.Context())).To(Succeed())
		g.Expect(server.process.Process.Signal(syscall.SIGTERM)).To(Succeed())
		g.Expect(server.process.Wait()).To(Succeed())
	}
	g.Expect(servers[0].log.String()).To(And(ContainSubstring("#1  POST /webhook  payment.settled  signature valid"), Not(ContainSubstring("whsec_1"))))
	g.Expect(servers[1].log.String()).To(And(ContainSubstring("event 1  attempt 2: reset"), Not(ContainSubstring("event 2"))))
}

func TestTheSinkCommandKeepsBytesThroughAKillAndPrintsThemAsText(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, flags := NewWithT(t), []string{"--data", t.TempDir(), "--max-requests", "2"}
	const body = "\x1b[2J\xff\x00\r\n"
	served := startSink(t, flags...)
	for range 3 {
		g.Expect(http.Post(served.BaseURL+"/hook", "text/plain", strings.NewReader(body))).To(HaveHTTPBody(BeEmpty()))
	}
	served.kill()
	served = startSink(t, flags...)
	g.Expect(served.command(t, "paydrill sink show 3 --raw")).To(Equal(body))
	g.Expect(served.command(t, "paydrill sink show 3")).To(ContainSubstring(`\x1b[2J`))
	g.Expect(served.command(t, "paydrill sink list --limit 1 2>&1")).To(And(ContainSubstring("oldest 1 were dropped"), ContainSubstring("--cursor 3")))
	g.Expect(served.command(t, "paydrill sink wait 3 --timeout 10ms 2>&1; echo exit $?")).To(MatchRegexp(`2 of the 3 .*\nexit 1`))
	g.Expect(served.command(t, "paydrill sink --listen 0 --data "+strconv.Quote(flags[1])+" 2>&1; echo exit $?")).To(MatchRegexp(`in use by another paydrill.*\nexit 2`))
	g.Expect(startServe(t, "-p", "bolivar", "--data", flags[1]).Health(t.Context())).To(Succeed())
}

func TestTheSinkVerifiesWithAJWKS(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, keys := NewWithT(t), filepath.Join(t.TempDir(), "keys.json")
	sandbox := startServe(t, "-p", "alibanca")
	g.Expect(os.WriteFile(keys, []byte(sandbox.command(t, "paydrill sandbox keys")), 0o600)).To(Succeed())
	recorder := startSink(t, "-p", "alibanca", "--jwks", keys)
	sandbox.command(t, "paydrill sandbox destination "+recorder.BaseURL+" && paydrill sandbox emit settled && paydrill sandbox advance 0s && paydrill sandbox rotate-key && paydrill sandbox emit failed")
	g.Expect(recorder.command(t, "paydrill sink wait 2")).To(MatchRegexp(`\n1 .* valid .*\n2 .* invalid `))
}

func TestReplayReadsARunningSinkOrSandbox(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g := NewWithT(t)
	receiver, received := recordingReceiver(t)
	recorder, sandbox := startSink(t, "--control-token", "t0ken"), startServe(t, "-p", "rivopay")
	replay := func(from, flags string) string {
		return sandbox.command(t, fmt.Sprintf("paydrill replay '%s' --to %s %s 2>&1; echo exit $?", from, receiver, flags))
	}
	g.Expect(replay(sandbox.BaseURL, "")).To(MatchRegexp(`holds no request.*\nexit 2`))
	id, _, _ := strings.Cut(sandbox.command(t, "paydrill sandbox emit failed --after 1h"), " ")
	g.Expect(replay(sandbox.BaseURL, "--event "+id)).To(MatchRegexp(`no attempt yet.*\nexit 2`))
	for _, destination := range []string{recorder.BaseURL, sandbox.BaseURL + "/_sink"} {
		sandbox.command(t, "paydrill sandbox destination "+destination)
		id, _, _ = strings.Cut(sandbox.command(t, "paydrill sandbox emit settled --payment-id año && paydrill sandbox advance 0s"), " ")
	}
	g.Expect(replay(recorder.BaseURL, "")).To(MatchRegexp(`answered 401.*\nexit 2`))

	events, err := sandbox.Events(t.Context(), control.Query{})
	g.Expect(err).NotTo(HaveOccurred())
	toSandbox, toSink := events.Events[0].Attempts[0].Request, events.Events[1].Attempts[0].Request
	for i, c := range []struct {
		from, flags string
		sent        wire.Request
	}{
		{recorder.BaseURL, "--control-token t0ken", toSink},
		{sandbox.BaseURL, "", toSandbox},
		{sandbox.BaseURL + "/_control/sink?signature=valid", "", toSandbox},
		{sandbox.BaseURL, "--event " + id, toSandbox},
	} {
		g.Expect(replay(c.from, c.flags)).To(MatchRegexp(`^rivopay payin.completed año, as captured: 200 OK.*\nexit 0`))
		g.Expect(received()[i].Body).To(Equal(c.sent.Body))
		for name, values := range c.sent.Headers {
			g.Expect(received()[i].Headers.Values(name)).To(Equal(values))
		}
	}
}

// BenchmarkSinkAgainstBareHandler puts paydrill sink, as a user starts it, under wrk. It takes
// turns with a handler that reads each body and answers 200.
func BenchmarkSinkAgainstBareHandler(b *testing.B) {
	g, wrk, binary := NewWithT(b), testenv.Program(b, "wrk"), testenv.Binary(b)
	provider, err := providers.Named("bolivar")
	g.Expect(err).NotTo(HaveOccurred())
	script := filepath.Join(b.TempDir(), "post.lua")
	g.Expect(os.WriteFile(script, fmt.Appendf(nil, `wrk.method = "POST"
wrk.body = [==[%s]==]
wrk.headers["Content-Type"] = "application/json"
wrk.headers["x-timestamp"] = "1790000000250"
wrk.headers["x-signature"] = "sha256=%064d"`, provider.Events[0].Variants[0].Body, 0), 0o600)).To(Succeed())
	bare := bareHandler(b)
	rate := func(b *testing.B, url string) float64 {
		output, err := exec.CommandContext(b.Context(), wrk, "-t1", "-c32", "-d2s", "-s", script, url+"/webhook").Output()
		NewWithT(b).Expect(string(output), err).To(And(ContainSubstring("Requests/sec"), Not(MatchRegexp("Non-2xx|Socket errors"))))
		perSecond, _ := strconv.ParseFloat(string(regexp.MustCompile(`Requests/sec:\s+(\S+)`).FindSubmatch(output)[1]), 64)
		return perSecond
	}
	for _, c := range []struct {
		name  string
		flags []string
	}{{"in memory", nil}, {"verifying", []string{"-p", "bolivar", "--secret", "whsec_1"}}, {"on disk", []string{"--data", b.TempDir()}}} {
		b.Run(c.name, func(b *testing.B) {
			served := startServeWith(b, exec.Command(binary, append([]string{"sink", "--listen", "0"}, c.flags...)...))
			var ours, theirs float64
			for b.Loop() {
				ours, theirs = ours+rate(b, served.BaseURL), theirs+rate(b, bare)
			}
			b.ReportMetric(ours/float64(b.N), "sink/s")
			b.ReportMetric(theirs/float64(b.N), "bare/s")
			b.ReportMetric(ours/theirs, "x-bare")
		})
	}
}
