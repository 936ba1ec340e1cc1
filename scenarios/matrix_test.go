package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	ref "github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

const (
	valid         = "accept/valid-event"
	malformed     = "signature/short signature/long signature/non-ascii"
	wellFormed    = "signature/*-byte signature/*g-key signature/empty-key signature/other-rail-key signature/changed-* keys/wrong-kid"
	anyForgery    = wellFormed + " " + malformed + " signature/unsigned* signature/empty signature/prefix-only signature/truncated"
	anyStale      = "freshness/stale freshness/future freshness/day-old freshness/*-timestamp"
	anyRepeat     = "duplicate/once-* duplicate/other-id-header"
	withoutAmount = "accept/*settled-reaper accept/*settled-reaper-n* accept/*settled-bare bolivar:money/no-amount"
)

// trips gives, as globs, the checks that each defect must trip, and no others. A glob written
// provider:glob is for that provider alone.
var trips = map[ref.Defect]string{
	ref.KeyHexDecoded: valid, ref.KeyWithNewline: valid, ref.KeyPrefixStripped: valid, ref.OtherSeparator: valid,
	ref.SecondsForMillis: valid, ref.SignsBodyAlone: valid, ref.SecretUnset: valid, ref.ReencodesWithSpaces: valid,
	ref.ExpectsBareHex: valid,
	ref.LocksOut:       "accept/valid-event-again",

	ref.NeedsAmount:              withoutAmount,
	ref.CrashesOnNullReference:   "accept/*-null-reference",
	ref.CrashesOnAbsentReference: "accept/*-no-reference",
	ref.DropsReaperEvents:        "accept/*-reaper* money/no-amount",
	ref.IgnoresPayouts:           "accept/payout.*",
	ref.RefusesOwnTxReversal:     "accept/*-own-tx",
	ref.ReencodesCompact:         "accept/body-spacing accept/body-line-breaks accept/body-escaped-*",
	ref.StripsLineBreaks:         "accept/body-line-breaks",
	ref.ReadsLatin1: "accept/body-raw-accent accept/extra-emoji accept/*-rail accept/*-reaper accept/*-amounts " +
		"accept/*-tx accept/payout.failed accept/payout.expired rivopay:order/reversal-after-settlement bolivar:money/no-amount",
	ref.SanitisesBody:        "accept/body-markup",
	ref.ReadsByPosition:      "accept/body-key-order",
	ref.RefusesUnknownFields: "accept/unknown-field",
	ref.CrashesOnEmoji:       "accept/extra-emoji",
	ref.RefusesDecimals:      "accept/extra-decimal",
	ref.RefusesBigIntegers:   "accept/extra-big-integer",
	ref.CrashesOnUnknownType: "accept/unknown-event",
	ref.ExactContentType:     "accept/charset",
	ref.ReadsOnce:            "accept/split-body",
	ref.RefusesTestEvent:     "accept/test-event",
	ref.CaseSensitiveHeaders: "accept/header-case",

	ref.VerifiesNothing:       anyForgery + " " + anyStale + " keys/unknown-kid",
	ref.SkipsMissingSignature: "signature/unsigned*",
	ref.SkipsEmptySignature:   "signature/empty",
	ref.ComparesPrefix:        "signature/prefix-only signature/truncated",
	ref.IgnoresFirstByte:      "signature/first-byte",
	ref.IgnoresLastByte:       "signature/last-byte",
	ref.AcceptsEmptyKey:       "signature/empty-key",
	ref.AcceptsOtherSecret:    "signature/other-rail-key",
	ref.ChecksShapeOnly:       wellFormed,
	ref.ActsThenRefuses:       anyForgery,
	ref.CrashesOnOddSignature: malformed,
	ref.TrustsTypeHeader:      "signature/contradicting-header",

	ref.NoFreshness:               anyStale,
	ref.ChecksPastOnly:            "freshness/future",
	ref.OneMinuteWindow:           "freshness/recent freshness/slightly-ahead",
	ref.ComparesTimeOfDay:         "freshness/day-old",
	ref.AllowsUnreadableTimestamp: "freshness/unreadable-timestamp",
	ref.AllowsMissingTimestamp:    "freshness/missing-timestamp",

	ref.ConflictOnDuplicate:      "duplicate/acknowledged",
	ref.NoDedupe:                 anyRepeat,
	ref.DedupesOnBody:            "duplicate/once-retry duplicate/once-overlap",
	ref.RemembersLastOnly:        "duplicate/once-later",
	ref.ChecksThenInserts:        "duplicate/once-concurrent duplicate/once-overlap",
	ref.MarksSeenBeforeVerifying: "duplicate/forgery-first",
	ref.DedupesOnHeader:          "duplicate/other-id-header",
	ref.DedupesOnPayment:         "order/*-after-* accept/payment.reversed-* accept/*-same-tx",
	ref.LastWriteWins:            "order/late-*",
	ref.UnknownIsFinal:           "order/settlement-after-unknown",

	ref.SlowOnFailed:           "timing/deadline",
	ref.GlobalLock:             "timing/burst",
	ref.WaitsOnLookup:          "timing/lookup-hangs",
	ref.PaysAgainOnUnknown:     "confirm/no-new-payment",
	ref.NeverLooksUp:           "confirm/reads-back",
	ref.TrustsWebhook:          "confirm/polled-state-wins",
	ref.DropsOnLookupFailure:   "confirm/lookup-fails-once",
	ref.MarksSeenBeforeWriting: "confirm/failed-write",
	ref.AcknowledgesUnstored:   "confirm/failed-write",

	ref.UsesFirstKey:        "keys/each-published keys/rotation",
	ref.TriesEveryKey:       "keys/unknown-kid keys/wrong-kid",
	ref.SkipsUnknownKid:     "keys/unknown-kid",
	ref.NeverRefetchesKeys:  "keys/rotation",
	ref.AlwaysRefetchesKeys: "keys/refetch-flood",

	ref.ReversalForgetsSeen: "", ref.RepeatWedgesPayment: "", // only storm finds these
}

// crashTrips is trips for a receiver that answers 500 to every event of one outcome.
var crashTrips = map[books.Outcome]string{
	books.Settled:  valid,
	books.Failed:   "accept/*failed*",
	books.Reversed: "accept/*reversed* order/reversal-after-settlement",
	books.Expired:  "accept/*expired",
	books.Unknown:  "accept/unknown",
}

// causes holds words that the diagnosis of a refused valid event must use.
var causes = map[ref.Defect]string{
	ref.KeyHexDecoded: "hex-decodes the key", ref.KeyWithNewline: "ends with a newline", ref.KeyPrefixStripped: "strips the whsec_ prefix",
	ref.OtherSeparator: "<LF>", ref.SecondsForMillis: "as seconds", ref.SignsBodyAlone: "signs {body} instead",
	ref.SecretUnset: "empty key", ref.ReencodesWithSpaces: "re-serialised", ref.ExpectsBareHex: "without its sha256= prefix",
}

// oneFault holds the defects that trip several checks for a cause that a test can prove, and words of the one fix.
var oneFault = map[ref.Defect]string{
	ref.VerifiesNothing: "", ref.ActsThenRefuses: "Verify first", ref.NoFreshness: "Read the timestamp",
	ref.NoDedupe: "Insert", ref.DedupesOnBody: "A hash of the body",
}

// cell is one defect in one provider's receiver.
type cell struct {
	name, description, globs string
	receiver                 ref.Config
	asShop                   bool
	report                   *reports.Report
}

func cells(t *testing.T) []*cell {
	var all []*cell
	for _, info := range ref.Defects() {
		if info.Crash {
			continue
		}
		if info.Money {
			all = append(all, moneyCells(t, info)...)
			continue
		}
		for _, name := range info.Providers {
			receiver := ref.Config{Provider: name, Defects: []ref.Defect{info.Defect}}
			if info.Defect != ref.CrashesOnOutcome {
				globs, listed := trips[info.Defect]
				NewWithT(t).Expect(listed).To(BeTrue(), "%s is missing from trips", info.Defect)
				if slices.Contains([]ref.Defect{ref.SlowOnFailed, ref.GlobalLock, ref.WaitsOnLookup}, info.Defect) {
					receiver.Deadline = 1500 * time.Millisecond
				}
				all = append(all, &cell{name: string(info.Defect), description: info.Description, globs: globs, receiver: receiver})
				continue
			}
			provider, _ := providers.Named(name)
			for _, outcome := range provider.Outcomes() {
				receiver.Outcome = string(outcome)
				all = append(all, &cell{
					name: "crashes-on-" + receiver.Outcome, description: "answers 500 to every " + receiver.Outcome + " event",
					globs: crashTrips[outcome], receiver: receiver,
				})
			}
		}
	}
	return all
}

// together runs subtests side by side, beyond go test's limit: they mostly wait.
func together(t *testing.T, count int, name func(int) string, test func(*testing.T, int)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 24)
	for i := range count {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			t.Run(name(i), func(t *testing.T) { test(t, i) })
		})
	}
	group.Wait()
}

func TestDefectMatrix(t *testing.T) {
	testenv.Slow(t)
	matrix := cells(t)
	order := slices.Clone(matrix) // the slow ones start first
	slices.SortStableFunc(order, func(a, b *cell) int { return int(b.receiver.Deadline - a.receiver.Deadline) })
	together(t, len(order), func(i int) string { return order[i].name + "/" + order[i].receiver.Provider }, func(t *testing.T, i int) {
		g, c := NewWithT(t), order[i]
		r := newRig(t, c.receiver).hurry()
		if c.asShop {
			r.asShop(t)
		}
		switch c.name { // these would trip further checks by chance
		case string(ref.RemembersLastOnly): // in company, any repeat may follow another check's event
			r.config.Concurrency = 1
		case string(ref.SiblingsRace): // the page is raced by all the siblings
			r.config.Skip = []string{"money/return-page"}
		}
		c.report = r.run(t)
		expected := []string{}
		for _, check := range c.report.Checks {
			if slices.ContainsFunc(strings.Fields(c.globs), func(glob string) bool {
				return dialect.MatchCheck(strings.TrimPrefix(glob, c.receiver.Provider+":"), check.ID)
			}) {
				expected = append(expected, check.ID)
			}
		}
		g.Expect(len(expected) == 0).To(Equal(c.globs == ""), "the globs must match a check")
		g.Expect(c.report.Error).To(BeEmpty())
		g.Expect(with(c.report, reports.Fail, reports.Warn)).To(Equal(expected), strings.Join(unpassed(c.report), "\n"))
		g.Expect(result(c.report, valid).Finding).To(ContainSubstring(causes[c.receiver.Defects[0]]))
		fix, folded := oneFault[c.receiver.Defects[0]]
		if folded {
			g.Expect(findingsShown(t, c.report)).To(HaveLen(1))
		}
		for _, id := range expected {
			check := result(c.report, id)
			if folded {
				g.Expect(check.Fix).To(And(ContainSubstring(fix), Not(ContainSubstring("leaves a gap"))), id)
			}
			if statement, fixed := statements[c.name+" "+c.receiver.Provider]; fixed {
				g.Expect(check.Statement).To(HaveValue(Equal(statement)))
			}
			g.Expect([]string{check.Title, check.Rule, check.Sent, check.Finding, check.Expected, check.Got, check.Fix}).NotTo(ContainElement(BeEmpty()), id)
		}
	})
	if t.Failed() || slices.ContainsFunc(matrix, func(c *cell) bool { return c.report == nil }) {
		return // a part of the matrix was run
	}
	for _, name := range everyProvider {
		provider, _ := providers.Named(name)
		for _, check := range scenarios.Catalogue(provider, false) {
			money := strings.HasPrefix(check.ID, "money/")
			if !money && !slices.Contains(builtIn, name) { // the proofs in package profile trip those
				continue
			}
			tripped := slices.ContainsFunc(matrix, func(c *cell) bool {
				return (money || c.receiver.Provider == name) && slices.Contains(with(c.report, reports.Fail, reports.Warn), check.ID)
			})
			if !tripped && !strings.HasPrefix(check.ID, "crash/") && check.ID != raceID { // crash_test.go and checkout_test.go trip those
				t.Errorf("no defect trips %s for %s", check.ID, name)
			}
		}
	}
	testenv.Generated(t, "docs/contributing/defects.md", matrixPage(matrix))
}

func matrixPage(matrix []*cell) string {
	page := `# The defect matrix

This is the evidence that the checks work. A correct receiver for each provider, which shares no signing code with the
mock provider, has defects that switch on one at a time. The whole suite runs against each, over sockets, with a probe,
` + "`--listen` and `--fault-cmd`. `TestDefectMatrix`" + ` demands that each defect trips exactly the checks below, and that
each check is tripped by some defect. A defect in the money is tried on a shop with a prepare step, a probe by reference,
a return page and a second currency, for at most two providers. The test writes this page: ` + "`PAYDRILL_UPDATE=1 go test ./scenarios`." + `

| Defect: the receiver… | Provider | Fails | Warns |
|---|---|---|---|
`
	list := func(ids []string) string {
		if len(ids) == 0 {
			return ""
		}
		return "`" + strings.Join(ids, "` `") + "`"
	}
	type row struct{ description, fails, warns string }
	var rows []row
	owners := map[row][]string{}
	for _, c := range matrix {
		r := row{c.description, list(with(c.report, reports.Fail)), list(with(c.report, reports.Warn))}
		if c.globs == "" {
			r.fails = "none: only [storm](../storm.md) finds it"
		}
		if owners[r] == nil {
			rows = append(rows, r)
		}
		owners[r] = append(owners[r], c.receiver.Provider)
	}
	for _, r := range rows {
		page += fmt.Sprintf("| %s | %s | %s | %s |\n", r.description, strings.Join(owners[r], ", "), r.fails, r.warns)
	}
	return page
}
