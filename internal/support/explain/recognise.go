package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// Webhook is a captured request and the provider that it is from.
type Webhook struct {
	capture.Request
	Number   int
	Provider *dialect.Provider
	known    *recognise.Provider
	// configured names the provider that was asked for, if the request shows that it is another's.
	configured string
}

// Contradiction says, if so, that the request is not from the provider that was asked for.
func (w Webhook) Contradiction() lang.Text {
	if w.configured == "" {
		return lang.Text{}
	}
	return lang.T("The provider is set to %s (by --provider, PAYDRILL_PROVIDER or the settings file), but this is a request from %s, and was read as one.", w.configured, w.Provider.Name)
}

func (w Webhook) slow() bool { return w.Took > w.Provider.Delivery.Deadline }

// Subject reads the event and its ids.
func (w Webhook) Subject() Subject {
	subject, _ := subjectOf(w.known, w.Request.Request)
	return subject
}

func subjectOf(provider *recognise.Provider, request wire.Request) (Subject, dialect.Content) {
	content := provider.Read(request.Body)
	subject := Subject{Event: content.Type, Outcome: string(content.Outcome), EventID: content.EventID, PaymentID: content.PaymentID}
	for name, template := range provider.Envelope.Headers {
		if template == "{eventId}" && subject.EventID == "" {
			subject.EventID = request.Headers.Get(name)
		}
	}
	if content.Event.Name != "" && content.Outcome == content.Event.Outcome {
		subject.Event = content.Event.Name
		if sameFields(request.Body, content.Variant.Body) {
			subject.Variant = content.Variant.Name
		}
	}
	return subject, content
}

func sameFields(body, sample []byte) bool {
	ours, theirs := dialect.Leaves(body), dialect.Leaves(sample)
	for path, value := range theirs {
		if found, has := ours[path]; !has || (found == "null") != (value == "null") {
			return false
		}
	}
	return len(ours) == len(theirs)
}

// Record is a dump and the provider that it is from.
type Record struct {
	capture.Dump
	Provider *dialect.Provider
	known    *recognise.Provider
}

// Found is what a capture holds for the providers asked about.
type Found struct {
	Webhooks []Webhook
	Records  []Record
	// Ignored counts the requests that are not webhooks.
	Ignored int

	// hits are the POSTs to route, which is one of routes.
	hits   []capture.Hit
	route  string
	routes int
	// tied holds the places of the hits that are a webhook's.
	tied     map[capture.Place]bool
	mentions []capture.Mention
}

// Find recognises the webhooks and dumps in a capture. It reads the providers and the filters from options.
func Find(captured *capture.Capture, options Options) (Found, error) {
	return newExplainer(options).find(captured)
}

func (e *explainer) find(captured *capture.Capture) (Found, error) {
	found := Found{Webhooks: make([]Webhook, 0, len(captured.Requests))}
	filtered := false
	for _, request := range captured.Requests {
		request.Form = cmp.Or(request.Form, captured.Form)
		switch webhook := e.recognise(request, len(captured.Requests) == 1); {
		case webhook.known == nil:
			found.Ignored++
		case e.PaymentID != "" && webhook.known.PaymentIDIn(request.Body) != e.PaymentID, e.Path != "" && routeOf(request.URL) != "" && routeOf(request.URL) != routeOf(e.Path):
			filtered = true
		default:
			webhook.Number = len(found.Webhooks) + 1
			found.Webhooks = append(found.Webhooks, webhook)
		}
	}
	for _, dump := range captured.Dumps {
		if e.PaymentID != "" && dump.PaymentID != e.PaymentID {
			filtered = true
			continue
		}
		record, err := e.recogniseDump(dump)
		if err != nil {
			return found, err
		}
		found.Records = append(found.Records, record)
	}
	if err := e.findHits(&found, captured.Hits); err != nil {
		return found, err
	}
	found.mentions = slices.DeleteFunc(slices.Clone(captured.Mentions), func(m capture.Mention) bool {
		return e.PaymentID != "" && m.PaymentID != e.PaymentID && !slices.ContainsFunc(found.Records, func(r Record) bool { return r.ID == m.EventID })
	})
	switch total, only := len(found.Webhooks)+len(found.Records), e.Only; {
	case total+len(found.hits)+len(found.mentions) == 0 && (filtered || e.PaymentID != ""):
		return found, lang.Errorf("nothing in it matches %s; an access log has no payment ids", e.filters())
	case total+len(found.hits)+len(found.mentions) == 0:
		return found, noWebhook(e.Providers, found.Ignored)
	case only != 0 && total == 0:
		return found, lang.Errorf("it has no request with a body to pick with --request")
	case only < 0 || only > total:
		return found, lang.Errorf("there is no request %d; choose from 1 to %d", only, total)
	case only > len(found.Webhooks):
		return Found{Records: found.Records[only-len(found.Webhooks)-1:][:1], Ignored: found.Ignored}, nil
	case only > 0:
		return Found{Webhooks: found.Webhooks[only-1 : only], Ignored: found.Ignored}, nil
	}
	return found, nil
}

func (e *explainer) filters() lang.Text {
	var given []string
	if e.PaymentID != "" {
		given = append(given, fmt.Sprintf("--payment-id %.80q", e.PaymentID))
	}
	if e.Path != "" {
		given = append(given, fmt.Sprintf("--path %.80q", e.Path))
	}
	return lang.And(given...)
}

// candidates lists the providers asked about, and then the others.
func (e *explainer) candidates() []*recognise.Provider {
	if e.known == nil {
		e.known = recognise.Study(slices.Concat(e.Providers, e.Others))
	}
	return e.known
}

func (e *explainer) recognise(request capture.Request, alone bool) Webhook {
	asked, others := e.candidates()[:len(e.Providers)], e.candidates()[len(e.Providers):]
	webhook := Webhook{Request: request, known: recognise.Best(asked, request.Request)}
	if other := recognise.Best(others, request.Request); other != nil && other.Contradicts(asked[0], request.Request) {
		webhook.known, webhook.configured = other, asked[0].Name
	} else if alone && len(asked) == 1 {
		webhook.known = asked[0]
	}
	if webhook.known != nil {
		webhook.Provider = webhook.known.Provider
	}
	return webhook
}

func (e *explainer) recogniseDump(dump capture.Dump) (Record, error) {
	for _, provider := range e.candidates() {
		if provider.Knows(dump.Body) || dump.Body == nil && slices.ContainsFunc(provider.AllEvents, func(event dialect.Event) bool { return event.Name == dump.Event }) {
			return Record{dump, provider.Provider, provider}, nil
		}
	}
	if len(e.Providers) == 1 {
		return Record{dump, e.Providers[0], e.candidates()[0]}, nil
	}
	return Record{}, lang.Errorf("no provider has an event called %.80q; name the provider with --provider", dump.Event)
}

// ErrNoWebhook is in the error for a capture whose requests are no provider's.
var ErrNoWebhook = lang.Errorf("it holds no webhook")

func noWebhook(providers []*dialect.Provider, requests int) error {
	var signs []string
	for _, provider := range providers {
		signs = append(signs, fmt.Sprintf("%s (%s)", provider.Scheme.Signature[0].Name(), provider.Name))
	}
	return lang.Errorf("%w (requests with a body: %d); looked for a provider's event type in the body, or its signature in %s; "+
		"if it is a webhook, name its provider with --provider", ErrNoWebhook, requests, strings.Join(signs, ", "))
}
