package replay

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Source is a running sink or sandbox.
type Source struct {
	// URL is its base, or a whole address under /_control with filters.
	URL   *url.URL
	Token string
	// Event picks one of a sandbox's events, in place of what its sink holds.
	Event string
}

// Fetch reads the requests that the source recorded. Of an event it takes the last attempt.
func (s Source) Fetch(ctx context.Context) (*capture.Capture, error) {
	address := *s.URL
	if s.Event != "" {
		address.Path, address.RawQuery = "/_control/events/"+s.Event, ""
	} else if !strings.HasPrefix(address.Path, "/_control/") {
		address.Path, address.RawQuery = "/_control/sink", "limit=1000"
	}
	body, err := s.get(ctx, address.String())
	if err != nil {
		return nil, lang.Errorf("cannot read from the sink or sandbox at %s: %w", address.Host, err)
	}
	if held := gjson.GetBytes(body, "total"); held.Int() > gjson.GetBytes(body, "requests.#").Int() {
		return nil, lang.Errorf("the sink holds %d requests, more than one page; pick some, as in %s://%s/_control/sink?paymentId=ID", held.Int(), address.Scheme, address.Host)
	}
	captured, err := capture.Read(body)
	// An answer that holds no request would otherwise be replayed itself, as a bare body.
	switch empty := err != nil || captured.Form != capture.Paydrill && captured.Form != capture.HAR; {
	case empty && s.Event != "":
		return nil, lang.Errorf("event %.40q has had no attempt yet, so there are no bytes to replay", s.Event)
	case empty && s.URL.RawQuery != "":
		return nil, lang.Errorf("no recorded request matches that filter; a sink knows payments and events only if it was started with --provider")
	case empty:
		return nil, lang.Errorf("the sink holds no request with a body; for one of a sandbox's events, pass --event ID")
	case strings.HasPrefix(address.Path, "/_control/events/") && len(captured.Requests) > 0:
		captured.Requests = captured.Requests[len(captured.Requests)-1:]
	}
	return captured, nil
}

// get is not the Sender's, which keeps only the start of an answer.
func (s Source) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	client := http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the outer error repeats the URL
	}
	defer response.Body.Close()
	body, err := textfile.Bytes(response.Body, capture.MaxSize)
	if err == nil && response.StatusCode != http.StatusOK {
		err = lang.Errorf("it answered %d: %s", response.StatusCode, refusalIn(body))
	}
	return body, err
}

func refusalIn(body []byte) lang.Text {
	if detail := gjson.GetBytes(body, "detail").Str; detail != "" {
		return lang.Raw(redact.Excerpt(detail, 300))
	}
	return lang.T("is it paydrill's?")
}
