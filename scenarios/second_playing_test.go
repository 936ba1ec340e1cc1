package scenarios_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/judge"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// faultyOnce plays one check against a receiver whose defect is gone after the first playing, and whose records stay.
func faultyOnce(t *testing.T, provider string, defect ref.Defect, id string, adjust func(*rig)) (first reports.Check, playings int64) {
	r := newRig(t, ref.Config{Provider: provider, Defects: []ref.Defect{defect}}).hurry()
	mended := newRig(t, ref.Config{Provider: provider}).receiver
	var played atomic.Int64
	r.behind(t, func(w http.ResponseWriter, request *http.Request) {
		serving := r.receiver
		if played.Load() > 0 {
			record := httptest.NewRecorder()
			if strings.HasPrefix(request.URL.Path, "/probe/") {
				r.receiver.ServeHTTP(record, request)
			}
			if record.Code != http.StatusOK || record.Body.Len() == 0 {
				serving = mended
			}
		}
		serving.ServeHTTP(w, request)
	}).asShop(t).only(id)
	r.config.OnAPI = func(url string) error { mended.SetAPIBase(url); return nil }
	if adjust != nil {
		adjust(r)
	}
	checks := scenarios.Catalogue(r.config.Provider, false)
	check := &checks[slices.IndexFunc(checks, func(check judge.Check) bool { return check.ID == id })]
	run := check.Run
	check.Run = func(t *judge.Trial) {
		defer played.Add(1)
		run(t)
	}
	report := r.judge(t.Context(), t, checks)
	NewWithT(t).Expect(report.Error).To(BeEmpty())
	return result(report, id), played.Load()
}

func TestMoneyThatWentWrongOnceIsARaceAndNoPass(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []string{
		"bolivar no-dedupe duplicate/once-repeat", "rivopay skips-missing-signature signature/unsigned", "bolivar last-write-wins order/late-settlement",
		"bolivar trusts-type-header signature/contradicting-header", "alibanca pays-again-on-unknown confirm/no-new-payment",
		"bolivar drops-on-lookup-failure confirm/lookup-fails-once", "stripe pays-short-amount money/short-amount", "stripe twin-credits-again money/twin-events",
		"stripe late-failure-undoes-paid money/late-failure", "stripe sums-running-totals money/refund-parts",
	}, func(t *testing.T, name string) {
		words := strings.Fields(name)
		check, playings := faultyOnce(t, words[0], ref.Defect(words[1]), words[2], nil)
		g := NewWithT(t)
		g.Expect(check).To(And(HaveField("Status", BeElementOf(reports.Fail, reports.Warn)), HaveField("Finding", ContainSubstring("It is a race"))))
		g.Expect(playings).To(BeEquivalentTo(2))
	})
}

func TestAForgeryThatWasAcceptedOnceIsARaceEvenWithNoProbe(t *testing.T) {
	t.Parallel()
	check, _ := faultyOnce(t, "rivopay", ref.SkipsMissingSignature, "signature/unsigned", func(r *rig) { r.config.Probe = nil })
	NewWithT(t).Expect(check).To(And(HaveField("Status", reports.Fail), HaveField("Finding", ContainSubstring("It is a race"))))
}

func TestARefusalThatDoesNotComeBackIsNoFault(t *testing.T) {
	t.Parallel()
	check, playings := faultyOnce(t, "rivopay", ref.ExactContentType, "accept/charset", nil)
	g := NewWithT(t)
	g.Expect(check.Status).To(Equal(reports.Pass), "the provider would have retried it")
	g.Expect(playings).To(BeEquivalentTo(2))
}

// Whichever event is lost, be it the first, a check's own, or one that a check only rests on.
func TestAReceiverThatLosesOneEventFails(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	each(t, []int64{1, 2, 4, 5, 6, 7, 8, 9, 10}, func(t *testing.T, lost int64) {
		g, r := NewWithT(t), newRig(t, ref.Config{Provider: "rivopay"}).hurry().only("accept/charset", "accept/extra-emoji", "accept/split-body")
		var events atomic.Int64
		report := r.behind(t, func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/webhook" || events.Add(1) != lost {
				r.receiver.ServeHTTP(w, request)
			}
		}).run(t)
		failed := with(report, reports.Fail)
		g.Expect(failed).To(HaveLen(1))
		g.Expect(result(report, failed[0]).Finding).To(ContainSubstring("acknowledged an event and lost it"))
	})
}
