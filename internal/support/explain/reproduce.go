package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// mostEpisodes gives each payment a letter, and keeps the file readable.
const mostEpisodes = 26

// raceRounds gives an overlap several chances to meet the gap in a quick receiver.
const raceRounds = 5

// episode is one event of a capture, and how its deliveries went.
type episode struct {
	provider *dialect.Provider
	subject  Subject
	body     []byte
	// unsigned says that it was sent before a key; late that it arrived after its frozen timestamp had gone stale.
	unsigned, late bool
	deliveries     []capture.Delivery
}

// Reproduce writes the scenario that plays a capture's events again, on fresh ids, with the
// failures that their deliveries met. A correct receiver passes it.
func Reproduce(captured *capture.Capture, options Options) (*scenariofile.Scenario, error) {
	e := newExplainer(options)
	found, err := e.find(captured)
	if err != nil {
		return nil, err
	}
	episodes := e.episodes(found)
	if len(episodes) == 0 {
		return nil, lang.Errorf("a scenario needs an event's body or the provider's record of it")
	}
	provider := episodes[0].provider
	if len(episodes) > mostEpisodes || slices.ContainsFunc(episodes, func(other episode) bool { return other.provider != provider }) {
		return nil, lang.Errorf("a scenario takes at most %d events of one provider; pick one with --request", mostEpisodes)
	}
	w := &scenarioWriter{provider: provider, redactor: e.redactor, lives: map[string][]books.Outcome{}}
	for i, episode := range episodes {
		if err := w.add(episode, episodes[i+1:]); err != nil {
			return nil, err
		}
	}
	scenario := &scenariofile.Scenario{
		Title:    e.say(lang.T("Handles %s as in the ticket", e.outside(episodes[0].subject.Event))),
		About:    e.say(lang.T("Written by paydrill explain from %s. Ids are new on each run, and free text is masked.", formName(captured.Form))),
		Provider: provider.Name, Steps: w.steps,
	}
	const onceOnRetry = "duplicate/once-retry"
	arrivesTwice := func(step scenariofile.Step) bool {
		return step.Repeat != "" || step.Overlap != "" || slices.Contains(step.Receiver, scenariofile.Timeout)
	}
	if override, _ := provider.Rules.Override(onceOnRetry); override.Level != dialect.Off && slices.ContainsFunc(w.steps, arrivesTwice) {
		scenario.Check, scenario.Level = onceOnRetry, dialect.Must // a ticket is no mere warning
	}
	if slices.ContainsFunc(w.steps, scenariofile.Step.Races) {
		scenario.Rounds = raceRounds
	}
	return scenario, scenario.Fits(provider)
}

func (e *explainer) episodes(found Found) (episodes []episode) {
	_, webhooks := e.judge(found.Webhooks)
	for _, s := range e.stories(found, webhooks) {
		next := episode{provider: s.provider.Provider, subject: s.subject, body: s.body}
		for _, t := range s.tries {
			next.deliveries = append(next.deliveries, t.Delivery)
		}
		if s.seen != nil && (s.record == nil || len(s.record.Deliveries) == 0) {
			next.unsigned, next.late = slices.Contains(s.seen[0].request.CauseIDs, "unsigned-before-key"), s.seen[len(s.seen)-1].late
			for i := range next.deliveries {
				next.deliveries[i].Failure = cmp.Or(next.deliveries[i].Failure, wire.Timeout)
			}
			next.deliveries[len(next.deliveries)-1] = capture.Delivery{Status: 200}
		}
		episodes = append(episodes, next)
	}
	return episodes
}

type scenarioWriter struct {
	provider *dialect.Provider
	redactor *redact.Redactor
	steps    []scenariofile.Step
	// payments lists the captured ids, and lives the outcomes that each has had.
	payments []string
	lives    map[string][]books.Outcome
}

func (w *scenarioWriter) add(this episode, later []episode) error {
	// One type may tell of several outcomes, so the body decides where it can.
	content := w.provider.Read(this.body)
	event, err := w.provider.Event(this.subject.Event)
	if content.Outcome != "" || err != nil {
		event = content.Event
	}
	if event.Name == "" {
		return lang.Errorf("the event is not about a payment's outcome, so no scenario can play it; paydrill replay sends it as it is")
	}
	id := this.subject.PaymentID
	if !slices.Contains(w.payments, id) {
		w.payments = append(w.payments, id)
	}
	emit := scenariofile.Step{Emit: event.Name, Body: w.masked(this.body, event)}
	if index := slices.Index(w.payments, id); index > 0 {
		emit.Payment = string(rune('a' + index))
	}
	settlement, settles := w.provider.EventFor(books.Settled, event.Kind)
	if settles && event.Outcome == books.Reversed && len(w.lives[id]) == 0 && !slices.ContainsFunc(later, func(e episode) bool { return e.subject.PaymentID == id }) {
		paid := &scenariofile.Expect{Like: string(books.Settled)}
		w.steps = append(w.steps, scenariofile.Step{Emit: settlement.Name, Payment: emit.Payment}, scenariofile.Step{Expect: paid, Payment: emit.Payment})
		w.lives[id] = []books.Outcome{books.Settled}
	}
	if slices.Contains(w.lives[id], event.Outcome) {
		emit.As = fmt.Sprintf("%s-%d", event.Outcome, len(w.lives[id])+1)
	}
	// What a payment should read after events out of their order is for a person to say.
	inOrder := len(w.lives[id]) == 0
	if event.Outcome == books.Reversed {
		inOrder = slices.Equal(w.lives[id], []books.Outcome{books.Settled})
	}
	expect := &scenariofile.Expect{Response: scenariofile.Accepted}
	switch inPart := content.Refunded > 0 && content.Refunded < content.Amount; {
	case inOrder && inPart, !inOrder && w.followsAlone(w.lives[id], event):
		expect.Like = scenariofile.Books
	case inOrder && (event.Outcome == books.Reversed || event.Prelude() == nil):
		expect.Like = string(event.Outcome)
	}
	w.lives[id] = append(w.lives[id], event.Outcome)
	w.deliver(this, emit, expect)
	return nil
}

// followsAlone reports whether an event is in its order after some outcomes, and is all that the provider sends of its fact.
func (w *scenarioWriter) followsAlone(life []books.Outcome, event dialect.Event) bool {
	return w.provider.Possible(event.Kind).Tells(append(slices.Clip(life), event.Outcome)...) &&
		!slices.ContainsFunc(w.provider.Events, func(other dialect.Event) bool { return other.With != "" })
}

func (w *scenarioWriter) deliver(episode episode, emit scenariofile.Step, expect *scenariofile.Expect) {
	add := func(steps ...scenariofile.Step) { w.steps = append(w.steps, steps...) }
	name, payment, delivery := cmp.Or(emit.As, emit.Emit), emit.Payment, w.provider.Delivery
	mended := scenariofile.Step{Receiver: []string{scenariofile.Pass}}
	failures := failuresOf(delivery, episode.deliveries)
	switch {
	case episode.unsigned:
		add(scenariofile.Step{Key: scenariofile.NoKey}, emit, scenariofile.Step{Key: scenariofile.Register})
		expect = &scenariofile.Expect{Response: scenariofile.Refused}
	case episode.late:
		add(scenariofile.Step{Receiver: []string{scenariofile.Down}}, emit, scenariofile.Step{Advance: w.provider.Scheme.Timestamp.Window + time.Minute}, mended, scenariofile.Step{Retry: name, Payment: payment})
		expect = &scenariofile.Expect{Response: scenariofile.Refused}
	case len(failures) == 0:
		add(emit)
	case len(failures) == len(episode.deliveries) || len(failures) > len(delivery.Waits):
		// It never got through on its schedule, so it is delivered once the receiver is mended.
		failures = failures[:min(len(failures), len(delivery.Waits)+1)]
		attempts, status := len(failures), scenariofile.Pending
		if attempts > len(delivery.Waits) {
			status = scenariofile.Dead
		}
		add(scenariofile.Step{Receiver: slices.Clip(compactEnd(failures))}, emit)
		if attempts > 1 {
			add(scenariofile.Step{Advance: total(delivery.Waits[:attempts-1])})
		}
		add(scenariofile.Step{Expect: &scenariofile.Expect{Attempts: &attempts, Status: status}, Payment: payment}, mended, scenariofile.Step{Retry: name, Payment: payment})
	case failures[len(failures)-1] == scenariofile.Timeout:
		// The attempt that timed out may still have been running when its retry came.
		overlap, earlier := emit, failures[:len(failures)-1]
		if len(earlier) > 0 {
			add(scenariofile.Step{Receiver: slices.Clip(compactEnd(earlier))}, emit)
			if len(earlier) > 1 {
				add(scenariofile.Step{Advance: total(delivery.Waits[:len(earlier)-1])})
			}
			add(mended)
			overlap = scenariofile.Step{Emit: name, Payment: payment}
		}
		overlap.Overlap, overlap.Emit = overlap.Emit, ""
		add(overlap, scenariofile.Step{Retry: scenariofile.Unaccepted}) // a receiver may put the retry off while it is busy
		expect.Status = scenariofile.Published
	default:
		attempts := len(failures) + 1
		add(scenariofile.Step{Receiver: append(failures, scenariofile.Pass)}, emit, scenariofile.Step{Advance: total(delivery.Waits[:len(failures)])}, mended)
		expect.Attempts, expect.Status = &attempts, scenariofile.Published
	}
	if again := len(episode.deliveries) - len(failures) - 1; again > 0 && expect.Response == scenariofile.Accepted {
		add(scenariofile.Step{Repeat: name, Payment: payment, Times: min(again, 10)})
	}
	add(scenariofile.Step{Expect: expect, Payment: payment})
}

// failuresOf scripts the deliveries before the first that succeeded.
func failuresOf(delivery dialect.Delivery, deliveries []capture.Delivery) []string {
	var script []string
	for _, d := range deliveries {
		switch {
		case delivery.Succeeds(d.Status):
			return script
		case d.Status == 504, d.Status/100 == 2, d.Status == 0 && d.Failure == wire.Timeout, d.Status == 0 && d.Failure == wire.Dropped:
			script = append(script, scenariofile.Timeout) // the receiver may have had it
		case d.Status >= 300 && d.Status < 600:
			script = append(script, strconv.Itoa(d.Status))
		default:
			script = append(script, scenariofile.Down)
		}
	}
	return script
}

// compactEnd drops the repeats of a script's last item, which repeats anyway.
func compactEnd(script []string) []string {
	for len(script) > 1 && script[len(script)-1] == script[len(script)-2] {
		script = script[:len(script)-1]
	}
	return script
}

func total(waits []time.Duration) (sum time.Duration) {
	for _, wait := range waits {
		sum += wait
	}
	return sum
}

// maskable is a JSON escape, which stays, or a letter or digit, which does not.
var maskable = regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\.|[[:alnum:]]`)

// masked hides what people wrote in a body, but keeps the accents and punctuation that receivers
// trip on. It returns "" for a body that a scenario cannot hold.
func (w *scenarioWriter) masked(body []byte, event dialect.Event) string {
	if !json.Valid(body) || !utf8.Valid(body) || w.provider.PaymentIDIn(body) == "" {
		return ""
	}
	fields := w.provider.Envelope.Fields
	for _, path := range append(slices.Clip(fields.Personal), fields.Text) {
		value := gjson.GetBytes(body, path)
		if path == "" || value.Type != gjson.String {
			continue
		}
		hidden := maskable.ReplaceAllStringFunc(value.Raw, func(part string) string {
			switch {
			case part[0] == '\\':
				return part
			case part[0] <= '9':
				return "0"
			}
			return "x"
		})
		if edited, err := dialect.SetJSON(body, path, []byte(hidden)); err == nil {
			body = edited
		}
	}
	// A receiver would remember the ticket's order, as it would its ids.
	return w.redactor.Text(string(dialect.Fill(body, event.Paths["reference"], scenariofile.OrderReference)))
}
