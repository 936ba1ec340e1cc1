// Package paypage is the page that stands in for a provider's hosted checkout.
package paypage

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const folder = "/_pay/"

//go:embed page.html
var layout string

// Page is what differs between providers.
type Page struct {
	// Current returns the payment that a visitor acts on, which may be a new one. It is optional.
	Current func(dialect.Store, *dialect.Provider, dialect.Entry) (books.Payment, error)
	// Return is where the payer goes after a payment's latest fact; "" keeps them on the page.
	Return func(*dialect.Provider, dialect.Entry) string
	// Leave is where a payer who gives up goes, if anywhere. It is optional.
	Leave func(books.Payment) string
}

// URL returns the page's address for any id of a payment, by the name that the caller knows us by.
func URL(call dialect.Call, id string) string {
	scheme := "http://"
	if call.TLS != nil || call.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return scheme + call.Host + folder + url.PathEscape(id)
}

// CheckURL refuses an address that a payer could not be sent to. It may be "".
func CheckURL(param, address string) error {
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Scheme == "" || parsed.Host == "") {
		return dialect.BadParam(param, "url_invalid", "%s is %.100q; it must be a whole URL, such as https://example.com/done", param, address)
	}
	return nil
}

// WithQuery adds parameters to an address that CheckURL took, and leaves its own as they are.
func WithQuery(address string, query url.Values) string {
	parsed, err := url.Parse(address)
	if address == "" || err != nil {
		return ""
	}
	parsed.RawQuery = strings.TrimPrefix(parsed.RawQuery+"&"+query.Encode(), "&")
	return parsed.String()
}

// Routes serve the page.
func (p Page) Routes() []dialect.Route {
	return []dialect.Route{
		{Pattern: "GET " + folder + "{id}", Access: dialect.Payer, Books: p.show},
		{Pattern: "POST " + folder + "{id}", Access: dialect.Payer, Books: p.act},
	}
}

func (p Page) current(store dialect.Store, call dialect.Call) (books.Payment, error) {
	entry, err := store.Find(call.PathValue("id"))
	if err != nil || p.Current == nil {
		return entry.Payment, err
	}
	return p.Current(store, call.Provider, entry)
}

type choice struct {
	Outcome books.Outcome
	Label   lang.Text
}

func choices(provider *dialect.Provider, payment books.Payment) (open []choice) {
	for _, each := range []choice{
		{books.Settled, lang.T("Pay")}, {books.Failed, lang.T("Decline")},
		{books.Pending, lang.T("Leave pending")}, {books.Expired, lang.T("Let it expire")},
	} {
		if err := provider.Allows(payment, books.Fact{Outcome: each.Outcome}); err == nil {
			open = append(open, each)
		}
	}
	return open
}

func standing(payment books.Payment) lang.Text {
	switch last := payment.Last().Outcome; {
	case len(payment.Facts) == 0:
		return lang.T("Choose what happens to this payment.")
	case payment.Had(books.Settled):
		return lang.T("This payment was made.")
	case last == books.Failed:
		return lang.T("This payment was declined.")
	case last == books.Expired:
		return lang.T("This payment has expired.")
	}
	return lang.T("This payment is pending.")
}

func (p Page) show(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	payment, err := p.current(store, call)
	if dialect.IsMissing(err) {
		return render(call, http.StatusNotFound, view{Standing: lang.T("There is no such payment. The sandbox may have been restarted or reset since it was created.")})
	} else if err != nil {
		return dialect.Reply{}, err
	}
	shown := view{Amount: payment.Currency.Text(payment.Amount), Reference: payment.Reference, Standing: standing(payment), Choices: choices(call.Provider, payment)}
	if p.Leave != nil {
		shown.Leave = p.Leave(payment)
	}
	return render(call, http.StatusOK, shown)
}

func (p Page) act(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
	payment, err := p.current(store, call)
	if err != nil {
		return p.show(store, call)
	}
	form, _ := url.ParseQuery(string(call.Body)) // what cannot be read names no choice
	for _, each := range choices(call.Provider, payment) {
		if string(each.Outcome) != form.Get("outcome") {
			continue
		}
		entry, err := store.Happen(payment, books.Fact{Outcome: each.Outcome})
		if err != nil {
			return dialect.Reply{}, err
		}
		to := p.Return(call.Provider, entry)
		if to == "" {
			to = folder + url.PathEscape(entry.ID)
		}
		return dialect.Reply{Status: http.StatusSeeOther, Header: http.Header{"Location": {to}}}, nil
	}
	reply, err := p.show(store, call)
	reply.Status = http.StatusConflict
	return reply, err
}

type view struct {
	Language                           lang.Language
	Provider, Amount, Reference, Leave string
	Title, Warning, Order, Back        lang.Text
	Standing                           lang.Text
	Choices                            []choice
}

func render(call dialect.Call, status int, shown view) (dialect.Reply, error) {
	shown.Language, shown.Provider = lang.English, call.Provider.Name
	if strings.HasPrefix(strings.ToLower(call.Header.Get("Accept-Language")), string(lang.Spanish)) {
		shown.Language = lang.Spanish
	}
	shown.Title, shown.Order, shown.Back = lang.T("Test payment"), lang.T("Order reference"), lang.T("Back to the shop")
	shown.Warning = lang.T("This is a test page of paydrill, in place of %s. No money moves.", call.Provider.Name)
	page, err := template.New("").Parse(layout)
	if err != nil {
		return dialect.Reply{}, err
	}
	var body bytes.Buffer
	err = page.Execute(&body, shown)
	return dialect.Reply{Status: status, Body: body.Bytes(), Header: http.Header{
		"Content-Type":            {"text/html; charset=utf-8"},
		"Cache-Control":           {"no-store"},
		"Content-Security-Policy": {"default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"},
	}}, err
}
