package storm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

const (
	// certainty is the chance, at least, that a race shows in the rounds of its scenario.
	certainty  = 0.999
	mostRounds = 200
)

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// Scenarios returns each finding of the storm's report as a scenario: failures before warnings,
// and among each, those that were shrunk first.
func (s *Storm) Scenarios(report *reports.Report) []*scenariofile.Scenario {
	var scenarios []*scenariofile.Scenario
	for _, status := range []reports.Status{reports.Fail, reports.Warn} {
		for _, shrunk := range []bool{true, false} {
			for _, check := range report.Checks {
				if f := s.findingOf(check.ID); f != nil && check.Status == status && f.shrunk == shrunk {
					scenarios = append(scenarios, s.scenario(check, f))
				}
			}
		}
	}
	return scenarios
}

func (s *Storm) scenario(check reports.Check, f *finding) *scenariofile.Scenario {
	scenario := &scenariofile.Scenario{
		Name: notInFileName.ReplaceAllString(check.ID, "-"), Title: check.Title, Provider: s.Provider.Name, Check: check.ID,
		About: lang.Join(" ", lang.T("Found by paydrill storm --seed %d.", s.Seed), f.recurrence()).In(s.Language),
	}
	if rounds := f.playsFor(certainty, mostRounds); rounds > 1 {
		scenario.Rounds = rounds
	}
	w := writer{payment: f.shown, described: map[books.Outcome]bool{}, happened: map[books.Outcome]bool{}, sent: map[books.Outcome]bool{}}
	for _, step := range f.shown.steps {
		w.write(step)
	}
	w.conclude(f.discrepancy)
	scenario.Steps = w.written
	return scenario
}

// writer turns a payment's steps into those of a scenario file.
type writer struct {
	*payment
	written                   []scenariofile.Step
	described, happened, sent map[books.Outcome]bool
}

func (w *writer) add(step scenariofile.Step) { w.written = append(w.written, step) }

func (w *writer) name(outcome books.Outcome) string {
	event, _ := w.event(w.stage.Provider, outcome)
	return event.Name
}

// variant names an event's variant in the first step that is about it.
func (w *writer) variant(outcome books.Outcome) string {
	if w.described[outcome] {
		return ""
	}
	w.described[outcome] = true
	return w.variants[outcome]
}

func (w *writer) happen(outcomes ...books.Outcome) {
	for _, outcome := range outcomes {
		if !w.happened[outcome] {
			w.add(scenariofile.Step{Happen: w.name(outcome), Variant: w.variant(outcome)})
			w.happened[outcome] = true
		}
	}
}

// before lists the events of the life that come before one.
func (w *writer) before(outcome books.Outcome) []books.Outcome {
	life := w.life()
	return life[:max(0, slices.Index(life, outcome))]
}

func (w *writer) write(step step) {
	switch step.action {
	case other:
		w.add(scenariofile.Step{Emit: string(books.Settled), Payment: fmt.Sprint("other-", len(w.written))})
	case failLookup:
		w.add(scenariofile.Step{Lookup: scenariofile.FailLookup})
	case rotate:
		w.add(scenariofile.Step{Key: scenariofile.Rotate})
	case wait:
		w.wait()
	case unsigned, wrongKey:
		outcome, how := step.events[0], map[action]delivery.Forgery{unsigned: delivery.NoSignature, wrongKey: delivery.WrongKey}[step.action]
		if life := w.life(); len(life) == 0 || slices.Contains(life, outcome) {
			w.happen(append(w.before(outcome), outcome)...)
		}
		w.add(scenariofile.Step{Forge: w.name(outcome), How: how, Variant: w.variant(outcome)})
	default:
		w.writeDelivery(step)
	}
}

func (w *writer) writeDelivery(step step) {
	outcomes := slices.Compact(slices.Clone(step.events))
	outcome, name := outcomes[0], w.name(outcomes[0])
	w.happen(w.before(outcome)...)
	switch provider := w.stage.Provider; {
	case len(outcomes) > 1:
		w.happen(outcomes...)
		var names []string
		for _, outcome := range outcomes {
			names = append(names, w.name(outcome))
		}
		w.add(scenariofile.Step{Together: names})
	case step.action == together:
		w.add(scenariofile.Step{Together: []string{name}, Copies: len(step.events), Variant: w.variant(outcome)})
	case step.action == cut:
		w.add(scenariofile.Step{Cut: name, Variant: w.variant(outcome)})
	case step.action == relabel:
		w.add(scenariofile.Step{Repeat: name, Headers: map[string]string{idHeader(provider): scenariofile.NewEventID}})
	case !w.sent[outcome]:
		w.add(scenariofile.Step{Emit: name, Variant: w.variant(outcome)})
	case step.action == retry:
		w.add(scenariofile.Step{Retry: name})
	default:
		w.add(scenariofile.Step{Repeat: name})
	}
	for _, outcome := range outcomes {
		w.happened[outcome], w.sent[outcome] = true, true
	}
}

func (w *writer) wait() {
	w.add(scenariofile.Step{Wait: min(w.stage.lag.Round(time.Millisecond), time.Minute)})
}

// conclude ends the scenario with what the model expects, and no more: any correct receiver passes it.
func (w *writer) conclude(found discrepancy) {
	if len(w.sent) > 0 {
		w.add(scenariofile.Step{Retry: scenariofile.Unaccepted})
	}
	var expect scenariofile.Expect
	got, life := w.reading, w.life()
	switch {
	case found.symptom == refused:
		expect.Event, expect.Status = w.name(found.outcome), scenariofile.Published
	case found.symptom == repeatRefused:
		w.wait()
		w.add(scenariofile.Step{Retry: w.name(found.outcome)})
		expect.Response = scenariofile.Accepted
	case found.symptom == doubled:
		expect.AtMost = []string{strconv.Itoa(found.want.Effects)}
	case len(life) == 0:
		expect.Like = scenariofile.Nothing
	case found.always && got.State == "":
		expect.AtLeast = []string{strconv.Itoa(got.Effects + 1)}
	case found.always, got.State != found.want.State && got.State != "":
		expect.NotState = got.State
	case got.State != found.want.State:
		expect.State = found.want.State
	default:
		expect.AtLeast = []string{strconv.Itoa(found.want.Effects)}
	}
	w.add(scenariofile.Step{Expect: &expect})
}
