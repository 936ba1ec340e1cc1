package inspector

import (
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// longestPart is how much of one part of a signed string is given.
const longestPart = 64 << 10

// view is what reading a request adds to it.
type view struct {
	// Hidden says that credentials were replaced by REDACTED.
	Hidden bool    `json:"hidden"`
	Signed *signed `json:"signed,omitempty"`
}

// signed is what a request's signature covers.
type signed struct {
	Provider  string `json:"provider"`
	Algorithm string `json:"algorithm"`
	Encoding  string `json:"encoding"`
	// Place is the header or the field that holds the Signatures.
	Place      string   `json:"place"`
	Signatures []string `json:"signatures"`
	// Parts, joined with nothing between, are the signed bytes.
	Parts []part `json:"parts"`
}

type part struct {
	// Name is a hole of the provider's recipe, such as body, or "" for the text between two.
	// The part named secret is always empty.
	Name string `json:"name"`
	// Start is the first 64 KiB of its Bytes.
	Start []byte `json:"startBase64"`
	Bytes int    `json:"bytes"`
}

type curl struct {
	Curl string `json:"curl"`
}

func curlOf(request wire.Request) curl { return curl{sender.Curl(request)} }

func revealParam() controlapi.Param {
	return switchParam("reveal", "Show the credentials in URLs and headers")
}

// hide replaces the credentials in exchanges, unless they were asked for, and reports whether there were any.
func (s server) hide(r *http.Request, exchanges ...*wire.Exchange) (hidden bool) {
	redactor := redact.New("", nil, s.secrets()...)
	for _, exchange := range exchanges {
		if exchange == nil || isOn(r, "reveal") {
			continue
		}
		shown := redactor.Exchange(*exchange)
		hidden = hidden || !reflect.DeepEqual(shown, normal(*exchange))
		*exchange = shown
	}
	return hidden
}

// normal makes what is nil in an exchange empty, as a Redactor does.
func normal(exchange wire.Exchange) wire.Exchange {
	exchange.Request.Headers = exchange.Request.Headers.Clone()
	if exchange.Response != nil {
		response := *exchange.Response
		response.Headers, response.Body = response.Headers.Clone(), append([]byte{}, response.Body...)
		exchange.Response = &response
	}
	return exchange
}

// signed returns nil for a request that no provider signed.
func (s server) signed(request wire.Request) *signed {
	found, err := explain.Find(capture.Of(request, time.Time{}), explain.Options{Providers: s.providers()})
	if err != nil {
		return nil
	}
	provider := found.Webhooks[0].Provider
	scheme := provider.Scheme
	signatures := scheme.Signatures(request)
	if len(signatures) == 0 {
		return nil
	}
	return &signed{
		Provider: provider.Name, Algorithm: strings.ToUpper(string(scheme.Algorithm)), Encoding: string(scheme.Encoding),
		Place: scheme.Signature[0].Name(), Signatures: signatures, Parts: partsOf(scheme, request),
	}
}

func partsOf(scheme dialect.Scheme, request wire.Request) (parts []part) {
	const edge = "\x00"
	// Every second piece is a hole.
	pieces := scheme.Signed.Expand(func(name, argument string) string { return edge + strings.TrimSuffix(name+":"+argument, ":") + edge })
	for i, piece := range strings.Split(pieces, edge) {
		name, value := "", []byte(piece)
		if i%2 == 1 {
			scheme.Signed = dialect.Template("{" + piece + "}")
			name, value = piece, scheme.SignedBytes(request, "")
		}
		if piece != "" {
			parts = append(parts, part{Name: name, Start: value[:min(len(value), longestPart)], Bytes: len(value)})
		}
	}
	return parts
}
