package profile

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/apis/mercadopago"
	"github.com/paydrill/paydrill/internal/provider/apis/stripe"
	"github.com/paydrill/paydrill/internal/provider/apis/wompi"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

func builtInAPIs() map[string]func() dialect.API {
	return map[string]func() dialect.API{"mercadopago": mercadopago.API, "stripe": stripe.API, "wompi": wompi.API}
}

type apiName string

func (apiName) Choices() []string { return slices.Sorted(maps.Keys(builtInAPIs())) }

type readRoute struct {
	Path   route          `yaml:"path,required" doc:"such as /v1/subscriptions/{id}"`
	Body   yamlfile.Value `yaml:"body" doc:"the sample that it answers, in which {id} is the path's"`
	Object slug           `yaml:"object" doc:"or the object of a payment that it shows"`
}

func (b *builder) api() error {
	if b.file.API != "" {
		if err := b.builtInAPI(builtInAPIs()[string(b.file.API)]()); err != nil {
			return err
		}
	}
	api := &b.provider.API
	for i, written := range b.file.Reads {
		at := b.top.At("reads", i)
		read, err := b.read(written, at)
		if err != nil {
			return err
		}
		if rival := rivalOf(read.Path, *api); rival != "" {
			return at.At("path").Errorf("a request for this path could also be one for %s, which is served already", rival)
		}
		api.Reads, api.Routes = append(api.Reads, read), append(api.Routes, read.Route())
	}
	return nil
}

func (b *builder) builtInAPI(api dialect.API) error {
	at := b.top.At("api")
	if b.file.Lookup == nil || b.file.Money == nil {
		return at.Errorf("this API needs the profile's lookup and money sections")
	}
	for _, name := range api.Needs {
		if !slices.Contains(b.objectNames(), name) {
			return at.Errorf("this API shows an object named %s, which the profile lacks; it needs: %s", name, strings.Join(api.Needs, ", "))
		}
	}
	for _, path := range []string{b.provider.API.JWKSPath, b.provider.API.Lookup.Path} {
		if rival := rivalOf(path, api); path != "" && rival != "" && rival != "GET "+b.provider.API.Lookup.Path {
			return at.Errorf("this API serves %s, which clashes with %s", rival, path)
		}
	}
	api.JWKSPath, api.Lookup = b.provider.API.JWKSPath, b.provider.API.Lookup
	b.provider.API = api
	return nil
}

func (b *builder) read(written readRoute, at yamlfile.Value) (dialect.Read, error) {
	read := dialect.Read{Path: string(written.Path), Object: string(written.Object)}
	ids := strings.Count(read.Path, "{id}")
	switch {
	case ids > 1 || strings.HasPrefix(read.Path, "/{id}"):
		return read, at.At("path").Errorf("the path may have {id} once, after its start, as in /v1/subscriptions/{id}")
	case written.Body.IsZero() == (read.Object == ""):
		return read, at.Errorf("a read has either a body or an object")
	case read.Object != "" && !slices.Contains(b.objectNames(), read.Object):
		return read, at.At("object").Errorf("%w", suggest.Unknown(lang.T("object"), read.Object, b.objectNames()))
	case read.Object != "" && ids == 0:
		return read, at.At("path").Errorf("the path of an object needs {id}, as in /v1/charges/{id}")
	case read.Object != "":
		return read, nil
	}
	body, err := sample(written.Body)
	read.Sample = bytes.ReplaceAll(body, []byte("{id}"), []byte("{paymentId}"))
	for _, found := range dialect.BodyHole.FindAll(read.Sample, -1) {
		if err := b.checkHole(found); err != nil {
			return read, cmp.Or(placeOf(written.Body, found), &at.Position).Errorf("%w", err)
		}
	}
	return read, err
}

// rivalOf returns the route beside which a GET of a path cannot be served, if there is one.
func rivalOf(path string, api dialect.API) string {
	patterns := []string{"GET " + cmp.Or(api.JWKSPath, "/_")}
	if api.Lookup != nil {
		patterns = append(patterns, "GET "+api.Lookup.Path)
	}
	for _, route := range api.Routes {
		patterns = append(patterns, route.Pattern)
	}
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "GET ") && strings.Count(pattern, "/") == strings.Count(path, "/") && clash(pattern, "GET "+path) {
			return pattern
		}
	}
	return ""
}

// clash asks the router, which says so only by panicking.
func clash(patterns ...string) (clashes bool) {
	defer func() { clashes = recover() != nil }()
	mux := http.NewServeMux()
	for _, pattern := range patterns {
		mux.Handle(pattern, mux)
	}
	return false
}
