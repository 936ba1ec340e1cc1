package explain_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// printedSecret suits the providers that decode theirs too.
const printedSecret = "whsec_c2VjcmV0c2VjcmV0"

// writtenDown is a request for real programs to print, with what is awkward to quote.
func writtenDown(g Gomega, name string) wire.Request {
	provider := named(name)
	request := settled(provider)
	request.Body = dialect.Fill(request.Body, provider.Envelope.Fields.Text, `Nómina "1/2" d'Ávila`)
	return signed(g, provider, request, time.Now(), dialect.Key{Secret: printedSecret})
}

// expectEachValid takes prints that a form feed divides.
func expectEachValid(g Gomega, prints string, count int) {
	g.Expect(strings.Split(prints, "\f")).To(HaveLen(count))
	for text := range strings.SplitSeq(prints, "\f") {
		explanation, err := explainFiles(explain.Options{Secret: printedSecret}, text)
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(explanation.Requests).To(HaveExactElements(HaveField("Signature", explain.Valid)), text)
	}
}

func TestWhatLanguagesPrint(t *testing.T) {
	testenv.Slow(t)
	for program, c := range map[string]struct {
		script string
		prints int
	}{"node": {"print.js", 8}, "php": {"print.php", 8}, "python3": {"print.py", 7}} {
		t.Run(program, func(t *testing.T) {
			g, path := NewWithT(t), testenv.Program(t, program)
			for _, provider := range []string{"bolivar", "rivopay", "standard-webhooks"} {
				request, headers := writtenDown(g, provider), map[string]string{}
				for name := range request.Headers {
					headers[name] = request.Headers.Get(name)
				}
				listed, _ := json.Marshal(headers)
				command := exec.CommandContext(t.Context(), path, filepath.Join("testdata", "programs", c.script), string(listed), string(request.Body))
				command.Env = append(os.Environ(), "PYTHONUTF8=1")
				prints, err := command.CombinedOutput()
				g.Expect(err).NotTo(HaveOccurred(), "%s", prints)
				expectEachValid(g, string(prints), c.prints)
			}
		})
	}
}

func TestASavedEmailIsReadWithItsAttachments(t *testing.T) {
	g, ticket := NewWithT(t), filepath.Join(testenv.Root(t), "docs", "ticket")
	command := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "testdata/programs/write_mail.py",
		"Hola, esto nos llega:\n"+sampleHeaders+"\n"+sampleBody, filepath.Join(ticket, "events.json"), filepath.Join(ticket, "credits.csv"))
	command.Env = append(os.Environ(), "PYTHONUTF8=1")
	mails, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", mails)
	for mail := range strings.SplitSeq(string(mails), "\f") {
		explanation := explained(g, mail, explain.Options{Secret: sampleSecret})
		g.Expect(explanation.Requests).To(HaveExactElements(HaveField("Signature", explain.Valid)), mail)
		g.Expect(explanation.Ticket.Cases[0].Timeline).To(ContainElement(And(HaveField("File", HaveSuffix("credits.csv")), HaveField("Line", 4))), mail)
		_, err = explainFiles(explain.Options{}, mail[:len(mail)-200])
		g.Expect(err).To(MatchError(ContainSubstring("email that is damaged or cut short")))
	}
}

func TestWhatDatabaseClientsPrint(t *testing.T) {
	request := writtenDown(NewWithT(t), "bolivar")
	body, signature, stamp := string(request.Body), request.Headers.Get("x-signature"), request.Headers.Get("x-timestamp")
	output := func(t *testing.T, program string, args ...string) string {
		command := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
		command.Env = append(os.Environ(), "PGCLIENTENCODING=UTF8")
		prints, err := command.CombinedOutput()
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", prints)
		return string(prints)
	}
	t.Run("psql", func(t *testing.T) {
		expectEachValid(NewWithT(t), output(t, "psql", "-Xq", "-v", "body="+body, "-v", "signature="+signature, "-v", "stamp="+stamp, "-f", "testdata/programs/print.sql", testenv.Postgres(t)), 8)
	})
	t.Run("sqlite3", func(t *testing.T) {
		query := fmt.Sprintf("select 1 as id, %s as cuerpo, '%s' as firma, %s as marca", exactBodies()["SQL"](body), signature, stamp)
		for _, mode := range []string{"list", "box", "table", "markdown", "line", "json", "csv", "insert", "html"} {
			expectEachValid(NewWithT(t), output(t, "sqlite3", "-header", ":memory:", ".mode "+mode, query), 1)
		}
	})
}

func TestWhatNginxLogs(t *testing.T) {
	g := NewWithT(t)
	arrived := make(chan struct{})
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "slow" {
			_, _ = io.Copy(io.Discard, r.Body) // or the server does not see the caller leave
			close(arrived)
			<-r.Context().Done()
		}
	}))
	defer app.Close()
	address, dir := testenv.Nginx(t, testenv.Page(t, "internal/support/explain/testdata/programs/nginx.conf"), "proxy_pass "+app.URL+";")

	request := writtenDown(g, "bolivar")
	post := func(ctx context.Context, query string) {
		sent, _ := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://%s/hook?%s", address, query), bytes.NewReader(request.Body))
		sent.Header = http.Header(request.Headers)
		if response, err := http.DefaultClient.Do(sent); err == nil {
			response.Body.Close()
		}
	}
	logged := func(name string, lines int) (text string) {
		g.Eventually(func() int {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			text = string(data)
			return strings.Count(text, "\n")
		}, "30s").Should(Equal(lines))
		return text
	}
	impatient, leave := context.WithCancel(t.Context())
	go func() { <-arrived; leave() }()
	post(impatient, "slow")
	logged("combined.log", 1)
	post(t.Context(), "")

	for _, name := range []string{"bodies.log", "json.log"} {
		explanation := explained(g, logged(name, 2), explain.Options{Secret: printedSecret})
		g.Expect(explanation.Requests).To(HaveExactElements(And(HaveField("Signature", explain.Valid), HaveField("Status", 499)), HaveField("Status", 200)), name)
		g.Expect(problems(explanation)).To(ConsistOf(Or(HaveSuffix("retried-after-timeout"), HaveSuffix("overlap"))), name)
	}
	g.Expect(explained(g, logged("combined.log", 2), explain.Options{}).Ticket.Summary).To(ContainElement("POSTs to /hook: 2 (200 × 1, 499 × 1)."))
}
