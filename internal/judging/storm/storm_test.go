package storm

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func flawed(t *testing.T, provider string, defects ...reference.Defect) *rig {
	r := newRig(t, reference.Config{Provider: provider, Defects: defects})
	r.options.Payments = 60
	return r
}

func TestStorm(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T, Gomega){
		"a refused valid event is one finding":    refusedValidEvent,
		"a state alone leaves counts unobserved":  stateAlone,
		"a count alone leaves order unobserved":   countAlone,
		"the provider's traps only warn":          trapsWarn,
		"skipped rules are not judged":            skippedRules,
		"an event that is always refused":         alwaysRefused,
		"a variant that is dropped":               droppedVariant,
		"a lock-out is one finding":               lockOut,
		"a race says how often it recurred":       rareRace,
		"a plain event that is sometimes lost":    sometimesLost,
		"half a request uses up an id":            cutUsesUpID,
		"a backlog is waited for":                 backlog,
		"copies may be turned away for a while":   busyOnCopies,
		"an interrupt leaves a partial report":    interrupt,
		"a remote target is refused":              remoteTarget,
		"the time is bounded":                     timeLimit,
		"a hung receiver is given up on":          hang,
		"two causes under one rule are both told": twoCauses,
		"sums are shrunk":                         shrunkSums,
		"races get the lock":                      heldRace,
		"run agrees about a missing signature":    missingSignature,
		"one seed is played on new ids":           newIDs,
	}, func(t *testing.T, test func(*testing.T, Gomega)) { test(t, NewWithT(t)) })
}

func refusedValidEvent(t *testing.T, g Gomega) {
	_, report := flawed(t, "rivopay", reference.KeyHexDecoded).run()
	g.Expect(broken(report)).To(And(HaveLen(1), HaveKey("accept/valid-event")))
	g.Expect(report.Count(reports.Skip)).To(Equal(len(report.Checks) - 1))
}

func stateAlone(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay", reference.NoDedupe)
	r.narrowProbe(func(reading *probe.Reading) { *reading = probe.Reading{State: reading.State} })
	_, report := r.run()
	g.Expect(broken(report)).To(BeEmpty())
	g.Expect(maps.Keys(having(report, reports.Unobserved))).To(ConsistOf(ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleOnceOverlap))
	g.Expect(report.Verdict).To(Equal(reports.VerdictPartial))
}

func countAlone(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar")
	r.narrowProbe(func(reading *probe.Reading) { reading.State, reading.Balance = "", "" })
	_, report := r.run()
	g.Expect(broken(report)).To(BeEmpty())
	g.Expect(having(report, reports.Unobserved)).To(And(HaveKey(ruleReversal), HaveKey(ruleLateSettlement), Not(HaveKey(ruleOnceRepeat))))
}

func trapsWarn(t *testing.T, g Gomega) {
	_, report := flawed(t, "rivopay", reference.DedupesOnPayment).run()
	g.Expect(report.Count(reports.Fail)).To(BeZero())
	g.Expect(having(report, reports.Warn)[ruleReversal].Finding).To(ContainSubstring("This trap is Rivopay's"))
	g.Expect(having(report, reports.Pass)).NotTo(HaveKey("accept/payin.reversed-same-tx"))
}

func skippedRules(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.NoDedupe, reference.SkipsMissingSignature)
	r.config.Skip = []string{"duplicate/*", ruleUnsigned}
	_, report := r.run()
	g.Expect(broken(report)).To(BeEmpty())
	g.Expect(having(report, reports.Skip)).To(And(HaveKey(ruleOnceRepeat), HaveKey(ruleUnsigned)))
}

func alwaysRefused(t *testing.T, g Gomega) {
	r := newRig(t, reference.Config{Provider: "rivopay", Defects: []reference.Defect{reference.CrashesOnOutcome}, Outcome: "reversed"})
	r.options.Payments = 60
	_, report := r.run()
	g.Expect(maps.Keys(broken(report))).To(ConsistOf("accept/payin.reversed-same-tx"))
	g.Expect(having(report, reports.Skip)).To(HaveKey("accept/payout.reversed-same-tx"))
	g.Expect(report.Verdict).To(Equal(reports.VerdictFail))
}

func droppedVariant(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.DropsReaperEvents)
	r.options.Payments = 20
	_, report := r.run()
	g.Expect(maps.Keys(broken(report))).To(HaveEach(MatchRegexp("^accept/.*-reaper")))
}

func lockOut(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.LocksOut)
	_, report := r.run()
	g.Expect(maps.Keys(broken(report))).To(ConsistOf("accept/valid-event-again"))
}

// peek returns a value of a request's body, which stays readable.
func peek(request *http.Request, path string) string {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return gjson.GetBytes(body, path).String()
}

// rareRace has a receiver that lets every fourth exact repeat through. It always knows a retry,
// whose body differs: otherwise the rule that is blamed would depend on how the payments interleave.
func rareRace(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.NoDedupe)
	r.config.Skip, r.options.Payments = []string{"signature/*"}, DefaultPayments
	var seen sync.Map
	var repeats atomic.Int64
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if id := peek(request, "@valid.id"); id != "" {
				body := peek(request, "@this")
				if first, repeat := seen.LoadOrStore(id, body); repeat && (first != body || repeats.Add(1)%4 != 0) {
					return
				}
			}
			next.ServeHTTP(w, request)
		})
	}
	storm, report := r.run()
	g.Expect(broken(report)[ruleOnceRepeat].Finding).To(MatchRegexp(`It is a race: these steps showed it in \d+ of \d+ plays`))
	g.Expect(storm.findingsOf(ruleOnceRepeat)[0].shown.steps).To(HaveLen(2))
}

// sometimesLost has a receiver that drops all events of every third payment, once it has been learned.
func sometimesLost(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	var failing atomic.Bool
	var payments atomic.Int64
	var dropped sync.Map
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			drop, known := dropped.Load(peek(request, "txId"))
			if !known {
				drop, _ = dropped.LoadOrStore(peek(request, "txId"), failing.Load() && payments.Add(1)%3 == 0)
			}
			if drop == false {
				next.ServeHTTP(w, request)
			}
		})
	}
	report := r.start().Run(t.Context(), func(stage string) { failing.Store(!strings.HasPrefix(stage, "learning")) })
	g.Expect(report.Error).To(BeEmpty())
	g.Expect(report.Verdict).To(Equal(reports.VerdictFail))
}

// cutUsesUpID has a receiver that notes an id from the start of the body, before it has the rest.
func cutUsesUpID(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar")
	var begun sync.Map
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if id := peek(request, "id"); peek(request, "@valid.id") == "" && id != "" {
				begun.Store(id, true)
			} else if _, seen := begun.Load(id); !seen {
				next.ServeHTTP(w, request)
			}
		})
	}
	_, report := r.run()
	g.Expect(broken(report)[ruleOnceRetry].Story).To(ContainElement(HavePrefix("Sent half of")))
}

// backlog has one worker, whose queue takes much longer than --settle to drain.
func backlog(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	r.config.Settle = time.Second
	queue := make(chan *http.Request, 10_000)
	r.front = func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			peek(request, "txId")
			queue <- request.Clone(context.Background())
		})
	}
	go func() {
		for {
			select {
			case request := <-queue:
				time.Sleep(20 * time.Millisecond)
				r.receiver.ServeHTTP(httptest.NewRecorder(), request)
			case <-t.Context().Done():
				return
			}
		}
	}()
	_, report := r.run()
	g.Expect(broken(report)).To(BeEmpty())
	g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
}

// busyOnCopies answers 409 while another request about the payment is being handled.
func busyOnCopies(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	var busy sync.Map
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			id := peek(request, "txId")
			if _, taken := busy.LoadOrStore(id, true); taken {
				w.WriteHeader(http.StatusConflict)
				return
			}
			defer busy.Delete(id)
			time.Sleep(5 * time.Millisecond)
			next.ServeHTTP(w, request)
		})
	}
	expectCalm(t, r)
}

func interrupt(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.NoDedupe)
	r.options.Payments = 3 * wave
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report := r.start().Run(ctx, func(stage string) {
		if strings.HasPrefix(stage, "payments") && !strings.HasPrefix(stage, "payments 1 ") {
			cancel()
		}
	})
	g.Expect(report.Error).To(Equal("interrupted"))
	g.Expect(maps.Values(broken(report))).To(ConsistOf(HaveField("Finding", ContainSubstring("stopped before this was shrunk"))))
	g.Expect(maps.Keys(having(report, reports.Pass))).To(ConsistOf("accept/valid-event"))
}

func remoteTarget(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	var dials atomic.Int64
	r.config.URL = "http://receiver.example/webhook"
	r.config.Sender.Resolve = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
	}
	r.config.Sender.Dial = func(context.Context, netip.AddrPort) (net.Conn, error) {
		dials.Add(1)
		return nil, net.ErrClosed
	}
	_, err := Start(t.Context(), r.config, scenarios.Catalogue(r.config.Provider, false), r.options)
	g.Expect(err).To(MatchError(ContainSubstring("--allow-remote")))
	g.Expect(dials.Load()).To(BeZero())
}

func timeLimit(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar")
	r.options.Payments, r.options.MaxTime = MostPayments, 300*time.Millisecond
	_, report := r.run()
	g.Expect(report.Error).To(ContainSubstring("raise --max-time"))
	g.Expect(report.Verdict).To(Equal(reports.VerdictPartial))
}

func newIDs(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	_, first := r.run()
	_, second := r.run()
	g.Expect(second.Verdict).To(Equal(reports.VerdictPass))
	g.Expect(second.PaymentIDs).To(And(HaveLen(len(first.PaymentIDs)), Not(ContainElement(BeElementOf(first.PaymentIDs)))))
}

// hang has a receiver that answers nothing once the storm has begun.
func hang(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	r.config.Provider.Delivery.Deadline, r.options.Payments = 2*time.Second, DefaultPayments
	var hung atomic.Bool
	var waiting atomic.Int64
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if peek(request, "txId"); !hung.Load() {
				next.ServeHTTP(w, request)
				return
			}
			waiting.Add(1)
			<-request.Context().Done()
		})
	}
	report := r.start().Run(t.Context(), func(stage string) { hung.Store(!strings.HasPrefix(stage, "learning")) })
	g.Expect(report.Error).To(ContainSubstring("stopped answering partway"))
	g.Expect(broken(report)).To(BeEmpty())
	g.Expect(waiting.Load()).To(BeNumerically("<", wave))
}

// twoCauses has a receiver that drops a refund after a repeated settlement, and one after a won dispute.
func twoCauses(t *testing.T, g Gomega) {
	r := newRig(t, reference.Config{Provider: "stripe", Defects: []reference.Defect{reference.DropsRefundAfterDispute}}).asShop()
	var told sync.Map
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			kind := peek(request, "type")
			if _, repeat := told.LoadOrStore(peek(request, "id"), true); repeat && kind == "payment_intent.succeeded" {
				told.Store(peek(request, "data.object.id"), true)
			}
			if _, wedged := told.Load(peek(request, "data.object.payment_intent")); !wedged || !strings.Contains(kind, "refund") {
				next.ServeHTTP(w, request)
			}
		})
	}
	r.config.Only = []string{ruleReversal}
	storm, report := r.run()
	var names []string
	for _, found := range storm.Scenarios(report) {
		names = append(names, found.Name)
	}
	g.Expect(names).To(ContainElements("order-reversal-after-settlement", "order-reversal-after-settlement-2"))
}

func shrunkSums(t *testing.T, g Gomega) {
	r := flawed(t, "standard-webhooks", reference.FloatLosesCent).asShop()
	r.config.Only, r.options.Payments = []string{"money/amount-*"}, DefaultPayments
	_, report := r.run()
	g.Expect(broken(report)[ruleCents].Statement).To(And(HaveField("Moved", MatchRegexp(`^\d\d?\.\d\d$`)), HaveField("Difference", "-0.01")))
}

func heldRace(t *testing.T, g Gomega) {
	r := flawed(t, "rivopay")
	var holds atomic.Int64
	r.config.Hold = func(context.Context) (func(), error) {
		holds.Add(1)
		return func() {}, nil
	}
	expectCalm(t, r)
	g.Expect(holds.Load()).To(BeNumerically(">", heldRaces))
}

// missingSignature has a receiver that demands a timestamp, and skips a signature that is not there.
func missingSignature(t *testing.T, g Gomega) {
	r := flawed(t, "bolivar", reference.SkipsMissingSignature)
	r.front = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("x-timestamp") == "" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, request)
		})
	}
	storm, report := r.run()
	g.Expect(maps.Keys(broken(report))).To(ConsistOf(ruleUnsigned))
	text, err := storm.Scenarios(report)[0].YAML()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.replay(text).Status).To(Equal(reports.Fail), "%s", text)
}
