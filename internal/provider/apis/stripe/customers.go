package stripe

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const blankCustomer = `{"id":"","object":"customer","address":null,"balance":0,"currency":null,"default_source":null,"delinquent":false,` +
	`"description":null,"email":null,"invoice_settings":{"custom_fields":null,"default_payment_method":null,"footer":null,"rendering_options":null},` +
	`"metadata":{},"name":null,"phone":null,"preferred_locales":[],"shipping":null,"tax_exempt":"none","test_clock":null}`

func newCustomer(id string, live bool, created time.Time) []byte {
	return dialect.With([]byte(blankCustomer), "id", id, "livemode", live, "created", max(0, created.Unix()))
}

func (c call) createCustomer() ([]byte, error) {
	return c.saveCustomer(newCustomer(newID("cus_"), c.live(), time.Now()))
}

func (c call) updateCustomer() ([]byte, error) {
	customer, err := c.customer(c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return c.saveCustomer(customer)
}

func (c call) saveCustomer(customer []byte) ([]byte, error) {
	metadata, err := c.form.metadata("metadata", metadataOf(customer))
	if err != nil {
		return nil, err
	}
	customer = dialect.With(customer, "metadata", metadata)
	for _, param := range []string{"address", "description", "email", "name", "phone", "preferred_locales", "shipping", "invoice_settings.default_payment_method"} {
		if c.form.Get(param).Exists() {
			customer = dialect.With(customer, param, c.form.value(param))
		}
	}
	return customer, c.store.Save(gjson.GetBytes(customer, "id").Str, customer)
}

// customer also knows one that a payment names, since it may be older than the sandbox.
func (c call) customer(id string) ([]byte, error) {
	saved, err := c.customers(id)
	if err != nil {
		return nil, err
	} else if len(saved) > 0 {
		return saved[0], nil
	}
	entries, err := c.store.List("")
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Customer == id {
			return newCustomer(id, entry.Live, entry.CreatedAt), nil
		}
	}
	unknown := noSuch("customer", id)
	unknown.Hole = "a customer that was not created here"
	return nil, unknown
}

func (c call) customers(id string) ([]json.RawMessage, error) {
	saved, err := c.store.Saved(id)
	return slices.DeleteFunc(saved, func(object json.RawMessage) bool { return gjson.GetBytes(object, "object").Str != "customer" }), err
}

func (c call) listCustomers() ([]byte, error) {
	customers, err := c.customers("")
	if err != nil {
		return nil, err
	}
	return c.page(customers)
}

// clause matches the first exact match of a search, such as email:'a@example.com' or metadata["user"]:"17".
var clause = regexp.MustCompile(`^\s*(?:(email|name|phone)|metadata\[['"]([^'"]+)['"]\]):(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*(?:AND\s|$)`)

func (c call) searchCustomers() ([]byte, error) {
	if c.form.text("query") == "" {
		return nil, missing("query")
	}
	customers, err := c.customers("")
	if err != nil {
		return nil, err
	}
	unescape := strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`)
	for query := c.form.text("query"); query != ""; {
		found := clause.FindStringSubmatch(query)
		if found == nil {
			return nil, dialect.Unmodelled("a search other than exact matches joined by AND")
		}
		path := found[1]
		if path == "" {
			path = "metadata." + gjson.Escape(found[2])
		}
		customers = slices.DeleteFunc(customers, func(customer json.RawMessage) bool {
			return !strings.EqualFold(gjson.GetBytes(customer, path).Str, unescape.Replace(found[3]+found[4]))
		})
		query = query[len(found[0]):]
	}
	page, err := c.page(customers)
	return dialect.With(page, "object", "search_result", "next_page", nil), err
}

// listSavedMethods lists those that customers paid with and asked to keep.
func (c call) listSavedMethods() ([]byte, error) {
	entries, err := c.store.List("")
	if err != nil {
		return nil, err
	}
	var methods []json.RawMessage
	listed := map[[2]string]bool{}
	for _, entry := range entries {
		if !entry.Had(books.Settled) || dialect.Given(entry.Payment, "intent.setup_future_usage").Str == "" {
			continue
		}
		id := gjson.GetBytes(c.intent(entry), "payment_method").Str
		method, err := c.Provider.Sample("/v1/payment_methods/", id)
		if err != nil {
			return nil, err
		}
		if key := [2]string{entry.Customer, id}; !listed[key] {
			listed[key], methods = true, append(methods, dialect.With(method, "customer", entry.Customer))
		}
	}
	return c.page(methods)
}
