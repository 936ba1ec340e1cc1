package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

const (
	defaultLimit = 50
	maxLimit     = 100
)

// Event returns an event with each attempt's exact request and response.
func (s *Sandbox) Event(ctx context.Context, id string) (control.Event, error) {
	stored, err := s.outbox.Event(ctx, id)
	if err != nil {
		return control.Event{}, err
	}
	return fullEvent(stored), nil
}

// Events returns a page of events, newest first.
func (s *Sandbox) Events(ctx context.Context, query control.Query) (control.Page, error) {
	stored, err := s.list(ctx, outbox.Query{
		EventQuery: dialect.EventQuery{Status: dialect.Status(query.Status), Type: query.Type, Cursor: query.Cursor, Limit: query.Limit},
		PaymentID:  query.PaymentID, Search: query.Search, WithAttempts: !query.Brief,
	})
	page := control.Page{Events: []control.Event{}, NextCursor: stored.NextCursor}
	show := fullEvent
	if query.Brief {
		show = briefEvent
	}
	for _, event := range stored.Events {
		page.Events = append(page.Events, show(event))
	}
	return page, err
}

// list refuses a filter that could match nothing, since an empty page would mislead.
func (s *Sandbox) list(ctx context.Context, query outbox.Query) (outbox.Page, error) {
	query.Limit = cmp.Or(query.Limit, defaultLimit)
	switch {
	case query.Limit < 1 || query.Limit > maxLimit:
		return outbox.Page{}, dialect.Invalid("limit is %d; it must be from 1 to %d", query.Limit, maxLimit)
	case query.Status != "" && !slices.Contains(dialect.Statuses(), string(query.Status)):
		return outbox.Page{}, invalid(suggest.Unknown(lang.T("status"), string(query.Status), dialect.Statuses()))
	case len(query.Search) > maxID:
		return outbox.Page{}, dialect.Invalid("the search has %d bytes; the limit is %d", len(query.Search), maxID)
	}
	if test := s.provider.TestEvent; query.Type != "" && (test == nil || test.Name != query.Type) {
		event, err := s.provider.Event(query.Type)
		if err != nil {
			return outbox.Page{}, invalid(err)
		}
		if names := s.namesOf(event.Outcome); len(names) > 1 && !strings.EqualFold(event.Name, strings.TrimSpace(query.Type)) {
			return outbox.Page{}, dialect.Invalid("the type %q could be any of: %s; name one", query.Type, strings.Join(names, ", "))
		}
		query.Type = event.Name
	}
	for _, id := range []*string{&query.PaymentID, &query.Search} {
		if *id != "" {
			var err error
			if *id, err = s.outbox.PaymentID(ctx, *id); err != nil {
				return outbox.Page{}, err
			}
		}
	}
	return s.outbox.List(ctx, query)
}

func (s *Sandbox) namesOf(outcome books.Outcome) (names []string) {
	for _, event := range s.provider.Events {
		if event.Outcome == outcome && event.With == "" {
			names = append(names, event.Name)
		}
	}
	return names
}

// Retry makes an event due now, whatever its status. It keeps its id, its attempts count on,
// and it has the whole schedule before it again.
func (s *Sandbox) Retry(ctx context.Context, id string) error { return s.outbox.Retry(ctx, id) }

// RetryDead retries every dead event, and counts them.
func (s *Sandbox) RetryDead(ctx context.Context) (int, error) { return s.outbox.RetryDead(ctx) }

func (s *Sandbox) reportAttempt(event dialect.StoredEvent, attempt dialect.Attempt) {
	if s.config.OnAttempt != nil {
		s.config.OnAttempt(briefEvent(event), publicAttempt(attempt))
	}
}

func briefEvent(stored dialect.StoredEvent) control.Event {
	return control.Event{
		ID: stored.EventID, PaymentID: stored.PaymentID, Type: stored.Event, Outcome: string(stored.Outcome), Variant: stored.Variant,
		Rail: stored.Rail, Unsigned: stored.Unsigned, Status: control.Status(stored.Status), Fault: stored.Fault,
		CreatedAt: stored.CreatedAt, NextAttemptAt: stored.NextAttemptAt, FinishedAt: stored.FinishedAt,
		AttemptCount: stored.AttemptCount, LastStatus: stored.LastStatus, LastError: stored.LastError,
	}
}

func fullEvent(stored dialect.StoredEvent) control.Event {
	event := briefEvent(stored)
	event.Body, event.Attempts = string(stored.Body), []control.Attempt{}
	for _, attempt := range stored.Attempts {
		event.Attempts = append(event.Attempts, publicAttempt(attempt))
	}
	return event
}

func publicAttempt(attempt dialect.Attempt) control.Attempt {
	public := control.Attempt{Number: attempt.Number, At: attempt.At, OK: attempt.OK, Exchange: attempt.Exchange}
	switch {
	case attempt.Copy:
		public.Fault = "duplicate"
	case attempt.Lost:
		public.Fault = "drop"
	}
	return public
}
