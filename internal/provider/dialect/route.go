package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Route is one route of a provider's API. It has one of Books, Answer and Tool. A run serves only those with Books.
type Route struct {
	// Pattern is a method and a path, as in "GET /v1/events/{id}".
	Pattern string
	Access  Access
	Books   func(Store, Call) (Reply, error)
	Answer  func(Account, Call) (Reply, error)
	Tool    Tool
}

// Access is the API key that a route asks for.
type Access int

// The kinds of Access.
const (
	AnyKey  Access = iota
	NoKey          // anyone may call it
	LiveKey        // on a live account, only a live key will do
	Payer          // a page for a browser, which needs no key and is not a call by the app
)

// Tool is a receiver that a provider offers for testing.
type Tool int

// The tools.
const (
	SinkTool    Tool = iota + 1 // records what it is sent
	FailingTool                 // always answers 500
)

// Call is a request to a Route. Its body has been read already.
type Call struct {
	*http.Request
	Body     []byte
	Provider *Provider
}

// Decode reads a body that is a JSON object. Fields that it does not know are ignored.
func (c Call) Decode(into any) error {
	err := json.Unmarshal(c.Body, into)
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case mismatched && mismatch.Field != "":
		return Invalid("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	case mismatched:
		return Invalid("the body must be a JSON object, but it is a JSON %s", mismatch.Value)
	}
	return Refuse(http.StatusBadRequest, "invalid_json", "the body is not JSON: %v", err)
}

// Reply is a Route's answer.
type Reply struct {
	Status int
	Body   []byte
	// Header may name another Content-Type than JSON.
	Header http.Header
}

// JSON makes a Reply of a value.
func JSON(status int, value any) (Reply, error) {
	body, err := json.Marshal(value)
	return Reply{Status: status, Body: body}, err
}

// Refusal is an error that is the caller's doing. Each API words it in its own style.
type Refusal struct {
	Status  int
	Code    string
	Message string
	// Param names the parameter that is at fault, if one is.
	Param string
	// Hole names what the real provider would have answered, and paydrill cannot.
	Hole string

	text lang.Text
}

func (r *Refusal) Error() string { return r.Message }

// Text says it in any language, unless its Message was written by hand.
func (r *Refusal) Text() lang.Text {
	if r.text.String() == r.Message {
		return r.text
	}
	return lang.Raw(r.Message)
}

// Refuse makes a Refusal.
func Refuse(status int, code, format string, args ...any) error {
	text := lang.T(format, args...)
	return &Refusal{Status: status, Code: code, Message: text.String(), text: text}
}

// Invalid makes the Refusal of a request that is wrong in itself.
func Invalid(format string, args ...any) error {
	return Refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

// BadParam makes the Refusal of one parameter.
func BadParam(param, code, format string, args ...any) error {
	return &Refusal{Status: http.StatusBadRequest, Code: code, Param: param, Message: fmt.Sprintf(format, args...)}
}

// Unmodelled makes the Refusal of a call that the real provider may well take.
func Unmodelled(format string, args ...any) error {
	hole := fmt.Sprintf(format, args...)
	return &Refusal{Status: http.StatusBadRequest, Code: "not_in_paydrill", Hole: hole, Message: "paydrill does not imitate " + hole}
}

// Account is the sandbox as one Call sees it. The payments and events that a call makes are
// stored before its reply is sent, and delivered after.
type Account interface {
	Webhook() Webhook
	// SetWebhook sets the one URL. "" stops the pushing.
	SetWebhook(url string) error
	RotateSecret() (string, error)
	// DeliverTest sends the test event once, now, and does not keep it.
	DeliverTest() (wire.Exchange, error)
	// QueueTest makes the test event an event like any other.
	QueueTest() (Message, error)

	Events(EventQuery) (events []StoredEvent, nextCursor string, err error)
	Event(id string) (StoredEvent, error)
	Retry(id string) error
	RetryDead() (int, error)

	// SinkRequests returns what the sink received, newest first, as a value for JSON.
	SinkRequests() any
}

// Webhook is where events go. NextURL, if set, takes over at NextAt.
type Webhook struct {
	URL     string    `json:"url,omitempty"`
	NextURL string    `json:"nextUrl,omitempty"`
	NextAt  time.Time `json:"nextAt,omitzero"`
}

// At returns the Webhook as it stands at a moment of schedule time.
func (w Webhook) At(now time.Time) Webhook {
	if w.NextURL != "" && !now.Before(w.NextAt) {
		return Webhook{URL: w.NextURL}
	}
	return w
}

// Step is one event in a payment's life. After counts from the step before.
type Step struct {
	Event   string
	Variant string
	After   time.Duration
}
