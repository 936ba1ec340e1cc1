package explain

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// answer is one of the receiver's, in time.
type answer struct {
	at     time.Time
	status int
	// event tells the attempts at one event from those at others.
	event     int
	signature Signature
}

// answersIn lists the answers in order, from the access log if there is one, as it sees every request.
func answersIn(stories []*story, hits []capture.Hit) (answers []answer) {
	chained := map[capture.Place]int{}
	for i, s := range stories {
		for _, t := range s.tries {
			if s.guessed {
				chained[t.place] = i + 1
			} else if len(hits) == 0 && t.Status != 0 && !t.at.IsZero() && !s.rightlyRefused(t) {
				if answers = append(answers, answer{at: t.at, status: t.Status, event: i}); t.webhook != nil {
					answers[len(answers)-1].signature = t.webhook.request.Signature
				}
			}
		}
	}
	for i, hit := range hits {
		event, tied := chained[hit.Place]
		if !tied {
			event = -i - 1
		}
		if at := printable(hit.At.Time); !at.IsZero() {
			answers = append(answers, answer{at: at, status: hit.Status, event: event})
		}
	}
	slices.SortStableFunc(answers, func(a, b answer) int { return a.at.Compare(b.at) })
	return answers
}

// turningPoint finds the longest time for which the receiver gave every request the same refusal.
func (e *explainer) turningPoint(stories []*story, hits []capture.Hit) (Case, bool) {
	const shortestRun = 3
	answers := answersIn(stories, hits)
	var from, until, end int
	for start := 0; start < len(answers); start = end {
		several := false
		for end = start; end < len(answers) && answers[end].status == answers[start].status; end++ {
			several = several || answers[end].event != answers[start].event
		}
		status := answers[start].status
		if end-start >= max(shortestRun, until-from) && status/100 != 2 && (several || start > 0 && end == len(answers) && refusesAuthenticity(status)) {
			from, until = start, end
		}
	}
	if until == 0 {
		return Case{}, false
	}
	run, status := answers[from:until], answers[from].status
	made := Case{Fault: ReceiverFault, Timeline: []Step{}}
	headline := lang.T("Every answer became %d at %s.", status, clock(run[0].at))
	var before, after, key lang.Text
	if from == 0 {
		headline = lang.T("Every answer is %d from the start of these records, at %s.", status, clock(run[0].at))
	} else {
		before = lang.T("The answer before that was %d, at %s.", answers[from-1].status, clock(answers[from-1].at))
	}
	if after = lang.T("It had not stopped by the end of these records."); until < len(answers) {
		after = lang.T("It stopped at %s, with a %d.", clock(answers[until].at), answers[until].status)
	}
	fix := statusFix(status)
	valid := func(a answer) bool { return a.signature == Valid }
	if refusesAuthenticity(status) {
		switch wasValid, isValid := slices.ContainsFunc(answers[:from], valid), slices.ContainsFunc(run, valid); {
		case wasValid && isValid:
			key = lang.T("The signatures match the same secret before and after, so the change was in the receiver.")
		case wasValid && run[0].signature != Unverified, isValid && from > 0 && answers[from-1].signature == Invalid:
			key = lang.T("The secret given matches the signatures on one side of that moment only, so the provider's key changed then.")
			made.Fault, fix = KeyFault, lang.T("Give the receiver the secret that is registered with the provider now.")
		case !isValid:
			made.Fault, key = UnknownFault, lang.T("That is how a rotated secret, a deployment or a wrong clock looks.")
		}
	}
	count := lang.T("%d requests in a row got it: %s.", len(run), statusMeaning(status))
	made.Fix = e.say(fix)
	made.Problems = []Problem{{Kind: AllRefused, Certain: true, Title: e.say(headline), Finding: e.say(lang.Join(" ", before, count, after, key)), Fix: made.Fix}}
	return made, true
}
