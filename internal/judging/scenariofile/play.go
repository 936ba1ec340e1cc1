package scenariofile

import (
	"maps"
	"slices"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

// play is one playing of a scenario, on payments of its own. One goroutine has it at a time.
type play struct {
	Playing
	trial *judge.Trial
	stage *Stage
	cast  *cast
	// step counts from 1.
	step int

	payments  map[string]*payment
	facts     map[*role]*fact
	script    []string
	rotations int
	// fruitless is where the story stood before a round of retries of which none was taken.
	fruitless *struct{ lines, exchanges int }

	// demands are those of the current step, and reading is the latest. waiting says that it does not meet them.
	demands []demand
	reading probe.Reading
	waiting bool
	// reserve is how the play ends if nothing worse happens: with a warning, or with something unseen.
	reserve Playing
}

type payment struct {
	*delivery.Payment
	// answers are to what was last sent about it. siblings says that each is to another event of one fact.
	answers  []wire.Exchange
	siblings bool
	// arrived holds the requests that reached the receiver whole.
	arrived []wire.Request
	// factsRead is how many facts it had when the receiver's record was last as expected.
	factsRead int
}

// newPlay holds the receiver's writes back in races only for a play that sends alone.
func (s *Stage) newPlay(t *judge.Trial, scenario *Scenario, alone bool) *play {
	cast, err := scenario.cast(t.Provider)
	t.Abort(err)
	p := &play{trial: t.Aside(), stage: s, cast: cast, step: 1, payments: map[string]*payment{}, facts: map[*role]*fact{}, script: []string{Pass}}
	p.Playing, p.reserve = Playing{Scenario: scenario, Story: p.trial.Story}, Playing{Status: reports.Pass}
	p.Story.Timeout, p.Story.Exact, p.Story.Turn = t.Provider.Delivery.Deadline, true, nil
	if p.Story.HoldWith(nil); alone && t.Hold != nil && slices.ContainsFunc(scenario.Steps, Step.Races) {
		holds := t.EachHold()
		p.Story.HoldWith(holds[s.races%len(holds)])
		s.races++
	}
	return p
}

func (p *play) over() bool { return p.Status != "" }

func (p *play) current() Step { return p.Scenario.Steps[p.step-1] }

func (p *play) placeOrders() {
	for _, name := range slices.Sorted(maps.Keys(p.cast.terms)) {
		p.payment(name)
	}
}

// playUntilItWaits stops at a step whose wait the Stage shares among its plays.
func (p *play) playUntilItWaits() {
	for ; p.step <= len(p.Scenario.Steps); p.step++ {
		if waits := p.do(p.current(), p.cast.byStep[p.step-1]); waits {
			return
		}
	}
	p.reserve.Scenario, p.reserve.Story = p.Scenario, p.Story
	p.Playing = p.reserve
}

func (p *play) do(step Step, roles []*role) (waits bool) {
	switch step.verb() {
	case "happen":
		p.happen(roles[0])
		p.Story.Tell(lang.T("%s happened at the provider, and was not sent yet", p.label(roles[0], p.draft(roles[0]).notices[0])))
	case "emit":
		p.emit(p.happen(roles[0]))
	case "retry":
		if p.fruitless = nil; len(roles) == 0 {
			return true
		}
		for range max(1, step.Times) {
			p.emit(p.happen(roles[0]))
		}
	case "repeat":
		p.repeat(step, p.happen(roles[0]))
	case "together":
		p.together(roles, max(1, step.Copies))
	case "overlap":
		p.overlap(p.happen(roles[0]))
	case "cut":
		p.cut(p.happen(roles[0]))
	case "forge":
		p.forge(step, p.draft(roles[0]))
	case "advance":
		p.advance(step.Advance)
	case "wait":
		p.trial.Sleep(step.Wait)
		p.Story.Tell(lang.T("Waited %d ms", step.Wait.Milliseconds()))
	case "key":
		p.changeKey(step.Key)
	case "receiver":
		p.script, _ = parseScript(step.Receiver) // it was validated
		for _, n := range p.sent() {
			n.scripted = 0
		}
	case "lookup":
		p.failLookup(step)
	case "restart":
		p.restart()
	case "expect":
		return p.expect(*step.Expect, step.payment(), roles)
	}
	return false
}

func (p *play) changeKey(change KeyChange) {
	t := p.trial
	switch {
	case change == NoKey:
		p.Story.Keys = nil
		p.Story.Tell(lang.T("The provider has no key, so it sends new events unsigned"))
	case t.NoKey:
		p.needKey()
	case change == Register:
		p.Story.Rotate(t.Key)
		p.Story.Tell(lang.T("A key was registered"))
	case !t.Provider.PublishesKeys() && p.stage.nextSecret == "":
		t.Unobserved(lang.T("Step %d rotates the secret, and paydrill cannot give the receiver a new one.", p.step),
			lang.T("Give the receiver a second secret, and pass it as --next-secret."))
	default:
		key, err := p.stage.nthKey(t, p.rotations)
		t.Abort(err)
		p.rotations++
		p.Story.Rotate(key)
		p.Story.Tell(lang.T("The key was rotated"))
	}
}

func (p *play) needKey() {
	if p.trial.NoKey {
		p.trial.Unobserved(lang.T("Step %d is about signatures, and this run has no key.", p.step), lang.T("Run it with --secret in place of --no-key."))
	}
}

func (p *play) failLookup(step Step) {
	if p.trial.API == nil {
		p.trial.Unobserved(lang.T("Step %d fails a lookup, and paydrill was not serving the provider's API.", p.step),
			lang.T("Add %s %s, and point the receiver's API base URL there.", option.Listen, judge.DefaultListen))
	}
	p.trial.API.FailLookups(p.payment(step.payment()).ID, max(1, step.Times))
	p.Story.Tell(lang.T("The next lookup of payment %s will fail", step.payment()))
}

func (p *play) restart() {
	switch t := p.trial; {
	case p.stage.rehearsing:
		p.Story.Tell(lang.T("Your own receiver would be killed here, and started again"))
	case t.Config.Restart == nil:
		t.Unobserved(lang.T("Step %d restarts the receiver, and paydrill was not told how.", p.step), lang.T("Add --restart-cmd, a command that kills the receiver hard."))
	default:
		t.Abort(t.Engine.Restart(t.Context, nil))
		p.Story.Tell(lang.T("Killed the receiver, and waited until it answered again"))
	}
}
