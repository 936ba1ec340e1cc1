package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/paydrill/paydrill/harness/wire"
)

// Place is where a signature, a timestamp or a key id travels: a header, or else a body field.
type Place struct {
	Header string
	Field  string
	// Prefix goes before the value, as "sha256=" does.
	Prefix string
	// Separator divides a header that holds several items, as "," does in "t=1,v1=ab".
	Separator string
}

// IsZero reports whether p is nowhere.
func (p Place) IsZero() bool { return p.Header == "" && p.Field == "" }

// Name returns the header's name or the field's path.
func (p Place) Name() string { return p.Header + p.Field }

// Read returns the values found here, without their prefix.
func (p Place) Read(request wire.Request) []string {
	if p.Field != "" {
		if field := gjson.GetBytes(request.Body, p.Field); field.Exists() {
			return []string{strings.TrimPrefix(field.String(), p.Prefix)}
		}
		return nil
	}
	var values []string
	for _, item := range p.items(request) {
		if value, ok := strings.CutPrefix(item, p.Prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

// First returns the first value found here, or "".
func (p Place) First(request wire.Request) string {
	if values := p.Read(request); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Write replaces the values here; with none, it removes them. Only a header with a separator
// holds more than the first.
func (p Place) Write(request *wire.Request, values ...string) {
	if p.Separator == "" && len(values) > 1 {
		values = values[:1]
	}
	if p.Field != "" {
		p.writeField(request, values)
		return
	}
	var items []string
	if p.Separator != "" {
		items = p.items(*request)
	}
	ours := func(item string) bool { return strings.HasPrefix(item, p.Prefix) }
	at := slices.IndexFunc(items, ours)
	items = slices.DeleteFunc(items, ours)
	if at < 0 {
		at = len(items)
	}
	for i, value := range values {
		items = slices.Insert(items, at+i, p.Prefix+value)
	}
	if len(items) == 0 {
		request.Headers.Del(p.Header)
		return
	}
	request.Headers.Set(p.Header, strings.Join(items, p.Separator))
}

func (p Place) writeField(request *wire.Request, values []string) {
	var body []byte
	var err error
	if len(values) == 0 {
		body, err = sjson.DeleteBytes(request.Body, p.Field)
	} else {
		number := gjson.GetBytes(request.Body, p.Field).Type == gjson.Number
		body, err = setLike(request.Body, p.Field, p.Prefix+values[0], number)
	}
	if err == nil {
		request.Body = body
	}
}

func (p Place) items(request wire.Request) []string {
	var items []string
	for _, value := range request.Headers.Values(p.Header) {
		if p.Separator == "" {
			items = append(items, strings.TrimSpace(value))
			continue
		}
		for item := range strings.SplitSeq(value, p.Separator) {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}
