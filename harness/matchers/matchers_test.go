package matchers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	failingreceiver "github.com/paydrill/paydrill/failing-receiver"
	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/matchers"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
	"github.com/paydrill/paydrill/sink"
)

const secret = "whsec_matchers"

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// deliver emits one event to url, and returns it once the schedule has run for that long.
func deliver(t *testing.T, url string, schedule time.Duration) control.Event {
	g := NewWithT(t)
	sandbox, err := harness.New(harness.Config{Provider: bolivar.Provider(), URL: url, Secret: secret})
	g.Expect(err).NotTo(HaveOccurred())
	defer sandbox.Close()
	events, err := sandbox.Emit(t.Context(), control.Emit{Event: "settled"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(sandbox.Advance(t.Context(), schedule)).To(Succeed())
	event, err := sandbox.Event(t.Context(), events[0].ID)
	g.Expect(err).NotTo(HaveOccurred())
	return event
}

func failing(t *testing.T, script string) string {
	receiver, err := failingreceiver.New(failingreceiver.Options{Script: script})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { receiver.Close() })
	return serve(t, receiver)
}

func recording(t *testing.T, options sink.Options) (*sink.Sink, string) {
	recorder, err := sink.New(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { recorder.Close() })
	return recorder, serve(t, recorder)
}

// complaint is what a user's test would print, or "" if it would pass.
func complaint(actual any, matcher types.GomegaMatcher) (message string) {
	NewGomega(func(said string, _ ...int) { message = said }).Expect(actual).To(matcher)
	return message
}

func saying(phrases ...string) types.GomegaMatcher {
	var all []types.GomegaMatcher
	for _, phrase := range phrases {
		all = append(all, ContainSubstring(phrase))
	}
	return And(all...)
}

func TestDeliveryMatchers(t *testing.T) {
	g := NewWithT(t)
	published := deliver(t, failing(t, "500,reset,200"), time.Hour)
	g.Expect(published).To(And(matchers.BePublished(), Not(matchers.BeDead()), matchers.HaveAnswers(500, matchers.NoAnswer, 200)))
	g.Expect(complaint(&published, matchers.HaveAnswers(500, 200))).To(saying(
		"to have the answers [500, 200]", "It is published, with the answers [500, no answer, 200].",
		"Attempt 1:\n> POST ", published.PaymentID, "< 500", "< no answer (dropped"))
	g.Expect(complaint(published, Not(matchers.BePublished()))).To(ContainSubstring("not to be published"))

	dead := deliver(t, failing(t, "503"), 24*time.Hour)
	g.Expect(dead).To(matchers.BeDead())
	g.Expect(complaint(dead, matchers.BePublished())).To(And(saying("It is dead", "Attempt 10:", "Attempt 12:"), Not(saying("Attempt 9:"))))

	g.Expect(complaint(deliver(t, failing(t, "500"), 0), matchers.BeDead())).To(saying("is due 5s after the last"))
	g.Expect(complaint(deliver(t, "", 0), matchers.BePublished())).To(saying("it needs a destination"))

	dead.Attempts = nil
	g.Expect(complaint(dead, Not(matchers.HaveAnswers(503)))).To(saying("came from a brief list"))
}

func TestSinkMatchers(t *testing.T) {
	g := NewWithT(t)
	recorder, url := recording(t, sink.Options{Provider: bolivar.Provider(), Secret: secret})
	event := deliver(t, url, 0)
	forged, _ := http.NewRequest(http.MethodPost, url+"/hook?token=hunter2", strings.NewReader("{\"note\":\"\x1b[2J\"}"))
	forged.Header.Set("Authorization", "Bearer hunter2")
	response, err := http.DefaultClient.Do(forged)
	g.Expect(err).NotTo(HaveOccurred())
	response.Body.Close()

	page := recorder.List(sink.Query{})
	for _, held := range []any{recorder, page, page.Requests} {
		g.Expect(held).To(matchers.HaveReceived(2))
		g.Expect(held).To(matchers.HaveReceived(1, matchers.BeSigned(), HaveField("PaymentID", event.PaymentID)))
	}
	message := complaint(recorder, matchers.HaveReceived(2, matchers.BeSigned()))
	g.Expect(message).To(saying("to have received 2 matching requests", "It holds 2 requests, with 1 matching.",
		"Expected request 2 to have a valid signature", "> POST ", event.PaymentID, "< 200"))
	g.Expect(message).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("\x1b")))
	g.Expect(complaint(recorder.List(sink.Query{Limit: 1}), matchers.HaveReceived(1))).To(saying("only 1 of the sink's 2 requests"))

	keyless, url := recording(t, sink.Options{})
	deliver(t, url, 0)
	g.Expect(complaint(keyless, matchers.HaveReceived(0, matchers.BeSigned()))).To(saying("could not verify request 1"))
}

func TestConform(t *testing.T) {
	g := NewWithT(t)
	judged := func(defects ...reference.Defect) *reports.Report {
		receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: secret, Defects: defects})
		g.Expect(err).NotTo(HaveOccurred())
		defer receiver.Close()
		report, err := scenarios.Check(t.Context(), scenarios.Target{Provider: bolivar.Provider(), Secret: secret, Handler: receiver, URL: "/webhook"})
		g.Expect(err).NotTo(HaveOccurred())
		return report
	}
	g.Expect(judged()).To(matchers.Conform())
	message := complaint(judged(reference.VerifiesNothing), matchers.Conform())
	g.Expect(message).To(saying("Expected the receiver to conform", "FAIL signature/", "The last exchange of signature/", "< 200"))
	g.Expect(message).NotTo(ContainSubstring(secret))

	g.Expect(complaint(reports.Report{}, matchers.Conform())).To(saying("has no checks"))
	g.Expect(complaint(reports.Report{Error: "interrupted"}, matchers.Conform())).To(saying("no verdict: interrupted"))
}

func TestTheWrongKindOfValueIsNamed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(complaint("evt_1", matchers.BeDead())).To(saying("takes a control.Event, not a string"))
	g.Expect(complaint((*reports.Report)(nil), matchers.Conform())).To(saying("got nil"))
	g.Expect(complaint((*sink.Sink)(nil), matchers.HaveReceived(0))).To(saying("that is not nil"))
}
