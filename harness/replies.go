package harness

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// errorReply names, among Config.Replies, the body of every error.
const errorReply = "error"

// jsonString matches each string of a JSON text whole, so that no part of one is taken for a hole.
var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	replyHole  = regexp.MustCompile(`^\$\{(.+)\}$`)
)

func checkReplies(replies map[string]json.RawMessage, routes []dialect.Route) error {
	var names []string
	for _, route := range routes {
		if route.Tool == 0 && route.Access != dialect.Payer {
			names = append(names, route.Pattern)
		}
	}
	names = append(names, errorReply)
	for _, name := range slices.Sorted(maps.Keys(replies)) {
		if !slices.Contains(names, name) {
			return suggest.Unknown(lang.T("route among the replies"), name, names)
		}
		if !json.Valid(replies[name]) {
			return lang.Errorf("the reply for %s is not JSON", name)
		}
	}
	return nil
}

// reshape fills a user's template, if there is one, from the usual body. A path that it lacks gives null.
func reshape(template json.RawMessage, usual []byte) []byte {
	if template == nil {
		return usual
	}
	return jsonString.ReplaceAllFunc(template, func(quoted []byte) []byte {
		hole := replyHole.FindStringSubmatch(gjson.ParseBytes(quoted).String())
		if hole == nil {
			return quoted
		}
		if value := gjson.GetBytes(usual, hole[1]); value.Exists() {
			return []byte(value.Raw)
		}
		return []byte("null")
	})
}
