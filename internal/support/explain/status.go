package explain

import (
	"net/http"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const pageExpired = 419 // Laravel's answer to a missing CSRF token

// gaveUp reports whether a status is what a proxy logs when one side stops waiting: nginx's 499, a load balancer's 460, or 504.
func gaveUp(status int) bool {
	return status == 499 || status == 460 || status == http.StatusGatewayTimeout
}

func refusesAuthenticity(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
}

// statusMeaning says what a status that the provider does not accept usually means.
func statusMeaning(status int) lang.Text {
	switch {
	case status/100 == 2:
		return lang.T("the provider does not count this status as delivered")
	case status/100 == 3:
		return lang.T("a redirect, which the provider does not follow")
	case refusesAuthenticity(status):
		return lang.T("refused, usually by the check of the signature or the timestamp")
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return lang.T("no route takes a POST at this URL")
	case status == pageExpired:
		return lang.T("stopped by CSRF protection")
	case status == http.StatusTooManyRequests:
		return lang.T("stopped by a rate limit")
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable:
		return lang.T("a proxy could not reach the application")
	case status == http.StatusGatewayTimeout:
		return lang.T("a proxy gave up waiting; the receiver may still have acted")
	case gaveUp(status):
		return lang.T("the provider stopped waiting; the receiver may still have acted")
	case status/100 == 5:
		return lang.T("the receiver failed, perhaps part of the way through")
	}
	return lang.T("refused by the receiver")
}

func statusFix(status int) lang.Text {
	switch {
	case status/100 == 2:
		return lang.T("Answer 200.")
	case status/100 == 3, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return lang.T("Register the exact URL that takes the POST, with its scheme and any final slash.")
	case refusesAuthenticity(status):
		return lang.T("Check the receiver's secret and clock, and that it verifies the raw body. The signature that it computes for one request would show its mistake.")
	case gaveUp(status):
		return lang.T("Store the event, answer at once, and do the work afterwards.")
	case status == pageExpired, status == http.StatusTooManyRequests:
		return lang.T("Exempt the webhook's route from that protection: the signature guards it.")
	}
	return lang.T("Look in the receiver's log at the time of the request.")
}

func failureMeaning(failure wire.Failure) (result, meaning lang.Text) {
	switch failure {
	case wire.Timeout:
		return lang.T("timeout"), lang.T("no answer in time; the receiver may still have acted")
	case wire.Unreachable, wire.Forbidden:
		return lang.T("no connection"), lang.T("the receiver never saw the request")
	case wire.TLS:
		return lang.T("TLS error"), lang.T("the receiver never saw the request")
	case "":
		return lang.T("received"), lang.T("the capture does not have the answer")
	}
	return lang.T("no answer"), lang.T("the connection failed; the receiver may still have acted")
}
