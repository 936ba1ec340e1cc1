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

// reply writes to the customer: their problem first, then what shows it, then what to do. Of the
// payload it names only the event, its ids and the sum at stake.
func (e *explainer) reply(explanation *Explanation) string {
	request, hasRequest := gravest(explanation.Requests)
	var paragraphs []string
	switch ticket := explanation.Ticket; {
	case ticket.troubled() && request.mistake == "":
		paragraphs = e.aboutTicket(ticket, request)
	case ticket != nil && request.gravity() < unreadableGravity || !hasRequest:
		paragraphs = e.aboutCalm(ticket)
	default:
		paragraphs = e.aboutRequest(request)
	}
	paragraphs = slices.DeleteFunc(append([]string{e.say(lang.T("Hello,"))}, paragraphs...), func(paragraph string) bool { return paragraph == "" })
	return customersWords(e.Language).Replace(strings.Join(paragraphs, "\n\n"))
}

// customersWords renames the two things for which we have words of our own, since a reply quotes
// the findings that check prints too. There is a phrase for each way in which Spanish joins them.
func customersWords(language lang.Language) *strings.Replacer {
	var words []string
	for _, word := range []lang.Text{
		lang.T("The receiver"), lang.T("Your endpoint"), lang.T("the receiver"), lang.T("your endpoint"),
		lang.T("of the receiver"), lang.T("of your endpoint"), lang.T("to the receiver"), lang.T("to your endpoint"),
		lang.T("A receiver"), lang.T("An endpoint"), lang.T("a receiver"), lang.T("an endpoint"), lang.T("a correct receiver"), lang.T("a correct endpoint"),
		lang.T(" rail"), lang.T(" payment channel"),
	} {
		words = append(words, word.In(language))
	}
	return strings.NewReplacer(words...)
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func (e *explainer) lookedInto(provider string, subject Subject) string {
	if id := cmp.Or(subject.PaymentID, subject.EventID); provider == "" {
		return ""
	} else if plainID.MatchString(id) && plainID.MatchString(subject.Event) {
		return e.say(lang.T("We looked into the %s webhook for %s (%s).", provider, id, subject.Event))
	}
	return e.say(lang.T("We looked into the %s webhook that you asked about.", provider))
}

// aboutTicket tells the first case of each kind in full, and names the payments of the others.
func (e *explainer) aboutTicket(ticket *Ticket, gravest Request) (paragraphs []string) {
	const mostNamed = 10
	var advised []string
	var end int
	for start := 0; start < len(ticket.Cases) && len(ticket.Cases[start].Problems) > 0; start = end {
		first := ticket.Cases[start]
		lead := first.Problems[0]
		var others []string
		for end = start + 1; end < len(ticket.Cases) && ticket.Cases[end].place() == first.place(); end++ {
			if id := ticket.Cases[end].PaymentID; plainID.MatchString(id) && len(others) < mostNamed {
				others = append(others, id)
			}
		}
		parts := []string{lead.Title, first.Shown}
		if first.Provider != "" && plainID.MatchString(lead.Event) {
			parts = append(parts, e.say(lang.T("The event is %s, from %s.", lead.Event, first.Provider)))
		}
		for _, problem := range first.Problems[:min(len(first.Problems), fewPayments)] {
			parts = append(parts, problem.Finding)
		}
		if more := end - start - 1; more > len(others) {
			parts = append(parts, e.say(lang.T("Other cases like this one: %d.", more)))
		} else if more > 0 {
			parts = append(parts, e.say(lang.T("The same happened to %s.", strings.Join(others, ", "))))
		}
		if paragraphs = append(paragraphs, sentences(parts...)); !slices.Contains(advised, first.Fix) {
			paragraphs, advised = append(paragraphs, e.nextStep(first.Fix)), append(advised, first.Fix)
		}
	}
	if gravest.failed() && gravest.Fault != PasteFault {
		paragraphs = append(paragraphs, sentences(e.say(lang.T("There is also a request whose signature does not hold.")), gravest.Cause, gravest.Finding))
	}
	var stakes []string
	for _, stake := range ticket.AtStake {
		if stake.Unpriced < stake.Events {
			stakes = append(stakes, stake.Text)
		}
	}
	return append(paragraphs, sentences(stakes...))
}

// aboutCalm is for deliveries in which nothing went wrong.
func (e *explainer) aboutCalm(ticket *Ticket) []string {
	if ticket.unexplained != "" {
		return []string{sentences(e.say(lang.T("Some requests to your endpoint went wrong, but this log does not show which payments they were for.")), ticket.unexplained),
			e.say(lang.T("Please send us your application's own log for that time."))}
	}
	paragraphs := []string{e.say(lang.T("These records show no event that was lost, repeated or out of order."))}
	if len(ticket.Cases) == 1 && len(ticket.Cases[0].Timeline) > 0 {
		only := ticket.Cases[0]
		return append(paragraphs, sentences(append([]string{e.lookedInto(only.Provider, Subject{Event: only.Timeline[0].Event, PaymentID: only.PaymentID})}, only.Remarks...)...))
	}
	return append(paragraphs, e.say(lang.T("If a payment is still wrong, send us its id and your application's log for that time.")))
}

func gravest(requests []Request) (Request, bool) {
	if len(requests) == 0 {
		return Request{}, false
	}
	return slices.MaxFunc(requests, func(a, b Request) int { return cmp.Compare(a.gravity(), b.gravity()) }), true
}

// unreadableGravity is the least at which a request is worth telling of, among many.
const unreadableGravity = 2

func (r Request) gravity() int {
	switch {
	case r.failed() || r.mistake != "":
		return 4
	case r.Freshness == Stale:
		return 3
	case r.Signature == Unreadable:
		return unreadableGravity
	case r.Fault == ReceiverFault || r.Fault == ProviderFault:
		return 1
	}
	return 0
}

func (e *explainer) aboutRequest(request Request) []string {
	about := e.lookedInto(request.Provider, request.Subject)
	askForMore := e.say(lang.T("If your endpoint refuses it, check that it verifies the raw body before any JSON parsing, and send us the signature that it computes for this request. Please do not send the secret."))
	var problem lang.Text
	switch {
	case request.mistake != "":
		return []string{sentences(e.say(lang.T("Your endpoint gets the signature wrong.")), request.mistake), sentences(about, e.say(reproduced())), e.nextStep(request.Fix)}
	case request.Fault == NoFault:
		return []string{sentences(e.say(lang.T("The request is authentic: its signature is valid, and the key is the right one.")), about), askForMore}
	case request.Signature == Unreadable, request.Fault == PasteFault:
		problem = lang.T("We could not check the signature from this copy. That says nothing against your endpoint or your secret.")
	case slices.ContainsFunc(request.CauseIDs, func(id string) bool { return strings.HasPrefix(id, "secret-") }):
		problem = lang.T("The request is authentic, but the secret that we checked it with was not an exact copy. Your endpoint may have the same copy.")
	case request.Signature == Invalid:
		problem = lang.T("The request's signature does not match.")
	case request.Signature == Unsigned:
		problem = lang.T("The request has no signature.")
	case request.Freshness == Stale:
		problem = lang.T("The request arrived outside the time allowed.")
	case request.slow:
		problem = lang.T("Your endpoint answered too late.")
	case request.Signature == Unverified:
		return []string{sentences(e.say(lang.T("The request has the shape of an authentic one, but we have not verified its signature yet.")), about), askForMore}
	case request.Status != 0:
		problem = lang.T("Your endpoint did not accept an authentic request.")
	default:
		problem = lang.T("The request is authentic, but it was changed on its way to your endpoint.")
	}
	return []string{e.say(problem), sentences(about, request.Cause, request.Finding), e.nextStep(request.Fix)}
}

func (e *explainer) nextStep(fix string) string {
	if fix == "" {
		return ""
	}
	return e.say(lang.T("What to do: %s", fix))
}
