package sink_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/sandbox/database"
	"github.com/paydrill/paydrill/sink"
)

// edit runs a statement on the folder of a sink that is closed.
func edit(dir, statement string) (changed int64) {
	db := must(sql.Open("sqlite", filepath.Join(dir, "sink.db")))
	defer db.Close()
	return must(must(db.Exec(statement)).RowsAffected())
}

func TestARestartKeepsRequestsIDsAndWhatWasDropped(t *testing.T) {
	options := sink.Options{DataDir: t.TempDir(), MaxRequests: 3}
	r := start(t, options)
	r.Expect(sink.New(options)).Error().To(MatchError(database.ErrInUse))
	for _, body := range []string{"1", "2", "3", "4", "5", "", gzipped("{}")} {
		r.send("POST /hook?a=1", body, "x_sign: 1")
	}
	before := r.sink.List(sink.Query{})
	r.Expect(before.Dropped).To(BeEquivalentTo(4))
	r.Expect(r.sink.Close()).To(Succeed())
	r.Expect(edit(options.DataDir, `UPDATE requests SET id = id`)).To(BeNumerically("<=", 4), "dropped requests stay on disk")

	r = start(t, options)
	r.Expect(r.sink.List(sink.Query{})).To(Equal(before))
	r.Expect(r.sink.Clear()).To(Succeed())
	r.Expect(r.sink.Close()).To(Succeed())

	r = start(t, options)
	r.send("POST /", "")
	r.Expect(r.sink.List(sink.Query{})).To(And(WithTransform(ids, Equal([]int64{8})), HaveField("Dropped", BeZero())))
}

func TestRequestsThatShareACommitAreAllKept(t *testing.T) {
	options := sink.Options{DataDir: t.TempDir()}
	r := start(t, options)
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() { r.send("POST /", strconv.Itoa(i)) })
	}
	callers.Wait()
	before := r.sink.List(sink.Query{})
	r.Expect(before.Total).To(Equal(100))
	r.Expect(r.sink.Close()).To(Succeed())
	r.Expect(start(t, options).sink.List(sink.Query{})).To(Equal(before))
}

func TestARequestThatCannotBeStoredIsRefusedAndTakesNoID(t *testing.T) {
	options := sink.Options{DataDir: t.TempDir()}
	NewWithT(t).Expect(must(sink.New(options)).Close()).To(Succeed())
	edit(options.DataDir, `CREATE TRIGGER refuse BEFORE INSERT ON requests WHEN length(new.body) > 3 BEGIN SELECT raise(FAIL, 'no room'); END`)
	r := start(t, options)
	r.Expect(r.send("POST /", "long")).To(And(HaveField("Status", 503), HaveField("Body", MatchRegexp("not recorded.*no room"))))
	r.Expect(r.send("POST /", "ok").Status).To(Equal(200))
	r.Expect(ids(r.sink.List(sink.Query{}))).To(Equal([]int64{1}))
}

func sample(t *testing.T) sink.Options {
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, os.DirFS("testdata/data-v1"))).To(Succeed())
	return sink.Options{DataDir: dir}
}

// The sample was written by version 1 of the format, and must open for ever. Never make it again.
func TestAVersion1FolderStillOpens(t *testing.T) {
	r := start(t, sample(t))
	r.Expect(r.sink.List(sink.Query{}).Requests).To(HaveExactElements(
		And(HaveField("ID", int64(2)), HaveField("Signature", sink.Valid), HaveField("PaymentID", "order-17"), HaveField("Forwarded.Response.Status", 503)),
		And(HaveField("Body", []byte("a\xf1o\x00")), HaveField("Query", "a=1"), HaveField("Headers", HaveKeyWithValue("X_sign", []string{"1"}))),
	))
	r.send("POST /", "")
	r.Expect(r.last().ID).To(BeEquivalentTo(4))
}

func TestADamagedOrNewerFolderIsRefused(t *testing.T) {
	for statement, want := range map[string]error{
		`UPDATE requests SET request = '{'`: database.ErrDamaged,
		`DELETE FROM cleared`:               database.ErrDamaged,
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, 1)`: database.ErrNewer,
	} {
		options := sample(t)
		edit(options.DataDir, statement)
		NewWithT(t).Expect(sink.New(options)).Error().To(MatchError(want))
	}
}
