package stripe

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const usualLimit, maxLimit = 10, 100

func listOf(url string, objects []json.RawMessage, more bool) []byte {
	return dialect.With([]byte(`{"object":"list"}`), "data", append([]json.RawMessage{}, objects...), "has_more", more, "url", url)
}

func (k kind) list(c call) ([]byte, error) {
	entries, err := c.entries(cmp.Or(c.form.text("payment_intent"), c.form.text("charge"), c.form.text("source")))
	if err != nil {
		return nil, err
	}
	var objects []json.RawMessage
	for _, entry := range entries {
		if k.noun == intents().noun && entry.Checkout && !charged(entry.Payment) {
			continue
		}
		for _, object := range k.of(c, entry) {
			// A session is found by its intent even before it shows it.
			if c.form.text("payment_intent") != "" && k.noun == sessions().noun {
				object = dialect.With(object, "payment_intent", entry.ID)
			}
			objects = append(objects, object)
		}
	}
	return c.page(objects)
}

// entries returns the payment that an id names, or all of them if it is "".
func (c call) entries(id string) ([]dialect.Entry, error) {
	if id == "" {
		return c.store.List("")
	}
	entry, err := c.store.Find(id)
	if dialect.IsMissing(err) {
		return nil, nil
	}
	return []dialect.Entry{entry}, err
}

func (c call) listRefundsOfCharge() ([]byte, error) {
	_, entry, err := charges().find(c, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return c.page(refunds().of(c, entry))
}

func (c call) listEvents() ([]byte, error) {
	events, err := c.store.LatestEvents()
	if err != nil {
		return nil, err
	}
	var objects []json.RawMessage
	for _, event := range events {
		if json.Valid(event.Body) {
			objects = append(objects, event.Body)
		}
	}
	return c.page(objects)
}

// page filters objects that are newest first, and cuts out the part that the call asks for.
func (c call) page(objects []json.RawMessage) ([]byte, error) {
	limit, err := strconv.Atoi(cmp.Or(c.form.text("limit"), strconv.Itoa(usualLimit)))
	if err != nil || limit < 1 || limit > maxLimit {
		return nil, dialect.BadParam("limit", "parameter_invalid_integer", "limit is %.20q; it must be from 1 to %d.", c.form.text("limit"), maxLimit)
	}
	for _, cursor := range []string{"starting_after", "ending_before"} {
		id := c.form.text(cursor)
		switch at := slices.IndexFunc(objects, func(object json.RawMessage) bool { return gjson.GetBytes(object, "id").Str == id }); {
		case id == "":
		case at < 0:
			return nil, dialect.BadParam(cursor, "resource_missing", "No such object in this list: '%.200s'", id)
		case cursor == "starting_after":
			objects = objects[at+1:]
		default:
			objects = objects[:at]
		}
	}
	for name, wanted := range c.form.Map() {
		fits, err := filter(name, wanted)
		if err != nil {
			return nil, err
		}
		objects = slices.DeleteFunc(objects, func(object json.RawMessage) bool { return !fits(gjson.ParseBytes(object)) })
	}
	more := len(objects) > limit
	if c.form.text("ending_before") != "" {
		objects = objects[max(0, len(objects)-limit):]
	}
	return listOf(c.URL.Path, objects[:min(limit, len(objects))], more), nil
}

func filter(name string, wanted gjson.Result) (func(object gjson.Result) bool, error) {
	switch name {
	case "limit", "starting_after", "ending_before", "expand", "query":
		return func(gjson.Result) bool { return true }, nil
	case "payment_intent", "charge", "source", "customer", "email", "status", "currency":
		return func(object gjson.Result) bool { return object.Get(name).String() == wanted.Str }, nil
	case "type", "types":
		return func(object gjson.Result) bool {
			return slices.ContainsFunc(wanted.Array(), func(glob gjson.Result) bool {
				matched, _ := path.Match(glob.Str, object.Get("type").Str) // a bad glob matches nothing
				return matched
			})
		}, nil
	case "created":
		return func(object gjson.Result) bool { return within(object.Get(name).Int(), wanted) }, nil
	}
	return nil, dialect.Unmodelled("the filter %.40s", name)
}

// within takes a moment, or bounds named gt, gte, lt and lte.
func within(moment int64, bounds gjson.Result) bool {
	if !bounds.IsObject() {
		return moment == bounds.Int()
	}
	for name, bound := range bounds.Map() {
		equal := moment == bound.Int()
		if equal && !strings.HasSuffix(name, "e") || !equal && moment > bound.Int() != strings.HasPrefix(name, "g") {
			return false
		}
	}
	return true
}
