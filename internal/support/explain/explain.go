// Package explain says what a captured webhook or a delivery history shows, and whose fault it
// is. It works offline, and from a provider's data alone.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// Options are what is known besides the capture. Only Providers is needed.
type Options struct {
	// Providers are those to recognise. If there is only one, a lone request is taken to be its.
	Providers []*dialect.Provider
	// Others are not asked about. A request that is plainly from one is read as such, with a note.
	Others []*dialect.Provider
	Secret string
	// OtherSecret is the other rail's key, or the one before a rotation.
	OtherSecret string
	// Keys are published keys, for a provider that signs with a key pair.
	Keys []dialect.Key
	// ReceivedAt overrules the capture's own time.
	ReceivedAt capture.Moment
	// Computed is the signature that the receiver expected.
	Computed string
	// Only picks one webhook or dump, counted from 1. Zero means all.
	Only int
	// PaymentID keeps only what is about one payment, and Path only what was sent to one route.
	PaymentID, Path string
	Language        lang.Language
}

// explainer is one call of Explain.
type explainer struct {
	Options
	known []*recognise.Provider
	// samples holds providers' own bodies by provider and type, as they are asked for.
	samples  map[string][][]byte
	redactor *redact.Redactor
	// budget is how many more bytes the search for causes may hash.
	budget int
	// said holds each sentence once, since a large capture repeats a few.
	said map[string]string
}

// searchBudget is enough for hundreds of mismatches, and keeps a huge capture from taking minutes.
const searchBudget = 128 << 20

func newExplainer(options Options) *explainer {
	options.Language = cmp.Or(options.Language, lang.English)
	return &explainer{
		Options: options, samples: map[string][][]byte{}, budget: searchBudget, said: map[string]string{},
		redactor: redact.New("", nil, options.Secret, options.OtherSecret, AssignedSecret(options.Secret)),
	}
}

// Explain explains each webhook in a capture, and what went wrong across its deliveries.
func Explain(captured *capture.Capture, options Options) (*Explanation, error) {
	e := newExplainer(options)
	found, err := e.find(captured)
	if err != nil {
		return nil, err
	}
	if options.Computed != "" && len(found.Webhooks) != 1 {
		return nil, lang.Errorf("a computed signature belongs to one signed request; give a capture of that request, or pick it with --request")
	}
	explanation := &Explanation{Schema: Schema, Lang: e.Language, Form: captured.Form, Ignored: found.Ignored}
	var webhooks []judged
	explanation.Requests, webhooks = e.judge(found.Webhooks)
	if len(found.Webhooks) > 1 || len(found.Records)+len(found.hits) > 0 || len(found.mentions) > len(found.Webhooks) {
		var stories []*story
		explanation.Ticket, stories = e.ticket(found, webhooks)
		for _, s := range stories {
			if s.record != nil || len(s.seen) > 1 {
				explanation.Events = append(explanation.Events, e.history(s))
			}
			s.clearNobody()
		}
		// Talk about a lone request makes no ticket of it.
		if len(found.Webhooks) == 1 && len(found.Records)+len(found.hits) == 0 && !explanation.Ticket.troubled() {
			explanation.Ticket = nil
		}
	}
	explanation.Notes = e.notesOn(captured, found)
	if explanation.Ticket.troubled() && periodOf(found).noZone {
		explanation.Notes = append(explanation.Notes, e.say(lang.T("Some times were written with no zone. They are shown as UTC, and may be off by whole hours.")))
	}
	explanation.Reply = e.reply(explanation)
	return explanation, nil
}

// clearNobody keeps a request from saying that nobody is at fault, where its event has a problem.
func (s *story) clearNobody() {
	for _, webhook := range s.seen {
		if webhook.request.Fault == NoFault && s.problems != nil {
			webhook.request.Fault = UnknownFault
		}
	}
}

// notesOn says what about the files as a whole may change how the rest is read.
func (e *explainer) notesOn(captured *capture.Capture, found Found) (notes []string) {
	for _, name := range captured.Skipped {
		notes = append(notes, e.say(lang.T("Nothing about webhooks was found in %s.", name)))
	}
	if count := len(captured.Unplaced); count > 0 {
		notes = append(notes, e.say(lang.T("Signatures that could not be paired with a body: %d. The first is on %s.", count, placeName(captured.Unplaced[0], len(captured.Files) > 1))))
	}
	if at := slices.IndexFunc(found.Webhooks, func(w Webhook) bool { return w.configured != "" }); at >= 0 {
		notes = append(notes, e.say(found.Webhooks[at].Contradiction()))
	}
	if at := slices.IndexFunc(found.Records, func(r Record) bool { return !slices.Contains(e.Providers, r.Provider) }); at >= 0 {
		notes = append(notes, e.say(Webhook{configured: e.Providers[0].Name, Provider: found.Records[at].Provider}.Contradiction()))
	}
	return notes
}

func (e *explainer) judge(webhooks []Webhook) ([]Request, []judged) {
	requests, all := make([]Request, len(webhooks)), make([]judged, len(webhooks))
	for i, webhook := range webhooks {
		all[i] = judged{Webhook: webhook, request: &requests[i]}
		requests[i] = e.request(&all[i])
	}
	return requests, all
}

func (e *explainer) request(webhook *judged) Request {
	scheme := webhook.Provider.Scheme
	verdict := e.judgeSignature(webhook.Webhook)
	if verdict.body != nil {
		webhook.Body = verdict.body
	}
	timing := e.judgeFreshness(webhook.Webhook)
	if e.Computed != "" {
		verdict = e.withComputed(webhook.Webhook, verdict)
	}
	verdict = conclude(webhook.Webhook, verdict, timing)
	subject, content := subjectOf(webhook.known, webhook.Request.Request)
	webhook.subject, webhook.sum, webhook.currency, webhook.late = subject, sumOf(subject, content), content.Currency, timing.frozen(webhook.Provider)

	request := Request{
		Number: webhook.Number, Provider: webhook.Provider.Name, Signature: verdict.signature, Freshness: timing.freshness,
		Cause: e.say(verdict.cause), CauseIDs: verdict.ids, Fault: verdict.fault,
		Finding: e.say(verdict.finding), Fix: e.say(verdict.fix), Timing: e.say(timing.why), mistake: e.say(verdict.mistake), slow: webhook.slow(),
		Subject: e.hideIn(subject), Method: e.outside(webhook.Method), URL: e.redactor.Line(webhook.URL),
		SignedAt: timing.signed, ReceivedAt: timing.received, Status: webhook.Status, Recipe: e.say(recipe(scheme)),
		File: webhook.Place.File, Line: webhook.Place.First, Reading: howRead(webhook.Request).In(e.Language),
	}
	if !scheme.KeyID.IsZero() {
		request.KeyID = e.outside(scheme.KeyID.First(webhook.Request.Request))
	}
	for _, note := range verdict.notes {
		request.Notes = append(request.Notes, e.say(note))
	}
	return request
}

// howRead says where the parts of a request were found, if it was pieced together.
func howRead(request capture.Request) lang.Text {
	pieces := request.Pieces
	if pieces == nil {
		return lang.Text{}
	}
	parts := []lang.Text{lang.T("The body is on %s", placeName(request.Place, false))}
	if pieces.Signature != 0 {
		parts = append(parts, lang.T("the signature on line %d", pieces.Signature))
	}
	if pieces.Timestamp != 0 {
		parts = append(parts, lang.T("the timestamp on line %d", pieces.Timestamp))
	}
	if pieces.Arrival != 0 {
		parts = append(parts, lang.T("the time of arrival on line %d", pieces.Arrival))
	}
	text := lang.T("%s.", lang.Join(", ", parts...))
	if pieces.Undone != nil {
		text = lang.Join(" ", text, lang.T("Undone to get the body: %s.", lang.Join(", ", pieces.Undone...)))
	}
	return text
}

func placeName(place capture.Place, withFile bool) lang.Text {
	lines := lang.T("line %d", place.First)
	if place.Last > place.First {
		lines = lang.T("lines %d to %d", place.First, place.Last)
	}
	if withFile {
		return lang.T("%s of %s", lines, place.File)
	}
	return lines
}

// conclude weighs in the timestamp and the receiver's answer, where the signature left the fault open.
func conclude(webhook Webhook, verdict verdict, timing timing) verdict {
	if verdict.fault != "" {
		return verdict
	}
	provider, finding, fix := webhook.Provider, lang.Text{}, lang.Text{}
	refused := webhook.Status != 0 && !provider.Delivery.Succeeds(webhook.Status)
	switch {
	case timing.frozen(provider):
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
	case webhook.slow():
		verdict.fault, finding = ReceiverFault, lang.T("The receiver took %s to answer, and the provider waits only %s.", span(webhook.Took), span(provider.Delivery.Deadline))
		fix = lang.T("Store the event, answer at once, and do the work afterwards.")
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

// sayOnce joins pieces of advice, and leaves out each sentence that was said already.
func (e *explainer) sayOnce(texts ...lang.Text) string {
	var said []string
	for _, text := range texts {
		for sentence := range strings.SplitAfterSeq(e.say(text), ". ") {
			if sentence = strings.TrimSpace(sentence); !slices.Contains(said, sentence) {
				said = append(said, sentence)
			}
		}
	}
	return sentences(said...)
}

// outside shortens a value from the capture.
func (e *explainer) outside(value string) string { return redact.Excerpt(e.redactor.Text(value), 120) }

func (e *explainer) hideIn(subject Subject) Subject {
	subject.Event, subject.EventID, subject.PaymentID = e.outside(subject.Event), e.outside(subject.EventID), e.outside(subject.PaymentID)
	return subject
}
