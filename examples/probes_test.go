//go:build unix

package examples_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const (
	bolivarSecret = "export PAYDRILL_SECRET=whsec_example\n"
	rivopaySecret = "export PAYDRILL_SECRET=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\n"
	// usingAllParts selects checks that need the state, the count and the balance, which spares a process per reading elsewhere.
	usingAllParts = "--only 'order/*' --only duplicate/once-repeat --only money/refund-whole " + patience
)

func TestTheCommandsOfTheProbesPage(t *testing.T) {
	t.Parallel()
	run := func(heading, example, needs string, test func(t *testing.T, s *shell, command string)) {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, needs)
			s := newShell(t)
			s.startExample(example)
			test(t, s, testenv.Code(t, "docs/probes.md", heading, "sh")[0])
		})
	}

	run("A command", "PHP", "sqlite3", func(t *testing.T, s *shell, command string) {
		s.check(bolivarSecret+command, usingAllParts).expectNoFinding(t, "order/late-settlement", "duplicate/once-repeat", "money/refund-whole")
	})
	run("A URL", "PHP", "php", func(t *testing.T, s *shell, command string) {
		admin := httptest.NewServer(adminEndpoint("http://127.0.0.1:" + s.port + "/probe/"))
		defer admin.Close()
		s.replacements = append(s.replacements, "http://127.0.0.1:8080", admin.URL)
		s.check(bolivarSecret+"ADMIN_TOKEN=let-me-in\n"+command, usingAllParts).expectNoFinding(t, "order/late-settlement", "duplicate/once-repeat", "money/refund-whole")
	})
	run("Apps that only know their own payments", "PHP", "sqlite3", func(t *testing.T, s *shell, command string) {
		s.check(bolivarSecret+command, "--only signature/unsigned", patience).expectNoFinding(t, "signature/unsigned")
		states, err := s.command("sqlite3 -cmd '.timeout 5000' receiver.db 'SELECT DISTINCT state FROM orders'").Output()
		NewWithT(t).Expect(strings.Fields(string(states)), err).To(ContainElements("pending", "settled"), "the forgery's order stays as prepared")
	})
	run("Breaking the database", "Express", "psql", func(t *testing.T, s *shell, command string) {
		r := s.check(rivopaySecret+command, "--only confirm/failed-write", patience)
		r.expectNoFinding(t, "confirm/failed-write")
		NewWithT(t).Expect(r.answers("confirm/failed-write")).To(Equal([]int{503, 200}), "the fault must be a real one")
	})
}

// adminEndpoint shows an example's probe in the shape that the page describes, behind a token.
func adminEndpoint(probe string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /admin/payments/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer let-me-in" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		resp, err := http.Get(probe + r.PathValue("id"))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		var payment struct {
			State   string
			Effects int
			Balance int64
		}
		w.WriteHeader(resp.StatusCode)
		if json.NewDecoder(resp.Body).Decode(&payment) == nil {
			_ = json.NewEncoder(w).Encode(map[string]any{"data": map[string]any{"status": payment.State, "entries": make([]struct{}, payment.Effects), "net": payment.Balance}})
		}
	})
	return mux
}
