package dialect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// The limits of a call to a provider's API.
const (
	maxCallBody       = 1 << 20
	maxIdempotencyKey = 1024
)

// KeyReused is the code of the Refusal of an idempotency key that came with another request before.
const KeyReused = "idempotency_key_reused"

// Served returns the Routes, with the Lookup unless one of them answers it.
func (a API) Served() []Route {
	routes := slices.Clone(a.Routes)
	if a.Lookup == nil || slices.ContainsFunc(routes, func(route Route) bool { return route.Pattern == "GET "+a.Lookup.Path }) {
		return routes
	}
	return append(routes, Route{Pattern: "GET " + a.Lookup.Path, Books: func(store Store, call Call) (Reply, error) {
		entry, err := store.Find(call.PathValue("id"))
		if err == nil && entry.ID != call.PathValue("id") {
			err = NoSuch("payment", call.PathValue("id"))
		}
		if err != nil {
			return Reply{}, err
		}
		return Reply{Status: http.StatusOK, Body: a.Lookup.Reply(entry.Record)}, nil
	}})
}

// Creates reports whether an app can make a payment through the API.
func (a API) Creates() bool {
	return slices.ContainsFunc(a.Routes, func(route Route) bool { return route.Books != nil && strings.HasPrefix(route.Pattern, "POST ") })
}

// Router sends each request to serve with its route, or to refuse if it has none.
func (p *Provider) Router(routes []Route, serve func(http.ResponseWriter, *http.Request, Route), refuse func(http.ResponseWriter, *http.Request, *Refusal)) http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { serve(w, r, route) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var patterns, allowed []string
		for _, route := range routes {
			patterns = append(patterns, route.Pattern)
			method, _, _ := strings.Cut(route.Pattern, " ")
			if _, matched := mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); matched == route.Pattern {
				allowed = append(allowed, method)
			}
		}
		err := Refuse(http.StatusNotFound, "not_found", "there is no route %s %.200q; the routes of %s are: %s", r.Method, r.URL.Path, p.Name, cmp.Or(strings.Join(patterns, ", "), "none"))
		if len(allowed) > 0 {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			err = Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "%s takes %s, not %s", r.URL.Path, lang.Or(allowed...), r.Method)
		}
		refusal, _ := errors.AsType[*Refusal](err)
		refuse(w, r, refusal)
	})
	return mux
}

// ReadCall reads a request's body.
func (p *Provider) ReadCall(r *http.Request) (Call, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxCallBody+1))
	switch header := p.API.IdempotencyHeader; {
	case err != nil:
		return Call{}, Invalid("the body cannot be read: %v", err)
	case len(body) > maxCallBody:
		return Call{}, Refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is over the limit of %d bytes (1 MiB)", maxCallBody)
	case len(r.Header.Get(header)) > maxIdempotencyKey && r.Method != http.MethodGet:
		return Call{}, Invalid("%s has %d bytes; the limit is %d", header, len(r.Header.Get(header)), maxIdempotencyKey)
	}
	return Call{Request: r, Body: body, Provider: p}, nil
}

// Writes reports whether the call may change anything.
func (c Call) Writes() bool { return c.Method != http.MethodGet && c.Method != http.MethodHead }

// RepeatName is the same for calls that must get the same answer. It is "" for one with no idempotency key.
func (c Call) RepeatName() string {
	if key := c.Header.Get(c.Provider.API.IdempotencyHeader); key != "" && c.Writes() {
		return c.Method + " " + c.URL.EscapedPath() + " " + key
	}
	return ""
}

// FirstReply is the answer that a repeated idempotency key gets. Its JSON is stored in data folders.
type FirstReply struct {
	Status int    `json:"status"`
	Body   []byte `json:"body"`
	// Digest is of the request, where the provider compares that.
	Digest string `json:"digest,omitempty"`
}

// First returns what to keep of the call's reply.
func (c Call) First(reply Reply) FirstReply {
	first := FirstReply{Status: reply.Status, Body: reply.Body}
	if c.Provider.API.Replayed != "" {
		parameters := slices.Sorted(strings.SplitSeq(string(c.Body), "&")) // their order means nothing
		digest := sha256.Sum256([]byte(strings.Join(parameters, "&")))
		first.Digest = hex.EncodeToString(digest[:])
	}
	return first
}

// Repeat answers a call whose key has had its first reply.
func (c Call) Repeat(first FirstReply) (Reply, error) {
	reply := Reply{Status: first.Status, Body: first.Body}
	if first.Digest == "" {
		return reply, nil
	}
	if c.First(reply).Digest != first.Digest {
		return Reply{}, Refuse(http.StatusBadRequest, KeyReused, "this %s was first used with other parameters; use a new one for a new request", c.Provider.API.IdempotencyHeader)
	}
	reply.Header = http.Header{c.Provider.API.Replayed: {"true"}}
	return reply, nil
}

// Refused words a refusal in the provider's own style, where it has one.
func (a API) Refused(refusal *Refusal) Reply {
	reply := Reply{Status: refusal.Status}
	if a.Problem != nil {
		reply.Body = a.Problem(*refusal)
	} else {
		reply.Body, _ = json.Marshal(map[string]string{"error": refusal.Code, "message": refusal.Message}) // strings cannot fail
	}
	return reply
}

// Send writes the reply, and sends it off at once.
func (r Reply) Send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(r.Body)))
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(r.Status)
	// A caller that hung up needs no answer.
	_, _ = w.Write(r.Body)
	_ = http.NewResponseController(w).Flush()
}
