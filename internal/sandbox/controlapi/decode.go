package controlapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

// MaxBody is the largest body that a route reads.
const MaxBody = 1 << 20

// Decode reads a body that is one JSON object with no unknown field; an empty one counts as {}.
// Numbers in untyped values keep their digits, as json.Number. Its errors are Problems.
func Decode(r *http.Request, into any) error { return decode(r, into, MaxBody) }

func decode(r *http.Request, into any, limit int64) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if int64(len(body)) > limit {
		return Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes (%d MiB)", limit, limit>>20)
	}
	if err == nil {
		body, err = textfile.Text(bytes.NewReader(body), limit)
	}
	if err != nil {
		return Errorf(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(into); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return explainJSON(err, reflect.TypeOf(into))
	}
	if end := decoder.InputOffset(); len(bytes.TrimSpace(body[end:])) > 0 {
		return Errorf(http.StatusBadRequest, "the body goes on after its JSON value, which ends at byte %d; send one object", end)
	}
	return nil
}

func explainJSON(err error, into reflect.Type) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Errorf(http.StatusBadRequest, "the body is not JSON: %v, at byte %d", syntax, syntax.Offset)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Errorf(http.StatusBadRequest, "the body is not JSON: it ends early")
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		where := lang.T("the body")
		if mismatch.Field != "" {
			where = lang.T("%q", mismatch.Field)
		}
		return Errorf(http.StatusBadRequest, "%s must be a JSON %s, but got %s", where, schemaOf(mismatch.Type).Type, mismatch.Value)
	}
	// encoding/json has no type for this error, and does not say how deep the field was.
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, _ := strconv.Unquote(quoted)
		return Invalid(suggest.Unknown(lang.T("field"), name, fieldNames(schemaOf(into))))
	}
	return Invalid(err)
}

func parseQuery(r *http.Request) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the query cannot be read: %v", err)
	}
	return query, nil
}

// Int reads a query parameter that is a whole number from least to most.
func Int[N int | int64](r *http.Request, name string, fallback, least, most N) (N, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < int64(least) || number > int64(most) {
		return 0, Errorf(http.StatusBadRequest, "%s is %q; it must be a whole number from %d to %d", name, text, least, most)
	}
	return N(number), nil
}

// Duration reads a query parameter such as 5s. It is 0 if absent.
func Duration(r *http.Request, name string, most time.Duration) (time.Duration, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return 0, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > most {
		return 0, Errorf(http.StatusBadRequest, "%s is %q; it must be a duration such as 500ms or 5s, of at most %s", name, text, most)
	}
	return duration, nil
}
