// Package matchers holds Gomega matchers for deliveries, for the sink, for balances and for reports. When one fails,
// its message shows what was sent and what was answered.
package matchers

import (
	"errors"
	"fmt"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/internal/shared/transcript"
	"github.com/paydrill/paydrill/reports"
)

// shown is how many attempts or requests a message shows in full.
const shown = 3

// matcher matches a T, and words its failure as "Expected <subject> to <goal>", with the evidence below.
type matcher[T any] struct {
	goal string
	// from returns the T in what Gomega was given.
	from  func(actual any) (T, error)
	match func(T) (bool, error)
	show  func(T) (subject, evidence string)

	// seen is what was last matched, since a sink may have moved on by the time that the message is made.
	seen T
}

func (m *matcher[T]) Match(actual any) (matched bool, err error) {
	if m.seen, err = m.from(actual); err != nil {
		return false, err
	}
	return m.match(m.seen)
}

func (m *matcher[T]) FailureMessage(any) string { return m.message("to") }

func (m *matcher[T]) NegatedFailureMessage(any) string { return m.message("not to") }

func (m *matcher[T]) message(to string) string {
	subject, evidence := m.show(m.seen)
	return strings.TrimSpace(fmt.Sprintf("Expected %s %s %s\n%s", subject, to, m.goal, evidence))
}

func valueOrPointer[T any](actual any) (value T, err error) {
	if pointer, ok := actual.(*T); ok && pointer != nil {
		return *pointer, nil
	} else if ok {
		return value, fmt.Errorf("this matcher takes a %T, and got nil", value)
	}
	value, ok := actual.(T)
	if !ok {
		return value, fmt.Errorf("this matcher takes a %T, not a %T", value, actual)
	}
	return value, nil
}

// Conform matches a *reports.Report that paydrill check would exit 0 on.
func Conform() types.GomegaMatcher {
	return &matcher[reports.Report]{
		goal: "conform", from: valueOrPointer[reports.Report],
		match: func(report reports.Report) (bool, error) {
			switch {
			case report.Error != "":
				return false, fmt.Errorf("the run stopped early, so it has no verdict: %s", report.Error)
			case len(report.Checks) == 0:
				return false, errors.New("the report has no checks; its run has not finished")
			}
			return !report.AtFault(), nil
		},
		show: func(report reports.Report) (string, string) {
			var text strings.Builder
			_ = report.WriteTerminal(&text, reports.Terminal{}) // a Builder never fails
			for _, check := range report.Checks {
				if check.Status == reports.Fail && len(check.Exchanges) > 0 {
					fmt.Fprintf(&text, "\nThe last exchange of %s:\n%s\n", check.ID, transcript.Exchange(check.Exchanges[len(check.Exchanges)-1]))
					break
				}
			}
			return "the receiver", text.String()
		},
	}
}
