package dialect

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// EventIn returns the event that a body announces: of those with its type, the one whose sample it is most like.
func (p *Provider) EventIn(body []byte) (Event, bool) {
	typePath := p.Envelope.Fields.Type
	var found Event
	best := -1
	for _, event := range p.Events {
		for _, variant := range event.Variants {
			if typePath != "" && gjson.GetBytes(variant.Body, typePath).String() != gjson.GetBytes(body, typePath).String() {
				continue
			}
			if score := likeness(gjson.ParseBytes(variant.Body), gjson.ParseBytes(body)); score > best {
				found, best = event, score
			}
		}
	}
	return found, best >= 0
}

// OutcomeInLookup returns the outcome that a reply of the payment lookup shows.
func (p *Provider) OutcomeInLookup(reply []byte) books.Outcome {
	lookup, actual := p.API.Lookup, gjson.ParseBytes(reply)
	pending := lookup.Pending("", "")
	found, best := books.Pending, likeness(gjson.ParseBytes(lookup.Reply(pending)), actual)
	for _, event := range p.Events {
		sample := lookup.Reply(lookup.Apply(pending, p.Compose(event, event.Variants[0], Details{})))
		if score := likeness(gjson.ParseBytes(sample), actual); score > best {
			found, best = event.Outcome, score
		}
	}
	return found
}

// likeness counts the values of a sample that another document has in the same place.
func likeness(sample, other gjson.Result) int {
	if sample.Type != gjson.JSON {
		if sample.Type == other.Type && sample.String() == other.String() {
			return 1
		}
		return 0
	}
	score, index := 0, 0
	sample.ForEach(func(key, value gjson.Result) bool {
		step := gjson.Escape(key.Str)
		if sample.IsArray() {
			step = strconv.Itoa(index)
		}
		score += likeness(value, other.Get(step))
		index++
		return true
	})
	return score
}
