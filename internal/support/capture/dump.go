package capture

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
)

// Dump is a provider's own record of an event and its deliveries. It holds neither the bytes
// that were sent nor their signature.
type Dump struct {
	ID        string
	Event     string
	PaymentID string
	// Payload is JSON, or empty for a row of a list.
	Payload []byte
	// Body is set in place of Payload by a provider that lists whole events.
	Body []byte
	// Amount is in the provider's own unit, for a row of a list that has one.
	Amount string
	// Status is pending, published or dead.
	Status        string
	AttemptCount  int
	CreatedAt     time.Time
	NextAttemptAt time.Time
	Deliveries    []Delivery
	// LastStatus is the receiver's last answer, if the provider's last error names one.
	LastStatus int
}

// Delivery is one attempt in a Dump. It has a Status, or else a Failure.
type Delivery struct {
	Attempt  int
	Status   int
	Failure  wire.Failure
	Error    string
	Duration time.Duration
}

// RetryPath is where a POST asks the provider to deliver the event again.
func (d Dump) RetryPath() string { return "/v1/events/" + url.PathEscape(d.ID) + "/retry" }

// DumpOf reads a row of a table as a row of the provider's list, if it has that list's columns.
func DumpOf(row map[string]string) (Dump, bool) {
	item := object{}
	for name, cell := range row {
		if item[name] = (gjson.Result{Type: gjson.String, Str: cell}); strings.HasPrefix(cell, "{") {
			item[name] = gjson.Parse(cell)
		}
	}
	return readDump(item), isDump(item) && item["id"].Exists()
}

func isDump(item object) bool {
	return item["event_type"].Exists() && (item["deliveries"].IsArray() || item["aggregate_id"].Exists())
}

var statusInError = regexp.MustCompile(`(?i)(?:respond\S+|answered|status|HTTP) ([1-5]\d\d)\b`)

func readDump(item object) Dump {
	dump := Dump{
		ID: item["id"].String(), Event: item["event_type"].Str, PaymentID: item["aggregate_id"].String(),
		Status: strings.ToLower(item["status"].Str), AttemptCount: int(item["attempts"].Int()), Amount: item["amount"].String(),
		CreatedAt: moment(item["created_at"]).Time, NextAttemptAt: moment(item["next_attempt_at"]).Time,
	}
	if parts := statusInError.FindStringSubmatch(item["last_error"].Str); parts != nil {
		dump.LastStatus, _ = strconv.Atoi(parts[1])
	}
	if item["payload"].IsObject() {
		dump.Payload = []byte(item["payload"].Raw)
	}
	for i, row := range item["deliveries"].Array() {
		delivery := Delivery{
			Attempt: int(row.Get("attempt").Int()), Status: int(row.Get("status_code").Int()), Error: row.Get("error").Str,
			Duration: time.Duration(row.Get("duration_ms").Int()) * time.Millisecond,
		}
		if delivery.Attempt < 1 {
			delivery.Attempt = i + 1
		}
		if delivery.Status == 0 {
			delivery.Failure = failureIn(delivery.Error)
		}
		dump.Deliveries = append(dump.Deliveries, delivery)
	}
	dump.AttemptCount = max(dump.AttemptCount, len(dump.Deliveries))
	return dump
}

// failureIn sorts an error's words. What it does not know counts as a dropped connection, the
// cautious reading: the receiver may have had the request.
func failureIn(message string) wire.Failure {
	for _, kind := range []struct {
		failure wire.Failure
		words   string
	}{
		{wire.Unreachable, "refused,enotfound,eai_again,no such host,unreach,no connection"},
		{wire.Timeout, "timeout,timed out,timedout,tiempo,deadline"},
		{wire.TLS, "certific,tls,ssl,x509"},
	} {
		for word := range strings.SplitSeq(kind.words, ",") {
			if strings.Contains(strings.ToLower(message), word) {
				return kind.failure
			}
		}
	}
	return wire.Dropped
}
