package dialect

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
)

// Template is text with {name} and {name:argument} holes.
type Template string

// Expand fills each hole with what value returns for it.
func (t Template) Expand(value func(name, argument string) string) string {
	var out strings.Builder
	rest := string(t)
	for {
		before, after, opened := strings.Cut(rest, "{")
		hole, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			if out.Len() == 0 {
				return rest
			}
			out.WriteString(rest)
			return out.String()
		}
		name, argument, _ := strings.Cut(hole, ":")
		out.WriteString(before)
		out.WriteString(value(name, argument))
		rest = after
	}
}

// Uses reports whether t has a hole, written as "name" or "name:argument" in any letter case.
func (t Template) Uses(hole string) bool {
	return strings.Contains(strings.ToLower(string(t)), "{"+strings.ToLower(hole)+"}")
}

// From expands t with the parts of a request: {body}, {header:NAME}, {query:NAME}, {field:PATH},
// and {fields:LIST@ROOT}, the values under ROOT whose paths the body lists at LIST.
func (t Template) From(request wire.Request) string {
	return t.Expand(func(name, argument string) string { return requestPart(request, name, argument) })
}

func requestPart(request wire.Request, name, argument string) string {
	switch name {
	case "body":
		return string(request.Body)
	case "header":
		return request.Headers.Get(argument)
	case "query":
		_, raw, _ := strings.Cut(request.URL, "?")
		query, _ := url.ParseQuery(raw) // it keeps every pair that it could read
		return query.Get(argument)
	case "field":
		return gjson.GetBytes(request.Body, argument).String()
	case "fields":
		return listedFields(request.Body, argument)
	}
	return ""
}

// maxListedFields bounds the work that a body's own list of paths can ask for.
const maxListedFields = 64

func listedFields(body []byte, argument string) string {
	list, root, rooted := strings.Cut(argument, "@")
	scope := gjson.ParseBytes(body)
	if rooted {
		scope = scope.Get(root)
	}
	paths := gjson.GetBytes(body, list).Array()
	var values strings.Builder
	for _, path := range paths[:min(len(paths), maxListedFields)] {
		value := scope
		for step := range strings.SplitSeq(path.String(), ".") {
			value = value.Get(gjson.Escape(step))
		}
		values.WriteString(value.String())
	}
	return values.String()
}
