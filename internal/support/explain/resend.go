package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Original returns the body as it was sent, so far as that can be shown, and says what was undone
// to get it. The signature is the proof where options has the key; otherwise only white space
// that a paste gained at its end is taken off.
func (w Webhook) Original(form capture.Form, options Options) ([]byte, lang.Text) {
	if w.Exact {
		return w.Body, lang.Text{}
	}
	if found := newExplainer(form, options).judgeSignature(w); found.signature == Valid {
		return found.body, found.cause
	}
	trimmed := bytes.TrimRight(w.Body, " \t\r\n")
	length, declared := w.DeclaredLength()
	if !declared || length < len(trimmed) || length > len(w.Body) {
		length = len(trimmed)
	}
	if length == len(w.Body) || form != capture.RawHTTP && form != capture.BodyOnly {
		return w.Body, lang.Text{}
	}
	return w.Body[:length], lang.T("The paste gained a final newline.")
}

// Message rebuilds the event from a dump. Its bytes may differ from those that were sent.
func (r Record) Message() (dialect.Message, error) {
	event, err := r.Provider.Event(r.Event)
	if test := r.Provider.TestEvent; err != nil && test != nil && test.Name == r.Event {
		event, err = *test, nil
	}
	if err != nil {
		return dialect.Message{}, err
	}
	if len(r.Payload) == 0 {
		return dialect.Message{}, fmt.Errorf("event %.40q has no payload, as in a list; read the event by its id, and use that", r.ID)
	}
	message := r.Provider.Compose(event, event.Variants[0], dialect.Details{EventID: r.ID, PaymentID: r.PaymentID})
	idPath := r.Provider.Envelope.Fields.PaymentID
	payloadPath, _, _ := strings.Cut(idPath, ".")
	if message.Body, err = dialect.SetJSON(message.Body, payloadPath, pretty.Ugly(r.Payload)); err != nil || field(message.Body, idPath) != "" || r.PaymentID == "" {
		return message, err
	}
	message.Body, err = dialect.SetJSON(message.Body, idPath, fmt.Appendf(nil, "%q", r.PaymentID))
	return message, err
}

// Subject reads the event and its ids.
func (r Record) Subject() Subject {
	var subject Subject
	if message, err := r.Message(); err == nil {
		subject = Webhook{Request: capture.Request{Request: wire.Request{Body: message.Body}}, Provider: r.Provider, known: r.known}.Subject()
	}
	subject.Event, subject.EventID, subject.PaymentID = r.Event, r.ID, cmp.Or(r.PaymentID, subject.PaymentID)
	return subject
}
