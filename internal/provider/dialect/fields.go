package dialect

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// PaymentIDIn returns the id of the payment that a body is about, or "".
func (p *Provider) PaymentIDIn(body []byte) string {
	return gjson.GetBytes(body, p.PaymentFieldOf(body)).String()
}

// PaymentFieldOf returns the path at which a body has its payment's id.
func (p *Provider) PaymentFieldOf(body []byte) string {
	fields := p.Envelope.Fields
	for _, event := range p.Events {
		if event.PaymentField != "" && gjson.GetBytes(body, fields.Type).Raw == gjson.GetBytes(event.Variants[0].Body, fields.Type).Raw {
			return event.PaymentField
		}
	}
	return fields.PaymentID
}

// WithAmount returns body with a new amount, and its shares in the same proportion as before.
func (f Fields) WithAmount(body []byte, amount string) []byte {
	before := gjson.GetBytes(body, f.Amount).Float()
	after, err := strconv.ParseFloat(amount, 64)
	for _, path := range f.Shares {
		switch share := gjson.GetBytes(body, path); {
		case share.Float() == 0 || before == 0:
		case share.Float() == before:
			body = Fill(body, path, amount)
		case err == nil:
			_, decimals, _ := strings.Cut(strings.Trim(share.Raw, `"`), ".")
			body = Fill(body, path, strconv.FormatFloat(after*share.Float()/before, 'f', len(decimals), 64))
		}
	}
	return Fill(body, f.Amount, amount)
}

// inString escapes text for the inside of a JSON string.
func inString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

// Paths lists the paths of the first single values in a JSON body: enough to offer as choices.
func Paths(body []byte) []string {
	const most, deepest = 60, 8
	var paths []string
	var walk func(prefix string, value gjson.Result, depth int)
	walk = func(prefix string, value gjson.Result, depth int) {
		value.ForEach(func(key, child gjson.Result) bool {
			if path := prefix + gjson.Escape(key.String()); child.Type == gjson.JSON && depth < deepest {
				walk(path+".", child, depth+1)
			} else {
				paths = append(paths, path)
			}
			return len(paths) < most
		})
	}
	walk("", gjson.ParseBytes(body), 1)
	return paths
}
