package matchers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/transcript"
)

// NoAnswer stands, in HaveAnswers, for an attempt that timed out, was dropped or found nothing listening.
const NoAnswer = 0

// BePublished matches a control.Event that the receiver has accepted.
func BePublished() types.GomegaMatcher { return haveStatus(control.Published) }

// BeDead matches a control.Event that the provider has given up on.
func BeDead() types.GomegaMatcher { return haveStatus(control.Dead) }

func haveStatus(status control.Status) types.GomegaMatcher {
	return onEvent("be "+string(status), func(event control.Event) (bool, error) { return event.Status == status, nil })
}

// HaveAnswers matches a control.Event whose attempts got exactly these HTTP statuses, oldest first.
func HaveAnswers(statuses ...int) types.GomegaMatcher {
	return onEvent("have the answers "+listAnswers(statuses), func(event control.Event) (bool, error) {
		if event.AttemptCount > 0 && len(event.Attempts) == 0 {
			return false, fmt.Errorf("event %s came from a brief list, which has no attempts; get it with Event", event.ID)
		}
		return slices.Equal(answers(event), statuses), nil
	})
}

func onEvent(goal string, match func(control.Event) (bool, error)) types.GomegaMatcher {
	return &matcher[control.Event]{goal: goal, from: valueOrPointer[control.Event], match: match, show: showEvent}
}

func answers(event control.Event) (statuses []int) {
	for _, attempt := range event.Attempts {
		statuses = append(statuses, attempt.Status())
	}
	return statuses
}

func listAnswers(statuses []int) string {
	words := make([]string, len(statuses))
	for i, status := range statuses {
		if words[i] = fmt.Sprint(status); status == NoAnswer {
			words[i] = "no answer"
		}
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func showEvent(event control.Event) (subject, evidence string) {
	evidence = fmt.Sprintf("It is %s, with the answers %s.", event.Status, listAnswers(answers(event)))
	switch {
	case event.AttemptCount == 0:
		evidence = fmt.Sprintf("It is %s, and no attempt has been made: it needs a destination, and to be due.", event.Status)
	case len(event.Attempts) == 0:
		evidence = fmt.Sprintf("It is %s. It came from a brief list; get it with Event to see its attempts.", event.Status)
	case event.Status == control.Pending && !event.NextAttemptAt.IsZero():
		wait := event.NextAttemptAt.Sub(event.Attempts[len(event.Attempts)-1].At)
		evidence += fmt.Sprintf(" The next attempt is due %s after the last; Advance skips the wait.", wait.Round(time.Second))
	}
	for _, attempt := range event.Attempts[max(0, len(event.Attempts)-shown):] {
		evidence += fmt.Sprintf("\n\nAttempt %d:\n%s", attempt.Number, transcript.Exchange(attempt.Exchange))
	}
	return redact.Printable(fmt.Sprintf("event %s (%s)", event.ID, event.Type)), evidence
}
