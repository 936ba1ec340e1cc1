package dialect

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Envelope says how a variant's sample body becomes a request.
type Envelope struct {
	// Headers and Query may use {event}, {eventId}, {paymentId}, {attempt}, {retries} (one less)
	// and {requestId} (a UUID for each attempt).
	Headers map[string]Template
	Query   map[string]Template
	Fields  Fields

	NewEventID   func() string
	NewPaymentID func() string
	// NumericPaymentIDs says that a payment's id must be a number.
	NumericPaymentIDs bool
	// Finish writes what else a body says of its payment, such as a net amount, where it has no holes for that.
	Finish func(body []byte, payment books.Payment) []byte
}

// Fields gives the gjson path of each value that changes per event. A path that is empty,
// or that a variant's body lacks, is left alone.
type Fields struct {
	Type      string
	EventID   string
	PaymentID string
	Attempt   string
	Amount    string
	// Object is where an event holds the Object that it is about.
	Object string
	// Shares keep their proportion to Amount, as a fee or a refunded amount does.
	Shares []string
	// Text is free text that a payer wrote.
	Text string
	// TextIsReference says that an order's own reference travels in Text.
	TextIsReference bool
	Times           map[string]TimeFormat
	// Personal lists what must stay out of a reply to a customer, besides Text.
	Personal []string
}

// Request addresses one attempt at a message, counted from 1. It is not signed yet.
func (p *Provider) Request(target string, message Message, attempt int) wire.Request {
	number := strconv.Itoa(attempt)
	value := func(name, _ string) string {
		switch name {
		case "event":
			event, _ := p.Event(message.Event) // one that is unknown goes under its own name
			return cmp.Or(event.Type, message.Event)
		case "eventId":
			return message.EventID
		case "paymentId":
			return message.SentID
		case "attempt":
			return number
		case "retries":
			return strconv.Itoa(attempt - 1)
		case "requestId":
			return uuid.NewSHA1(uuid.NameSpaceURL, []byte(message.EventID+" "+number)).String()
		}
		return ""
	}
	request := wire.Request{
		Method: http.MethodPost, URL: target, Body: message.Body,
		Headers: wire.Header{"Content-Type": {"application/json"}},
	}
	if attempt > 1 {
		request.Body = Fill(message.Body, p.Envelope.Fields.Attempt, number)
	}
	for name, template := range p.Envelope.Headers {
		request.Headers.Set(name, template.Expand(value))
	}
	if len(p.Envelope.Query) > 0 {
		query := url.Values{}
		for name, template := range p.Envelope.Query {
			query.Set(name, template.Expand(value))
		}
		target, _, _ = strings.Cut(target, "#") // a query after a fragment would not be sent
		separator := "?"
		if strings.Contains(target, "?") {
			separator = "&"
		}
		request.URL = target + separator + query.Encode()
	}
	return request
}

// Fill returns body with a new value at path, if it has one there. A number stays a number
// as long as the new value is one.
func Fill(body []byte, path, value string) []byte {
	if path == "" {
		return body
	}
	old := gjson.GetBytes(body, path)
	if !old.Exists() {
		return body
	}
	filled, err := setLike(body, path, value, old.Type == gjson.Number)
	if err != nil {
		return body
	}
	return filled
}

// Apply sets the path to the value as a person typed it. Where the body holds a string the value stays
// one, unless it is null or quoted; elsewhere valid JSON is taken as JSON.
func (e Edit) Apply(body []byte) ([]byte, error) {
	path, typed := e.Path, e.Typed
	keepString := gjson.GetBytes(body, path).Type == gjson.String && typed != "null" && !strings.HasPrefix(typed, `"`)
	if keepString || !json.Valid([]byte(typed)) {
		quoted, _ := json.Marshal(typed)
		typed = string(quoted)
	}
	return SetJSON(body, path, []byte(typed))
}

// maxIndex keeps a path such as items.999999999 from padding an array with nulls.
const maxIndex = 1000

// SetJSON sets path to a JSON value.
func SetJSON(body []byte, path string, value []byte) ([]byte, error) {
	for step := range strings.SplitSeq(path, ".") {
		if index, err := strconv.ParseUint(step, 10, 64); err == nil && index > maxIndex {
			return nil, lang.Errorf("cannot set %q: an index is at most %d", path, maxIndex)
		}
	}
	edited, err := sjson.SetRawBytes(body, path, value)
	if err != nil {
		return nil, lang.Errorf("cannot set %q: %w", path, err)
	}
	if !gjson.GetBytes(edited, path).Exists() && !strings.HasSuffix(path, ".-1") {
		return nil, lang.Errorf("cannot set %q: write a path as names joined by dots, such as payload.amount", path)
	}
	return edited, nil
}

func setLike(body []byte, path, value string, number bool) ([]byte, error) {
	if number && isNumber(value) {
		return sjson.SetRawBytes(body, path, []byte(value))
	}
	return sjson.SetBytes(body, path, value)
}

func isNumber(text string) bool {
	return json.Valid([]byte(text)) && gjson.Parse(text).Type == gjson.Number
}
