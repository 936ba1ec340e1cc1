package explain

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// ErrPrinted is for a body that must not be sent, as it is not what the provider sent.
var ErrPrinted = lang.Errorf("its body was printed from a parsed object, such as a Python repr, so the original bytes are lost; " +
	"pass the secret that signed it, with which they may be rebuilt, or ask for the raw body")

// Restorer gives back the bodies that were sent.
type Restorer struct{ e *explainer }

// NewRestorer makes one that proves bodies with the keys in options.
func NewRestorer(options Options) Restorer { return Restorer{newExplainer(options)} }

// Original returns the body as it was sent, so far as that can be shown, and says what was undone
// to get it. The signature is the proof where there is a key; otherwise only white space
// that a paste gained at its end is taken off.
func (r Restorer) Original(w Webhook) ([]byte, lang.Text, error) {
	if w.Exact {
		return w.Body, lang.Text{}, nil
	}
	found := r.e.judgeSignature(w)
	switch proved := found.signature == Valid; {
	case printedBody(w) && (!proved || !w.Provider.Scheme.Signed.Uses("body")):
		return nil, lang.Text{}, ErrPrinted
	case proved:
		return found.body, found.cause, nil
	}
	body, undone := w.withoutFinalSpace()
	return body, undone, nil
}

func (w Webhook) withoutFinalSpace() ([]byte, lang.Text) {
	trimmed := bytes.TrimRight(w.Body, " \t\r\n")
	length, declared := w.DeclaredLength()
	if !declared || length < len(trimmed) || length > len(w.Body) {
		length = len(trimmed)
	}
	if length == len(w.Body) || w.Form != capture.RawHTTP && w.Form != capture.BodyOnly {
		return w.Body, lang.Text{}
	}
	return w.Body[:length], lang.T("The paste gained a final newline.")
}

// Message rebuilds the event from a dump. Its bytes may differ from those that were sent.
func (r Record) Message() (dialect.Message, error) {
	if r.Body != nil {
		return dialect.Message{Event: r.known.Read(r.Body).Event.Name, EventID: r.ID, PaymentID: r.PaymentID, SentID: r.PaymentID, Body: r.Body}, nil
	}
	event, err := r.Provider.Event(r.Event)
	if test := r.Provider.TestEvent; err != nil && test != nil && test.Name == r.Event {
		event, err = *test, nil
	}
	if err != nil {
		return dialect.Message{}, err
	}
	if len(r.Payload) == 0 {
		return dialect.Message{}, lang.Errorf("event %.40q has no payload, as in a list; read the event by its id, and use that", r.ID)
	}
	message := r.Provider.Compose(event, event.Variants[0], dialect.Details{EventID: r.ID, PaymentID: r.PaymentID})
	idPath := r.Provider.Envelope.Fields.PaymentID
	payloadPath, _, _ := strings.Cut(idPath, ".")
	if message.Body, err = dialect.SetJSON(message.Body, payloadPath, pretty.Ugly(r.Payload)); err != nil || recognise.Field(message.Body, idPath) != "" || r.PaymentID == "" {
		return message, err
	}
	message.Body, err = dialect.SetJSON(message.Body, idPath, fmt.Appendf(nil, "%q", r.PaymentID))
	return message, err
}
