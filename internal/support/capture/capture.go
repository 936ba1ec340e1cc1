// Package capture reads requests as people paste them and as tools export them. It never runs
// a command, opens a file or contacts a host that a capture names.
package capture

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// The limits of a capture.
const (
	MaxSize = 128 << 20
	// MaxPaste is for the forms that are not JSON.
	MaxPaste   = 16 << 20
	maxCommand = 256 << 10
	maxDepth   = 200
	maxHeaders = 500
)

// Form is the way in which a request was written down.
type Form string

// The forms.
const (
	RawHTTP     Form = "raw-http"
	BodyOnly    Form = "body"
	Curl        Form = "curl"
	CurlCmd     Form = "curl-cmd"
	HAR         Form = "har"
	Ngrok       Form = "ngrok"
	WebhookSite Form = "webhook-site"
	Lambda      Form = "lambda"
	Paydrill    Form = "paydrill" // what the sink or the sandbox recorded
	EventDump   Form = "event-dump"
	Record      Form = "json-record" // any other JSON with headers and a body
	Text        Form = "text"        // a log, a chat or a table, in which webhooks were searched for
	AccessLog   Form = "access-log"
	Several     Form = "several" // files of different forms
)

// Forms says what Read looks for, for an error or a help text.
func Forms() lang.Text {
	return lang.T("raw HTTP, headers and a body, a curl command, a HAR file, an ngrok or webhook.site export, " +
		"an AWS Lambda event, a provider's event with its deliveries, or what paydrill's sink or sandbox recorded")
}

// Capture is what one file or paste holds.
type Capture struct {
	Form Form
	// Requests holds those that have a body, in the capture's order.
	Requests []Request
	Dumps    []Dump
	Hits     []Hit
	Mentions []Mention
	// Unplaced lists where there is something like a signature that belongs to no request.
	Unplaced []Place
	// Files names those that were read together, and Skipped those among them that held nothing.
	Files, Skipped []string
}

// Add takes in what a file holds.
func (c *Capture) Add(file string, other *Capture) {
	if c.Form = cmp.Or(c.Form, other.Form); c.Form != other.Form {
		c.Form = Several
	}
	for i := range other.Requests {
		other.Requests[i].Place.File = file
	}
	c.Requests, c.Dumps, c.Hits = grown(c.Requests, other.Requests), grown(c.Dumps, other.Dumps), grown(c.Hits, other.Hits)
	c.Mentions, c.Unplaced, c.Files = grown(c.Mentions, other.Mentions), grown(c.Unplaced, other.Unplaced), append(c.Files, file)
}

// grown is append, without copying a large first file.
func grown[T any](have, more []T) []T {
	if have == nil {
		return more
	}
	return append(have, more...)
}

// Empty reports whether nothing at all was found.
func (c *Capture) Empty() bool { return len(c.Requests)+len(c.Dumps)+len(c.Hits)+len(c.Mentions) == 0 }

// Copy is how far a body is from the bytes that were sent.
type Copy uint8

// The kinds of Copy, the best first.
const (
	Verbatim Copy = iota
	Parsed        // JSON that a program wrote from what it had parsed
	Printed       // a language's own way to show an object, turned into JSON
	Broken        // not JSON: cut short or damaged
)

// Request is a captured request. Its body is as the capture has it, damage included.
type Request struct {
	wire.Request
	// Received is zero where the form does not record it.
	Received Moment
	// Status is the receiver's answer, or 0 where none was recorded.
	Status int
	// Failure says why there was no answer, where that was recorded.
	Failure wire.Failure
	// Exact says that the form keeps bytes, so that copying it cannot have changed the body.
	Exact bool
	// Unexpanded is a shell variable or substitution that was kept as text.
	Unexpanded string
	Form       Form
	Copy       Copy
	// Took is how long the receiver worked, where that was recorded.
	Took time.Duration
	// Place is where the body is. Only its file is known for a documented form.
	Place Place
	// Pieces is set for a request that was pieced together from text.
	Pieces *Pieces
	// Stray is the line of something like a signature that is not among its headers, or 0.
	Stray int
}

// DeclaredLength returns the request's Content-Length, if it has one.
func (r Request) DeclaredLength() (int, bool) { return declaredLength(r.Headers) }

func declaredLength(headers wire.Header) (int, bool) {
	length, err := strconv.Atoi(strings.TrimSpace(headers.Get("Content-Length")))
	return length, err == nil && length >= 0
}

// Of makes a capture of a request that is already in hand.
func Of(request wire.Request, received time.Time) *Capture {
	return &Capture{Form: Paydrill, Requests: []Request{{Request: request, Form: Paydrill, Received: Moment{Time: received}, Exact: true}}}
}

// Read recognises the form of a capture, and reads it. The data is what textfile.Text returns.
func Read(data []byte) (*Capture, error) { return ReadText(string(data)) }

// ErrNoRequest is in the error for a text that is none of the forms.
var ErrNoRequest = lang.Errorf("it holds no request with a body")

// ReadText is Read for text that is a string already.
func ReadText(text string) (*Capture, error) {
	if len(text) > MaxSize {
		return nil, lang.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.TrimSpace(text) == "" {
		return nil, lang.Errorf("it is empty; paste %s", Forms())
	}
	found, err := readAnyForm(text)
	if err != nil {
		return nil, err
	}
	if len(found.Requests)+len(found.Dumps) == 0 {
		return nil, lang.Errorf("%w; looked for %s", ErrNoRequest, Forms())
	}
	for _, request := range found.Requests {
		if len(request.Headers) > maxHeaders {
			return nil, lang.Errorf("a request has %d headers; the limit is %d", len(request.Headers), maxHeaders)
		}
	}
	return found, nil
}

func readAnyForm(text string) (*Capture, error) {
	if exported, err := readExport(text); err != nil || exported.Form != "" {
		return exported, err
	}
	if len(text) > MaxPaste {
		return nil, lang.Errorf("it is not a JSON export, and pasted text is limited to %d MiB", MaxPaste>>20)
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	commands, err := readCurl(text)
	if err == nil && len(commands.Requests) > 0 {
		return commands, nil
	}
	// The word curl may only have been part of the chat around a raw request.
	raw := readRaw(text)
	if err != nil && raw.Form != RawHTTP {
		return nil, err
	}
	return raw, nil
}

func (c *Capture) add(form Form, request Request) {
	c.Form, request.Form = form, form
	if len(request.Body) == 0 {
		return
	}
	if request.Method = strings.ToUpper(request.Method); request.Method == "" {
		request.Method = "POST"
	}
	c.Requests = append(c.Requests, request)
}

// addHeader leaves out HTTP/2's pseudo-headers, such as :method.
func addHeader(headers wire.Header, name, value string) {
	if name != "" && name[0] != ':' {
		headers[name] = append(headers[name], value)
	}
}
