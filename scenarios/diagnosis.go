package scenarios

import (
	"bytes"
	"net/http"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// guess is the valid event, signed with one known mistake.
type guess struct {
	mistake  dialect.Mistake
	payment  *delivery.Payment
	before   probe.Reading
	exchange wire.Exchange
}

// diagnoseRefusal looks for the one cause of a refused valid event.
func diagnoseRefusal(t *judge.Trial, refusal wire.Exchange) judge.Finding {
	finding := judge.Finding{Expected: lang.Raw(t.Provider.Delivery.SuccessText()), Got: t.Answer(refusal)}
	if refusal.Failure != wire.Timeout && refusal.Status() != http.StatusTooManyRequests {
		guesses := sendGuesses(t, func(exchange wire.Exchange) bool { return t.Accepted(exchange) })
		if len(guesses) > 0 && t.Accepted(guesses[len(guesses)-1].exchange) {
			// A receiver that was only slow to wake would take the mistake for the wrong reason.
			if t.Holds(func(t *judge.Trial) { t.Deliver(t.Plain(t.Payment(), books.Settled)) }) {
				finding.What = lang.T("The receiver refused the first valid event, and accepted a later one.")
				finding.Fix = lang.T("If it was still starting, give it time with --wait. Otherwise look in its log for an error that comes and goes.")
				return finding
			}
			return blame(t, guesses[len(guesses)-1], finding)
		}
	}
	finding.What, finding.Fix = readAnswer(t, refusal)
	return finding
}

// diagnoseSilence ends the check if a receiver that said 2xx and did nothing acts on a mistaken signature.
func diagnoseSilence(t *judge.Trial, accepted wire.Exchange) {
	guesses := sendGuesses(t, func(wire.Exchange) bool { return false })
	var moved []guess
	anyMoved := func() bool {
		moved = slices.DeleteFunc(slices.Clone(guesses), func(g guess) bool { return t.Read(g.payment).Unmoved(g.before) })
		return len(moved) > 0
	}
	// If many take effect, the signature is not what stopped the valid event.
	if t.Within(t.Settle, anyMoved) && len(moved) == 1 {
		t.Broken(blame(t, moved[0], judge.Finding{Expected: lang.T("an effect"), Got: lang.T("%s, and no effect", t.Answer(accepted))}))
	}
}

func sendGuesses(t *judge.Trial, enough func(wire.Exchange) bool) []guess {
	if t.NoKey {
		return nil
	}
	aside, plain := t.Aside(), t.Plainly(t.Propose(delivery.Wanted{}), books.Settled)
	sample := t.Provider.Request(t.URL, t.Provider.Compose(plain.Event, plain.Variant, dialect.Details{}), 1)
	forms := [][]byte{sample.Body}
	var guesses []guess
	for _, mistake := range t.Provider.Scheme.Mistakes(t.Key) {
		if mistake.Form != nil {
			form := mistake.Seen(sample).Body
			if slices.ContainsFunc(forms, func(tried []byte) bool { return bytes.Equal(tried, form) }) {
				continue
			}
			forms = append(forms, form)
		}
		g := guess{mistake: mistake, payment: aside.Payment()}
		g.before = aside.Read(g.payment)
		g.exchange = sendEach(aside, aside.Plain(g.payment, books.Settled), lang.Text{}, func(t *judge.Trial, message dialect.Message) wire.Request {
			request, err := mistake.Sign(t.Provider.Request(t.URL, message, 1), time.Now())
			t.Abort(err)
			return request
		})
		guesses = append(guesses, g)
		if enough(g.exchange) || g.exchange.Failure == wire.Timeout || g.exchange.Status() == http.StatusTooManyRequests {
			break
		}
	}
	return guesses
}

func blame(t *judge.Trial, g guess, finding judge.Finding) judge.Finding {
	if g.mistake.ID == dialect.OtherUnit {
		t.Abort(otherUnit(t.Provider, g.mistake.Scheme.Timestamp.Format))
	}
	t.Keep(lang.T("a settlement signed with that mistake"), g.exchange)
	finding.What, finding.Fix = g.mistake.Cause, g.mistake.Fix
	return finding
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
			lang.T("Check the path in the URL. If it is right, create each payment first with --prepare-url or --prepare-cmd.")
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
		return lang.T("A proxy answered, because the app behind it did not."), lang.T("Start the app, or give it time with --wait.")
	case status >= 500 && api.Lookup != nil && t.API == nil:
		return lang.T("The receiver failed while handling a valid event."),
			lang.T("Read its log. If it reads the payment back, add --listen and point its API base URL there; if it only knows its own payments, add --prepare-url.")
	case status >= 500:
		return lang.T("The receiver failed while handling a valid event."), lang.T("Read its log. If it only knows its own payments, add --prepare-url or --prepare-cmd.")
	case t.NoKey:
		return lang.T("The receiver refuses unsigned events, which is all that the provider sends until a key is registered."),
			lang.T("Register a key with the provider, and run again with --secret in place of --no-key.")
	case !t.Provider.Scheme.Algorithm.Shared():
		return lang.T("The receiver refused a valid event, and also every known mistaken signature."),
			lang.T("Verify %s with %s, after decoding the signature from %s.", t.Provider.Scheme.Signed.Visible(), t.Provider.Scheme.Algorithm, t.Provider.Scheme.Encoding)
	}
	return lang.T("The receiver refused a valid event, and also every known mistaken signature. Most likely it has another secret."),
		lang.T("Give both sides the same secret, and check --provider. The signature is %s over %s. If the route needs a token, add it with --header.",
			t.Provider.Scheme.Algorithm, t.Provider.Scheme.Signed.Visible())
}
