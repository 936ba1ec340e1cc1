package scenarios_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/judging/discover"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

func TestAnEarlyReversalThatIsLostIsNotCalledALateSettlement(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const id = "order/late-settlement"
	advice := map[int]string{http.StatusOK: "acknowledged and dropped", http.StatusConflict: "its retry then did nothing"}
	for status, fix := range advice {
		var early sync.Map
		r := newRig(t, ref.Config{Provider: "bolivar"}).hurry().only(id)
		r.behind(t, func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			request.Body = io.NopCloser(bytes.NewReader(body))
			payment := gjson.GetBytes(body, "payload.paymentId").Str
			reading, _ := r.receiver.Read(payment)
			_, seen := early.Load(payment)
			switch {
			case gjson.GetBytes(body, "eventType").Str != "payment.reversed":
				r.receiver.ServeHTTP(w, request)
			case seen:
			case reading.Effects == 0:
				early.Store(payment, true)
				w.WriteHeader(status)
			default:
				r.receiver.ServeHTTP(w, request)
			}
		})
		check := result(r.run(t), id)
		NewWithT(t).Expect(check.Finding).To(ContainSubstring("came before its settlement and was lost"))
		NewWithT(t).Expect(check.Fix).To(ContainSubstring(fix))
	}
}

func TestAnErrorInTimeIsAnAnswerWhileTheLookupHangs(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const id = "timing/lookup-hangs"
	r := newRig(t, ref.Config{Provider: "bolivar", Defects: []ref.Defect{ref.WaitsOnLookup}}).only(id)
	r.behind(t, http.TimeoutHandler(r.receiver, time.Second, "the lookup failed").ServeHTTP)
	NewWithT(t).Expect(result(r.run(t), id).Status).To(Equal(reports.Pass))
}

func TestInitTellsAReferenceFromAnIDWhereAnOrderCanHaveSeveralPayments(t *testing.T) {
	t.Parallel()
	for provider, differ := range map[string]bool{"wompi": true, "rivopay": false} {
		g := NewWithT(t)
		session, err := judge.Open(t.Context(), newRig(t, ref.Config{Provider: provider}).config)
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(session.Close)
		payment, err := discover.Through(session, true).NewPayment(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(payment.Reference != payment.ID).To(Equal(differ), provider)
	}
}

func TestALateSettlementThatMovesOnlyTheBalanceIsNotSaidToCountAsPaid(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const id = "order/late-settlement"
	r := newRig(t, ref.Config{Provider: "bolivar", Defects: []ref.Defect{ref.LastWriteWins}}).hurry().only(id)
	var refunded sync.Map
	read := r.config.Probe
	r.config.Probe = func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		reading, err := read(ctx, payment)
		if _, was := refunded.Load(payment.ID); was || reading.State == "refunded" {
			refunded.Store(payment.ID, true)
			reading.State = "refunded"
		}
		return reading, err
	}
	NewWithT(t).Expect(result(r.run(t), id).Finding).To(ContainSubstring("left the state as it was, and moved the balance"))
}
