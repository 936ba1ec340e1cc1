package failingreceiver_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	failingreceiver "github.com/paydrill/paydrill/failing-receiver"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*WithT
	receiver *failingreceiver.Receiver
	server   *httptest.Server
	attempts chan failingreceiver.Attempt
}

func start(t *testing.T, options failingreceiver.Options) *rig {
	r := &rig{WithT: NewWithT(t), attempts: make(chan failingreceiver.Attempt, 1000)}
	options.OnAttempt = func(attempt failingreceiver.Attempt) { r.attempts <- attempt }
	var err error
	r.receiver, err = failingreceiver.New(options)
	r.Expect(err).NotTo(HaveOccurred())
	r.server = httptest.NewServer(r.receiver)
	t.Cleanup(func() {
		r.Expect(r.receiver.Close()).To(Succeed())
		r.server.Close()
	})
	return r
}

// post follows no redirect.
func (r *rig) post(ctx context.Context, body string, header http.Header) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.server.URL+"/any/path", strings.NewReader(body))
	for name, values := range header {
		request.Header[name] = values
	}
	return r.server.Client().Transport.RoundTrip(request)
}

func (r *rig) status(body string, header http.Header) int {
	response, err := r.post(context.Background(), body, header)
	r.Expect(err).NotTo(HaveOccurred())
	response.Body.Close()
	return response.StatusCode
}

func (r *rig) statuses(bodies ...string) (got []int) {
	for _, body := range bodies {
		got = append(got, r.status(body, nil))
	}
	return got
}

func TestEachEventFollowsTheScriptAndTheLastStepRepeats(t *testing.T) {
	r := start(t, failingreceiver.Options{})
	r.Expect(r.statuses("a", "a", "a")).To(HaveEach(500))
	r.Expect(r.receiver.SetScript("503,429,204")).To(Succeed())
	r.Expect(r.receiver.SetScript("nonsense")).NotTo(Succeed())
	r.Expect(r.statuses("a", "b", "a", "a", "b", "a")).To(Equal([]int{503, 503, 429, 204, 429, 204}))
}

func TestARetryIsRecognisedWithOrWithoutItsProvider(t *testing.T) {
	for _, provider := range providers.All() {
		for _, told := range []*dialect.Provider{provider, nil} {
			r := start(t, failingreceiver.Options{Script: "500,200", Provider: told})
			key, err := provider.Scheme.NewKey()
			r.Expect(err).NotTo(HaveOccurred())
			// The events are about one payment, whose id alone must not make them one.
			var messages []dialect.Message
			for _, event := range provider.Events[:min(3, len(provider.Events))] {
				messages = append(messages, provider.Compose(event, event.Variants[0], dialect.Details{PaymentID: "17"}))
			}
			for i, want := range []int{500, 200} {
				for _, message := range messages {
					attempt, at := 1, time.Unix(1_800_000_000, 0)
					if provider.Delivery.Resign {
						attempt, at = 1+i, at.Add(time.Duration(i)*time.Minute)
					}
					request, err := provider.Scheme.Sign(provider.Request(r.server.URL, message, attempt), at, key)
					r.Expect(err).NotTo(HaveOccurred())
					r.Expect(r.status(string(request.Body), http.Header(request.Headers))).To(Equal(want), "%s %s, told: %t", provider.Name, message.Event, told != nil)
				}
			}
		}
	}
}

func TestTimeoutHoldsTheCallerUntilItLeavesOrTheReceiverCloses(t *testing.T) {
	r := start(t, failingreceiver.Options{Script: "timeout"})
	ended := make(chan error)
	call := func(ctx context.Context) {
		_, err := r.post(ctx, "a", nil)
		ended <- err
	}
	ctx, leave := context.WithCancel(t.Context())
	go call(ctx)
	r.Expect(<-r.attempts).To(And(HaveField("Event", 1), HaveField("Number", 1), HaveField("Step", "timeout")))
	r.Consistently(ended, 50*time.Millisecond).ShouldNot(Receive())
	leave()
	r.Expect(<-ended).To(MatchError(context.Canceled))

	go call(t.Context())
	r.Expect((<-r.attempts).Number).To(Equal(2))
	r.Expect(r.receiver.Close()).To(Succeed())
	r.Expect(<-ended).To(HaveOccurred())
	r.Expect(r.status("a", nil)).To(Equal(503))
}

func TestResetGivesNoAnswer(t *testing.T) {
	r := start(t, failingreceiver.Options{Script: "reset"})
	r.Expect(r.post(t.Context(), "a", nil)).Error().To(MatchError(MatchRegexp("connection reset|forcibly closed")))
}

func TestSlowAnswers200Late(t *testing.T) {
	r := start(t, failingreceiver.Options{Script: "slow:80ms"})
	began := time.Now()
	r.Expect(r.status("a", nil)).To(Equal(200))
	r.Expect(time.Since(began)).To(BeNumerically(">=", 80*time.Millisecond))
}

func TestRedirectNamesAPlace(t *testing.T) {
	r := start(t, failingreceiver.Options{Script: "redirect,redirect:308"})
	for _, status := range []int{302, 308} {
		r.Expect(r.post(t.Context(), "a", nil)).To(And(HaveHTTPStatus(status), HaveHTTPHeaderWithValue("Location", "/redirected"), HaveHTTPBody(ContainSubstring("as scripted"))))
	}
}

func TestAnEndlessBodyNeverEndsProperly(t *testing.T) {
	r := start(t, failingreceiver.Options{Script: "endless"})
	response, err := r.post(t.Context(), "a", nil)
	r.Expect(response, err).To(HaveField("StatusCode", 200))
	defer response.Body.Close()
	r.Expect(io.CopyN(io.Discard, response.Body, 200_000)).To(BeEquivalentTo(200_000))
	r.Expect(r.receiver.Close()).To(Succeed())
	_, err = io.Copy(io.Discard, response.Body)
	r.Expect(err).To(HaveOccurred())
}
