package scenariofile_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/reports"
)

// behind lets a request through to the receiver only if passes says so, and answers 200 to the rest.
func behind(t *testing.T, config scenariofile.Config, passes func(http.ResponseWriter, *http.Request) bool) scenariofile.Config {
	receiver, _ := url.Parse(strings.TrimSuffix(config.URL, "/webhook"))
	proxy := httputil.NewSingleHostReverseProxy(receiver)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if passes(w, request) {
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(front.Close)
	config.URL, config.Settle = front.URL+"/webhook", 300*time.Millisecond
	return config
}

func TestAColdStartIsNoFailure(t *testing.T) {
	t.Parallel()
	config := against(t, reference.Config{Provider: "bolivar"})
	config.Provider.Delivery.Deadline = time.Second
	wake := sync.OnceFunc(func() { time.Sleep(1200 * time.Millisecond) })
	config = behind(t, config, func(http.ResponseWriter, *http.Request) bool { wake(); return true })
	expectAllPass(t, play(t, config, builtIn(t, "settled-then-reversed")))
}

func TestAWorkerThatDiesPartwayIsNoPass(t *testing.T) {
	t.Parallel()
	var dead atomic.Bool
	g, config := NewWithT(t), behind(t, against(t, reference.Config{Provider: "rivopay"}), func(http.ResponseWriter, *http.Request) bool { return !dead.Load() })
	all := []*scenariofile.Scenario{builtIn(t, "settled-then-reversed"), builtIn(t, "timeout-then-duplicate"), builtIn(t, "expired")}
	run, err := scenariofile.Start(t.Context(), config, all)
	g.Expect(err).NotTo(HaveOccurred())
	for i := range all {
		run.Judge(t.Context(), i)
		dead.Store(true)
	}
	report := run.Finish(t.Context())
	g.Expect(report.Error).To(ContainSubstring("stopped handling valid events partway"))
	g.Expect(report.Checks).To(HaveExactElements(HaveField("Status", reports.Pass), HaveField("Status", reports.Skip), HaveField("Status", reports.Skip)))
}

func TestAFailureThatDoesNotComeAgainIsCalledARace(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	config := behind(t, against(t, reference.Config{Provider: "rivopay"}), func(http.ResponseWriter, *http.Request) bool { return requests.Add(1) > 1 })
	check := play(t, config, steps(t, "{emit: settled}, {expect: {like: settled}}")).Checks[0]
	NewWithT(t).Expect(check).To(And(HaveField("Status", reports.Fail), HaveField("Finding", ContainSubstring("It is a race"))))
}

func TestARestartLosesOnlyWorkThatIsInMemory(t *testing.T) {
	for status, defects := range map[reports.Status][]reference.Defect{reports.Pass: nil, reports.Fail: {reference.QueuesInMemory}} {
		t.Run(string(status), func(t *testing.T) {
			t.Parallel()
			g, config := NewWithT(t), against(t, reference.Config{Provider: "rivopay", Defects: defects})
			crash := steps(t, "{emit: settled}, {restart: true}, {retry: unaccepted}, {expect: {like: books}}")
			g.Expect(play(t, config, crash).Checks[0]).To(And(HaveField("Status", reports.Unobserved), HaveField("Fix", ContainSubstring("--restart-cmd"))))
			var down atomic.Bool // on a busy machine the crash alone is over before anyone looks
			kill := strings.TrimSuffix(config.URL, "webhook") + "crash"
			config = behind(t, config, func(w http.ResponseWriter, _ *http.Request) bool {
				wasDown := down.Swap(false)
				if wasDown {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
				return !wasDown
			})
			config.Restart = func(context.Context) error {
				response, err := http.Post(kill, "", nil)
				if down.Store(true); err != nil {
					return err
				}
				return response.Body.Close()
			}
			g.Expect(play(t, config, crash).Checks[0].Status).To(Equal(status))
		})
	}
}
