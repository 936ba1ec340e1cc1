package sink_test

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/sink"
)

func TestFiltersAndPages(t *testing.T) {
	r := start(t, sink.Options{Provider: must(providers.Named("bolivar")), Secret: "whsec_1"})
	r.send("POST /hook", `{"eventType":"payment.settled","payload":{"paymentId":"p1","reference":"AÑO"}}`)
	r.send("POST /hook/breb", `{"eventType":"payment.failed","payload":{"paymentId":"p2"}}`, "x-signature: nonsense")
	r.send("GET /hooks?find=me", "", "X-Trace: abc")
	for query, want := range map[sink.Query][]int64{
		{}:                                       {1, 2, 3},
		{Method: "get"}:                          {3},
		{Path: "/hook"}:                          {1, 2},
		{Path: "hook/"}:                          {1, 2},
		{Path: "/"}:                              {1, 2, 3},
		{Signature: sink.Invalid}:                {2},
		{EventType: "payment.settled"}:           {1},
		{PaymentID: "p2"}:                        {2},
		{PaymentID: "p2", Method: "GET"}:         {},
		{Search: "año"}:                          {1},
		{Search: "FIND="}:                        {3},
		{Search: "x-trace: abc"}:                 {3},
		{After: 1}:                               {2, 3},
		{Limit: 2}:                               {1, 2},
		{Limit: 2, Cursor: 2}:                    {3},
		{NewestFirst: true, Limit: 1, Cursor: 3}: {2},
	} {
		r.Expect(ids(r.sink.List(query))).To(Equal(want), "%+v", query)
	}
	r.Expect(r.sink.List(sink.Query{Limit: 2})).To(And(HaveField("Total", 3), HaveField("NextCursor", int64(2))))
	r.Expect(r.sink.List(sink.Query{Limit: 3}).NextCursor).To(BeZero())
}

func TestTheOldestAreDroppedAndCounted(t *testing.T) {
	r := start(t, sink.Options{MaxRequests: 3, MaxBytes: 100_000})
	expect := func(dropped int64, held ...int64) {
		t.Helper()
		page := r.sink.List(sink.Query{})
		r.Expect([]any{page.Dropped, ids(page)}).To(Equal([]any{dropped, held}))
	}
	for range 5 {
		r.send("POST /", "small")
	}
	expect(2, 3, 4, 5)
	_, held := r.sink.Get(2)
	r.Expect(held).To(BeFalse())

	r.send("POST /", strings.Repeat("a", 60_000))
	r.send("POST /", strings.Repeat("a", 60_000))
	expect(6, 7)
	r.send("POST /", strings.Repeat("a", 200_000))
	expect(7, 8)

	r.Expect(r.sink.Clear()).To(Succeed())
	r.send("POST /", "small")
	expect(0, 9)
}

func TestWaitEndsAtTheCountTheDeadlineOrClose(t *testing.T) {
	r := start(t, sink.Options{})
	ended := make(chan []any)
	wait := func(ctx context.Context, count int) {
		page, err := r.sink.Wait(ctx, count, sink.Query{Path: "/hook"})
		ended <- []any{ids(page), err}
	}
	r.send("POST /hook", "")
	go wait(t.Context(), 2)
	r.send("POST /other", "")
	r.Consistently(ended, 20*time.Millisecond).ShouldNot(Receive())
	r.send("POST /hook", "")
	r.Expect(<-ended).To(HaveExactElements([]int64{1, 3}, BeNil()))

	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	go wait(brief, 3)
	r.Expect(<-ended).To(HaveExactElements([]int64{1, 3}, MatchError(ContainSubstring("got 2 of 3"))))

	go wait(t.Context(), 3)
	r.Expect(r.sink.Close()).To(Succeed())
	r.Expect(<-ended).To(HaveExactElements([]int64{1, 3}, MatchError("the sink is closed")))
	r.Expect(r.send("POST /hook", "").Status).To(Equal(503))
}
