package explain

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// The text shows this much of a large capture. The JSON has all of it.
const (
	mostListed   = 30
	mostDetailed = 3
	mostAttempts = 30
	mostCases    = 10
)

const labelWidth = 12

// page builds the text for a terminal.
type page struct {
	terminal.Screen
	language lang.Language
	// files says that a line number needs its file's name.
	files bool
}

// WriteText writes the explanation for a person. Lines are wrapped at width, unless that is 0.
func (e *Explanation) WriteText(w io.Writer, width int, colour bool) error {
	p := &page{Screen: terminal.Screen{Colour: colour, Width: width}, language: e.Lang}
	p.aside(lang.T("Read as %s.", formName(e.Form)))
	if e.Ignored > 0 {
		p.aside(lang.T("Requests left out because they are not webhooks: %d.", e.Ignored))
	}
	for _, note := range e.Notes {
		p.row(lang.T("Note"), note)
	}
	p.files = slices.ContainsFunc(e.Requests, func(r Request) bool { return r.File != e.Requests[0].File }) || e.Form == capture.Several
	if e.Ticket != nil {
		p.ticket(e.Ticket)
	}
	p.requests(e.Requests, e.Ticket != nil)
	p.heading(lang.T("Reply for the customer"))
	for paragraph := range strings.SplitSeq(e.Reply, "\n") {
		if paragraph == "" {
			p.Line()
		}
		p.Paragraph("  ", paragraph)
	}
	return p.Print(w)
}

// requests tells of signatures. Below a ticket it goes into only those that need it.
func (p *page) requests(requests []Request, belowTicket bool) {
	counts := map[Signature]int{}
	order := make([]int, len(requests))
	for i, request := range requests {
		counts[request.Signature]++
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(requests[b].gravity(), requests[a].gravity()) })
	if len(requests) > 1 {
		p.heading(lang.T("%d webhooks", len(requests)))
		var marks []string
		for _, signature := range []Signature{Valid, Invalid, Unsigned, Unreadable, Unverified} {
			if counts[signature] > 0 {
				marks = append(marks, fmt.Sprintf("%s: %d", p.mark(signatureMark(signature), 0), counts[signature]))
			}
		}
		p.Line(p.label(lang.T("Signature")), strings.Join(marks, "   "))
		p.list(requests, order)
	}
	// Requests with the same finding need telling only once.
	var told []string
	for _, i := range order {
		request := requests[i]
		if belowTicket && request.gravity() < unreadableGravity {
			break
		}
		if finding := request.Cause + request.Finding; len(told) < mostDetailed && !slices.Contains(told, finding) {
			told = append(told, finding)
			p.request(request, len(requests) > 1)
		}
	}
	if len(told) < len(requests) {
		p.Line()
		p.aside(lang.T("--request N shows any other in full."))
	}
}

// list gives a line to each request or, if they are many, to the gravest.
func (p *page) list(requests []Request, gravestFirst []int) {
	listed := slices.Clone(gravestFirst[:min(len(requests), mostListed)])
	if len(requests) > mostListed {
		listed = slices.DeleteFunc(listed, func(i int) bool { return requests[i].gravity() < unreadableGravity })
	}
	slices.Sort(listed)
	for _, i := range listed {
		request, status := requests[i], ""
		if request.Status != 0 {
			status = strconv.Itoa(request.Status)
		}
		p.columns(fmt.Sprintf("%3d", request.Number), p.mark(signatureMark(request.Signature), 16), p.mark(freshnessMark(request.Freshness), 13),
			fmt.Sprintf("%3s", status), terminal.OneLine(request.Provider+" "+request.Event+" "+request.PaymentID), p.where(request.File, request.Line))
	}
	if len(listed) > 0 {
		p.more(len(requests) - len(listed))
	}
}

func (p *page) more(count int) {
	if count > 0 {
		p.aside(lang.T("… and %d more; --json has them all.", count))
	}
}

func (p *page) where(file string, line int) string {
	if line == 0 {
		return ""
	}
	return p.Faint(p.say(placeName(capture.Place{File: file, First: line}, p.files)))
}

func (p *page) request(request Request, numbered bool) {
	title := subjectTitle(request.Provider, request.Subject)
	if numbered {
		title = lang.T("Request %d: %s", request.Number, title)
	}
	p.heading(title)
	p.ids(request.Subject)
	if request.URL != "" {
		p.row(lang.T("Sent to"), redact.Excerpt(request.Method+" "+request.URL, 200))
	}
	if request.Status != 0 {
		p.row(lang.T("Answer"), strconv.Itoa(request.Status))
	}
	if p.files {
		p.row(lang.T("File"), request.File)
	}
	p.row(lang.T("Read from"), request.Reading)
	p.row(lang.T("Recipe"), request.Recipe)
	p.row(lang.T("Key id"), request.KeyID)
	p.Line()
	p.verdict(lang.T("Signature"), signatureMark(request.Signature), request.Finding)
	p.row(lang.T("Cause"), request.Cause)
	p.verdict(lang.T("Freshness"), freshnessMark(request.Freshness), request.Timing)
	p.verdict(lang.T("At fault"), faultMark(request.Fault), "")
	p.row(lang.T("What to do"), request.Fix)
	for _, note := range request.Notes {
		p.row(lang.T("Note"), note)
	}
}

func subjectTitle(provider string, subject Subject) lang.Text {
	title := strings.TrimSpace(provider + " " + subject.Event)
	if subject.Variant != "" && subject.Variant != "default" {
		title += " (" + subject.Variant + ")"
	}
	return lang.Raw(title)
}

func (p *page) ids(subject Subject) {
	p.row(lang.T("Payment"), subject.PaymentID)
	p.row(lang.T("Event id"), subject.EventID)
}

func (p *page) heading(title lang.Text) {
	p.Line()
	p.Line(p.Bold(p.say(title)))
}

func (p *page) aside(text lang.Text) { p.Line(p.Faint(p.say(text))) }

func (p *page) say(text lang.Text) string { return terminal.OneLine(text.In(p.language)) }

func (p *page) row(label lang.Text, text string) { p.Paragraph(p.label(label), text) }

func (p *page) verdict(label lang.Text, verdict mark, why string) {
	p.Line(p.label(label), p.mark(verdict, 0))
	p.row(lang.Text{}, why)
}

func (p *page) label(label lang.Text) string {
	return "  " + p.Faint(terminal.Pad(p.say(label), labelWidth)) + " "
}

// columns ends a row with no spaces.
func (p *page) columns(cells ...string) {
	p.Line(strings.TrimRight("  "+strings.Join(cells, "  "), " "))
}

// mark is a verdict in a word. Its symbol says what its colour says.
type mark struct {
	symbol string
	word   lang.Text
	colour color.Color
}

func good(word lang.Text) mark { return mark{"✓", word, terminal.StatusColour("pass")} }
func bad(word lang.Text) mark  { return mark{"✗", word, terminal.StatusColour("fail")} }
func open(word lang.Text) mark { return mark{"?", word, terminal.StatusColour("warn")} }

func (p *page) mark(m mark, width int) string {
	return terminal.Pad(p.Paint(m.colour, m.symbol+" "+p.say(m.word)), width)
}

func signatureMark(signature Signature) mark {
	return map[Signature]mark{
		Valid: good(lang.T("valid")), Invalid: bad(lang.T("invalid")), Unsigned: bad(lang.T("absent")), Unverified: open(lang.T("unverified")),
		Unreadable: open(lang.T("unreadable")),
	}[signature]
}

func freshnessMark(freshness Freshness) mark {
	return map[Freshness]mark{
		Fresh: good(lang.T("fresh")), Stale: bad(lang.T("stale")), Unstamped: {"–", lang.T("absent"), nil}, Undated: open(lang.T("unknown")),
	}[freshness]
}

func faultMark(fault Fault) mark {
	return map[Fault]mark{
		NoFault:       good(lang.T("nobody, as far as this capture shows")),
		ReceiverFault: bad(lang.T("the receiver")),
		KeyFault:      bad(lang.T("the set-up of the key")),
		PasteFault:    bad(lang.T("the copy that was pasted")),
		SenderFault:   bad(lang.T("whoever signed it")),
		ProviderFault: bad(lang.T("the provider's retry rule")),
		UnknownFault:  open(lang.T("this capture does not show")),
	}[fault]
}

func formName(form capture.Form) lang.Text {
	return map[capture.Form]lang.Text{
		capture.RawHTTP: lang.T("raw HTTP"), capture.BodyOnly: lang.T("a body with no headers"),
		capture.Curl: lang.T("a curl command"), capture.CurlCmd: lang.T("a curl command for cmd.exe"),
		capture.HAR: lang.T("a HAR file"), capture.Ngrok: lang.T("an ngrok export"), capture.WebhookSite: lang.T("a webhook.site export"),
		capture.Lambda: lang.T("an AWS Lambda event"), capture.Paydrill: lang.T("paydrill's own record"),
		capture.EventDump: lang.T("the provider's record of an event"), capture.Record: lang.T("JSON with headers and a body"),
		capture.Text: lang.T("a log, a chat or a table"), capture.AccessLog: lang.T("an access log, which has no bodies"), capture.Several: lang.T("several files together"),
	}[form]
}
