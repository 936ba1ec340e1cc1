package harness_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/database"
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
