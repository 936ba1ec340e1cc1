package sinkapi

import (
	"net/http"
	"time"

	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/sink"
)

// longestCell keeps a page of rows small, whatever was sent.
const longestCell = 200

// rows is a List without headers, bodies or credentials.
type rows struct {
	Total      int   `json:"total"`
	Rows       []row `json:"rows"`
	NextCursor int64 `json:"nextCursor,omitempty"`
	Dropped    int64 `json:"dropped"`
}

type row struct {
	ID         int64          `json:"id"`
	ReceivedAt time.Time      `json:"receivedAt"`
	Method     string         `json:"method"`
	Path       string         `json:"path"`
	Bytes      int            `json:"bytes"`
	Signature  sink.Signature `json:"signature"`
	Freshness  string         `json:"freshness,omitempty"`
	EventType  string         `json:"eventType,omitempty"`
	PaymentID  string         `json:"paymentId,omitempty"`
	Status     int            `json:"status"`
}

func (s routes) rows(r *http.Request) (rows, error) {
	list, err := s.list(r)
	answer := rows{Total: list.Total, Rows: []row{}, NextCursor: list.NextCursor, Dropped: list.Dropped}
	for _, request := range list.Requests {
		answer.Rows = append(answer.Rows, row{
			ID: request.ID, ReceivedAt: request.ReceivedAt, Method: cell(request.Method), Path: cell(request.Path),
			Bytes: len(request.Body), Signature: request.Signature, Freshness: request.Freshness,
			EventType: cell(request.EventType), PaymentID: cell(request.PaymentID), Status: request.Status,
		})
	}
	return answer, err
}

func cell(text string) string { return redact.Excerpt(text, longestCell) }
