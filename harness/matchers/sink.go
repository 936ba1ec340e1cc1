package matchers

import (
	"fmt"
	"strings"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/transcript"
	"github.com/paydrill/paydrill/sink"
)

// BeSigned matches a sink.Request whose signature is valid.
func BeSigned() types.GomegaMatcher {
	return &matcher[sink.Request]{
		goal: "have a valid signature", from: valueOrPointer[sink.Request],
		match: func(request sink.Request) (bool, error) {
			if request.Signature == sink.Unverified {
				return false, fmt.Errorf("the sink could not verify request %d: it needs a Provider and a Secret, and the whole body", request.ID)
			}
			return request.Signature == sink.Valid, nil
		},
		show: func(request sink.Request) (string, string) {
			return fmt.Sprintf("request %d", request.ID), fmt.Sprintf("Its signature is %s.\n\n%s", request.Signature, showRequest(request))
		},
	}
}

// HaveReceived matches a *sink.Sink, a sink.Page or a []sink.Request that holds exactly count
// requests that satisfy every matcher, such as BeSigned() or HaveField("PaymentID", id).
func HaveReceived(count int, satisfying ...types.GomegaMatcher) types.GomegaMatcher {
	goal := "have received " + counted(count, "request")
	if len(satisfying) > 0 {
		goal = "have received " + counted(count, "matching request")
	}
	var matching int
	var objections map[int64]string
	return &matcher[[]sink.Request]{
		goal: goal, from: heldRequests,
		match: func(requests []sink.Request) (bool, error) {
			matching, objections = 0, map[int64]string{}
			for i, request := range requests {
				all := gomega.And(satisfying...)
				switch matched, err := all.Match(request); {
				case err != nil:
					return false, err
				case matched:
					matching++
				case i >= len(requests)-shown:
					// The request itself is shown once, below the objection.
					objections[request.ID], _, _ = strings.Cut(all.FailureMessage(request), "\n\n")
				}
			}
			return matching == count, nil
		},
		show: func(requests []sink.Request) (string, string) {
			evidence := "It holds " + counted(len(requests), "request")
			if len(satisfying) > 0 {
				evidence += fmt.Sprintf(", with %d matching", matching)
			}
			evidence += "."
			for _, request := range requests[max(0, len(requests)-shown):] {
				evidence += fmt.Sprintf("\n\nRequest %d:\n", request.ID)
				if objection := objections[request.ID]; objection != "" {
					evidence += redact.Printable(objection) + "\n"
				}
				evidence += showRequest(request)
			}
			return "the sink", evidence
		},
	}
}

func heldRequests(actual any) ([]sink.Request, error) {
	switch held := actual.(type) {
	case []sink.Request:
		return held, nil
	case sink.Page:
		if held.Total > len(held.Requests) {
			return nil, fmt.Errorf("the page has only %d of the sink's %d requests, so they cannot be counted; use its Total", len(held.Requests), held.Total)
		}
		return held.Requests, nil
	case *sink.Sink:
		if held != nil {
			return held.List(sink.Query{}).Requests, nil
		}
	}
	return nil, fmt.Errorf("HaveReceived takes a *sink.Sink that is not nil, a sink.Page or a []sink.Request, and got a %T", actual)
}

func showRequest(request sink.Request) string {
	exchange := wire.Exchange{Request: request.Request, Response: &wire.Response{Status: request.Status}}
	if forwarded := request.Forwarded; forwarded != nil {
		exchange.Response, exchange.Failure, exchange.Error = forwarded.Response, forwarded.Failure, forwarded.Error
	}
	return transcript.Exchange(exchange)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
