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
	typed := gjson.GetBytes(body, fields.Type).Raw
	for _, event := range p.Events {
		if event.PaymentField != "" && typed == gjson.GetBytes(event.Variants[0].Body, fields.Type).Raw {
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

// field reads a path that a provider may not have.
func field(body []byte, path string) string {
	if path == "" {
		return ""
	}
	return gjson.GetBytes(body, path).String()
}

// Paths lists the paths of the first single values in a JSON body: enough to offer as choices.
func Paths(body []byte) (paths []string) {
	const most = 60
	walk("", gjson.ParseBytes(body), 1, func(path string, _ gjson.Result) bool {
		paths = append(paths, path)
		return len(paths) < most
	})
	return paths
}

// Leaves returns the single values of a JSON body, as they are written, by path.
func Leaves(body []byte) map[string]string {
	const most = 1000
	leaves := map[string]string{}
	walk("", gjson.ParseBytes(body), 1, func(path string, value gjson.Result) bool {
		leaves[path] = value.Raw
		return len(leaves) < most
	})
	return leaves
}

// HolePaths returns the first path of each hole that is a whole string of a sample, by the hole's name.
func HolePaths(sample []byte) map[string]string {
	paths := map[string]string{}
	walk("", gjson.ParseBytes(sample), 1, func(path string, value gjson.Result) bool {
		if hole := BodyHole.FindStringSubmatch(value.Str); hole != nil && hole[0] == value.Str && paths[hole[1]] == "" {
			paths[hole[1]] = path
		}
		return true
	})
	return paths
}

func walk(prefix string, value gjson.Result, depth int, visit func(path string, leaf gjson.Result) bool) bool {
	const deepest = 8
	more := true
	value.ForEach(func(key, child gjson.Result) bool {
		if path := prefix + gjson.Escape(key.String()); child.Type == gjson.JSON && depth < deepest {
			more = walk(path+".", child, depth+1, visit)
		} else {
			more = visit(path, child)
		}
		return more
	})
	return more
}
