// Package explain says what a captured webhook or a delivery history shows, and whose fault it
// is. It works offline, and from a provider's data alone.
package explain

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Options are what is known besides the capture. Only Providers is needed.
type Options struct {
	// Providers are those to recognise. If there is only one, a lone request is taken to be its.
	Providers []*dialect.Provider
	Secret    string
	// OtherSecret is the other rail's key, or the one before a rotation.
	OtherSecret string
	// Keys are published keys, for a provider that signs with a key pair.
	Keys []dialect.Key
	// ReceivedAt overrules the capture's own time.
	ReceivedAt capture.Moment
	// Computed is the signature that the receiver expected.
	Computed string
	// Only picks one webhook or dump, counted from 1. Zero means all.
	Only     int
	Language lang.Language
}

// explainer is one call of Explain.
type explainer struct {
	Options
	form     capture.Form
	redactor *redact.Redactor
	// budget is how many more bytes the search for causes may hash.
	budget int
	// said holds each sentence once, since a large capture repeats a few.
	said map[string]string
}

// searchBudget is enough for hundreds of mismatches, and keeps a huge capture from taking minutes.
const searchBudget = 128 << 20

func newExplainer(form capture.Form, options Options) *explainer {
	options.Language = cmp.Or(options.Language, lang.English)
	return &explainer{options, form, redact.New("", nil, options.Secret, options.OtherSecret), searchBudget, map[string]string{}}
}

// Explain explains each webhook and each delivery history in a capture.
func Explain(captured *capture.Capture, options Options) (*Explanation, error) {
	found, err := Find(captured, options)
	if err != nil {
		return nil, err
	}
	if options.Computed != "" && len(found.Webhooks) != 1 {
		return nil, errors.New("a computed signature belongs to one signed request; give a capture of that request, or pick it with --request")
	}
	e := newExplainer(captured.Form, options)
	explanation := &Explanation{Schema: Schema, Lang: e.Language, Form: captured.Form, Requests: make([]Request, 0, len(found.Webhooks)), Ignored: found.Ignored}
	for _, webhook := range found.Webhooks {
		explanation.Requests = append(explanation.Requests, e.request(webhook))
	}
	for _, record := range found.Records {
		explanation.Events = append(explanation.Events, e.history(record))
	}
	for _, retries := range found.Retries() {
		if len(retries) > 1 {
			explanation.Events = append(explanation.Events, e.retries(retries))
		}
	}
	explanation.Reply = e.reply(explanation)
	return explanation, nil
}

func (e *explainer) request(webhook Webhook) Request {
	scheme := webhook.Provider.Scheme
	verdict := e.judgeSignature(webhook)
	if verdict.body != nil {
		webhook.Body = verdict.body
	}
	timing := e.judgeFreshness(webhook)
	if e.Computed != "" {
		verdict = e.withComputed(webhook, verdict)
	}
	verdict = conclude(webhook, verdict, timing)

	request := Request{
		Number: webhook.Number, Provider: webhook.Provider.Name, Signature: verdict.signature, Freshness: timing.freshness,
		Cause: e.say(verdict.cause), CauseIDs: verdict.ids, Fault: verdict.fault,
		Finding: e.say(verdict.finding), Fix: e.say(verdict.fix), Timing: e.say(timing.why),
		Subject: e.hideIn(webhook.Subject()), Method: e.outside(webhook.Method), URL: e.redactor.Line(webhook.URL),
		SignedAt: timing.signed, ReceivedAt: timing.received, Status: webhook.Status, Recipe: e.say(recipe(scheme)),
	}
	if !scheme.KeyID.IsZero() {
		request.KeyID = e.outside(scheme.KeyID.First(webhook.Request.Request))
	}
	for _, note := range verdict.notes {
		request.Notes = append(request.Notes, e.say(note))
	}
	return request
}

// conclude weighs in the timestamp and the receiver's answer, where the signature left the fault open.
func conclude(webhook Webhook, verdict verdict, timing timing) verdict {
	if verdict.fault != "" {
		return verdict
	}
	provider, finding, fix := webhook.Provider, lang.Text{}, lang.Text{}
	refused := webhook.Status != 0 && !provider.Delivery.Succeeds(webhook.Status)
	switch {
	case timing.freshness == Stale && timing.received.After(timing.signed) && freezesTimestamp(provider):
		verdict.fault, finding, fix = ProviderFault, frozenFinding(provider), frozenFix()
	case timing.freshness == Stale:
		verdict.fault = UnknownFault
		finding = lang.T("It arrived outside the time allowed, so a correct receiver refuses it. Either a clock is wrong, or it was held up or sent again by someone else.")
		fix = lang.T("Check that the receiver's clock is synchronised, and that no queue holds requests before they are verified.")
	case refused && verdict.signature == Valid:
		verdict.fault, finding = ReceiverFault, lang.T("The receiver answered %d to this authentic request: %s.", webhook.Status, statusMeaning(webhook.Status))
		fix = statusFix(webhook.Status)
		if timing.freshness == Undated && freezesTimestamp(provider) && refusesAuthenticity(webhook.Status) {
			verdict.fault, verdict.notes = UnknownFault, append(verdict.notes, lang.T("If this was a late retry, the refusal was right. %s", frozenFinding(provider)))
		}
	case verdict.signature == Valid:
		verdict.fault = NoFault
	default:
		verdict.fault = UnknownFault
	}
	verdict.finding, verdict.fix = lang.Join(" ", verdict.finding, finding), cmpText(fix, verdict.fix)
	return verdict
}

func cmpText(first, otherwise lang.Text) lang.Text {
	if first.IsZero() {
		return otherwise
	}
	return first
}

func recipe(scheme dialect.Scheme) lang.Text {
	return lang.T("%s of %s, as %s, in %s", strings.ToUpper(string(scheme.Algorithm)), scheme.Signed.Visible(), scheme.Encoding, scheme.Signature[0].Name())
}

func (e *explainer) say(text lang.Text) string {
	if text.IsZero() {
		return ""
	}
	plain := text.In(e.Language)
	if _, known := e.said[plain]; !known {
		e.said[plain] = e.redactor.Text(plain)
	}
	return e.said[plain]
}

// outside shortens a value from the capture.
func (e *explainer) outside(value string) string { return redact.Excerpt(e.redactor.Text(value), 120) }

func (e *explainer) hideIn(subject Subject) Subject {
	subject.Event, subject.EventID, subject.PaymentID = e.outside(subject.Event), e.outside(subject.EventID), e.outside(subject.PaymentID)
	return subject
}

// Found is what a capture holds for the providers asked about.
type Found struct {
	Webhooks []Webhook
	Records  []Record
	// Ignored counts the requests that are not webhooks.
	Ignored int
}

// Find recognises the webhooks and dumps in a capture. It reads Providers and Only from options.
func Find(captured *capture.Capture, options Options) (Found, error) {
	found := Found{Webhooks: make([]Webhook, 0, len(captured.Requests))}
	known := study(options.Providers)
	for _, request := range captured.Requests {
		if provider := recognise(known, request.Request, len(captured.Requests) == 1); provider != nil {
			found.Webhooks = append(found.Webhooks, Webhook{request, len(found.Webhooks) + 1, provider.Provider, provider})
		} else {
			found.Ignored++
		}
	}
	for _, dump := range captured.Dumps {
		record, err := recogniseDump(known, dump)
		if err != nil {
			return found, err
		}
		found.Records = append(found.Records, record)
	}
	switch total, only := len(found.Webhooks)+len(found.Records), options.Only; {
	case total == 0:
		return found, noWebhook(options.Providers, found.Ignored)
	case only < 0 || only > total:
		return found, fmt.Errorf("there is no request %d; choose from 1 to %d", only, total)
	case only > len(found.Webhooks):
		found.Webhooks, found.Records = nil, found.Records[only-len(found.Webhooks)-1:][:1]
	case only > 0:
		found.Webhooks, found.Records = found.Webhooks[only-1:only], nil
	}
	return found, nil
}

// ErrNoWebhook is in the error for a capture whose requests are no provider's.
var ErrNoWebhook = errors.New("it holds no webhook")

func noWebhook(providers []*dialect.Provider, requests int) error {
	var signs []string
	for _, provider := range providers {
		signs = append(signs, fmt.Sprintf("%s (%s)", provider.Scheme.Signature[0].Name(), provider.Name))
	}
	return fmt.Errorf("%w (requests with a body: %d); looked for a provider's event type in the body, or its signature in %s; "+
		"if it is a webhook, name its provider with --provider", ErrNoWebhook, requests, strings.Join(signs, ", "))
}
