// Package controlapi is the plumbing under /_control. One table of routes drives both the
// server and its OpenAPI document.
package controlapi

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// Route is one row of the table. Make it with Reply or Accept.
type Route struct {
	method, path, summary string
	status                int
	query                 []Param
	request, response     reflect.Type
	// open routes need no token.
	open   bool
	answer func(*http.Request) (any, error)
}

// Param is a query parameter.
type Param struct {
	Name, About string
	// Type is its JSON Schema type; "" is a string.
	Type string
	// Choices, if there are any, are the only values that are let through.
	Choices []string
}

// NoContent is the result of a route that answers 204.
type NoContent struct{}

// Reply makes a route that takes no body. The pattern is a method and a path, as in
// "GET /_control/events/{id}". An error that is no Problem is answered with 500.
// An Out that is an http.Handler writes its own JSON.
func Reply[Out any](pattern, summary string, answer func(*http.Request) (Out, error)) Route {
	method, path, _ := strings.Cut(pattern, " ")
	route := Route{
		method: method, path: path, summary: summary, status: http.StatusOK, response: reflect.TypeFor[Out](),
		answer: func(r *http.Request) (any, error) { return answer(r) },
	}
	if route.response == reflect.TypeFor[NoContent]() {
		route.status, route.response = http.StatusNoContent, nil
	}
	return route
}

// Accept makes a route whose body is read with Decode.
func Accept[In, Out any](pattern, summary string, answer func(*http.Request, In) (Out, error)) Route {
	return AcceptUpTo(MaxBody, pattern, summary, answer)
}

// AcceptUpTo is Accept for a body of up to limit bytes.
func AcceptUpTo[In, Out any](limit int64, pattern, summary string, answer func(*http.Request, In) (Out, error)) Route {
	route := Reply(pattern, summary, func(r *http.Request) (out Out, err error) {
		var in In
		if err := decode(r, &in, limit); err != nil {
			return out, err
		}
		return answer(r, in)
	})
	route.request = reflect.TypeFor[In]()
	return route
}

// WithStatus sets the status of a success.
func (route Route) WithStatus(status int) Route {
	route.status = status
	return route
}

// WithQuery lists the route's query parameters. Any other is refused.
func (route Route) WithQuery(params ...Param) Route {
	route.query = slices.Concat(route.query, params)
	return route
}

func (route Route) serve(w http.ResponseWriter, r *http.Request) {
	if err := route.checkQuery(r); err != nil {
		WriteProblem(w, r, err)
		return
	}
	out, err := route.answer(r)
	switch streamed, streams := out.(http.Handler); {
	case err != nil:
		WriteProblem(w, r, err)
	case streams:
		setHeaders(w, "application/json")
		streamed.ServeHTTP(w, r)
	case route.response == nil:
		w.WriteHeader(route.status)
	default:
		write(w, r, route.status, "application/json", out)
	}
}

func write(w http.ResponseWriter, r *http.Request, status int, contentType string, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		WriteProblem(w, r, err)
		return
	}
	setHeaders(w, contentType)
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a caller that hung up needs no answer
}

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

// checkQuery refuses a misspelt filter, which would otherwise match everything in silence.
func (route Route) checkQuery(r *http.Request) error {
	query, err := parseQuery(r)
	if err != nil {
		return err
	}
	names := make([]string, len(route.query))
	for i, param := range route.query {
		names[i] = param.Name
		if value := query.Get(param.Name); value != "" && param.Choices != nil && !slices.Contains(param.Choices, value) {
			return Invalid(suggest.Unknown(lang.Raw(param.Name), value, param.Choices))
		}
	}
	for name := range query {
		if len(names) == 0 {
			return Errorf(http.StatusBadRequest, "%s %s takes no query parameter, but got %q", route.method, route.path, name)
		}
		if !slices.Contains(names, name) {
			return Invalid(suggest.Unknown(lang.T("query parameter"), name, names))
		}
	}
	return nil
}
