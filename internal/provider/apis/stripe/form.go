package stripe

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// Stripe's limits on metadata, and ours on a form.
const (
	maxKeys, maxKeyLength, maxValueLength = 50, 40, 500
	maxParameters, maxDepth               = 5000, 10
)

// form is a request's parameters as JSON, in which every value is a string: a[b][0]=c is {"a":{"b":["c"]}}.
type form struct{ gjson.Result }

type tree = map[string]any

func readForm(request dialect.Call) (form, error) {
	if bytes.HasPrefix(bytes.TrimSpace(request.Body), []byte("{")) {
		return form{}, dialect.Invalid("The body is JSON; Stripe takes application/x-www-form-urlencoded.")
	}
	return parseForm(request.URL.RawQuery + "&" + string(request.Body))
}

func parseForm(encoded string) (form, error) {
	if strings.Count(encoded, "&") > maxParameters {
		return form{}, dialect.Invalid("A request has at most %d parameters.", maxParameters)
	}
	values, err := url.ParseQuery(strings.ReplaceAll(encoded, ";", "%3B"))
	if err != nil {
		return form{}, dialect.Invalid("The parameters cannot be read: %v", err)
	}
	root := tree{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		for i, value := range values[key] {
			steps := strings.Split(strings.ReplaceAll(strings.ReplaceAll(key, "[]", "["+strconv.Itoa(i)+"]"), "]", ""), "[")
			if len(steps) > maxDepth {
				return form{}, dialect.Invalid("The parameter %.100q is nested more than %d deep.", key, maxDepth)
			}
			branch := root
			for _, step := range steps[:len(steps)-1] {
				if _, grown := branch[step].(tree); !grown {
					branch[step] = tree{}
				}
				branch = branch[step].(tree)
			}
			branch[steps[len(steps)-1]] = value
		}
	}
	for key, value := range root {
		root[key] = withLists(key, value)
	}
	whole, err := json.Marshal(root)
	return form{gjson.ParseBytes(whole)}, err
}

// withLists makes a list of each branch whose keys count from 0.
func withLists(key string, value any) any {
	branch, isBranch := value.(tree)
	if !isBranch || key == "metadata" {
		return value
	}
	for key, child := range branch {
		branch[key] = withLists(key, child)
	}
	list := make([]any, len(branch))
	for i := range list {
		if list[i] = branch[strconv.Itoa(i)]; list[i] == nil {
			return branch
		}
	}
	return list
}

func (f form) text(path string) string { return f.Get(path).Str }

// yes takes any letter case, since Stripe's Python library used to send True.
func (f form) yes(path string) bool { return strings.EqualFold(f.text(path), "true") }

// value returns a parameter as an object shows it: an empty one is null.
func (f form) value(path string) any {
	if found := f.Get(path); found.String() != "" {
		return json.RawMessage(found.Raw)
	}
	return nil
}

// metadata returns what was there before, changed by the call. An empty value removes a key.
func (f form) metadata(path string, before map[string]string) (map[string]string, error) {
	merged, given := map[string]string{}, f.Get(path)
	if given.Type != gjson.String {
		maps.Copy(merged, before)
	} else if given.Str != "" {
		return nil, dialect.BadParam("metadata", "", "Invalid object")
	}
	for key, value := range given.Map() {
		if value.Type != gjson.String || utf8.RuneCountInString(key) > maxKeyLength || utf8.RuneCountInString(value.Str) > maxValueLength {
			return nil, dialect.BadParam("metadata", "", "Invalid metadata at %.50q: a key has at most %d characters, and a value is a string of at most %d.", key, maxKeyLength, maxValueLength)
		}
		if merged[key] = value.Str; value.Str == "" {
			delete(merged, key)
		}
	}
	if len(merged) > maxKeys {
		return nil, dialect.BadParam("metadata", "", "Metadata can have up to %d keys, but you provided %d.", maxKeys, len(merged))
	}
	return merged, nil
}

func metadataOf(object []byte) map[string]string {
	metadata := map[string]string{}
	for key, value := range gjson.GetBytes(object, "metadata").Map() {
		metadata[key] = value.String()
	}
	return metadata
}

// refuseAny refuses the parameters that would change a payment's sum or its life in a way that is not imitated.
func (f form) refuseAny(paths ...string) error {
	for _, path := range paths {
		path, value, particular := strings.Cut(path, "=")
		if found := f.Get(path); found.String() != "" && (!particular || found.Str == value) {
			return dialect.Unmodelled("%s", strings.TrimSuffix(path+"="+value, "="))
		}
	}
	return nil
}
