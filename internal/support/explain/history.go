package explain

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// problem is a Problem whose language is not chosen yet.
type problem struct {
	kind         ProblemKind
	certain      bool
	finding, fix lang.Text
}

func (s *story) add(kind ProblemKind, certain bool, finding, fix lang.Text) {
	s.problems = append(s.problems, problem{kind, certain && !s.guessed, finding, fix})
	if s.fault == NoFault {
		s.fault = UnknownFault
	}
}

func (s *story) has(kinds ...ProblemKind) bool {
	return slices.ContainsFunc(s.problems, func(p problem) bool { return slices.Contains(kinds, p.kind) })
}

// diagnose says what one event's deliveries mean. until is the last moment that the files cover.
func (s *story) diagnose(until time.Time) {
	s.findTimeout()
	s.findRepeats()
	s.findLoss()
	s.findGaps(until)
	failed := slices.ContainsFunc(s.tries, func(t try) bool { return t.answered() && (!s.accepted(t) || s.timedOut(t)) })
	switch first := slices.IndexFunc(s.tries, s.accepted); {
	case first >= 0 && s.problems == nil:
		s.remarks = append(s.remarks, lang.T("The receiver accepted the event on attempt %d. If it has no record of it, it answered before it had stored it.", s.tries[first].Attempt))
	case s.record != nil && s.record.Status == "dead" && s.tries != nil:
		s.remarks = append(s.remarks, lang.T("The provider lists such an event with the status dead."))
	case s.tries == nil && s.problems == nil && s.record.Status != "":
		s.remarks = append(s.remarks, lang.T("The event was delivered. This row has no history; read the event by its id to get one."))
	}
	switch {
	case s.fault != "":
	case failed:
		s.fault = ReceiverFault
	case s.problems != nil || s.tries == nil:
		s.fault = UnknownFault
	default:
		s.fault = NoFault
	}
}

func (s *story) dedupeAdvice() lang.Text {
	key := lang.T("the event's id")
	if s.provider != nil && !s.guessed {
		key = s.provider.Rules.DedupeAdvice
	}
	return lang.T("Skip any event that was handled already. Match on %s, in the same transaction as the credit.", key)
}

// findTimeout looks for an attempt that the provider gave up on and sent again.
func (s *story) findTimeout() {
	delivery := s.provider.Delivery
	fix := lang.Join(" ", s.dedupeAdvice(), lang.T("Store the event, answer at once, and do the work afterwards."))
	for i, t := range s.tries[:max(0, len(s.tries)-1)] {
		next, limit := s.tries[i+1], lang.T("the %s allowed", span(delivery.Deadline))
		if s.guessed {
			limit = lang.T("the time allowed")
		}
		gap, timed := next.at.Sub(t.at), !t.at.IsZero() && !next.at.IsZero()
		switch wait, scheduled := s.waitAfter(t); {
		case s.timedOut(t) && timed && !t.listed && t.Duration > gap:
			s.add(Overlap, true, lang.T("Attempt %d had no answer within %s, and ran for %s. Attempt %d arrived while it was still running, so look for a double credit.", t.Attempt, limit, span(t.Duration), next.Attempt), fix)
		case s.timedOut(t):
			s.add(RetriedAfterTimeout, true, lang.T("Attempt %d had no answer within %s, and may still have been running when attempt %d was sent. The receiver may have acted on both, so look for a double credit.", t.Attempt, limit, next.Attempt), fix)
		case (!t.answered() || s.accepted(t)) && timed && scheduled && (gap-wait-delivery.Deadline).Abs() <= delivery.Deadline/4:
			s.add(RetriedAfterTimeout, false, lang.T("Attempt %d came %s after attempt %d, which is the provider's deadline plus its wait, so that one timed out. The receiver may have acted on both, so look for a double credit.", next.Attempt, span(gap), t.Attempt), fix)
		default:
			continue
		}
		return
	}
}

// waitAfter returns the provider's wait between an attempt and the next, if it makes another.
func (s *story) waitAfter(t try) (time.Duration, bool) {
	if waits := s.provider.Delivery.Waits; t.Attempt >= 1 && t.Attempt <= len(waits) {
		return waits[t.Attempt-1], true
	}
	return 0, false
}

func (s *story) findRepeats() {
	accepted, unknown := 0, 0
	for _, t := range s.tries {
		switch {
		case s.accepted(t):
			accepted++
		case !t.answered():
			unknown++
		}
	}
	// With no signature and no count, a log may only have printed one delivery twice.
	distinct := len(s.tries) > 1 && (s.tries[0].numbered && s.tries[0].Attempt != s.tries[1].Attempt || s.tries[0].webhook != nil && s.provider.Signed(s.tries[0].webhook.Request.Request))
	switch {
	case accepted > 1 && s.problems != nil:
		s.add(AcceptedTwice, true, lang.T("The receiver accepted the same event %d times.", accepted), lang.Text{})
	case accepted > 1:
		s.add(AcceptedTwice, true, lang.T("The receiver accepted the same event %d times. That is right if it acted only once, so look for a double credit.", accepted), s.dedupeAdvice())
	case accepted+unknown > 1 && s.problems == nil:
		s.add(ArrivedTwice, distinct, lang.T("The same event arrived %d times. The provider repeats an event until it is accepted in time, so look for a double credit.", len(s.tries)), s.dedupeAdvice())
	}
}

// findLoss looks for an event that no attempt delivered.
func (s *story) findLoss() {
	if slices.ContainsFunc(s.tries, s.accepted) {
		return
	}
	standing, standingFix := s.standing()
	if standing.IsZero() && (s.tries == nil || s.record != nil && s.record.Status != "" || slices.ContainsFunc(s.tries, func(t try) bool { return !t.answered() })) {
		return
	}
	var finding, fix lang.Text
	last := try{}
	if s.tries != nil {
		last = s.tries[len(s.tries)-1]
	} else if s.record.LastStatus != 0 {
		last.Attempt, last.Status, s.fault = s.record.AttemptCount, s.record.LastStatus, ReceiverFault
	}
	switch {
	case slices.ContainsFunc(s.tries, s.rightlyRefused):
		s.fault, finding, fix = ProviderFault, frozenFinding(s.provider.Provider), frozenFix()
	case last.webhook != nil && last.webhook.request.failed() && refusesAuthenticity(last.Status):
		s.fault, finding = UnknownFault, lang.T("Attempt %d got %d, and its signature does not hold here either, so the receiver may have been right to refuse it.", last.Attempt, last.Status)
	case last.Status != 0:
		finding, fix = lang.T("Attempt %d got %d: %s.", last.Attempt, last.Status, statusMeaning(last.Status)), statusFix(last.Status)
	case s.timedOut(last):
		finding, fix = lang.T("Attempt %d had no answer in time, though the receiver may have acted on it.", last.Attempt), lang.T("Store the event, answer at once, and do the work afterwards.")
	case last.answered():
		finding, fix = lang.T("Attempt %d never reached the receiver.", last.Attempt), lang.T("Check that the registered URL can be reached from outside: its DNS, firewall and certificate.")
	}
	if standing.IsZero() {
		standing = lang.T("No attempt in these records was accepted.")
	}
	s.add(NeverAccepted, true, lang.Join(" ", finding, standing), lang.Join(" ", fix, standingFix))
}

// standing says what the provider's record has of an event that it did not deliver.
func (s *story) standing() (finding, fix lang.Text) {
	switch record := s.record; {
	case record == nil:
	case record.Status == "dead":
		return lang.T("The provider gave up after attempt %d, and will not send the event again unless asked.", record.AttemptCount), lang.T("Fix the receiver first, then have the event sent again.")
	case record.Status != "pending":
	case record.AttemptCount == 0:
		return lang.T("No delivery was tried. Events stay pending while no webhook URL is registered."), lang.T("Check that a webhook URL is registered.")
	case !record.NextAttemptAt.IsZero():
		return lang.T("The event is not delivered yet. The next attempt is due at %s.", clock(record.NextAttemptAt)), lang.Text{}
	default:
		return lang.T("The event is not delivered yet."), lang.Text{}
	}
	return lang.Text{}, lang.Text{}
}

func (s *story) rightlyRefused(t try) bool {
	return t.webhook != nil && t.webhook.late && refusesAuthenticity(t.Status)
}

// findGaps looks for attempts that the provider must have made, and that the receiver's records lack.
func (s *story) findGaps(until time.Time) {
	if s.guessed || s.tries == nil || s.tries[0].webhook == nil {
		return
	}
	fix := lang.T("Look for them in the log of the proxy or the firewall, and in those of the other servers.")
	if missing := s.missingNumbers(); missing != nil {
		s.add(AttemptsMissing, true, lang.T("The provider numbers its attempts, and these are not here: %s. They never reached the application, or it did not log them.", strings.Join(missing, ", ")), fix)
		return
	}
	for i, t := range s.tries {
		wait, scheduled := s.waitAfter(t)
		next := until
		if i+1 < len(s.tries) {
			next = s.tries[i+1].at
		}
		if !scheduled || t.at.IsZero() || !t.answered() || s.accepted(t) || i+1 < len(s.tries) && t.numbered {
			continue
		}
		if _, latest := retryWindow(s.provider.Delivery, wait); next.Sub(t.at) > latest {
			s.add(AttemptsMissing, false, lang.T("By the provider's schedule, a retry was due %s after attempt %d, at %s. These records go on past that, and do not have it.", span(wait), t.Attempt, clock(t.at.Add(wait))), fix)
			return
		}
	}
}

func (s *story) missingNumbers() (missing []string) {
	const most = 30
	highest := 0
	for _, t := range s.tries {
		if !t.numbered {
			return nil
		}
		highest = max(highest, t.Attempt)
	}
	for number := 1; number < min(highest, most); number++ {
		if !slices.ContainsFunc(s.tries, func(t try) bool { return t.Attempt == number }) {
			missing = append(missing, strconv.Itoa(number))
		}
	}
	return missing
}

// retryCommand is "" where the provider has no route for it that we know.
func (s *story) retryCommand() string {
	if s.record == nil || s.record.Body != nil {
		return ""
	}
	return `curl -X POST -H "x-api-key: $API_KEY" "$API_BASE"` + sender.Command(s.record.RetryPath())
}

func (e *explainer) history(s *story) History {
	history := History{Provider: s.provider.Name, Subject: e.hideIn(s.subject), Fault: s.fault, Attempts: make([]Attempt, 0, len(s.tries)), Findings: []string{}}
	for _, t := range s.tries {
		history.Attempts = append(history.Attempts, e.attempt(s, t))
	}
	var fixes []lang.Text
	for _, problem := range s.problems {
		history.Findings, fixes = append(history.Findings, e.say(problem.finding)), append(fixes, problem.fix)
	}
	for _, remark := range s.remarks {
		history.Findings = append(history.Findings, e.say(remark))
	}
	history.Fix = e.sayOnce(fixes...)
	if s.record != nil {
		history.Status = e.outside(s.record.Status)
		if s.record.Status == "dead" {
			history.RetryCommand = s.retryCommand()
		}
	}
	return history
}

func (e *explainer) attempt(s *story, t try) Attempt {
	attempt := Attempt{Number: t.Attempt, At: t.at, Estimated: t.estimated, Status: t.Status, DurationMs: t.Duration.Milliseconds(), Delivered: s.accepted(t) && !s.timedOut(t)}
	result, meaning := lang.Raw(strconv.Itoa(t.Status)), statusMeaning(t.Status)
	switch {
	case attempt.Delivered:
		meaning = lang.T("delivered")
	case s.accepted(t):
		meaning = lang.T("accepted, but after the provider had stopped waiting")
	case s.rightlyRefused(t):
		meaning = lang.T("rightly refused: the timestamp was too old by then")
	case t.Status == 0:
		result, meaning = failureMeaning(t.Failure)
	}
	attempt.Result, attempt.Meaning = e.say(result), e.say(meaning)
	return attempt
}
