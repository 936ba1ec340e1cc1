package sink

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// forwardTimeout outlasts the providers' deadlines, so that a late answer is still recorded.
const forwardTimeout = 30 * time.Second

type forwarder struct {
	target   *url.URL
	sender   *sender.Sender
	redactor *redact.Redactor
	// via marks what this sink forwarded, so that it knows a request that comes back.
	via string
}

func newForwarder(options Options) (*forwarder, error) {
	target, err := sender.ParseURL(options.Forward)
	if err != nil {
		return nil, lang.Errorf("cannot forward: %w", err)
	}
	out, err := sender.New(options.Sending)
	if err != nil {
		return nil, err
	}
	if err := out.Permits(context.Background(), target.String()); err != nil {
		return nil, lang.Errorf("cannot forward: %w", err)
	}
	redactor := redact.New(target.String(), options.Sending.Headers, options.Secret)
	return &forwarder{target, out, redactor, "1.1 paydrill-" + rand.Text()[:8]}, nil
}

// forward returns the exchange to record, and the answer to pass back.
func (f *forwarder) forward(ctx context.Context, request *Request) (*wire.Exchange, wire.Response) {
	if slices.ContainsFunc(request.Headers["Via"], func(via string) bool { return strings.Contains(via, f.via) }) {
		return nil, refusal(http.StatusLoopDetected, "this request came back to the sink that forwarded it; forward to your receiver")
	}
	out := wire.Request{Method: request.Method, URL: f.address(request), Headers: endToEnd(request.Headers), Body: request.Body}
	out.Headers["Via"] = append(out.Headers["Via"], f.via)
	exchange := f.sender.Send(ctx, out, forwardTimeout)
	recorded := f.redactor.Exchange(exchange)
	if advice := f.sender.Undelivered(recorded); advice != nil {
		recorded.Error = advice.Error()
	}
	switch response := exchange.Response; {
	case exchange.Failure == wire.Timeout:
		return &recorded, refusal(http.StatusGatewayTimeout, "the receiver gave no answer in %s", forwardTimeout)
	case response == nil:
		return &recorded, refusal(http.StatusBadGateway, "forwarding failed: %s", recorded.Error)
	case response.Status < http.StatusOK:
		return &recorded, refusal(http.StatusBadGateway, "the receiver answered %d, which cannot be passed back", response.Status)
	default:
		headers := endToEnd(response.Headers)
		// The receiver's pages must not run with the origin of the sink's control API.
		headers.Set("Content-Security-Policy", "sandbox")
		return &recorded, wire.Response{Status: response.Status, Headers: headers, Body: response.Body}
	}
}

// address keeps the request's query, which some providers sign, and its path if the target has none.
func (f *forwarder) address(request *Request) string {
	target := *f.target
	query := strings.Trim(target.RawQuery+"&"+request.Query, "&")
	target.RawQuery, target.ForceQuery = "", false
	address := target.String()
	if target.Path == "" {
		address += request.Path
	}
	if query != "" {
		address += "?" + query
	}
	return address
}

// endToEnd leaves out the headers that describe one connection, not the message.
func endToEnd(header wire.Header) wire.Header {
	header = header.Clone()
	for _, name := range []string{"Host", "Connection", "Keep-Alive", "Proxy-Connection", "TE", "Trailer", "Upgrade", "Expect", "Transfer-Encoding", "Content-Length"} {
		header.Del(name)
	}
	return header
}
