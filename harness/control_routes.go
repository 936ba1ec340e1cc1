package harness

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/sandbox/database"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/sandbox/sinkapi"
)

const maxChangeWait = time.Minute

type none = controlapi.NoContent

func (s *Sandbox) controlRoutes() []controlapi.Route {
	return slices.Concat(s.eventRoutes(), s.settingRoutes(), sinkapi.Routes(s.sink))
}

func (s *Sandbox) eventRoutes() []controlapi.Route {
	return []controlapi.Route{
		accept("POST /_control/events", "Store events, to be delivered in the background", func(ctx context.Context, emit control.Emit) (control.Emitted, error) {
			refs, err := s.Emit(ctx, emit)
			return control.Emitted{Events: refs}, err
		}).WithStatus(http.StatusCreated),
		accept("POST /_control/events/preview", "Show the event that the same body would emit", s.preview),
		reply("GET /_control/events", "List events, newest first", s.listEvents).WithQuery(
			controlapi.Param{Name: "status", About: "Only this status", Choices: dialect.Statuses()},
			controlapi.Param{Name: "type", About: "Only this type of event"},
			controlapi.Param{Name: "paymentId", About: "Only this payment"},
			controlapi.Param{Name: "search", About: "A whole id, or text in the ids, type, variant, body or last error"},
			controlapi.Param{Name: "cursor", About: "The nextCursor of the page before"},
			controlapi.Param{Name: "limit", About: "The size of a page: 50 by default, and at most 100", Type: "integer"},
			controlapi.Param{Name: "brief", About: "Leave bodies and attempts out", Choices: []string{"true", "false"}},
		),
		reply("GET /_control/events/{id}", "Show an event, with each attempt's request and response", func(r *http.Request) (control.Event, error) {
			return s.Event(r.Context(), r.PathValue("id"))
		}),
		reply("POST /_control/events/{id}/retry", "Deliver an event again, whatever its status", func(r *http.Request) (none, error) {
			return none{}, s.Retry(r.Context(), r.PathValue("id"))
		}),
		reply("POST /_control/events/retry-dead", "Deliver every dead event again", func(r *http.Request) (control.Requeued, error) {
			requeued, err := s.RetryDead(r.Context())
			return control.Requeued{Requeued: requeued}, err
		}),
		reply("GET /_control/payments/{id...}", "Show a payment, by any of its ids, with its books, events and lookups", func(r *http.Request) (control.Payment, error) {
			return s.Payment(r.Context(), r.PathValue("id"))
		}),
		accept("POST /_control/clock/advance", "Skip schedule time, making every attempt that falls due", func(ctx context.Context, advance control.Advance) (control.Clock, error) {
			if advance.By == nil {
				return control.Clock{}, dialect.Invalid(`by is missing; send a body such as {"by":"24h"}`)
			}
			err := s.Advance(ctx, time.Duration(*advance.By))
			return s.Clock(), err
		}),
	}
}

func (s *Sandbox) settingRoutes() []controlapi.Route {
	return []controlapi.Route{
		reply("GET /_control/state", "Describe the sandbox, without its secrets", func(r *http.Request) (control.State, error) {
			return s.State(r.Context())
		}),
		reply("GET /_control/changes", "Wait until the revision is not the one given", s.pollChanges).WithQuery(
			controlapi.Param{Name: "since", About: "The revision last seen", Type: "integer"},
			controlapi.Param{Name: "wait", About: "How long to wait, such as 25s; at most 1m"},
		),
		apply("PUT /_control/destination", "Say where events go", s.SetDestination),
		reply("GET /_control/keys", "Show the secrets, or the published keys", func(*http.Request) (control.Keys, error) { return s.Keys() }),
		accept("POST /_control/keys", "Register or rotate a key", s.SetKey),
		reply("DELETE /_control/keys", "Go back to before a key was registered", func(r *http.Request) (none, error) {
			return none{}, s.RemoveKey(r.Context(), r.URL.Query().Get("rail"))
		}).WithQuery(controlapi.Param{Name: "rail", About: "Only this rail"}),
		apply("PUT /_control/faults", "Replace the faults", s.SetFaults),
		apply("PATCH /_control/options", "Change the options that are given", s.SetOptions),
		apply("PUT /_control/payment-plan", "Decide the life of the payments created from now on", s.SetPaymentPlan),
		apply("PUT /_control/failing-receiver", "Script the receiver at "+FailingReceiverPath, func(_ context.Context, script control.Script) error {
			return invalid(s.failing.SetScript(script.Script))
		}),
		reply("POST /_control/reset", "Forget events, payments, faults, the payment plan and the sink's requests", func(r *http.Request) (none, error) {
			return none{}, s.Reset(r.Context())
		}),
	}
}

func (s *Sandbox) listEvents(r *http.Request) (control.Page, error) {
	limit, err := controlapi.Int(r, "limit", defaultLimit, 1, maxLimit)
	if err != nil {
		return control.Page{}, err
	}
	query := r.URL.Query()
	return s.Events(r.Context(), control.Query{
		Status: control.Status(query.Get("status")), Type: query.Get("type"), PaymentID: query.Get("paymentId"),
		Search: query.Get("search"), Cursor: query.Get("cursor"), Limit: limit, Brief: query.Get("brief") == "true",
	})
}

func (s *Sandbox) pollChanges(r *http.Request) (control.Changes, error) {
	since, err := controlapi.Int[int64](r, "since", -1, 0, math.MaxInt64)
	if err != nil {
		return control.Changes{}, err
	}
	wait, err := controlapi.Duration(r, "wait", maxChangeWait)
	if err != nil {
		return control.Changes{}, err
	}
	return control.Changes{Revision: s.awaitChange(r.Context(), since, wait)}, nil
}

// reply, accept and apply make routes whose errors get the status that fits them.
func reply[Out any](pattern, summary string, answer func(*http.Request) (Out, error)) controlapi.Route {
	return controlapi.Reply(pattern, summary, func(r *http.Request) (Out, error) {
		out, err := answer(r)
		return out, asProblem(err)
	})
}

func accept[In, Out any](pattern, summary string, answer func(context.Context, In) (Out, error)) controlapi.Route {
	return controlapi.Accept(pattern, summary, func(r *http.Request, in In) (Out, error) {
		out, err := answer(r.Context(), in)
		return out, asProblem(err)
	})
}

func apply[In any](pattern, summary string, change func(context.Context, In) error) controlapi.Route {
	return accept(pattern, summary, func(ctx context.Context, in In) (none, error) { return none{}, change(ctx, in) })
}

func asProblem(err error) error {
	if _, already := errors.AsType[*controlapi.Problem](err); err == nil || already {
		return err
	}
	refusal := asRefusal(err)
	if refusal.Message != err.Error() {
		err = refusal
	}
	return controlapi.Errorf(refusal.Status, "%v", err)
}

func asRefusal(err error) *dialect.Refusal {
	refusal, ok := errors.AsType[*dialect.Refusal](err)
	switch {
	case ok:
		return refusal
	case errors.Is(err, database.ErrFull):
		return &dialect.Refusal{Status: http.StatusInsufficientStorage, Code: "storage_full", Message: err.Error()}
	case errors.Is(err, outbox.ErrClosed), errors.Is(err, context.Canceled):
		return &dialect.Refusal{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "the sandbox is stopping"}
	}
	return &dialect.Refusal{Status: http.StatusInternalServerError, Code: "internal_error", Message: err.Error()}
}
