//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func databases() map[string]func(testing.TB) string {
	return map[string]func(testing.TB) string{"PostgreSQL": testenv.Postgres, "MariaDB": testenv.MariaDB, "SQLite": testenv.SQLite}
}

const newOrder = "INSERT INTO pedidos (pago, estado, total) VALUES (:id, 'pendiente', :amount_minor)"

// project is a folder with a shop in it, and the shop's database.
type project struct {
	*WithT
	dir, port, db, driver, source string
	env                           []string
}

func newProject(t testing.TB, db string) *project {
	p := &project{WithT: NewWithT(t), dir: t.TempDir(), port: testenv.FreePort(t), db: db, driver: "pgx", source: db}
	switch address, _ := url.Parse(db); address.Scheme {
	case "mysql":
		p.driver, p.source = "mysql", "root@tcp("+address.Host+")/shop"
	case "sqlite":
		p.driver, p.source = "sqlite", address.Path+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)"
	}
	p.env = append(os.Environ(), "XDG_CACHE_HOME="+p.dir, "SOURCE="+p.source)
	p.Expect(os.WriteFile(filepath.Join(p.dir, "secret.txt"), []byte("whsec_example"), 0o600)).To(Succeed())
	t.Cleanup(p.stop)
	return p
}

func (p *project) stop() {
	text, _ := os.ReadFile(filepath.Join(p.dir, "shop.pid"))
	if pid, err := strconv.Atoi(string(text)); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL) // fails if it has already gone
		os.Remove(filepath.Join(p.dir, "shop.pid"))
	}
}

// start returns the command that restarts the shop.
func (p *project) start(flaw string) string {
	p.stop()
	line := fmt.Sprintf(`shop %s "$SOURCE" %s %s &`, p.driver, p.port, flaw)
	p.Expect(p.shell(line)).To(Succeed())
	pid := filepath.Join(p.dir, "shop.pid")
	p.Eventually(pid, "1m").Should(BeAnExistingFile())
	return "kill -9 $(cat shop.pid); " + line
}

func (p *project) shell(line string) error {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd.Run()
}

// supervise returns a URL that runs a command and then gives no answer, as an app that kills itself.
func (p *project) supervise(t *testing.T, restart string) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if p.shell(restart) == nil {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (p *project) init(args ...string) (output string) {
	output, code := p.paydrill(append([]string{"init", "http://127.0.0.1:" + p.port + "/webhook", "--provider", "bolivar", "--secret-file", "secret.txt",
		"--db", p.db, "--prepare-sql", newOrder, "--wait", "1m"}, args...)...)
	p.Expect(code).To(Equal(0), output)
	p.Expect(output).To(MatchRegexp(`(?s)paid +state "pagado" and 1 effect, with a balance of [1-9].*"rechazado" and 0 effects.*"devuelto" and 2 effects, with a balance of 0`))
	return output
}

func (p *project) paydrill(args ...string) (output string, code int) {
	cmd := exec.Command("paydrill", args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	printed, _ := cmd.CombinedOutput()
	return string(printed), cmd.ProcessState.ExitCode()
}

func (p *project) read(name string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	p.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// verdicts runs some checks, and returns their statuses.
func (p *project) verdicts(only string, args ...string) (statuses, output string) {
	output, _ = p.paydrill(append([]string{"check", "--only", only, "--json", "report.json"}, args...)...)
	var found []string
	for _, check := range gjson.Get(p.read("report.json"), "checks").Array() {
		if id, status := check.Get("id").Str, check.Get("status").Str; status != "skip" && !strings.HasPrefix(id, "accept/valid") {
			found = append(found, id+" "+status)
		}
	}
	return strings.Join(found, ", "), output
}

func (p *project) expect(only, want string, args ...string) {
	statuses, output := p.verdicts(only, args...)
	p.Expect(statuses).To(Equal(want), "%s", output)
}

func TestFromADatabaseToAVerdict(t *testing.T) {
	testenv.Slow(t)
	for name, start := range databases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, start(t))
			if name == "PostgreSQL" { // this user's password is not asked for
				p.db = strings.Replace(p.db, "@", ":s3cret-word@", 1)
			}
			p.start("race")
			output := p.init("--settle", "500ms")
			p.Expect(p.read("paydrill.yaml")).To(And(ContainSubstring("# The state is pedidos.estado"), ContainSubstring("db-lock:\n  - procesados\n  - pedidos\n  - movimientos\n")))
			p.Expect(output + p.read("paydrill.yaml")).NotTo(ContainSubstring("s3cret"))
			p.env = append(p.env, "DB_PASSWORD=s3cret-word")

			p.expect("duplicate/once-concurrent,duplicate/once-overlap", "duplicate/once-concurrent fail, duplicate/once-overlap fail", "--db", p.db)
			p.Expect(p.read("report.json")).NotTo(ContainSubstring("s3cret"))

			restart := p.start("none")
			locks := []string{"--db-lock", "vistos,pedidos,movimientos"}
			p.expect("duplicate/once-concurrent,duplicate/once-overlap", "duplicate/once-concurrent pass, duplicate/once-overlap pass", locks...)
			p.expect("crash/*,money/settlement", "money/settlement pass, crash/after-ack pass, crash/mid-booking pass", append(locks, "--restart-cmd", restart)...)
			output, code := p.paydrill("send", "settled")
			p.Expect(code).To(Equal(0), "what the command started is left running: %s", output)

			p.expect("crash/after-ack", "crash/after-ack fail", append(locks, "--restart-url", p.supervise(t, p.start("memory")))...)
			if name != "SQLite" { // its lock cannot stop a booking halfway
				p.expect("crash/mid-booking", "crash/mid-booking fail", append(locks, "--restart-cmd", p.start("steps"))...)
			}
		})
	}
}

func TestMistakesAroundADatabaseAreNamed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newProject(t, testenv.SQLite(t))
	p.start("none")
	absent := httptest.NewServer(http.NotFoundHandler())
	defer absent.Close()
	target := []string{"http://127.0.0.1:" + p.port + "/webhook", "--provider", "bolivar", "--secret-file", "secret.txt", "--wait", "1m", "--settle", "200ms"}
	probed := []string{"--db", p.db, "--prepare-sql", newOrder, "--probe-sql", "SELECT estado FROM pedidos WHERE pago = :id", "--only", "crash/after-ack"}
	for want, args := range map[string][]string{
		"need --db":                      {"check", "--probe-sql", "SELECT :id"},
		"--db-lock needs --db":           {"check", "--db-lock", "pedidos"},
		"cannot be used together":        {"check", "--probe-sql", "SELECT :id", "--probe-cmd", "true"},
		`did you mean "pedidos"?`:        {"check", "--db", p.db, "--db-lock", "pedido"},
		"no such table":                  {"check", "--db", p.db, "--probe-sql", "SELECT status FROM orders WHERE id = :id"},
		"needs --restart-cmd":            append([]string{"check"}, probed...),
		"never stopped answering":        append([]string{"check", "--restart-cmd", "true"}, probed...),
		"it said:  no such service":      append([]string{"check", "--restart-cmd", "echo no such service; exit 1"}, probed...),
		"got 404 Not Found":              append([]string{"check", "--restart-url", absent.URL}, probed...),
		"so nothing was written":         {"init", "--db", p.db},
		"secret.txt is already there":    {"init", "--db", p.db, "--out", "secret.txt"},
		"no existe el archivo tienda.db": {"init", "--db", "sqlite:tienda.db", "--lang", "es"},
	} {
		output, code := p.paydrill(append(args, target...)...)
		p.Expect(output).To(ContainSubstring(want))
		p.Expect(code).To(Equal(2), output)
	}
	p.Expect(filepath.Join(p.dir, "paydrill.yaml")).NotTo(BeAnExistingFile())
}
