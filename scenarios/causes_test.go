package scenarios_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// afterVerifying is a correct receiver's verification, followed by a handler.
func afterVerifying(t *testing.T, refusal string, handle http.HandlerFunc) http.HandlerFunc {
	correct := newRig(t, ref.Config{Provider: "rivopay"}).receiver
	return func(w http.ResponseWriter, request *http.Request) {
		answer := httptest.NewRecorder()
		if correct.ServeHTTP(answer, request); answer.Code != http.StatusOK {
			http.Error(w, refusal, http.StatusBadRequest)
			return
		}
		handle(w, request)
	}
}

func saying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

func TestTheKeyIsNotBlamedWhenAForgeryIsAnsweredDifferently(t *testing.T) {
	t.Parallel()
	const accepted = "accepted the signature"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		says    string
	}{
		"another status": {afterVerifying(t, "no", saying(422, "no")), accepted},
		"another body":   {afterVerifying(t, "bad signature", saying(400, "no such customer")), accepted},
		"a crash":        {afterVerifying(t, "bad signature", saying(500, "")), accepted},
		"the same":       {afterVerifying(t, "no", saying(400, "no")), "cannot be seen from outside"},
		"only an id differs": {func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "invalid signature "+r.Header.Get("X-Webhook-Signature"), http.StatusUnauthorized)
		}, "Its key may differ, or"},
	} {
		NewWithT(t).Expect(against(t, "rivopay", c.handler, nil).Checks[0].Finding).To(ContainSubstring(c.says), name)
	}
}

func TestAFindingShowsThePartOfTheAnswerThatMatters(t *testing.T) {
	t.Parallel()
	const cause = "KeyError: 'customer_email'"
	padding := strings.Repeat("at /srv/app/vendor/router.py line 12 ", 40)
	for name, body := range map[string]string{
		"a sentence": strings.Repeat("word ", 40) + cause,
		"a trace":    padding + cause + "\n" + padding,
		"a page":     "<html><style>" + padding + "</style><body><h1>" + cause + "</h1>" + padding,
		"JSON":       fmt.Sprintf(`{"trace":%q,"error":{"message":%q}}`, padding, cause),
	} {
		got := against(t, "rivopay", afterVerifying(t, "no", saying(500, body)), nil).Checks[0].Got
		NewWithT(t).Expect(got).To(ContainSubstring(cause), name)
		NewWithT(t).Expect(len(got)).To(BeNumerically("<", 500), name)
	}
}

func TestStripesRefusalOfAnAPIVersionGivesTheVar(t *testing.T) {
	t.Parallel()
	library := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, err := webhook.ConstructEvent(body, r.Header.Get("Stripe-Signature"), secrets["stripe"]); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	older, err := providers.Load("stripe", map[string]string{"api_version": "2024-09-30.acacia"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	report := against(t, "stripe", library, func(config *judge.Config) {
		config.Provider = older
	})
	NewWithT(t).Expect(report.Checks[0].Fix).To(ContainSubstring("--var api_version=" + stripe.APIVersion + ","))
}

func TestHeaderNamesAreTriedInTheOtherCase(t *testing.T) {
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.CaseSensitiveHeaders}})
	provider := r.config.Provider
	provider.Scheme.Signature[0].Header = "x-webhook-signature" // the receiver finds only X-Webhook-Signature
	NewWithT(t).Expect(r.run(t).Checks[0].Finding).To(ContainSubstring("in the other letter case"))
}

func TestAServerThatSpeaksOnlyHTTP2IsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "rivopay"})
	server := httptest.NewUnstartedServer(r.receiver)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	r.at(t, server.URL).config.Probe = nil
	NewWithT(t).Expect(r.run(t).Checks[0].Finding).To(ContainSubstring("speaks only HTTP/2"))
}

func TestALostReversalIsPutDownToDedupeOnlyAfterATest(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	advice := map[ref.Defect]string{ref.DedupesOnPayment: "it is the settlement that blocks it", ref.IgnoresRefunds: "may not be handled"}
	each(t, []ref.Defect{ref.DedupesOnPayment, ref.IgnoresRefunds}, func(t *testing.T, defect ref.Defect) {
		const id = "order/reversal-after-settlement"
		g, report := NewWithT(t), faulty(t, "bolivar", defect).only(id, "accept/*reversed-rail", "accept/*reversed-bare").run(t)
		g.Expect(result(report, id).Fix).To(ContainSubstring(advice[defect]))
		g.Expect(len(with(report, reports.Fail))).To(BeNumerically(">", 1))
		g.Expect(findingsShown(t, report)).To(HaveLen(1))
	})
}

func TestACrashIsPutDownToTheComparisonOnlyAsOneOfSeveralCauses(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.CrashesOnOddSignature}}).only("signature")
	g.Expect(result(r.run(t), "signature/short").Fix).To(ContainSubstring("It may be a header that is missing"))

	r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		answer := httptest.NewRecorder()
		if r.receiver.ServeHTTP(answer, request); answer.Code != http.StatusOK {
			http.Error(w, "SignatureVerificationError", http.StatusInternalServerError)
		}
	}).config.Probe = nil
	report := r.run(t)
	g.Expect(result(report, "signature/short").Fix).To(And(ContainSubstring("even for a well-formed signature"), Not(ContainSubstring("compar"))))
	g.Expect(findingsShown(t, report)).To(HaveLen(1))
}

// findingsShown lists the checks that head a failure or a warning on the terminal.
func findingsShown(t *testing.T, report *reports.Report) []string {
	var shown strings.Builder
	NewWithT(t).Expect(report.WriteTerminal(&shown, reports.Terminal{})).To(Succeed())
	return regexp.MustCompile(`(?m)^[✗!] .*\w/\w.*`).FindAllString(shown.String(), -1)
}

func TestAReceiverThatVerifiesNothingGetsOneFindingEvenWithNoProbe(t *testing.T) {
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "rivopay", Defects: []ref.Defect{ref.VerifiesNothing}})
	r.config.Probe = nil
	NewWithT(t).Expect(findingsShown(t, r.run(t))).To(HaveLen(1))
}

func TestFailuresWithDifferentCausesAreNotFolded(t *testing.T) {
	t.Parallel()
	r := newRig(t, ref.Config{Provider: "rivopay"}).only("accept/*failed", "accept/*expired")
	report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		switch request.Body = io.NopCloser(strings.NewReader(string(body))); {
		case strings.Contains(string(body), `.failed"`):
			http.Error(w, "no such column: reason", http.StatusInternalServerError)
		case strings.Contains(string(body), `.expired"`):
			http.Error(w, "the mailer is down", http.StatusInternalServerError)
		default:
			r.receiver.ServeHTTP(w, request)
		}
	}).run(t)
	g := NewWithT(t)
	g.Expect(with(report, reports.Fail)).To(HaveLen(4))
	g.Expect(findingsShown(t, report)).To(ConsistOf(ContainSubstring("failed"), ContainSubstring("expired")))
}
