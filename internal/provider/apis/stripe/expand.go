package stripe

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// maxLevels is Stripe's limit on an expansion, and maxExpansions ours on their number.
const maxLevels, maxExpansions = 4, 20

func (c call) expanded(object []byte) (_ []byte, err error) {
	paths := c.form.Get("expand").Array()
	if len(paths) > maxExpansions {
		return nil, dialect.BadParam("expand", "", "You cannot expand more than %d properties.", maxExpansions)
	}
	for _, path := range paths {
		steps := strings.Split(path.Str, ".")
		if len(steps) > maxLevels {
			return nil, dialect.BadParam("expand", "", "You cannot expand more than %d levels of a property. Property: %.200s", maxLevels, path.Str)
		}
		if object, err = c.expand(object, steps); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (c call) expand(object []byte, steps []string) (_ []byte, err error) {
	switch parsed := gjson.ParseBytes(object); {
	case len(steps) == 0 || parsed.Type == gjson.Null:
		return object, nil
	case parsed.IsArray():
		items := []json.RawMessage{}
		for _, item := range parsed.Array() {
			whole, err := c.expand([]byte(item.Raw), steps)
			if err != nil {
				return nil, err
			}
			items = append(items, whole)
		}
		return json.Marshal(items)
	}
	name := gjson.Escape(steps[0])
	field := gjson.GetBytes(object, name)
	child := []byte(field.Raw)
	if !field.Exists() || field.Type == gjson.String {
		if child, err = c.fetch(gjson.ParseBytes(object), name, field.Str); err != nil {
			return nil, err
		}
	}
	if child, err = c.expand(child, steps[1:]); err != nil {
		return nil, err
	}
	return dialect.SetJSON(object, name, child)
}

// fetch returns what a field stands for: the object whose id it holds, or a list that is left out unless asked for.
func (c call) fetch(parent gjson.Result, field, id string) ([]byte, error) {
	own, noun := parent.Get("id").Str, parent.Get("object").Str
	switch noun + "." + field {
	case "charge.refunds":
		_, entry, err := charges().find(c, own)
		return listOf(charges().path+"/"+own+"/refunds", refunds().of(c, entry), false), err
	case "checkout.session.line_items":
		items, err := c.lineItems(own)
		return listOf(sessions().path+"/"+own+"/line_items", items[:min(len(items), usualLimit)], len(items) > usualLimit), err
	case "price.product":
		return c.product(id)
	case "balance_transaction.source":
		field = parent.Get("type").Str
	}
	of, known := map[string]kind{
		"payment_intent": intents(), "latest_charge": charges(), "charge": charges(), "refund": refunds(), "balance_transaction": transactions(),
	}[field]
	switch {
	case id != "" && known:
		object, _, err := of.find(c, id)
		return object, err
	case id != "" && field == "customer":
		return c.customer(id)
	case id != "" && field == "payment_method":
		return c.Provider.Sample("/v1/payment_methods/", id)
	}
	return nil, dialect.Unmodelled("expand[]=%.40s", field)
}
