package explain

import (
	"slices"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// reading collects what a list of deliveries means.
type reading struct {
	findings, fixes []lang.Text
	fault           Fault
}

func (r *reading) add(finding, fix lang.Text) {
	r.findings, r.fixes = append(r.findings, finding), append(r.fixes, fix)
}

// history explains a provider's dump.
func (e *explainer) history(record Record) History {
	provider := record.Provider
	history := History{Provider: provider.Name, Subject: e.hideIn(record.Subject()), Status: e.outside(record.Status), Attempts: []Attempt{}}
	at := record.CreatedAt
	for i, delivery := range record.Deliveries {
		attempt := e.attempt(provider, delivery)
		// Past the schedule it was redelivered by hand, at a time that the dump does not give.
		if waits := provider.Delivery.Waits; delivery.Attempt != i+1 || i > len(waits) || i > 0 && history.Attempts[i-1].Delivered {
			at = time.Time{}
		} else if i > 0 && !at.IsZero() {
			at = at.Add(record.Deliveries[i-1].Duration + waits[i-1])
		}
		attempt.At, attempt.Estimated = printable(at), !at.IsZero()
		history.Attempts = append(history.Attempts, attempt)
	}

	var read reading
	switch {
	case record.Status == "dead":
		read.add(lang.T("The event is dead: the provider gave up after attempt %d, and will not send it again unless asked.", record.AttemptCount),
			lang.T("Mend the receiver first, then have the event redelivered."))
		history.RetryCommand = `curl -X POST -H "x-api-key: $API_KEY" "$API_BASE"` + sender.Command(record.RetryPath())
	case record.Status == "pending" && record.AttemptCount == 0:
		read.add(lang.T("No delivery was tried. Events stay pending while no webhook URL is registered."), lang.T("Check that a webhook URL is registered."))
	case record.Status == "pending" && !record.NextAttemptAt.IsZero():
		read.add(lang.T("The event is not delivered yet. The next attempt is due at %s.", clock(record.NextAttemptAt)), lang.Text{})
	case record.Status == "pending":
		read.add(lang.T("The event is not delivered yet."), lang.Text{})
	case len(record.Deliveries) == 0:
		read.add(lang.T("The event was delivered. This row has no history; read the event by its id to get one."), lang.Text{})
	}
	read.deliveries(provider, record.Deliveries)
	return e.finish(history, read)
}

// retries explains several captured requests that carry one event.
func (e *explainer) retries(webhooks []Webhook) History {
	provider := webhooks[0].Provider
	history := History{Provider: provider.Name, Subject: e.hideIn(webhooks[0].Subject())}
	history.Attempts = make([]Attempt, 0, len(webhooks))
	inTime := make([]capture.Delivery, 0, len(webhooks))
	lateRefusals := 0
	for i, webhook := range webhooks {
		delivery := capture.Delivery{Attempt: i + 1, Status: webhook.Status, Failure: webhook.Failure}
		attempt := e.attempt(provider, delivery)
		attempt.At = printable(webhook.Received.Time)
		if freezesTimestamp(provider) && refusesAuthenticity(webhook.Status) && e.judgeFreshness(webhook).freshness == Stale {
			lateRefusals++
			attempt.Meaning = e.say(lang.T("rightly refused: the timestamp was too old by then"))
		} else {
			inTime = append(inTime, delivery)
		}
		history.Attempts = append(history.Attempts, attempt)
	}
	var read reading
	lost := lateRefusals > 0 && !slices.ContainsFunc(history.Attempts, func(a Attempt) bool { return a.Delivered })
	if lost {
		read.add(frozenFinding(provider), frozenFix())
	}
	if read.deliveries(provider, inTime); lost {
		read.fault = ProviderFault
	}
	return e.finish(history, read)
}

func (e *explainer) attempt(provider *dialect.Provider, delivery capture.Delivery) Attempt {
	attempt := Attempt{Number: delivery.Attempt, Status: delivery.Status, DurationMs: delivery.Duration.Milliseconds(), Delivered: provider.Delivery.Succeeds(delivery.Status)}
	result, meaning := lang.Raw(strconv.Itoa(delivery.Status)), statusMeaning(delivery.Status)
	if attempt.Delivered {
		meaning = lang.T("delivered")
	} else if delivery.Status == 0 {
		result, meaning = failureMeaning(delivery.Failure)
	}
	attempt.Result, attempt.Meaning = e.say(result), e.say(meaning)
	return attempt
}

func (r *reading) deliveries(provider *dialect.Provider, deliveries []capture.Delivery) {
	delivered := func(d capture.Delivery) bool { return provider.Delivery.Succeeds(d.Status) }
	failed := func(d capture.Delivery) bool { return !delivered(d) && (d.Status != 0 || d.Failure != "") }
	unanswered := func(d capture.Delivery) bool {
		return d.Failure == wire.Timeout || d.Failure == wire.Dropped || d.Status == 504
	}
	if len(deliveries) == 0 {
		r.fault = UnknownFault
		return
	}
	r.fault = NoFault
	if slices.ContainsFunc(deliveries, failed) {
		r.fault = ReceiverFault
	}
	last := deliveries[len(deliveries)-1]
	dedupe := lang.T("Dedupe on %s, in the same transaction as the credit.", provider.Rules.DedupeAdvice)
	switch success := slices.IndexFunc(deliveries, delivered); {
	case success >= 0:
		r.add(lang.T("The receiver accepted the event on attempt %d. If it has no record of it, it answered before it had stored it.", deliveries[success].Attempt), lang.Text{})
		if slices.ContainsFunc(deliveries[success+1:], delivered) {
			r.add(lang.T("It accepted the same event more than once, so look for a double credit."), dedupe)
			dedupe = lang.Text{}
		}
	case last.Status != 0:
		r.add(lang.T("Attempt %d got %d: %s.", last.Attempt, last.Status, statusMeaning(last.Status)), statusFix(last.Status))
	case last.Failure == "":
		r.add(lang.T("The same event arrived %d times. The provider repeats an event until it is accepted in time, so look for a double credit.", len(deliveries)), dedupe)
	case !unanswered(last):
		r.add(lang.T("Attempt %d never reached the receiver.", last.Attempt), lang.T("Check that the registered URL can be reached from outside: its DNS, firewall and certificate."))
	}
	if at := slices.IndexFunc(deliveries, unanswered); at >= 0 {
		r.add(lang.T("Attempt %d had no answer within the %s allowed. The receiver may have acted on it all the same, and again on a retry, so look for a double credit.", deliveries[at].Attempt, span(provider.Delivery.Deadline)),
			lang.Join(" ", dedupe, lang.T("Store the event, answer at once, and do the work afterwards.")))
	}
}

func (e *explainer) finish(history History, read reading) History {
	history.Fault, history.Fix, history.Findings = read.fault, e.say(lang.Join(" ", read.fixes...)), []string{}
	for _, finding := range read.findings {
		history.Findings = append(history.Findings, e.say(finding))
	}
	return history
}
