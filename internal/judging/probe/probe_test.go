package probe_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestParse(t *testing.T) {
	const both, none = `state "paid" and 2 effects`, "no record"
	for output, want := range map[string]string{
		"paid|2\n": both, "paid\t2\r\n": both, "paid 2": both, "\n paid | 2 \n\n": both,
		`{"state":"paid","effects":2}`: both, `{"state":"paid","effects":"2"}`: both,
		`{"state":"paid","effects":[{},{}]}`: both, `[{"state":"paid","effects":2}]`: both,
		"paid": `state "paid"`, "paid|": `state "paid"`, `"paid"`: `state "paid"`, "on hold": `state "on hold"`,
		"on hold 2": `state "on hold" and 2 effects`,
		"2":         "2 effects", "|0": "0 effects", "NULL\t0": "0 effects",
		"paid|2|125000": both + ", with a balance of 125000", "paid\t2\t-12.50\r\n": both + ", with a balance of -12.50", "paid|2|": both, "paid|2|NULL": both,
		`{"state":"paid","effects":2,"balance":1250.00}`: both + ", with a balance of 1250.00", `{"balance":"19.99"}`: "a balance of 19.99",
		"paid||5": `state "paid", with a balance of 5`, "card|paid|2": `state "card|paid" and 2 effects`,
		"": none, "null": none, "{}": none, "[]": none, `{"state":null,"effects":null}`: none,
	} {
		reading, err := probe.Parse(output, probe.DefaultPaths())
		NewWithT(t).Expect(reading.Text().String(), err).To(Equal(want), output)
	}
	reading, err := probe.Parse(`{"data":{"status":"paid","rows":[1,2]}}`, probe.Paths{State: "data.status", Effects: "data.rows"})
	NewWithT(t).Expect(reading.Text().String(), err).To(Equal(both))
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for output, want := range map[string]string{
		" state | count\n-------+------\n paid  |     1": "psql needs -At",
		"<!doctype html>":         "HTML",
		`{"state":`:               "not valid JSON",
		`{"effects":"many"}`:      "neither a count nor an array",
		"paid|1|1,250.00":         "its third part, is not a number",
		`{"balance":{"cents":1}}`: "balance is not a number",
		"paid|1275000.00 VES":     "is not a count",
	} {
		_, err := probe.Parse(output, probe.DefaultPaths())
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), ContainSubstring("expected: JSON"))))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("paid|1|19.99")
	f.Add(`{"state":"paid","effects":[1]}`)
	f.Fuzz(func(t *testing.T, output string) {
		if reading, err := probe.Parse(output, probe.DefaultPaths()); err == nil && (reading.Effects < 0 || reading.Effects > 0 && !reading.Counted) {
			t.Fatalf("%q read as %+v", output, reading)
		}
	})
}

func TestURLEscapesTheIDAndReadsStatuses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch id := r.URL.Query().Get("id"); id {
		case "missing":
			http.NotFound(w, r)
		case "broken":
			http.Error(w, "no such table", http.StatusInternalServerError)
		case "huge":
			fmt.Fprint(w, strings.Repeat("x", probe.MaxOutput+1))
		default:
			fmt.Fprintf(w, "\ufeff%s|1", id)
		}
	}))
	defer server.Close()
	g := NewWithT(t)
	via, _ := sender.New(sender.Options{})
	read, err := probe.URL(via, server.URL+"/?id={id}", probe.DefaultPaths())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read(t.Context(), probe.Payment{ID: "a b&c=/#"})).To(HaveField("State", "a b&c=/#"))
	g.Expect(read(t.Context(), probe.Payment{ID: "missing"})).To(Satisfy(probe.Reading{}.Same))
	g.Expect(read(t.Context(), probe.Payment{ID: "broken"})).Error().To(MatchError(ContainSubstring("no such table")))
	g.Expect(read(t.Context(), probe.Payment{ID: "huge"})).Error().To(MatchError(ContainSubstring("64 KiB")))
	g.Expect(probe.URL(via, server.URL, probe.DefaultPaths())).Error().To(MatchError(ContainSubstring("{id}")))
}

func TestCommandGetsTheIDOnlyAsData(t *testing.T) {
	testenv.Program(t, "/bin/sh")
	const id = `$(echo run); '"`
	NewWithT(t).Expect(probe.Command(`printf '%s|1' "$PAYMENT_ID"`, probe.DefaultPaths())(t.Context(), probe.Payment{ID: id})).To(HaveField("Output", id+"|1"))
}

func TestABadCommandIsNamedWithItsOutput(t *testing.T) {
	testenv.Program(t, "/bin/sh")
	for command, want := range map[string]string{"echo oops >&2; exit 3": "exit status 3\n  it said:  oops", "yes": "more than the limit of 64 KiB"} {
		NewWithT(t).Expect(probe.Command(command, probe.DefaultPaths())(t.Context(), probe.Payment{ID: "p"})).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestCommandsLeaveNoProcessBehind(t *testing.T) {
	testenv.Slow(t)
	testenv.Program(t, "/bin/sh")
	for name, ending := range map[string]string{"finished": "echo paid", "stopped": "wait"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, beats := NewWithT(t), filepath.Join(t.TempDir(), "beats")
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			_, err := probe.Command(`(while :; do echo >>"$PAYMENT_ID"; sleep 0.02; done) & sleep 0.2; `+ending, probe.DefaultPaths())(ctx, probe.Payment{ID: beats})
			g.Expect(err != nil).To(Equal(name == "stopped"))
			time.Sleep(50 * time.Millisecond)
			last, err := os.ReadFile(beats)
			g.Expect(last, err).NotTo(BeEmpty())
			g.Consistently(func() ([]byte, error) { return os.ReadFile(beats) }, 300*time.Millisecond).Should(Equal(last))
		})
	}
}

func TestPrepareTakesAnIDAndAnAmountOnlyWhereOneIsAnswered(t *testing.T) {
	testenv.Program(t, "/bin/sh")
	proposed := probe.Payment{ID: "ours", Amount: "5"}
	for command, want := range map[string]probe.Payment{
		"true": proposed, "echo OK": proposed, "echo INSERT 0 1": proposed, `echo '{"created":true}'`: proposed,
		`printf '42\nINSERT 0 1\n'`:             {ID: "42", Amount: "5"},
		`echo '{"id":9007199254740993}'`:        {ID: "9007199254740993", Amount: "5"},
		`echo '{"id":"theirs","amount":"1.5"}'`: {ID: "theirs", Amount: "1.5"},
		`echo $PAYMENT_ID-$PAYMENT_AMOUNT`:      {ID: "ours-5", Amount: "5"},
	} {
		NewWithT(t).Expect(probe.PrepareCommand(command)(t.Context(), proposed)).To(Equal(want), command)
	}
}

func TestPrepareIsGivenTheOrderAndMayAnswerAllOfIt(t *testing.T) {
	testenv.Program(t, "/bin/sh")
	g, proposed := NewWithT(t), probe.Payment{ID: "p", Reference: "r", Amount: "19.99", AmountMinor: 1999, Currency: "ARS"}
	g.Expect(probe.PrepareCommand(`echo $PAYMENT_REFERENCE-$PAYMENT_AMOUNT_MINOR-$PAYMENT_CURRENCY`)(t.Context(), proposed)).To(HaveField("ID", "r-1999-ARS"))
	for currency, major := range map[string]string{"usd": "19.99", "clp": "1999"} {
		g.Expect(probe.PrepareCommand(`echo $PAYMENT_AMOUNT_MAJOR`)(t.Context(), probe.Payment{AmountMinor: 1999, Currency: currency})).To(HaveField("ID", major))
	}

	answer, err := probe.PrepareCommand(`echo '{"reference":42,"amountMinor":"500","currency":"usd","customer":"cus_1","live":false,"metadata":{"order":7}}'`)(t.Context(), proposed)
	want := probe.Payment{ID: "p", Reference: "42", Amount: "19.99", AmountMinor: 500, Currency: "usd", Customer: "cus_1", Live: new(false)}
	want.SetMetadata(map[string]string{"order": "7"})
	g.Expect(answer, err).To(Equal(want))
	g.Expect(probe.PrepareCommand(`echo '{"amountMinor":19.99}'`)(t.Context(), proposed)).Error().To(MatchError(ContainSubstring("whole number")))
}

func TestACheckoutsRedirectIsNamedWithoutItsQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/login/"+r.PostFormValue("total")+"?token=private", http.StatusFound)
	}))
	defer server.Close()
	g := NewWithT(t)
	via, _ := sender.New(sender.Options{})
	prepare, err := probe.Cart{Body: "total={amountMajor}"}.PrepareURL(via, server.URL)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(prepare(t.Context(), probe.Payment{AmountMinor: 1999, Currency: "usd"})).Error().To(MatchError(HaveSuffix("a redirect to /login/19.99")))
}
