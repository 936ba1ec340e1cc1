package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// plainID keeps anything that a person could have typed into an id out of the reply.
var plainID = regexp.MustCompile(`^[\w.:-]{1,80}$`)

// reply writes to the customer about the gravest thing in the capture. Of the payload it names
// only the event and its ids.
func (e *explainer) reply(explanation *Explanation) string {
	var subject Subject
	var provider string
	var body []string
	request, hasRequest := gravest(explanation.Requests)
	if len(explanation.Events) > 0 && !request.failed() && request.Cause == "" {
		history := slices.MaxFunc(explanation.Events, func(a, b History) int { return cmp.Compare(a.gravity(), b.gravity()) })
		subject, provider = history.Subject, history.Provider
		body = []string{strings.Join(history.Findings, " "), e.nextStep(history.Fix)}
	} else if hasRequest {
		subject, provider, body = request.Subject, request.Provider, e.aboutRequest(request)
	}
	about := lang.T("We looked into the %s webhook that you asked about.", provider)
	if id := cmp.Or(subject.PaymentID, subject.EventID); plainID.MatchString(id) && plainID.MatchString(subject.Event) {
		about = lang.T("We looked into the %s webhook for %s (%s).", provider, id, subject.Event)
	}
	paragraphs := slices.Concat([]string{e.say(lang.T("Hello,")), e.say(about)}, body)
	return strings.Join(slices.DeleteFunc(paragraphs, func(paragraph string) bool { return paragraph == "" }), "\n\n")
}

func gravest(requests []Request) (Request, bool) {
	if len(requests) == 0 {
		return Request{}, false
	}
	return slices.MaxFunc(requests, func(a, b Request) int { return cmp.Compare(a.gravity(), b.gravity()) }), true
}

func (r Request) gravity() int {
	switch {
	case r.failed():
		return 3
	case r.Fault == ReceiverFault || r.Fault == ProviderFault:
		return 2
	case r.Freshness == Stale:
		return 1
	}
	return 0
}

func (h History) gravity() int {
	switch {
	case h.RetryCommand != "" || h.Fault == ProviderFault:
		return 2
	case h.Fault != NoFault:
		return 1
	}
	return 0
}

func (e *explainer) aboutRequest(request Request) []string {
	askForMore := e.say(lang.T("If your endpoint refuses it, check that it verifies the raw body before any JSON parsing, and send us the signature that it computes for this request. Please do not send the secret."))
	switch {
	case request.Fault == NoFault:
		return []string{
			e.say(lang.T("Its signature is valid, so the request is authentic and the key is the right one.")),
			askForMore,
		}
	case request.Signature == Unverified && request.Fault == UnknownFault && request.Freshness != Stale:
		return []string{
			e.say(lang.T("It has the shape of an authentic request, but we have not verified its signature yet.")),
			askForMore,
		}
	}
	return []string{strings.TrimSpace(request.Cause + " " + request.Finding), e.nextStep(request.Fix)}
}

func (e *explainer) nextStep(fix string) string {
	if fix == "" {
		return ""
	}
	return e.say(lang.T("What to do: %s", fix))
}
