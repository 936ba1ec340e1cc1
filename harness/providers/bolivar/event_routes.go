package bolivar

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers/internal/builtin"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// eventRow is an event as the API shows it. A list leaves Payload and Deliveries out.
type eventRow struct {
	ID            string          `json:"id"`
	EventType     string          `json:"event_type"`
	AggregateType string          `json:"aggregate_type"`
	AggregateID   string          `json:"aggregate_id"`
	Payload       json.RawMessage `json:"payload,omitempty"`
	Status        dialect.Status  `json:"status"`
	Attempts      int             `json:"attempts"`
	LastError     *string         `json:"last_error"`
	NextAttemptAt *string         `json:"next_attempt_at"`
	PublishedAt   *string         `json:"published_at"`
	DeadAt        *string         `json:"dead_at"`
	CreatedAt     *string         `json:"created_at"`
	Deliveries    []deliveryRow   `json:"deliveries,omitzero"`
}

type deliveryRow struct {
	Attempt    int     `json:"attempt"`
	StatusCode *int    `json:"status_code"`
	OK         bool    `json:"ok"`
	Error      *string `json:"error"`
	DurationMs float64 `json:"duration_ms"`
}

func newEventRow(event dialect.StoredEvent) eventRow {
	row := eventRow{
		ID: event.EventID, EventType: event.Event, AggregateType: "payment", AggregateID: event.PaymentID,
		Status: event.Status, Attempts: event.AttemptCount, LastError: deliveryError(event.LastStatus, event.LastError),
		NextAttemptAt: builtin.Moment(event.NextAttemptAt), CreatedAt: builtin.Moment(event.CreatedAt),
	}
	if event.Status == dialect.Dead {
		row.DeadAt = builtin.Moment(event.FinishedAt)
	} else {
		row.PublishedAt = builtin.Moment(event.FinishedAt)
	}
	return row
}

// deliveryError is in the provider's own words, and nil for a success.
func deliveryError(status int, unanswered string) *string {
	if status == 0 || status/100 == 2 {
		return builtin.OrNull(unanswered)
	}
	return new(fmt.Sprintf("el receptor respondió %d", status))
}

// listEvents's reply and order are assumed.
func listEvents(account dialect.Account, call dialect.Call) (dialect.Reply, error) {
	values := call.URL.Query()
	query := dialect.EventQuery{Status: dialect.Status(values.Get("status")), Type: values.Get("eventType"), Cursor: values.Get("cursor")}
	if limit := values.Get("limit"); limit != "" {
		var err error
		if query.Limit, err = strconv.Atoi(limit); err != nil || query.Limit == 0 {
			return dialect.Reply{}, dialect.Invalid("limit is %.30q; it must be a whole number from 1 to 100", limit)
		}
	}
	events, next, err := account.Events(query)
	if err != nil {
		return dialect.Reply{}, err
	}
	rows := make([]eventRow, len(events))
	for i, event := range events {
		rows[i] = newEventRow(event)
	}
	return dialect.JSON(http.StatusOK, object{"data": rows, "nextCursor": builtin.OrNull(next)})
}

func showEvent(account dialect.Account, call dialect.Call) (dialect.Reply, error) {
	event, err := account.Event(call.PathValue("id"))
	if err != nil {
		return dialect.Reply{}, err
	}
	row := newEventRow(event)
	row.Payload, row.Deliveries = json.RawMessage(gjson.GetBytes(event.Body, "payload").Raw), []deliveryRow{}
	if !json.Valid(row.Payload) { // a custom body may hold anything
		row.Payload = json.RawMessage("null")
	}
	for _, attempt := range event.Attempts {
		if exchange := attempt.Exchange; !attempt.Copy {
			row.Deliveries = append(row.Deliveries, deliveryRow{
				Attempt: attempt.Number, StatusCode: builtin.OrNull(exchange.Status()), OK: attempt.OK,
				Error: deliveryError(exchange.Status(), exchange.Error), DurationMs: math.Round(exchange.DurationMs),
			})
		}
	}
	return dialect.JSON(http.StatusOK, row)
}

// retryEvent's reply is assumed.
func retryEvent(account dialect.Account, call dialect.Call) (dialect.Reply, error) {
	if err := account.Retry(call.PathValue("id")); err != nil {
		return dialect.Reply{}, err
	}
	return dialect.JSON(http.StatusOK, object{"id": call.PathValue("id"), "status": dialect.Waiting})
}

func retryDead(account dialect.Account, _ dialect.Call) (dialect.Reply, error) {
	requeued, err := account.RetryDead()
	if err != nil {
		return dialect.Reply{}, err
	}
	return dialect.JSON(http.StatusOK, object{"requeued": requeued})
}
