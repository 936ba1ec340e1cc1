package judge

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

// ErrInterrupted ends a run whose context was cancelled.
var ErrInterrupted = lang.Errorf("interrupted")

// Trial is one check in progress. Its methods end the check, as Gomega's assertions do, when
// they cannot go on, so they belong on the goroutine that runs it.
type Trial struct {
	*Session
	Context context.Context
	// Rand follows the run's seed and the check's id, so a check does the same when run alone.
	Rand *rand.Rand
	// Story delivers its events, and keeps what a finding tells.
	Story *delivery.Story

	// brisk says that a first playing has already had the whole of --settle.
	brisk   bool
	touched *touched
}

// LeftOut is the status of a check that turned out not to apply. No report holds it.
const LeftOut reports.Status = "left-out"

// ending is how a Trial stopped short of passing. Fail stands for any broken rule: its level decides later.
type ending struct {
	status  reports.Status
	finding Finding
	// err is a fault in the set-up, which is no verdict on the receiver.
	err error
}

// Try runs one check. An error means that it could not be judged, and that the run cannot go on.
func (s *Session) Try(ctx context.Context, check Check) (reports.Check, error) {
	played := s.play(ctx, check, false)
	return played.result, played.err
}

// playing is what came of running a check once.
type playing struct {
	ending
	result reports.Check
	losses []loss
}

func (s *Session) play(ctx context.Context, check Check, brisk bool) playing {
	name := fnv.New64()
	name.Write([]byte(check.ID))
	t := (&Trial{Session: s, Context: ctx, Rand: rand.New(rand.NewPCG(uint64(s.Seed), name.Sum64())), brisk: brisk, touched: &touched{}}).Aside()
	started, holes := time.Now(), s.API.Holes()
	end := t.run(func(t *Trial) {
		t.need(check.Needs)
		check.Run(t)
	})
	if end = t.throughHoles(check, end, holes); ctx.Err() != nil {
		end = ending{err: ErrInterrupted}
	}
	if end.err != nil {
		end.status, end.finding, end.err = reports.Skip, Finding{What: stoppedEarly()}, errors.New(s.redactor.Line(s.say(lang.OfError(end.err))))
	}
	result := s.result(check, end)
	result.DurationMs = time.Since(started).Milliseconds()
	for _, exchange := range t.Story.Exchanges {
		result.Exchanges = append(result.Exchanges, s.redactor.Exchange(exchange))
	}
	if end.status == reports.Fail && len(t.Story.Lines) > 1 {
		for _, step := range t.Story.Lines {
			result.Story = append(result.Story, s.say(step))
		}
	}
	return playing{end, result, t.touched.losses}
}

func stoppedEarly() lang.Text { return lang.T("The run stopped before this check was judged.") }

func (t *Trial) run(steps func(*Trial)) (end ending) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case ending:
			end = reason
		default:
			end = ending{err: lang.Errorf("a fault in paydrill itself: %v", reason)}
		}
	}()
	steps(t)
	return ending{status: reports.Pass}
}

func (s *Session) result(check Check, end ending) reports.Check {
	finding, level := end.finding, check.Level
	if end.status == reports.Fail {
		finding.What, finding.Fix = lang.Join(" ", finding.What, check.Leniency), firstText(finding.Fix, check.Fix)
		if finding.Level == dialect.Must {
			level = dialect.Must
		}
		if cmp.Or(finding.Level, level) == dialect.Should {
			end.status = reports.Warn
		}
	}
	return reports.Check{
		ID: check.ID, Level: reports.Level(level), Status: end.status,
		Title: s.say(check.Title), Rule: s.say(check.Rule), Sent: s.say(check.Sends),
		Finding: s.say(finding.What), Expected: s.say(finding.Expected), Got: s.say(finding.Got), Fix: s.say(finding.Fix),
		Cause: finding.Cause, Statement: finding.Statement, Exchanges: []wire.Exchange{},
	}
}

func firstText(first, second lang.Text) lang.Text {
	if first.IsZero() {
		return second
	}
	return first
}

func (s *Session) say(text lang.Text) string { return text.In(s.Language) }

// Quote makes the receiver's own words fit for a finding.
func (s *Session) Quote(words string) string { return s.redactor.Line(words) }

func (t *Trial) need(needs []Need) {
	if slices.Contains(needs, NeedsListen) && t.API == nil {
		t.Unobserved(lang.T("These rules are about the receiver's calls to the provider, and paydrill was not serving its API."),
			lang.T("Add %s %s, and point the receiver's API base URL there.", option.Listen, DefaultListen))
	}
	if slices.Contains(needs, NeedsProbe) {
		t.NeedProbe()
	}
	if slices.Contains(needs, NeedsBalance) {
		t.NeedBalance()
	}
	if slices.Contains(needs, NeedsReference) && !t.ProbesByReference() {
		t.LeaveOut(NeedsReference.wanting())
	}
}

// NeedProbe ends the check as unobserved if there is no probe.
func (t *Trial) NeedProbe() {
	if t.Probe == nil {
		add := lang.T("Add %s, to read a payment's state and its count of effects.", option.Probe)
		t.Unobserved(lang.T("These rules are about what the receiver did, which its answers do not show."), lang.ByReader(lang.Join(" ", add, probe.FromInit()), add))
	}
}

// Broken ends the check: its rule was broken.
func (t *Trial) Broken(finding Finding) { panic(ending{status: reports.Fail, finding: finding}) }

// Unobserved ends the check: it cannot be seen, and fix says what would show it.
func (t *Trial) Unobserved(why, fix lang.Text) {
	panic(ending{status: reports.Unobserved, finding: Finding{What: why, Fix: fix}})
}

// Skipped ends the check: something that it rests on did not hold.
func (t *Trial) Skipped(why lang.Text) {
	panic(ending{status: reports.Skip, finding: Finding{What: why}})
}

// LeaveOut ends the check: it does not apply to this app, for a reason that continues "X was left out:".
func (t *Trial) LeaveOut(why lang.Text) { panic(ending{status: LeftOut, finding: Finding{What: why}}) }

// Abort ends the run if err is not nil: the set-up is at fault, not the receiver.
func (t *Trial) Abort(err error) {
	if err != nil {
		panic(ending{err: err})
	}
}

// Tell adds a step to the story that a finding tells.
func (t *Trial) Tell(step lang.Text) { t.Story.Tell(step) }

// Sleep waits, unless the run is interrupted.
func (t *Trial) Sleep(duration time.Duration) { t.Abort(delivery.Sleep(t.Context, duration)) }

// Aside returns a Trial whose exchanges and story stay out of this check's result.
func (t *Trial) Aside() *Trial {
	story := t.NewStory()
	story.Turn = &t.turn
	return &Trial{Session: t.Session, Context: t.Context, Rand: t.Rand, Story: story, brisk: t.brisk, touched: t.touched}
}

// Holds runs steps aside, and reports whether they would pass as a check.
func (t *Trial) Holds(steps func(*Trial)) bool {
	end := t.Aside().run(steps)
	if t.Abort(end.err); end.finding.lost != nil {
		t.locked(func() { t.touched.losses = append(t.touched.losses, *end.finding.lost) })
	}
	return end.status == reports.Pass
}

// Catch runs steps, and returns how they ended instead of ending the check. Steps on another goroutine need it.
func (t *Trial) Catch(steps func(*Trial)) (reports.Status, Finding, error) {
	end := t.run(steps)
	return end.status, end.finding, end.err
}

// Within polls until done is true, for at most limit, and reports whether it became so.
func (t *Trial) Within(limit time.Duration, done func() bool) bool {
	held, err := delivery.Poll(t.Context, limit, t.Lag(), done)
	t.Abort(err)
	return held
}
