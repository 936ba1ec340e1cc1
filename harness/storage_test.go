package harness_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/database"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/sink"
)

func TestARestartKeepsWhatIsLeftOutAndTakesWhatIsGiven(t *testing.T) {
	dir := t.TempDir()
	r := start(t, "rivopay", harness.Config{DataDir: dir}).failing("500")
	r.ok(r.client.RemoveKey(t.Context(), "breb"))
	id := r.emit(settledEvent)
	r.advance(time.Hour)
	keys, rails, clock, event := must(r.sandbox.Keys()), r.sandbox.Rails(), r.sandbox.Clock(), r.settled(id)
	config := harness.Config{Provider: named(t, "rivopay"), DataDir: dir}
	r.Expect(harness.New(config)).Error().To(MatchError(database.ErrInUse))
	r.ok(r.sandbox.Close())
	r.Expect(r.sandbox.Emit(t.Context(), settledEvent)).Error().To(MatchError("the sandbox is closed"))
	r.Expect(harness.New(harness.Config{Provider: named(t, "bolivar"), DataDir: dir})).Error().To(MatchError(ContainSubstring("holds a rivopay sandbox")))

	again := must(harness.New(config))
	r.Expect(again.Keys()).To(Equal(keys))
	r.Expect(again.Rails()).To(Equal(rails))
	r.Expect(again.Clock()).To(Equal(clock))
	r.Expect(again.Event(t.Context(), id)).To(Equal(event))
	r.ok(again.Close())

	r = start(t, "rivopay", harness.Config{DataDir: dir, Secret: secret, URL: r.url + "/other", Options: control.Options{TimeScale: new(2.0)}})
	r.Expect(r.sandbox.Keys()).To(HaveField("Keys", HaveEach(HaveField("Secret", secret))))
	r.Expect(r.sandbox.Rails()).To(HaveEach(HaveField("URL", HaveSuffix("/other"))))
	r.Expect(r.sandbox.Clock()).To(And(HaveField("Scale", 2.0), HaveField("Now", BeTemporally(">=", clock.Now))))
}

func TestKeyPairsComeFromTheCacheAndRotatedOnesFromTheFolder(t *testing.T) {
	config := harness.Config{DataDir: t.TempDir(), KeyDir: t.TempDir()}
	r := start(t, "alibanca", config)
	starting := must(r.sandbox.Keys()).Keys
	rotated := must(r.sandbox.SetKey(t.Context(), control.Key{}))
	r.ok(r.sandbox.Close())
	r.Expect(start(t, "alibanca", harness.Config{KeyDir: config.KeyDir}).sandbox.Keys()).To(HaveField("Keys", starting))
	r.Expect(start(t, "alibanca", harness.Config{DataDir: config.DataDir}).sandbox.Keys()).To(HaveField("Keys", append([]control.Key{rotated}, starting...)))
}

func TestAStoredPlainURLIsRefusedOnceDestinationsAreStrict(t *testing.T) {
	dir := t.TempDir()
	elsewhere := start(t, "bolivar", harness.Config{})
	elsewhere.ok(start(t, "bolivar", harness.Config{DataDir: dir, URL: elsewhere.url + harness.SinkPath}).sandbox.Close())
	r := start(t, "bolivar", harness.Config{DataDir: dir, StrictDestinations: true})
	r.Expect(r.settled(r.emit(settledEvent)).LastError).To(ContainSubstring("not https"))
	r.Expect(elsewhere.sandbox.Sink().List(sink.Query{}).Total).To(BeZero())
}

// The sample was written by version 1 of the format, and must open for ever. Never make it again.
func TestAVersion1FolderStillOpens(t *testing.T) {
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, os.DirFS("testdata/data-v1"))).To(Succeed())
	r := start(t, "bolivar", harness.Config{DataDir: dir})
	r.Expect(r.client.State(t.Context())).To(HaveField("Counts", control.Counts{Pending: 1, Published: 1, Dead: 1}))
	r.Expect(r.settled("101").Attempts).To(And(HaveLen(12), HaveEach(HaveField("Response.Status", 500))))
	payout := r.answer(201, "POST /v1/payouts", "{}", "idempotency-key", "sample").Get("id").Str

	r.to(harness.SinkPath).advance(time.Second)
	r.Expect(r.answer(200, "GET /v1/payments/"+payout, "").Get("[status,amount,reference]").Raw).To(Equal(`["settled","700","Año"]`))
	delivered := r.sandbox.Sink().List(sink.Query{PaymentID: payout}).Requests[0]
	r.Expect(named(t, "bolivar").Scheme.Verify(delivered.Request, dialect.Key{Secret: "whsec_sample"})).To(BeTrue())
}

func TestAnAttemptThatWasCutOffStaysInTheHistory(t *testing.T) {
	t.Parallel()
	dir, arrived := t.TempDir(), make(chan struct{})
	var calls atomic.Int32
	url := receiver(t, func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.ReadAll(r.Body); calls.Add(1) == 1 {
			close(arrived)
			<-r.Context().Done()
		}
	})
	r := start(t, "bolivar", harness.Config{DataDir: dir, URL: url, Schedule: []time.Duration{}})
	id := r.emit(settledEvent)
	<-arrived
	killed := t.TempDir() // the files as a kill would leave them
	r.ok(os.CopyFS(killed, os.DirFS(dir)))
	r.ok(r.sandbox.Close())

	for _, folder := range []string{killed, dir} {
		event := start(t, "bolivar", harness.Config{DataDir: folder, Schedule: []time.Duration{}}).settled(id)
		r.Expect(event.Status).To(Equal(control.Published))
		r.Expect(event.Attempts).To(HaveExactElements(
			And(HaveField("Number", 1), HaveField("Failure", wire.Cancelled), HaveField("Request.Body", Not(BeEmpty()))),
			And(HaveField("Number", 2), HaveField("Response.Status", 200))))
	}
}

func TestInMemoryOnlyTheLatestAnswersAreKeptWhole(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	page := bytes.Repeat([]byte("x"), 3000)
	r := start(t, "bolivar", harness.Config{URL: receiver(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })})
	first := r.emit(settledEvent)
	r.advance(0)
	r.emit(control.Emit{Event: "settled", Count: 999})
	r.Expect(r.settled(first).Attempts[0].Response.Body).To(Equal(page))
	r.Expect(r.settled(r.emit(settledEvent)).Attempts[0].Response.Body).To(Equal(page))
	r.Expect(r.settled(first).Attempts[0].Response).To(And(HaveField("Body", page[:768]), HaveField("Truncated", true)))
}

func TestAReboundPageCannotUseTheProvidersAPI(t *testing.T) {
	t.Parallel()
	r := start(t, "bolivar", harness.Config{})
	r.answer(403, "POST /v1/tenant/webhook-secret/rotate", "", "Host", "shop.test", "Origin", "http://shop.test")
	r.answer(403, "GET /sandbox/webhooks", "", "Host", "shop.test", "User-Agent", "Mozilla/5.0 Gecko/20100101 Firefox/140.0")
	r.answer(200, "GET /sandbox/webhooks", "", "Host", "paydrill:4780")
}

func TestAFullDiskAllowsARestartAndAReset(t *testing.T) {
	t.Parallel()
	dir, here := testenv.SmallDisk(t, "4m")
	if !here {
		return
	}
	config := harness.Config{DataDir: dir}
	r := start(t, "bolivar", config)
	batch, stored := control.Emit{Event: "settled", Count: 50}, 0
	for ; stored < 100_000; stored += batch.Count {
		if _, err := r.sandbox.Emit(t.Context(), batch); err != nil {
			r.Expect(err).To(MatchError(database.ErrFull))
			break
		}
	}
	for i := range 3 {
		r.ok(r.sandbox.Close())
		r.Expect(os.WriteFile(filepath.Join(dir, fmt.Sprint("other", i)), make([]byte, 4<<20), 0o600)).NotTo(Succeed())
		r = start(t, "bolivar", config)
		r.Expect(r.client.State(t.Context())).To(HaveField("Counts.Pending", stored))
	}
	r.ok(r.client.Reset(t.Context()))
	r.to(harness.SinkPath)
	r.Expect(r.settled(r.emit(settledEvent)).Status).To(Equal(control.Published))
}

func TestWhatAReceiverEchoesIsNotKept(t *testing.T) {
	t.Parallel()
	const secret, key = "whsec_echoed", "k3y-of-the-gate"
	url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Seen", r.Header.Get("X-Gate"))
		fmt.Fprint(w, secret, " ", r.Header.Get("X-Gate"), " ", r.URL.Query().Get("k"))
	})
	r := start(t, "bolivar", harness.Config{URL: url + "?k=" + key, Secret: secret, Sending: sender.Options{Headers: wire.Header{"X-Gate": {"open-sesame"}}}})
	attempt := r.settled(r.emit(settledEvent)).Attempts[0]
	r.Expect(attempt.Request.URL).To(HaveSuffix("?k=REDACTED"))
	r.Expect(attempt.Response.Body).To(BeEquivalentTo("REDACTED REDACTED REDACTED"))
	r.Expect(attempt.Response.Headers.Get("X-Seen")).To(Equal("REDACTED"))
	r.Expect(r.sandbox.Rails()[0].URL).To(HaveSuffix("?k=REDACTED"))
}
