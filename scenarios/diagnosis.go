package scenarios

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// guess is the valid event, sent with one known mistake.
type guess struct {
	cause, fix lang.Text
	build      forge
	// setUp is set where it is the run that is set up wrongly, and not the receiver.
	setUp error

	payment  *delivery.Payment
	before   probe.Reading
	exchange wire.Exchange
}

// diagnoseRefusal looks for the one cause of a refused valid event.
func diagnoseRefusal(t *judge.Trial, event *delivery.Event) (finding judge.Finding) {
	refusal := event.Answer
	if finding.What, finding.Fix = readWantedValue(t, refusal); !finding.What.IsZero() {
		return finding
	}
	switch {
	case refusal.Failure == wire.Timeout || refusal.Status() == http.StatusTooManyRequests || refusal.Status()/100 == 2:
	case t.OnlyHTTP2(t.Context):
		finding.What = lang.T("The server speaks only HTTP/2, and paydrill sends HTTP/1.1, as a provider may.")
		finding.Fix = lang.T("Let this port take HTTP/1.1 too, or use the URL of the proxy in front of it.")
		return finding
	case passesSignature(t, event):
		finding.What = lang.T("The receiver accepted the signature, since it answers a forgery differently, and then refused the event for another reason.")
		finding.Fix = lang.Join(" ", lang.T("Read its answer and its log."), pastSignature(t))
		return finding
	default:
		if guesses := sendGuesses(t, t.Accepted); len(guesses) > 0 && t.Accepted(guesses[len(guesses)-1].exchange) {
			// A receiver that was only slow to wake would take the mistake for the wrong reason.
			if !t.Holds(func(t *judge.Trial) { t.Deliver(only(t.Plain(t.Payment(), books.Settled), event.Event)) }) {
				return blame(t, guesses[len(guesses)-1])
			}
			finding.What = lang.T("The receiver refused the first valid events, and accepted a later one.")
			finding.Fix = lang.T("If it was still starting, give it time with %s. Otherwise look in its log for an error that comes and goes.", option.Wait)
			return finding
		}
	}
	finding.What, finding.Fix = readAnswer(t, refusal)
	return finding
}

func only(fact *delivery.Fact, name string) *delivery.Fact {
	fact.Keep(func(event *delivery.Event) bool { return event.Event == name })
	return fact
}

// readWantedValue recognises a refusal that names the value which the receiver wants for one of the profile's variables.
func readWantedValue(t *judge.Trial, refusal wire.Exchange) (what, fix lang.Text) {
	for _, variable := range t.Provider.Variables {
		if variable.Follows == "" || refusal.Response == nil {
			continue
		}
		if match := regexp.MustCompile(regexp.QuoteMeta(variable.Follows) + `\W{0,3}(\w[\w.-]{0,62}\w)`).FindSubmatch(refusal.Response.Body); match != nil {
			wanted := t.Quote(string(match[1]))
			return lang.T("The receiver wants events whose %s is %s, and these have %s.", variable.Name, wanted, variable.Value),
				lang.T("Run again with --var %s=%s, and see that the endpoint at the provider is set to the same.", variable.Name, wanted)
		}
	}
	return what, fix
}

// passesSignature reports whether a forgery of a refused event is answered differently, in a way that the event's own answers do not differ.
func passesSignature(t *judge.Trial, refused *delivery.Event) bool {
	if t.NoKey {
		return false
	}
	aside := t.Aside()
	answer := func(build forge) wire.Exchange {
		return sendEach(aside, only(aside.Plain(aside.Payment(), books.Settled), refused.Event), lang.Text{}, build)
	}
	forgery := answer(forged(delivery.WrongKey))
	if sender.Busy(forgery) || !differs(forgery, refused.Answer, refused.Answer) || !differs(forgery, refused.Answer, answer((*judge.Trial).Sign)) {
		return false
	}
	t.Keep(lang.T("the forgery"), forgery)
	return true
}

// pastSignature lists what stops an event whose signature is right.
func pastSignature(t *judge.Trial) lang.Text {
	var causes []lang.Text
	if t.Prepare == nil {
		causes = append(causes, lang.T("If it only knows its own payments, add %s.", option.Prepare))
	}
	if t.Provider.API.Lookup != nil && t.API == nil {
		causes = append(causes, lang.T("If it reads the payment back, add %s and point its API base URL there.", option.Listen))
	}
	for _, variable := range t.Provider.Variables {
		if variable.Follows != "" {
			causes = append(causes, lang.T("If its library wants another %[1]s than %[2]s, pass that with --var %[1]s=…", variable.Name, variable.Value))
		}
	}
	return lang.Join(" ", causes...)
}

// diagnoseSilence ends the check if a receiver that said 2xx and did nothing acts on a mistaken signature.
func diagnoseSilence(t *judge.Trial, valid *delivery.Fact, before probe.Reading) {
	guesses := sendGuesses(t, func(wire.Exchange) bool { return false })
	var moved []guess
	anyMoved := func() bool {
		moved = slices.DeleteFunc(slices.Clone(guesses), func(g guess) bool { return t.Read(g.payment).Unmoved(g.before) })
		return len(moved) > 0
	}
	// If many take effect, the signature is not what stopped the valid event.
	if t.Within(t.Settle, anyMoved) && len(moved) == 1 {
		takeEffect := judge.HaveMovedFrom(before)
		takeEffect.Expected = lang.T("an effect")
		takeEffect.Got = func(probe.Reading) lang.Text { return lang.T("%s, and no effect", t.Answer(valid.Main.Answer)) }
		t.Require(t.Read(valid.Of), takeEffect, blame(t, moved[0]))
	}
}

func sendGuesses(t *judge.Trial, enough func(wire.Exchange) bool) (sent []guess) {
	aside := t.Aside()
	for _, g := range guesses(t) {
		g.payment = aside.Payment()
		g.before = aside.Read(g.payment)
		g.exchange = sendEach(aside, aside.Plain(g.payment, books.Settled), lang.Text{}, g.build)
		if sent = append(sent, g); enough(g.exchange) || g.exchange.Failure == wire.Timeout || sender.Busy(g.exchange) {
			break
		}
	}
	return sent
}

func guesses(t *judge.Trial) []guess {
	all := []guess{{
		cause: lang.T("The receiver finds its headers only when their names are in the other letter case."),
		fix:   lang.T("Read headers through the framework's case-insensitive accessor, not from a plain map."), build: withOtherHeaderCase,
	}}
	if t.NoKey {
		return all
	}
	plain := t.Plainly(t.Propose(delivery.Wanted{}), books.Settled)
	sample := t.Provider.Request(t.URL, t.Provider.Compose(plain.Event, plain.Variant, dialect.Details{}), 1)
	forms := [][]byte{sample.Body}
	for _, mistake := range t.Provider.Scheme.Mistakes(t.Key) {
		if mistake.Form != nil {
			form := mistake.Seen(sample).Body
			if slices.ContainsFunc(forms, func(tried []byte) bool { return bytes.Equal(tried, form) }) {
				continue
			}
			forms = append(forms, form)
		}
		var setUp error
		if mistake.ID == dialect.OtherUnit {
			setUp = otherUnit(t.Provider, mistake.Scheme.Timestamp.Format)
		}
		all = append(all, guess{cause: mistake.Cause, fix: mistake.Fix, setUp: setUp, build: func(t *judge.Trial, message dialect.Message) wire.Request {
			request, err := mistake.Sign(t.Provider.Request(t.URL, message, 1), time.Now())
			t.Abort(err)
			return request
		}})
	}
	return all
}

func blame(t *judge.Trial, g guess) judge.Finding {
	t.Abort(g.setUp)
	t.Keep(lang.T("a settlement made with that mistake"), g.exchange)
	return judge.Finding{What: g.cause, Fix: g.fix}
}

// otherUnit is no finding, because the provider's own libraries read either unit.
func otherUnit(provider *dialect.Provider, taken dialect.TimeFormat) error {
	sent, setting := provider.Scheme.Timestamp.Format, "timestamp.format: "
	for _, variable := range provider.Variables {
		if variable.Value == string(sent) {
			setting = "--var " + variable.Name + "="
		}
	}
	return lang.Errorf("the receiver takes the timestamp only as %s, and this run sent %s. The provider's own sources use both, so it is safest to accept both. To judge it as it is, use %s",
		taken, sent, setting+string(taken))
}

// readAnswer says what a refusal usually means.
func readAnswer(t *judge.Trial, refusal wire.Exchange) (what, fix lang.Text) {
	switch refusal.Failure {
	case "":
	case wire.Timeout:
		return lang.T("The receiver did not answer in time, twice. The provider gives up on an attempt after %s.", t.Provider.Delivery.Deadline), answerFirst()
	default:
		return lang.T("The receiver closed the connection without an HTTP answer."),
			lang.T("Look in its log for a crash. If the port speaks TLS, use https:// in the URL.")
	}
	switch status := refusal.Status(); {
	case status/100 == 2:
		return lang.T("%s counts only %s as a success.", t.Provider.Name, t.Provider.Delivery.SuccessText()),
			lang.T("Answer %s.", t.Provider.Delivery.SuccessText())
	case status/100 == 3:
		return lang.T("The receiver redirects to %q, and the provider does not follow redirects.", t.Quote(refusal.Response.Headers.Get("Location"))),
			lang.T("Use the final URL: check the trailing slash, and http against https. If it leads to a login page, exempt the webhook route from authentication.")
	case status == http.StatusNotFound:
		return lang.T("Either no route has this path, or the receiver only knows payments that it created."),
			lang.T("Check the path in the URL. If it is right, create each payment first with %s.", option.Prepare)
	case status == http.StatusMethodNotAllowed:
		return lang.T("The route does not take POST."), lang.T("Register the webhook route for POST, and check the path in the URL.")
	case status == http.StatusUnsupportedMediaType:
		return lang.T("The receiver does not take Content-Type: application/json."), lang.T("Let the route take application/json, and read it as raw bytes.")
	case status == 419, status == http.StatusForbidden && bytes.Contains(bytes.ToLower(refusal.Response.Body), []byte("csrf")):
		return lang.T("The framework's CSRF protection stopped the request."), lang.T("Exempt the webhook route from CSRF protection: the signature takes its place.")
	case status == http.StatusTooManyRequests:
		return lang.T("The receiver kept answering 429, even after paydrill backed off."), lang.T("Exempt the webhook route from the rate limit, and run again.")
	}
	return readCircumstances(t, refusal)
}

// readCircumstances explains a refusal whose status says little.
func readCircumstances(t *judge.Trial, refusal wire.Exchange) (what, fix lang.Text) {
	api, window := t.Provider.API, t.Provider.Scheme.Timestamp.Window
	date, err := http.ParseTime(refusal.Response.Headers.Get("Date"))
	skew := date.Sub(refusal.StartedAt).Abs().Round(time.Second)
	switch status := refusal.Status(); {
	case err == nil && window > 0 && skew > window*4/5 && !t.NoKey:
		return lang.T("The receiver's clock is %s away from this machine's, by its Date header, so a fresh timestamp looks stale to it.", skew),
			lang.T("Set both clocks by NTP. A container's clock often drifts after a laptop sleeps.")
	case api.JWKSPath != "" && t.API.Calls().KeyFetches == 0:
		return lang.T("The receiver never fetched the public keys that this run publishes, so it cannot verify the signature."),
			lang.T("Point its JWKS URL at %s, which is served only during the run. If it holds other keys in a cache, restart it.", t.API.URL+api.JWKSPath)
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout:
		return lang.T("A proxy answered, because the app behind it did not."), lang.T("Start the app, or give it time with %s.", option.Wait)
	case status == http.StatusServiceUnavailable:
		return lang.T("The receiver kept answering 503, even after paydrill backed off. It may be starting, rate-limited, or cut off from something that it needs."),
			lang.Join(" ", lang.T("Read its answer and its log."), pastSignature(t))
	case status >= 500:
		return lang.T("The receiver failed while handling a valid event."), lang.Join(" ", lang.T("Read its answer and its log."), pastSignature(t))
	case t.NoKey:
		return lang.T("The receiver refuses unsigned events, which is all that the provider sends until a key is registered."),
			lang.T("Register a key with the provider, and run again with %s in place of %s.", option.Secret, option.NoKey)
	}
	scheme := t.Provider.Scheme
	recipe := lang.T("Check --provider, and that both sides have the same secret. The signature is %s over %s.", scheme.Algorithm, scheme.Signed.Visible())
	if !scheme.Algorithm.Shared() {
		recipe = lang.T("Verify %s with %s, after decoding the signature from %s.", scheme.Signed.Visible(), scheme.Algorithm, scheme.Encoding)
	}
	if aboutSignature.Match(refusal.Response.Body) {
		return lang.T("The receiver refuses the signature, and every known mistaken one too. Its key may differ, or something may change the request before it is verified."),
			lang.Join(" ", recipe, dialect.RawBodyAdvice())
	}
	return lang.T("The receiver refuses a valid event as it does a forgery, and takes no known mistaken signature, so the cause cannot be seen from outside. It may be the key, a token that the route needs, or the event itself."),
		lang.Join(" ", lang.T("Read its answer and its log."), recipe, lang.T("If the route needs a token, add it with %s.", option.Header), pastSignature(t))
}

var aboutSignature = regexp.MustCompile(`(?i)signature|hmac|checksum|\bfirma|assinatura`)
