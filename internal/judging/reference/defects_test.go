package reference

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// story shows one defect: what the correct receiver and the flawed one each make of the same events.
type story struct {
	tell            func(*rig) string
	correct, flawed string
}

const (
	booked  = "200 paid|1"
	refused = "401 none"
	crashed = "500 none"
	doubled = "200 paid|2"
)

func TestEveryDefectShowsAndTheCorrectReceiverLacksIt(t *testing.T) {
	all := stories()
	NewWithT(t).Expect(all).To(HaveLen(len(deliveryDefects())))
	for _, info := range deliveryDefects() {
		for _, provider := range info.providers {
			t.Run(string(info.defect)+"/"+provider, func(t *testing.T) {
				t.Parallel()
				s, g := all[info.defect], NewWithT(t)
				cfg := Config{Provider: provider, Style: Style{KeyCooldown: time.Hour}}
				g.Expect(s.tell(newRig(t, cfg))).To(Equal(s.correct), "the correct receiver")
				cfg.Defects = []Defect{info.defect}
				g.Expect(s.tell(newRig(t, cfg))).To(Equal(s.flawed), "the flawed receiver")
			})
		}
	}
}

// changed tells of one settlement, changed in some way.
func changed(change func(*rig, *delivery)) func(*rig) string {
	return func(r *rig) string {
		d := r.event("p", settled)
		change(r, &d)
		return r.play(d)
	}
}

func withField(path, raw string) func(*rig) string {
	return changed(func(_ *rig, d *delivery) { *d = d.with(path, raw) })
}

func without(path string) func(*rig) string {
	return changed(func(_ *rig, d *delivery) { d.body = must(sjson.Delete(d.body, path)) })
}

func withKey(change func(string) string) func(*rig) string {
	return changed(func(_ *rig, d *delivery) { d.key = change(d.key) })
}

func withSignature(change func(string) string) func(*rig) string {
	return changed(func(_ *rig, d *delivery) { d.signature = change })
}

func aged(age time.Duration) func(*rig) string {
	return changed(func(r *rig, d *delivery) { d.timestamp = r.stamp(age) })
}

func inTurn(outcomes ...outcome) func(*rig) string {
	return func(r *rig) (last string) {
		for _, what := range outcomes {
			last = r.play(r.event("p", what))
		}
		return last
	}
}

func flip(at int) func(string) string {
	return func(s string) string {
		digit := "0"
		if s[at] == '0' {
			digit = "1"
		}
		return s[:at] + digit + s[at+1:]
	}
}

func forged(d delivery) delivery {
	d.signature = flip(20)
	return d
}

func twice(r *rig) string {
	d := r.event("p", settled)
	return r.play(d, d)
}

// life is two outcomes that one payment can have, in their order.
func life(r *rig) (early, late outcome) {
	if r.cfg.Provider == alibanca {
		return unknown, settled
	}
	return settled, reversed
}

func stories() map[Defect]story {
	all := map[Defect]story{}
	for _, part := range []map[Defect]story{acceptStories(), forgeryStories(), effectStories(), apiStories()} {
		maps.Copy(all, part)
	}
	return all
}

func acceptStories() map[Defect]story {
	plain := inTurn(settled)
	return map[Defect]story{
		KeyHexDecoded:     {withKey(func(k string) string { return string(must(hex.DecodeString(k))) }), refused, booked},
		KeyWithNewline:    {withKey(func(k string) string { return k + "\n" }), refused, booked},
		KeyPrefixStripped: {withKey(func(k string) string { return k[len("whsec_"):] }), refused, booked},
		SecretUnset:       {withKey(func(string) string { return "" }), refused, booked},
		OtherSeparator:    {plain, booked, refused},
		SignsBodyAlone:    {plain, booked, refused},
		SecondsForMillis:  {changed(func(_ *rig, d *delivery) { d.timestamp = d.timestamp[:10] }), refused, booked},
		ExpectsBareHex:    {withSignature(func(s string) string { return s[len("sha256="):] }), refused, booked},
		ReencodesWithSpaces: {changed(func(r *rig, d *delivery) {
			python := *d
			python.body = strings.NewReplacer(",", ", ", ":", ": ").Replace(d.body)
			d.signature = func(string) string { return r.sign(python) }
		}), refused, booked},
		LocksOut: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(forged(d), forged(d), forged(d), forged(d), forged(d), d)
		}, booked, "403 none"},

		CrashesOnOutcome:         {inTurn(failed), "200 declined|1", crashed},
		NeedsAmount:              {without("payload.amount"), booked, crashed},
		CrashesOnNullReference:   {withField("payload.reference", "null"), booked, crashed},
		CrashesOnAbsentReference: {without("payload.reference"), booked, crashed},
		DropsReaperEvents:        {withField("payload.resolvedBy", `"reaper"`), booked, "200 none"},
		IgnoresPayouts:           {withField("eventType", `"payout.completed"`), booked, "200 none"},
		RefusesOwnTxReversal:     {inTurn(reversed), "200 refunded|1", "404 none"},
		ReencodesCompact:         {withField("note", `"1\/2"`), booked, refused},
		StripsLineBreaks:         {changed(func(_ *rig, d *delivery) { d.body += "\n" }), booked, refused},
		ReadsLatin1:              {withField("note", `"año"`), booked, refused},
		SanitisesBody:            {withField("note", `"<b>1</b>"`), booked, refused},
		ReadsByPosition: {changed(func(_ *rig, d *delivery) {
			d.body = gjson.Get(d.body, "@reverse").Raw
		}), booked, "400 none"},
		RefusesUnknownFields: {withField("note", "1"), booked, "400 none"},
		CrashesOnEmoji:       {withField("note", `["🙂"]`), booked, crashed},
		RefusesDecimals:      {withField("note", "1.0"), booked, "400 none"},
		RefusesBigIntegers:   {withField("note", "9007199254740993"), booked, "400 none"},
		CrashesOnUnknownType: {changed(func(r *rig, d *delivery) { *d = d.with(r.provider.typePath, `"new"`) }), "200 none", crashed},
		ExactContentType:     {changed(func(_ *rig, d *delivery) { d.header["Content-Type"] += "; charset=utf-8" }), booked, "415 none"},
		ReadsOnce:            {changed(func(_ *rig, d *delivery) { d.split = true }), booked, refused},
		RefusesTestEvent: {changed(func(_ *rig, d *delivery) {
			*d = d.with("eventType", `"webhook.test"`).with("payload", "{}")
		}), "200 none", "400 none"},
		CaseSensitiveHeaders: {changed(func(r *rig, d *delivery) {
			d.header[strings.ToUpper(r.provider.signatureHeader)], d.unsigned = r.sign(*d), true
		}), booked, refused},
	}
}

func forgeryStories() map[Defect]story {
	return map[Defect]story{
		VerifiesNothing:       {withSignature(func(string) string { return "x" }), refused, booked},
		SkipsMissingSignature: {changed(func(_ *rig, d *delivery) { d.unsigned = true }), refused, booked},
		SkipsEmptySignature:   {withSignature(func(string) string { return "" }), refused, booked},
		ComparesPrefix:        {withSignature(func(s string) string { return s[:20] }), refused, booked},
		IgnoresFirstByte:      {withSignature(flip(7)), refused, booked},
		IgnoresLastByte:       {withSignature(flip(70)), refused, booked},
		AcceptsEmptyKey:       {withKey(func(string) string { return "" }), refused, booked},
		AcceptsOtherSecret:    {withKey(func(string) string { return otherSecret }), refused, booked},
		ChecksShapeOnly:       {withSignature(flip(20)), refused, booked},
		ActsThenRefuses:       {withSignature(flip(20)), refused, "401 paid|1"},
		CrashesOnOddSignature: {withSignature(func(s string) string { return s + "ñ" }), refused, crashed},
		TrustsTypeHeader: {changed(func(r *rig, d *delivery) {
			d.header[r.provider.typeHeader] = gjson.Get(r.event("q", failed).body, "eventType").Str
		}), booked, "200 declined|1"},

		NoFreshness:               {aged(6 * time.Minute), refused, booked},
		ChecksPastOnly:            {aged(-6 * time.Minute), refused, booked},
		OneMinuteWindow:           {aged(4 * time.Minute), booked, refused},
		ComparesTimeOfDay:         {aged(24 * time.Hour), refused, booked},
		AllowsUnreadableTimestamp: {changed(func(_ *rig, d *delivery) { d.timestamp = "soon" }), refused, booked},
		AllowsMissingTimestamp:    {changed(func(_ *rig, d *delivery) { d.timestamp = "" }), refused, booked},
	}
}

func effectStories() map[Defect]story {
	acrossAFault := func(r *rig) string {
		d := r.event("p", settled)
		r.call(http.MethodPost, "/fault")
		first := r.post(d)
		r.call(http.MethodPost, "/recover")
		return fmt.Sprint(first, " ", r.play(d))
	}
	return map[Defect]story{
		ConflictOnDuplicate: {twice, booked, "409 paid|1"},
		NoDedupe:            {twice, booked, doubled},
		DedupesOnBody: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(d, d.with("attempt", "2"))
		}, booked, doubled},
		RemembersLastOnly: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(d, r.event("q", settled), d)
		}, booked, doubled},
		ChecksThenInserts: {func(r *rig) string {
			for round := range 10 { // a loaded machine may run one round's copies apart
				id := fmt.Sprint("p", round)
				d := r.event(id, settled)
				together(8, func() { r.post(d) })
				if r.drain(); r.probed(id) != "paid|1" {
					return "raced"
				}
			}
			return "once"
		}, "once", "raced"},
		MarksSeenBeforeVerifying: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(forged(d), d)
		}, booked, "200 none"},
		DedupesOnHeader: {func(r *rig) string {
			d := r.event("p", settled)
			r.play(d)
			d.header["x-event-id"] = "999"
			return r.play(d)
		}, booked, doubled},
		DedupesOnPayment: {func(r *rig) string {
			early, late := life(r)
			return fmt.Sprint("moved: ", inTurn(early)(r) != inTurn(late)(r))
		}, "moved: true", "moved: false"},
		LastWriteWins: {func(r *rig) string {
			early, late := life(r)
			overtaken := r.event("p", early)
			return fmt.Sprint("moved: ", inTurn(late)(r) != r.play(overtaken))
		}, "moved: false", "moved: true"},
		UnknownIsFinal:         {inTurn(unknown, settled), booked, "200 checking|0"},
		MarksSeenBeforeWriting: {acrossAFault, "503 " + booked, "500 200 none"},
		AcknowledgesUnstored:   {acrossAFault, "503 " + booked, "200 " + booked},
		ReversalForgetsSeen: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(d, r.event("p", reversed), d)
		}, "200 refunded|2", "200 refunded|3"},
		RepeatWedgesPayment: {func(r *rig) string {
			d := r.event("p", settled)
			return r.play(d, d, r.event("p", reversed))
		}, "200 refunded|2", booked},
	}
}

func together(n int, job func()) {
	var all sync.WaitGroup
	for range n {
		all.Go(job)
	}
	all.Wait()
}

func apiStories() map[Defect]story {
	// The rig's deadline is an hour, so a slow receiver never answers: only it is given up on.
	answered := func(what outcome) func(*rig) string {
		return func(r *rig) string {
			d := r.event("p", what)
			if len(r.cfg.Defects) > 0 {
				d.giveUpAfter = 400 * time.Millisecond
			}
			return fmt.Sprint(r.post(d))
		}
	}
	signedAs := func(kid, named string) func(*rig) string {
		return changed(func(_ *rig, d *delivery) { d.kid, d.header["x-webhook-key-id"] = kid, named })
	}
	return map[Defect]story{
		SlowOnFailed:  {answered(failed), "200", "0"},
		GlobalLock:    {answered(settled), "200", "0"},
		WaitsOnLookup: {func(r *rig) string { r.hanging.Store(true); return answered(settled)(r) }, "200", "0"},
		PaysAgainOnUnknown: {func(r *rig) string {
			return fmt.Sprint(inTurn(unknown)(r), " payouts:", r.payouts.Load())
		}, "200 checking|0 payouts:0", "200 checking|0 payouts:1"},
		NeverLooksUp:         {changed(func(r *rig, _ *delivery) { r.polled.Delete("p") }), "200 none", booked},
		TrustsWebhook:        {changed(func(r *rig, _ *delivery) { r.polled.Store("p", failed) }), "200 declined|1", booked},
		DropsOnLookupFailure: {changed(func(r *rig, _ *delivery) { r.failOnce.Store(true) }), booked, "200 none"},

		UsesFirstKey:    {signedAs("second", "second"), booked, refused},
		TriesEveryKey:   {signedAs("second", "first"), refused, booked},
		SkipsUnknownKid: {signedAs("rotated", "invented"), refused, booked},
		NeverRefetchesKeys: {func(r *rig) string {
			r.play(r.event("q", settled))
			r.rotated.Store(true)
			return signedAs("rotated", "rotated")(r)
		}, booked, refused},
		AlwaysRefetchesKeys: {func(r *rig) string {
			for i := range 5 {
				signedAs("first", fmt.Sprint("invented", i))(r)
			}
			return fmt.Sprint(r.fetches.Load(), " fetches")
		}, "2 fetches", "5 fetches"},
	}
}
