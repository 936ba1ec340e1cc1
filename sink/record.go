package sink

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// MaxBody is how much of a body is kept. A longer one is recorded as Truncated, and answered with 413.
const MaxBody = 10 << 20

// ServeHTTP records a request, whatever its method and path, and only then answers it.
func (s *Sink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := arrival(r)
	var answer wire.Response
	var err error
	switch request.Body, err = readBody(w, r); {
	case err == nil:
		answer.Status = http.StatusOK
	case errors.As(err, new(*http.MaxBytesError)):
		answer = refusal(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes (10 MiB); its start was recorded", MaxBody)
	default:
		answer = refusal(http.StatusBadRequest, "the body broke off after %d bytes, which were recorded", len(request.Body))
	}
	request.Truncated, request.Trailers = err != nil, wire.Header(r.Trailer)
	s.readEvent(request)

	if answer, err = s.record(request, answer); err != nil {
		answer = refusal(http.StatusServiceUnavailable, "the request was not recorded: %v", err)
	} else if s.options.OnRequest != nil {
		s.options.OnRequest(*request)
	}
	for name, values := range answer.Headers {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // a caller that hung up needs no answer
}

func (s *Sink) record(request *Request, answer wire.Response) (wire.Response, error) {
	s.serving.RLock()
	defer s.serving.RUnlock()
	if s.open.Err() != nil {
		return answer, errClosed
	}
	if s.forwarder != nil && !request.Truncated {
		request.Forwarded, answer = s.forwarder.forward(s.open, request)
	}
	request.Status = answer.Status
	if s.journal != nil {
		return answer, s.journal.add(request)
	}
	s.store.add(request)
	return answer, nil
}

func refusal(status int, format string, args ...any) wire.Response {
	return wire.Response{
		Status:  status,
		Headers: wire.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}},
		Body:    fmt.Appendf(nil, "paydrill sink: "+format+"\n", args...),
	}
}

func arrival(r *http.Request) *Request {
	headers := make(wire.Header, len(r.Header)+1)
	for name, values := range r.Header {
		headers[name] = values
	}
	// net/http takes these three out of the header.
	if len(r.Trailer) > 0 {
		headers["Trailer"] = []string{strings.Join(slices.Sorted(maps.Keys(r.Trailer)), ", ")}
	}
	if r.Host != "" {
		headers["Host"] = []string{r.Host}
	}
	if len(r.TransferEncoding) > 0 {
		headers["Transfer-Encoding"] = r.TransferEncoding
	}
	target := r.RequestURI
	if !strings.HasPrefix(target, "/") {
		target = "/" + strings.TrimPrefix(r.URL.RequestURI(), "/")
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	request := &Request{
		ReceivedAt: time.Now().UTC(), RemoteAddr: r.RemoteAddr, Proto: r.Proto, Signature: Unverified,
		Request: wire.Request{Method: r.Method, URL: scheme + r.Host + target, Headers: headers},
	}
	request.Path, request.Query, _ = strings.Cut(target, "?")
	return request
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	// A longer Content-Length is believed only as its bytes arrive.
	const believed = 64 << 10
	if r.Body == nil {
		return []byte{}, nil
	}
	if r.ContentLength <= 0 || r.ContentLength > believed {
		return io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
	}
	body := make([]byte, r.ContentLength)
	n, err := io.ReadFull(r.Body, body)
	return body[:n], err
}

// readEvent judges a request as it arrives, since keys rotate and timestamps age.
func (s *Sink) readEvent(request *Request) {
	provider := s.options.Provider
	if provider == nil {
		return
	}
	field := func(path string) string {
		if path == "" {
			return ""
		}
		return gjson.GetBytes(request.Body, path).String()
	}
	fields := provider.Envelope.Fields
	request.EventType, request.EventID, request.PaymentID = field(fields.Type), field(fields.EventID), provider.PaymentIDIn(request.Body)
	if provider.Scheme.Stamped() {
		request.Freshness = freshness(provider.Scheme.Timestamp, request)
	}
	var keys []dialect.Key
	if s.options.Keys != nil {
		keys = s.options.Keys()
	}
	request.Signature = verdict(provider.Scheme, keys, request)
}

func verdict(scheme dialect.Scheme, keys []dialect.Key, request *Request) Signature {
	place := scheme.Signature[0]
	signedBy := func(key dialect.Key) bool {
		named := scheme.KeyID.IsZero() || key.ID == "" || key.ID == scheme.KeyID.First(request.Request)
		return named && scheme.Verify(request.Request, key)
	}
	switch {
	// A header without its prefix holds a wrong signature, which is not the same as none.
	case place.First(request.Request) == "" && request.Headers.Get(place.Header) == "":
		return Absent
	case len(keys) == 0 || request.Truncated:
		return Unverified
	case slices.ContainsFunc(keys, signedBy):
		return Valid
	}
	return Invalid
}

func freshness(timestamp dialect.Timestamp, request *Request) string {
	text := timestamp.Place.First(request.Request)
	signed, err := timestamp.Parse(text)
	switch {
	case text == "":
		return "absent"
	case err != nil:
		return "unknown"
	case timestamp.Fresh(signed, request.ReceivedAt):
		return "fresh"
	}
	return "stale"
}
