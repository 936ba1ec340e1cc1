package sinkapi

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/sink"
)

type harLog struct {
	Version string     `json:"version"`
	Creator harCreator `json:"creator"`
	Entries []harEntry `json:"entries"`
	Comment string     `json:"comment,omitempty"`
}

type harCreator struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type harEntry struct {
	StartedDateTime time.Time          `json:"startedDateTime"`
	Time            float64            `json:"time"`
	Request         harRequest         `json:"request"`
	Response        harResponse        `json:"response"`
	Cache           struct{}           `json:"cache"`
	Timings         map[string]float64 `json:"timings"`
	Comment         string             `json:"comment,omitempty"`
}

type harMessage struct {
	HTTPVersion string    `json:"httpVersion"`
	Cookies     []harPair `json:"cookies"`
	Headers     []harPair `json:"headers"`
	HeadersSize int       `json:"headersSize"`
	BodySize    int       `json:"bodySize"`
}

type harRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	harMessage
	QueryString []harPair `json:"queryString"`
	PostData    *harBody  `json:"postData,omitempty"`
}

type harResponse struct {
	Status     int    `json:"status"`
	StatusText string `json:"statusText"`
	harMessage
	Content     harContent `json:"content"`
	RedirectURL string     `json:"redirectURL"`
}

type harBody struct {
	MimeType string `json:"mimeType"`
	Text     string `json:"text"`
	Encoding string `json:"encoding,omitempty"`
}

type harContent struct {
	Size int `json:"size"`
	harBody
}

type harPair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func newEntry(request sink.Request) harEntry {
	entry := harEntry{StartedDateTime: request.ReceivedAt.Truncate(time.Millisecond)}
	query, _ := url.ParseQuery(request.Query) // it keeps every pair that it could read
	entry.Request = harRequest{
		Method: request.Method, URL: request.URL, QueryString: pairs(query),
		harMessage: newMessage(request.Proto, request.Headers, request.Body),
	}
	if len(request.Body) > 0 {
		entry.Request.PostData = new(newBody(request.Headers, request.Body))
	}
	var comments []string
	if request.Truncated {
		comments = append(comments, "The request's body is cut short.")
	}
	answer := wire.Response{Status: request.Status}
	if forwarded := request.Forwarded; forwarded != nil {
		entry.Time = forwarded.DurationMs
		if forwarded.Response == nil {
			comments = append(comments, "Forwarding failed: "+forwarded.Error)
		} else if answer = *forwarded.Response; answer.Truncated {
			comments = append(comments, "The response's body is cut short.")
		}
	}
	entry.Response = harResponse{
		Status: answer.Status, StatusText: http.StatusText(answer.Status), RedirectURL: answer.Headers.Get("Location"),
		harMessage: newMessage(request.Proto, answer.Headers, answer.Body),
		Content:    harContent{len(answer.Body), newBody(answer.Headers, answer.Body)},
	}
	entry.Timings = map[string]float64{"send": 0, "wait": entry.Time, "receive": 0}
	entry.Comment = strings.Join(comments, " ")
	return entry
}

func newMessage(proto string, headers wire.Header, body []byte) harMessage {
	return harMessage{HTTPVersion: proto, Cookies: []harPair{}, Headers: pairs(headers), HeadersSize: -1, BodySize: len(body)}
}

// newBody falls back on base64, since a JSON string can hold only UTF-8.
func newBody(headers wire.Header, body []byte) harBody {
	if utf8.Valid(body) {
		return harBody{MimeType: headers.Get("Content-Type"), Text: string(body)}
	}
	return harBody{MimeType: headers.Get("Content-Type"), Text: base64.StdEncoding.EncodeToString(body), Encoding: "base64"}
}

func pairs(values map[string][]string) []harPair {
	list := []harPair{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			list = append(list, harPair{name, value})
		}
	}
	return list
}
