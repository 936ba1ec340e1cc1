package explain

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
	"github.com/paydrill/paydrill/internal/support/sift"
)

// File is one thing that a customer sent. Its Name is only for messages, and may be "".
type File struct {
	Name string
	Text io.Reader
}

// opened is a file of which the start, or all, is in memory.
type opened struct {
	name string
	head string
	// rest is nil if head is all of it.
	rest io.Reader
}

// Read reads files as one capture. A documented form is read exactly; any other text is searched,
// and streamed if it is large.
func Read(ctx context.Context, files []File, options Options) (*capture.Capture, error) {
	e := newExplainer(options)
	var all []opened
	for _, file := range files {
		loaded, err := load(file)
		if err != nil {
			return nil, inFile(file.Name, err)
		}
		parts, err := unpackMail(loaded)
		if err != nil {
			return nil, inFile(file.Name, lang.Errorf("it is an email that is damaged or cut short: %w", err))
		}
		if parts == nil {
			parts = []opened{loaded}
		}
		all = append(all, parts...)
	}
	// The provider's list comes first, so that its ids can be looked for in the rest.
	read, failures := make([]*capture.Capture, len(all)), make([]error, len(all))
	var listed []capture.Dump
	for i, file := range all {
		if file.rest == nil {
			if read[i], failures[i] = e.readWhole(ctx, file, nil); failures[i] == nil {
				listed = append(listed, read[i].Dumps...)
			}
		}
	}
	whole := &capture.Capture{}
	for i, file := range all {
		if file.rest != nil {
			read[i], failures[i] = e.readStream(ctx, file, listed)
		} else if listed != nil && (read[i] == nil || read[i].Dumps == nil) {
			read[i], failures[i] = e.readWhole(ctx, file, listed)
		}
		switch {
		case errors.Is(failures[i], capture.ErrNoRequest) && len(all) > 1:
			whole.Skipped = append(whole.Skipped, file.name)
		case failures[i] != nil:
			return nil, inFile(file.name, failures[i])
		default:
			whole.Add(file.name, read[i])
		}
	}
	if whole.Empty() {
		return nil, inFile(all[0].name, failures[0])
	}
	return whole, nil
}

func inFile(name string, err error) error {
	if name == "" {
		return err
	}
	return lang.Errorf("%s: %w", name, err)
}

// load reads all of a paste or an export, and the start of anything larger.
func load(file File) (opened, error) {
	buffered := bufio.NewReader(file.Text)
	var source io.Reader = buffered
	switch magic, _ := buffered.Peek(4); { // a shorter file is neither
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return opened{}, err
		}
		source = unzipped
	case string(magic) == "PK\x03\x04":
		return opened{}, lang.Errorf("it is a zip file or a workbook; unpack it, or save the sheet as CSV")
	}
	source = textfile.Stream(source)
	head := ""
	for _, limit := range []int{capture.MaxPaste, capture.MaxSize} {
		more, err := io.ReadAll(io.LimitReader(source, int64(limit+1-len(head))))
		if err != nil {
			return opened{}, err
		}
		if head += string(more); len(head) <= limit {
			return opened{name: file.Name, head: head}, nil
		}
		if !capture.IsExport(head) {
			return opened{file.Name, head, source}, nil
		}
	}
	return opened{}, lang.Errorf("it is a JSON export larger than the limit of %d MiB", capture.MaxSize>>20)
}

func (e *explainer) sift(ctx context.Context, text io.Reader, name string, listed []capture.Dump) (*capture.Capture, error) {
	options := sift.Options{Providers: e.candidates(), PaymentID: e.PaymentID, Listed: listed}
	if e.Secret != "" || len(e.Keys) > 0 {
		options.Proves = e.proves
	}
	return sift.Read(ctx, text, name, options)
}

func (e *explainer) readStream(ctx context.Context, file opened, listed []capture.Dump) (*capture.Capture, error) {
	found, err := e.sift(ctx, io.MultiReader(strings.NewReader(file.head), file.rest), file.name, listed)
	if err == nil && found.Empty() {
		err = e.nothingIn(found)
	}
	return found, err
}

func (e *explainer) readWhole(ctx context.Context, file opened, listed []capture.Dump) (*capture.Capture, error) {
	if len(file.head) > capture.MaxPaste { // only an export is loaded past that
		return capture.ReadText(file.head)
	}
	if events := e.wholeEvents(file.head); events != nil {
		return &capture.Capture{Form: capture.EventDump, Dumps: events}, nil
	}
	exact, refusal := capture.ReadText(file.head)
	if capture.IsExport(file.head) && (refusal != nil || exact.Form != capture.EventDump) {
		return exact, refusal
	}
	sifted, err := e.sift(ctx, strings.NewReader(file.head), file.name, listed)
	switch {
	case err != nil:
		return nil, err
	case refusal == nil && exact.Form == capture.EventDump:
		exact.Add(file.name, &capture.Capture{Form: exact.Form, Requests: sifted.Requests, Hits: sifted.Hits})
		return exact, nil
	case refusal == nil && exact.Form == capture.BodyOnly && sifted.Empty() && sifted.Unplaced != nil && e.worth(exact) == [3]int{}:
		return nil, e.nothingIn(sifted) // what was taken for a body is a map of headers
	case refusal == nil && !e.readsBetter(sifted, exact) && (e.PaymentID == "" || exact.Form != capture.BodyOnly || len(sifted.Requests) > 0):
		e.markStrays(file.head, exact)
		return exact, nil
	case refusal != nil && len(sifted.Requests) == 0 && !errors.Is(refusal, capture.ErrNoRequest):
		return nil, refusal
	case sifted.Empty():
		return nil, e.nothingIn(sifted)
	}
	return sifted, nil
}

func (e *explainer) nothingIn(found *capture.Capture) error {
	switch {
	case len(found.Unplaced) > 0:
		return lang.Errorf("%w; line %d has something like a signature, but no body of a known provider could be read near it; it may be cut short, or need --provider", capture.ErrNoRequest, found.Unplaced[0].First)
	case e.PaymentID != "":
		return lang.Errorf("%w about the payment %.80q", capture.ErrNoRequest, e.PaymentID)
	}
	return lang.Errorf("%w; looked for %s, and for a provider's event, an access log's POST or an event's id in any other text", capture.ErrNoRequest, capture.Forms())
}

// wholeEvents reads the list of a provider that keeps each event as it was sent.
func (e *explainer) wholeEvents(text string) (dumps []capture.Dump) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") {
		return nil
	}
	if length, _ := capture.MeasureJSON(text); length != len(text) || !gjson.Get(text, "data").IsArray() {
		return nil
	}
	for _, item := range gjson.Get(text, "data").ForEach {
		body := []byte(item.Raw)
		at := slices.IndexFunc(e.candidates(), func(p *recognise.Provider) bool { return p.Knows(body) })
		if at >= 0 {
			fields := e.candidates()[at].Envelope.Fields
			dumps = append(dumps, capture.Dump{ID: recognise.Field(body, fields.EventID), Event: recognise.Field(body, fields.Type), PaymentID: e.candidates()[at].PaymentIDIn(body), Body: body})
		}
	}
	return dumps
}

// readsBetter reports whether searching a text found more than reading it as a documented form.
func (e *explainer) readsBetter(sifted, exact *capture.Capture) bool {
	ours, theirs := e.worth(sifted), e.worth(exact)
	if order := slices.Compare(ours[:], theirs[:]); order != 0 {
		return order > 0
	}
	// In a log, what looks like headers and a body is only a part, and the rest has the times and the answers.
	told := slices.ContainsFunc(sifted.Requests, func(r capture.Request) bool { return r.Status != 0 || !r.Received.IsZero() })
	if ours[2] == 0 {
		return len(sifted.Hits)+len(sifted.Mentions)+len(sifted.Dumps) > 0 && exact.Requests[0].URL == ""
	}
	return exact.Form == capture.Record && told || exact.Requests[0].URL == "" && (exact.Form == capture.BodyOnly && told || len(exact.Requests) > 1 && told)
}

// worth counts a capture's requests that are proved, those that are complete, and those that are webhooks.
func (e *explainer) worth(captured *capture.Capture) (counts [3]int) {
	const mostMended = 20
	for _, request := range captured.Requests {
		provider := recognise.Best(e.candidates(), request.Request)
		if provider == nil || e.PaymentID != "" && !bytes.Contains(request.Body, []byte(e.PaymentID)) {
			continue
		}
		stamped := !provider.Scheme.Stamped() || provider.Scheme.Timestamp.Place.First(request.Request) != ""
		for i, holds := range []bool{
			e.proves(provider, request, len(captured.Requests) <= mostMended),
			provider.Signed(request.Request) && stamped && json.Valid(request.Body), true,
		} {
			if holds {
				counts[i]++
			}
		}
	}
	return counts
}

// markStrays tells each pasted request that has no signature of one elsewhere in the text.
func (e *explainer) markStrays(text string, exact *capture.Capture) {
	unsigned := func(request capture.Request) bool {
		return !slices.ContainsFunc(e.candidates(), func(p *recognise.Provider) bool { return recognise.Present(p.Scheme.Signature[0], request.Request) })
	}
	if !slices.ContainsFunc(exact.Requests, unsigned) {
		return
	}
	line, labelled := sift.Stray(text, e.candidates(), exact.Requests)
	for i, request := range exact.Requests {
		// Below a whole request, a value with no label is the customer's own sum.
		if unsigned(request) && (labelled || request.URL == "") {
			exact.Requests[i].Stray = line
		}
	}
}
