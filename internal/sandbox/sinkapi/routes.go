// Package sinkapi holds the sink's control routes, which the sink command and the sandbox both mount.
package sinkapi

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/sink"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxWait      = 5 * time.Minute
	// maxID is the largest whole number that every JSON reader keeps.
	maxID = 1<<53 - 1
)

// List is the answer of GET /_control/sink.
type List struct {
	sink.Page
	// TimedOut says that the wait ended before enough requests came.
	TimedOut bool `json:"timedOut,omitempty"`
}

type routes struct{ sink *sink.Sink }

// Routes returns the control routes of a sink.
func Routes(s *sink.Sink) []controlapi.Route {
	filters := []controlapi.Param{
		{Name: "method", About: "Only this method"},
		{Name: "path", About: "Only this path, and what is below it"},
		{Name: "signature", About: "Only this verdict", Choices: []string{
			string(sink.Valid), string(sink.Invalid), string(sink.Absent), string(sink.Unverified)}},
		{Name: "eventType", About: "Only this type of event"},
		{Name: "paymentId", About: "Only this payment"},
		{Name: "search", About: "Text in the URL, a header or the body, in any letter case"},
		{Name: "after", About: "Only requests with a higher id", Type: "integer"},
	}
	paging := []controlapi.Param{
		{Name: "wait", About: "How long to wait for count requests to match, such as 5s; at most 5m"},
		{Name: "count", About: "How many requests to wait for; 1 by default", Type: "integer"},
		{Name: "order", About: "Which come first; oldest by default", Choices: []string{"oldest", "newest"}},
		{Name: "limit", About: "The size of a page: 100, or count if that is more; at most 1000", Type: "integer"},
		{Name: "cursor", About: "The nextCursor of the page before", Type: "integer"},
	}
	r := routes{s}
	return []controlapi.Route{
		controlapi.Reply("GET /_control/sink", "List the recorded requests, or wait for them", r.list).WithQuery(filters...).WithQuery(paging...),
		controlapi.Reply("GET /_control/sink/rows", "List the same without headers and bodies", r.rows).WithQuery(filters...).WithQuery(paging...),
		controlapi.Reply("GET /_control/sink/har", "Export the recorded requests as HAR", r.export).WithQuery(filters...).WithQuery(
			controlapi.Param{Name: "cursor", About: "Only requests with a lower id", Type: "integer"}),
		controlapi.Reply("GET /_control/sink/{id}", "Show one recorded request", r.show),
		controlapi.Reply("DELETE /_control/sink", "Forget every recorded request", r.clear),
	}
}

func filter(r *http.Request) (sink.Query, error) {
	values := r.URL.Query()
	after, err := controlapi.Int[int64](r, "after", 0, 0, maxID)
	return sink.Query{
		Method: values.Get("method"), Path: values.Get("path"), Signature: sink.Signature(values.Get("signature")),
		EventType: values.Get("eventType"), PaymentID: values.Get("paymentId"), Search: values.Get("search"),
		After: after, NewestFirst: values.Get("order") == "newest",
	}, err
}

func (s routes) list(r *http.Request) (List, error) {
	query, badFilter := filter(r)
	wait, badWait := controlapi.Duration(r, "wait", maxWait)
	count, badCount := controlapi.Int(r, "count", 1, 0, 1_000_000_000)
	limit, badLimit := controlapi.Int(r, "limit", min(max(defaultLimit, count), maxLimit), 1, maxLimit)
	cursor, badCursor := controlapi.Int[int64](r, "cursor", 0, 1, maxID)
	if err := cmp.Or(badFilter, badWait, badCount, badLimit, badCursor); err != nil {
		return List{}, err
	}
	query.Limit, query.Cursor = limit, cursor
	if wait == 0 {
		return List{Page: s.sink.List(query)}, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	page, err := s.sink.Wait(ctx, count, query)
	return List{Page: page, TimedOut: err != nil}, nil
}

func (s routes) export(r *http.Request) (archive, error) {
	query, badFilter := filter(r)
	cursor, badCursor := controlapi.Int[int64](r, "cursor", 0, 1, maxID)
	if err := cmp.Or(badFilter, badCursor); err != nil {
		return archive{}, err
	}
	query.NewestFirst, query.Cursor = true, cursor
	return newArchive(s.sink.List(query), maxExport), nil
}

func (s routes) show(r *http.Request) (sink.Request, error) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // what is no number names no request
	request, ok := s.sink.Get(id)
	if !ok {
		return request, controlapi.Errorf(http.StatusNotFound,
			"the sink holds no request %q: it never came, or was dropped or cleared; GET /_control/sink lists those held", r.PathValue("id"))
	}
	return request, nil
}

func (s routes) clear(*http.Request) (controlapi.NoContent, error) {
	return controlapi.NoContent{}, s.sink.Clear()
}
