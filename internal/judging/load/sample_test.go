package load

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/reports"
)

// setUp is how many events come before the load when there is a probe.
const setUp = 5

// ledger accepts everything. effects says how many the nth event of the load has had so far.
type ledger struct {
	effects func(n, received int) int
	// short, if set, adds a balance, and says whether the nth event of all was booked a cent short.
	short func(n int) bool

	mutex sync.Mutex
	ids   []string
}

func (l *ledger) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ids = append(l.ids, gjson.GetBytes(body, "payload.paymentId").String())
}

func (l *ledger) probe(_ context.Context, payment probe.Payment) (probe.Reading, error) {
	id := payment.ID
	l.mutex.Lock()
	defer l.mutex.Unlock()
	effects, n := 1, slices.Index(l.ids, id)+1
	if n > setUp {
		effects = l.effects(n-setUp, len(l.ids)-setUp)
	}
	if n == 0 || effects == 0 {
		return probe.Reading{}, nil
	}
	reading := probe.Reading{State: "paid", Effects: effects, Counted: true}
	if l.short != nil {
		reading.Balance = strconv.FormatInt(payment.AmountMinor-map[bool]int64{true: 1}[l.short(n)], 10)
	}
	return reading, nil
}

func TestTheSampleTellsALossFromAQueue(t *testing.T) {
	t.Parallel()
	const events = 40
	when := func(condition bool, then, otherwise int) int {
		return map[bool]int{true: then, false: otherwise}[condition]
	}
	for name, c := range map[string]struct {
		effects       func(n, received int) int
		drain         time.Duration
		lost, doubled int
		stuck         bool
	}{
		"drops one in four, and the first marker": {effects: func(n, _ int) int { return when(n%4 == 1, 0, 1) }, drain: time.Minute, lost: 10},
		"credits some twice":                      {effects: func(n, _ int) int { return when(n <= 3, 2, 1) }, drain: time.Minute, doubled: 3},
		"rests for several times --settle":        {effects: func(_, received int) int { return when(received > events+4, 1, 0) }, drain: time.Minute},
		"has a worker that dies":                  {effects: func(n, _ int) int { return when(n <= 15, 1, 0) }, lost: 25, stuck: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			receiver := &ledger{effects: c.effects}
			r := newRig(t, "bolivar", receiver)
			r.config.Probe, r.config.Settle, r.options.Count, r.options.Drain = receiver.probe, 50*time.Millisecond, events, c.drain
			report := r.run()
			g.Expect(report.Sample).To(And(HaveField("Size", events), HaveField("Lost", HaveLen(c.lost)), HaveField("Doubled", HaveLen(c.doubled)), HaveField("Stuck", c.stuck)))
			g.Expect(statuses(report)["load/loss"] == reports.Fail).To(Equal(c.lost+c.doubled > 0))
		})
	}
}

func TestTheSampleCatchesAWrongSum(t *testing.T) {
	t.Parallel()
	const events = 20
	for name, c := range map[string]struct {
		short func(n int) bool
		wrong int
	}{
		"books each sum":                  {func(int) bool { return false }, 0},
		"loses a cent of some under load": {func(n int) bool { return n > setUp && n%4 == 0 }, events / 4},
		"always loses a cent":             {func(int) bool { return true }, events},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, receiver := NewWithT(t), &ledger{effects: func(int, int) int { return 1 }, short: c.short}
			r := newRig(t, "bolivar", receiver)
			r.config.Probe, r.config.Settle, r.options.Count = receiver.probe, 50*time.Millisecond, events
			report := r.run()
			g.Expect(report.Sample).To(And(HaveField("WrongSum", HaveLen(c.wrong)), HaveField("Lost", BeEmpty()), HaveField("Doubled", BeEmpty())))
			g.Expect(statuses(report)["load/loss"] == reports.Fail).To(Equal(c.wrong > 0))
		})
	}
}

func TestTheSampleCoversTheWholeRun(t *testing.T) {
	s := sample{size: 1000}
	for i := range 100_000 {
		s.offer(&delivery.Payment{Payment: books.Payment{ID: strconv.Itoa(i / 25_000)}})
	}
	quarters := map[string]int{}
	for _, payment := range s.payments {
		quarters[payment.ID]++
	}
	// Each is 250, give or take 14.
	NewWithT(t).Expect(quarters).To(And(HaveLen(4), HaveEach(BeNumerically("~", 250, 100))))
}

func TestAProbeThatStopsFindingAnythingIsNoLoss(t *testing.T) {
	t.Parallel()
	receiver := &ledger{effects: func(int, int) int { return 1 }}
	r := newRig(t, "bolivar", receiver)
	r.config.Settle, r.options.Count = 50*time.Millisecond, 20
	r.config.Probe = func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		receiver.mutex.Lock()
		broken := len(receiver.ids) > setUp+10
		receiver.mutex.Unlock()
		if broken {
			return probe.Reading{}, nil
		}
		return receiver.probe(ctx, payment)
	}
	NewWithT(t).Expect(r.run().Error).To(ContainSubstring("the probe stopped working partway"))
}
