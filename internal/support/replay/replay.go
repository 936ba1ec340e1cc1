// Package replay prepares captured requests to be sent again, to one target that the user names.
package replay

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// Item is one request to send.
type Item struct {
	// Provider is nil for a request that is no provider's.
	Provider *dialect.Provider
	Label    lang.Text
	Request  wire.Request
	// Rebuilt says that it came from a dump, and so has no signature yet.
	Rebuilt bool
	// Notes say how it differs from the capture.
	Notes []lang.Text
}

// Plan addresses what a capture holds to target. Of a captured URL it keeps only the query
// parameters that the provider itself adds.
func Plan(captured *capture.Capture, target *url.URL, options explain.Options) ([]Item, error) {
	found, err := explain.Find(captured, options)
	if errors.Is(err, explain.ErrNoWebhook) && options.Only == 0 && (len(captured.Requests) == 1 || captured.Form == capture.Paydrill) {
		return planPlain(captured, target)
	}
	if err != nil {
		return nil, err
	}
	if len(found.Webhooks)+len(found.Records) == 0 {
		return nil, lang.Errorf("it has no bodies, so there is nothing to send")
	}
	var items []Item
	restorer := explain.NewRestorer(options)
	for _, webhook := range found.Webhooks {
		item, err := readdress(webhook.Request.Request, withProviderQuery(*target, webhook))
		if err != nil {
			return nil, err
		}
		body, undone, err := restorer.Original(webhook)
		if err != nil {
			return nil, lang.Errorf("request %d cannot be sent: %w", webhook.Number, err)
		}
		if contradiction := webhook.Contradiction(); !contradiction.IsZero() {
			item.Notes = append(item.Notes, contradiction)
		}
		if webhook.Pieces != nil && len(items) == 0 {
			item.Notes = append(item.Notes, lang.T("This was pieced together from text, so it has only the provider's own headers."))
		}
		if !undone.IsZero() {
			item.Notes = append(item.Notes, lang.T("%s That was undone.", undone))
		}
		item.Provider, item.Label, item.Request.Body = webhook.Provider, label(webhook.Provider, webhook.Subject()), body
		items = append(items, item)
	}
	for _, record := range found.Records {
		message, err := record.Message()
		if err != nil {
			return nil, err
		}
		items = append(items, Item{
			Provider: record.Provider, Label: label(record.Provider, record.Subject()), Rebuilt: true,
			Request: record.Provider.Request(target.String(), message, record.AttemptCount+1),
			Notes:   []lang.Text{lang.T("This is a reconstruction: a dump holds neither the raw body nor the signature, so the bytes may differ from those that were sent.")},
		})
	}
	if explain.AssignedSecret(options.Secret) != "" {
		items[0].Notes = append(items[0].Notes, explain.AssignmentHint())
	}
	if found.Ignored > 0 {
		items[0].Notes = append(items[0].Notes, lang.T("Requests left out because they are not webhooks: %d.", found.Ignored))
	}
	return items, nil
}

func planPlain(captured *capture.Capture, target *url.URL) ([]Item, error) {
	items := make([]Item, len(captured.Requests))
	for i, request := range captured.Requests {
		var err error
		if items[i], err = readdress(request.Request, target.String()); err != nil {
			return nil, err
		}
		items[i].Label = lang.T("a request of no known provider")
	}
	return items, nil
}

func label(provider *dialect.Provider, subject explain.Subject) lang.Text {
	return lang.Raw(redact.Excerpt(provider.Name+" "+subject.Event+" "+subject.PaymentID, 120))
}

func withProviderQuery(target url.URL, webhook explain.Webhook) string {
	_, raw, _ := strings.Cut(webhook.URL, "?")
	captured, _ := url.ParseQuery(raw) // it keeps every pair that it could read
	added := url.Values{}
	for name := range webhook.Provider.Envelope.Query {
		if captured.Has(name) && !target.Query().Has(name) {
			added[name] = captured[name]
		}
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+added.Encode(), "&")
	return target.String()
}

// readdress leaves out what belonged to the captured connection, and the credentials for its host.
func readdress(request wire.Request, target string) (Item, error) {
	item := Item{Request: request.Clone()}
	item.Request.URL, item.Request.Method = target, cmp.Or(request.Method, http.MethodPost)
	for _, name := range []string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Expect", "TE", "Trailer"} {
		item.Request.Headers.Del(name)
	}
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Cookie"} {
		if item.Request.Headers.Values(name) != nil {
			item.Request.Headers.Del(name)
			item.Notes = append(item.Notes, lang.T("The captured %s header was left out; --header adds one.", name))
		}
	}
	if !httpguts.ValidHeaderFieldName(item.Request.Method) {
		return item, lang.Errorf("the captured method %.40q cannot be sent", item.Request.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(item.Request.Headers)) {
		broken := slices.ContainsFunc(item.Request.Headers[name], func(value string) bool { return !httpguts.ValidHeaderFieldValue(value) })
		if broken || !httpguts.ValidHeaderFieldName(name) {
			return item, lang.Errorf("the captured header %.40q cannot be sent: it holds a line break or another character that HTTP forbids", name)
		}
	}
	return item, nil
}

// deadline is how long to wait for the answer.
func (i Item) deadline() time.Duration {
	if i.Provider == nil {
		return 10 * time.Second
	}
	return i.Provider.Delivery.Deadline
}

// accepted reports whether the provider would count an exchange as delivered.
func (i Item) accepted(exchange wire.Exchange) bool {
	if i.Provider == nil {
		return dialect.Delivery{}.Succeeds(exchange.Status())
	}
	return i.Provider.Delivery.Succeeds(exchange.Status())
}

// stale reports whether a correct receiver would refuse the request's timestamp at that moment.
func (i Item) stale(now time.Time) bool {
	if i.Provider == nil || !i.Provider.Scheme.Stamped() {
		return false
	}
	stamp := i.Provider.Scheme.Timestamp
	signed, err := stamp.Parse(stamp.Place.First(i.Request))
	return err == nil && !stamp.Fresh(signed, now)
}
