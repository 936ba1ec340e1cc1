package capture

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
)

// Each allows for indentation, and for the marks of a quoted email or of curl -v.
var (
	requestLine = regexp.MustCompile("^[ \t>`]*(POST|PUT|PATCH|GET|HEAD|DELETE|OPTIONS) +((?:/|https?://)\\S*)(?: +HTTP/[\\d.]+)?\\s*$")
	statusLine  = regexp.MustCompile(`^[ \t<>]*HTTP/[\d.]+ +(\d{3})\b`)
	headerLine  = regexp.MustCompile("^[ \t>`]*([A-Za-z][\\w.-]*)[ \t]*:(.*)")
	// bodyStart also takes the quotes that chat programs curl, and those that logs escape.
	bodyStart = regexp.MustCompile("^((?i:[ \t>`]*(?:body|cuerpo|payload)?:?[ \t]*))(?:\\{|\\[\\s*(?:\\{|$))")
	chunkLine = regexp.MustCompile(`^([0-9a-fA-F]{1,7})(?:;.*)?\r?\n`)
)

// readRaw reads HTTP messages, or only headers and a body, out of whatever surrounds them.
func readRaw(text string) *Capture {
	found := &Capture{}
	answerable := false
	for _, message := range splitMessages(text) {
		if status := statusLine.FindStringSubmatch(message); status != nil {
			if answerable {
				found.Requests[len(found.Requests)-1].Status, _ = strconv.Atoi(status[1])
			}
			continue
		}
		answerable = false
		for message != "" {
			var request Request
			request, message = readMessage(message, false)
			switch {
			case len(request.Body) == 0:
				continue
			case len(request.Headers) > 0 && found.Form == BodyOnly:
				found = &Capture{} // that was JSON in the chat above
				fallthrough
			case len(request.Headers) > 0:
				found.add(RawHTTP, request)
			case found.Form != RawHTTP:
				found.add(BodyOnly, request)
			}
			answerable = true
		}
	}
	return found
}

// splitMessages cuts text before each request line and status line.
func splitMessages(text string) []string {
	var messages []string
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		if requestLine.MatchString(line) || statusLine.MatchString(line) {
			messages, start = append(messages, text[start:offset]), offset
		}
		offset += len(line)
	}
	return append(messages, text[start:])
}

// readMessage reads one request, and returns the text after it. In an exact message the body
// is all that follows the first blank line.
func readMessage(text string, exact bool) (Request, string) {
	request := Request{Request: wire.Request{Headers: wire.Header{}}}
	line, rest, _ := strings.Cut(text, "\n")
	if parts := requestLine.FindStringSubmatch(line); parts != nil {
		request.Method, request.URL, text = parts[1], parts[2], rest
	}
	inHeaders := request.Method != ""
	for text != "" && len(request.Headers) <= maxHeaders {
		line, rest, _ = strings.Cut(text, "\n")
		if lead := bodyStart.FindStringSubmatch(line); lead != nil {
			request.Body, rest = pastedBody(text[len(lead[1]):], request.Headers)
			return request, rest
		}
		text = rest
		if parts := headerLine.FindStringSubmatch(line); parts != nil && (inHeaders || likelyHeader(parts[1])) {
			addHeader(request.Headers, parts[1], strings.Trim(parts[2], " \t\r\u00a0`"))
			inHeaders = true
			continue
		}
		ended := inHeaders && strings.Trim(line, " \t\r>") == ""
		inHeaders = false
		if !ended {
			continue
		}
		if body, after, ok := framedBody(rest, request.Headers, exact); ok {
			request.Body = body
			return request, after
		}
	}
	return request, ""
}

// likelyHeader tells a header from a line of chat, such as "Ana: here it is".
func likelyHeader(name string) bool {
	return strings.ContainsAny(name, "-_") ||
		slices.Contains([]string{"host", "accept", "authorization", "connection", "cookie", "signature"}, strings.ToLower(name))
}

// framedBody reads a body whose end the headers give.
func framedBody(text string, headers wire.Header, exact bool) (body []byte, rest string, ok bool) {
	if strings.Contains(strings.ToLower(headers.Get("Transfer-Encoding")), "chunked") && chunkLine.MatchString(text) {
		body, rest = unchunk(text)
		return body, rest, true
	}
	length, declared := declaredLength(headers)
	if exact || declared && length == len(text) {
		return []byte(text), "", true
	}
	return nil, "", false
}

// unchunk is not httputil's reader, because a paste has often lost its carriage returns.
func unchunk(text string) (body []byte, rest string) {
	for {
		line := chunkLine.FindStringSubmatch(text)
		if line == nil {
			return body, text
		}
		size, _ := strconv.ParseInt(line[1], 16, 32)
		text = text[len(line[0]):]
		if size == 0 {
			return body, text
		}
		chunk := text[:min(int(size), len(text))]
		body = append(body, chunk...)
		text = strings.TrimPrefix(strings.TrimPrefix(text[len(chunk):], "\r"), "\n")
	}
}

// pastedBody reads JSON up to its closing bracket. White space between that and the end of the
// paste stays, since only the signature can tell whether it was sent.
func pastedBody(text string, headers wire.Header) (body []byte, rest string) {
	end, _ := MeasureJSON(text)
	if end == 0 {
		for _, mark := range []string{"\n```", "\n~~~", "\n\n", "\n\r\n"} {
			if before, _, found := strings.Cut(text, mark); found {
				text = strings.TrimSuffix(before, "\r")
			}
		}
		return []byte(text), ""
	}
	if strings.TrimSpace(text[end:]) == "" {
		return []byte(text), ""
	}
	if length, declared := declaredLength(headers); declared && length > end && length <= len(text) && strings.TrimSpace(text[end:length]) == "" {
		end = length
	}
	return []byte(text[:end]), text[end:]
}
