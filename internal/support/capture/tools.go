package capture

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// object is one item of an export.
type object = map[string]gjson.Result

func recogniseTool(item object) (Form, func(object) (Request, error)) {
	hasHeaders := item["headers"].IsObject() || item["multiValueHeaders"].IsObject()
	switch request := item["request"]; {
	case request.Get("headers").IsArray():
		return HAR, readHAREntry
	case request.Get("raw").Exists():
		return Ngrok, readNgrok
	case request.Get("bodyBase64").Exists(), hasHeaders && item["bodyBase64"].Exists():
		return Paydrill, readOurs
	case hasHeaders && item["content"].Exists():
		return WebhookSite, readWebhookSite
	case hasHeaders && (item["requestContext"].Exists() || item["httpMethod"].Exists() || item["isBase64Encoded"].Exists() || item["rawPath"].Exists()):
		return Lambda, readLambda
	case hasHeaders && item["body"].Exists():
		return Record, readLambda
	}
	return "", nil
}

func readHAREntry(entry object) (Request, error) {
	sent := entry["request"]
	posted := sent.Get("postData")
	if !posted.Exists() {
		return Request{}, nil
	}
	request := Request{
		Request:  wire.Request{Method: sent.Get("method").Str, URL: sent.Get("url").Str, Headers: wire.Header{}},
		Received: moment(entry["startedDateTime"]),
		Status:   int(entry["response"].Get("status").Int()),
	}
	for _, header := range sent.Get("headers").ForEach {
		addHeader(request.Headers, header.Get("name").Str, header.Get("value").String())
	}
	err := request.setBody(posted.Get("text"), strings.EqualFold(cmp.Or(posted.Get("encoding").Str, posted.Get("_encoding").Str), "base64"))
	return request, err
}

func readNgrok(item object) (Request, error) {
	sent := item["request"].Map()
	request := Request{
		Request:  wire.Request{Method: sent["method"].Str, URL: sent["uri"].Str, Headers: headersOf(sent["headers"])},
		Received: moment(item["start"]),
		Status:   int(item["response"].Get("status_code").Int()),
	}
	if err := request.setBody(sent["raw"], true); err != nil {
		return request, err
	}
	raw := string(request.Body)
	if first, _, _ := strings.Cut(raw, "\n"); requestLine.MatchString(first) {
		whole, _ := readMessage(raw, true)
		request.Body = whole.Body
		for name, values := range whole.Headers {
			if len(request.Headers) <= maxHeaders && request.Headers.Values(name) == nil {
				request.Headers[name] = values
			}
		}
	}
	return request, nil
}

func readWebhookSite(item object) (Request, error) {
	request := Request{
		Request:  wire.Request{Method: item["method"].Str, URL: withQuery(item["url"].Str, item["query"]), Headers: headersOf(item["headers"])},
		Received: moment(item["created_at"]),
	}
	err := request.setBody(item["content"], false)
	return request, err
}

func readLambda(event object) (Request, error) {
	context := event["requestContext"].Map()
	target := cmp.Or(event["rawPath"].Str, event["path"].Str)
	if query := event["rawQueryString"].Str; query != "" {
		target += "?" + query
	}
	target = withQuery(withQuery(target, event["multiValueQueryStringParameters"]), event["queryStringParameters"])
	headers := headersOf(event["multiValueHeaders"])
	if len(headers) == 0 {
		headers = headersOf(event["headers"])
	}
	request := Request{
		Request:  wire.Request{Method: cmp.Or(event["httpMethod"].Str, context["http"].Get("method").Str), URL: target, Headers: headers},
		Received: cmp.Or(moment(context["timeEpoch"]), moment(context["requestTimeEpoch"])),
	}
	encoded := event["isBase64Encoded"].Bool()
	if !event["isBase64Encoded"].Exists() {
		// JSON is never valid base64, so a body that decodes to JSON was encoded.
		decoded, _ := base64.StdEncoding.DecodeString(event["body"].Str)
		encoded = jsonStart.Match(decoded)
	}
	err := request.setBody(event["body"], encoded)
	return request, err
}

// readOurs reads a request from the sink, or a wire.Exchange from the sandbox.
func readOurs(item object) (Request, error) {
	sent := item
	if item["request"].IsObject() {
		sent = item["request"].Map()
	}
	answer := item
	if item["forwarded"].IsObject() {
		answer = item["forwarded"].Map()
	}
	request := Request{
		Request:  wire.Request{Method: sent["method"].Str, URL: cmp.Or(sent["url"].Str, sent["path"].Str), Headers: headersOf(sent["headers"])},
		Received: cmp.Or(moment(item["startedAt"]), moment(item["receivedAt"])),
		Status:   int(cmp.Or(answer["response"].Get("status").Int(), answer["status"].Int())),
		Failure:  wire.Failure(answer["failure"].Str),
	}
	if query := sent["query"].Str; query != "" && !strings.Contains(request.URL, "?") {
		request.URL += "?" + query
	}
	err := request.setBody(sent["bodyBase64"], true)
	return request, err
}

// setBody takes text, base64 that may be cut short, or JSON that a logger has already parsed.
func (r *Request) setBody(body gjson.Result, encoded bool) error {
	switch {
	case body.Type == gjson.JSON:
		r.Body, r.Copy = []byte(body.Raw), Parsed
	case !encoded:
		r.Body = []byte(body.Str)
	default:
		text := strings.TrimRight(body.Str, "=.… \r\n")
		if len(text)%4 == 1 && !strings.Contains(text, "\n") {
			text = text[:len(text)-1]
		}
		decoded, err := base64.RawStdEncoding.DecodeString(text)
		if err != nil {
			return lang.Errorf("a request's body is marked as base64, but is not: %w", err)
		}
		r.Body, r.Exact = decoded, true
	}
	return nil
}

// headersOf takes each value as a string or as a list of them.
func headersOf(listed gjson.Result) wire.Header {
	headers := wire.Header{}
	listed.ForEach(func(name, values gjson.Result) bool {
		for _, value := range values.Array() {
			addHeader(headers, name.Str, value.String())
		}
		return true
	})
	return headers
}

// withQuery matters because a signature may cover the query.
func withQuery(target string, parameters gjson.Result) string {
	query := url.Values(headersOf(parameters))
	if len(query) == 0 || strings.Contains(target, "?") {
		return target
	}
	return target + "?" + query.Encode()
}

// moment is zero for a time that cannot be read, which leaves freshness unknown.
func moment(value gjson.Result) Moment {
	if value.Type == gjson.Null {
		return Moment{}
	}
	read, err := ParseMoment(value.String())
	if err != nil {
		read.Unreadable = value.String()
	}
	return read
}
