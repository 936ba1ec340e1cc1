package scenariofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
)

// fact is a role with its ids.
type fact struct {
	*delivery.Fact
	role    *role
	payment *payment
	notices []*notice
	// alone says that the fact's other events are left out.
	alone bool
}

// notice is an event on the provider's schedule. Its retries are made one at a time, in the
// provider's own order, so that a scenario plays the same way on every run.
type notice struct {
	*delivery.Event
	of     *fact
	status Status
	// waits counts the provider's waits used so far, and scripted the items of the receiver's script.
	waits, scripted int
	due             time.Duration
}

// breather is real time between retries, for a receiver that refused because it was still busy.
const breather = 20 * time.Millisecond

// draft gives a role its ids, without the provider's lookup knowing of it.
func (p *play) draft(role *role) *fact {
	if p.facts[role] != nil {
		return p.facts[role]
	}
	t, payment, happening := p.trial, p.payment(role.payment), role.happening
	alone, err := t.Provider.GoesAlone(role.called, happening, books.Payment{Checkout: payment.Of.ThroughAPI && payment.Checkout}, role.all)
	t.Abort(err)
	happening.Alone, happening.Sum = alone, p.refund(role)
	if happening.Variant.Verbatim {
		quoted, _ := json.Marshal(payment.Reference) // a string always encodes
		happening.Variant.Body = bytes.ReplaceAll(happening.Variant.Body, []byte(OrderReference), quoted[1:len(quoted)-1])
	}
	drafted, err := t.Draft(payment.Payment, happening)
	t.Abort(err)
	if len(drafted.Events) == 0 {
		t.Skipped(lang.T("--events leaves out every event of step %d.", p.step))
	}
	f := &fact{Fact: drafted, role: role, payment: payment, alone: alone}
	for _, event := range drafted.Events {
		f.notices = append(f.notices, &notice{Event: event, of: f, status: Pending})
	}
	p.facts[role] = f
	return f
}

func (p *play) happen(role *role) *fact {
	f := p.draft(role)
	p.trial.Commit(f.Fact)
	return f
}

// label names an event, with its own name, its sum and its payment where those tell it from others.
func (p *play) label(role *role, n *notice) lang.Text {
	label := lang.Raw(n.Event.Event)
	if role.refund != "" {
		label = lang.T("%s (%s)", label, n.Payment.Currency.Text(n.Payment.Last().Sum))
	} else if role.name != role.happening.Event.Name {
		label = lang.T("%s (%s)", label, role.name)
	}
	if len(p.cast.terms) > 1 {
		return lang.T("%s for payment %s", label, role.payment)
	}
	return label
}

// sending has the Story send something about a payment, and keeps the answers and what arrived.
func (p *play) sending(payment *payment, send func() error) {
	before := len(p.Story.Exchanges)
	p.trial.Abort(send())
	payment.answers, payment.siblings = slices.Clone(p.Story.Exchanges[before:]), false
	for _, exchange := range payment.answers {
		if err := p.trial.Undelivered(exchange); err == nil {
			p.stage.reached.Store(true)
			payment.arrived = append(payment.arrived, exchange.Request)
		} else if !p.stage.reached.Load() {
			p.trial.Abort(err)
		}
	}
}

// conclude schedules an event's next attempt, if the last did not end its delivery.
func (p *play) conclude(n *notice) {
	switch waits := p.trial.Provider.Delivery.Waits; {
	case n.Acknowledged:
		if p.stage.accepted.Store(true); n.status != Published && p.rotations > 0 {
			p.stage.keyTaken.Store(true)
		}
		n.status = Published
	case n.waits < len(waits):
		n.status, n.due = Pending, p.Story.Skipped+waits[n.waits]
		n.waits++
	default:
		n.status, n.waits = Dead, 0
		p.Story.Tell(lang.T("The provider gave up: %s is dead", p.label(n.of.role, n)))
	}
}

// attempt makes an event's next attempt, through the receiver's script.
func (p *play) attempt(n *notice) {
	t, met := p.trial, p.script[min(n.scripted, len(p.script)-1)]
	sending, err := p.Story.Next(n.Event)
	t.Abort(err)
	n.scripted++
	if sending.Label = lang.T("%s, attempt %d", p.label(n.of.role, n), n.Attempts); p.Story.Skipped > 0 {
		sending.Label = lang.T("%s, at %s", sending.Label, shortDuration(p.Story.Skipped))
	}
	if met == Pass || met == Timeout {
		p.sending(n.of.payment, func() error { return second(p.Story.Send(t.Context, sending)) })
	}
	var answer wire.Exchange
	switch status, _ := strconv.Atoi(met); met {
	case Pass:
		answer = n.of.payment.answers[0]
	case Timeout:
		p.Story.Tell(lang.T("That answer came too late for the provider, as scripted"))
		answer = wire.Exchange{Failure: wire.Timeout, DurationMs: float64(t.Provider.Delivery.Deadline.Milliseconds())}
	default:
		if answer.Failure = map[string]wire.Failure{Down: wire.Unreachable, Reset: wire.Dropped}[met]; status != 0 {
			answer.Response = &wire.Response{Status: status}
		}
		p.Story.Tell(lang.T("Sent %s: %s, as scripted; the receiver never saw it", sending.Label, sender.Describe(answer)))
	}
	n.of.payment.answers, n.of.payment.siblings = []wire.Exchange{answer}, false
	p.Story.Note(n.Event, answer)
	p.conclude(n)
}

func second[T any](_ T, err error) error { return err }

// emit makes the next attempt at each of a fact's events.
func (p *play) emit(f *fact) {
	for _, n := range f.notices {
		p.attempt(n)
	}
	for _, n := range f.notices {
		if f.Acknowledged() && n.Owed() { // the receiver may have put it off until it had another
			p.attempt(n)
		}
	}
	f.keepAnswers()
}

func (f *fact) keepAnswers() {
	f.payment.answers, f.payment.siblings = nil, len(f.notices) > 1
	for _, n := range f.notices {
		f.payment.answers = append(f.payment.answers, n.Answer)
	}
}

// sent lists the events that have had an attempt, in the scenario's order.
func (p *play) sent() (sent []*notice) {
	for _, role := range p.cast.roles {
		if f := p.facts[role]; f != nil && f.Main.Attempts > 0 {
			sent = append(sent, f.notices...)
		}
	}
	return sent
}

func (p *play) advance(by time.Duration) {
	end := p.Story.Skipped + by
	for {
		due := slices.DeleteFunc(p.sent(), func(n *notice) bool { return n.status != Pending || n.due > end })
		if len(due) == 0 {
			p.Story.Skipped = end
			return
		}
		next := slices.MinFunc(due, func(a, b *notice) int { return cmp.Compare(a.due, b.due) })
		before := len(p.Story.Exchanges)
		p.Story.Skipped = next.due
		if p.attempt(next); next.status == Pending && len(p.Story.Exchanges) > before {
			p.trial.Sleep(breather)
		}
	}
}

// retryOwed sends each unaccepted event once more. Of several rounds in which none is taken, only the last is told.
func (p *play) retryOwed() {
	story, owed := p.Story, len(p.Story.Owed())
	if from := p.fruitless; from != nil {
		story.Lines, story.Exchanges = story.Lines[:from.lines], story.Exchanges[:from.exchanges]
	}
	p.fruitless = &struct{ lines, exchanges int }{len(story.Lines), len(story.Exchanges)}
	for _, n := range p.sent() {
		if n.Owed() {
			n.waits = 0 // these tries are ours, and do not use the provider's up
			p.attempt(n)
		}
	}
	if len(story.Owed()) < owed {
		p.fruitless = nil
	}
}

func (p *play) repeat(step Step, f *fact) {
	p.sending(f.payment, func() (err error) {
		for range max(1, step.Times) {
			for _, event := range f.Events {
				err = cmp.Or(err, second(p.Story.Repeat(p.trial.Context, event, p.headers(step))))
			}
		}
		return err
	})
	f.payment.siblings = len(f.Events) > 1
	p.noteTurnedAway(f.payment)
}

func (p *play) headers(step Step) map[string]string {
	headers := map[string]string{}
	for name, value := range step.Headers {
		headers[name] = strings.ReplaceAll(value, NewEventID, p.trial.Provider.Envelope.NewEventID())
	}
	return headers
}

// noteTurnedAway is for requests that nobody retries: one that never got in has tested nothing.
func (p *play) noteTurnedAway(payment *payment) {
	if slices.ContainsFunc(payment.answers, func(answer wire.Exchange) bool { return answer.Status() == http.StatusTooManyRequests }) {
		p.cannotSee(lang.T("The receiver kept answering 429, which neither accepts nor refuses."), lang.T("Exempt the webhook route from the rate limit, and run again."))
		if p.reserve.Status == reports.Unobserved {
			p.reserve.Symptom = RateLimited
		}
	}
}

func (p *play) together(roles []*role, copies int) {
	var events []*delivery.Event
	var notices []*notice
	for _, role := range roles {
		f := p.happen(role)
		events, notices = append(events, f.Events...), append(notices, f.notices...)
	}
	p.sending(notices[0].of.payment, func() error { return second(p.Story.Together(p.trial.Context, delivery.Race{}, copies, events...)) })
	for _, n := range notices {
		p.conclude(n)
	}
}

func (p *play) overlap(f *fact) {
	for _, n := range f.notices {
		p.conclude(n) // for the attempt that times out
		p.sending(f.payment, func() error { return p.Story.Overlap(p.trial.Context, n.Event) })
		if p.conclude(n); p.trial.Undelivered(n.Answer) == nil { // the Story keeps only the retry
			f.payment.arrived = append(f.payment.arrived, n.Last)
		}
	}
	f.keepAnswers()
}

func (p *play) cut(f *fact) {
	arrived := f.payment.arrived
	for _, n := range f.notices {
		p.sending(f.payment, func() error { return p.Story.Cut(p.trial.Context, n.Event) })
		p.conclude(n)
	}
	f.payment.arrived = arrived
}

func (p *play) forge(step Step, f *fact) {
	p.needKey()
	t, how := p.trial, cmp.Or(step.How, delivery.WrongKey)
	p.sending(f.payment, func() error {
		for _, n := range f.notices {
			request, err := p.Story.Forged(n.Message, how)
			if errors.Is(err, delivery.ErrAmountNotSigned) {
				t.Skipped(lang.T("Step %d changes the amount, which this provider does not sign.", p.step))
			}
			t.Abort(err)
			for name, value := range p.headers(step) {
				request.Headers.Set(name, value)
			}
			t.Send(lang.T("a forgery of %s (%s)", p.label(f.role, n), how), request)
		}
		return nil
	})
	p.noteTurnedAway(f.payment)
}
