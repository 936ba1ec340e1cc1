package judge

import (
	"fmt"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Matcher is a Gomega matcher of a T that words a finding's Expected and Got, in any language.
type Matcher[T any] struct {
	Expected lang.Text
	Holds    func(T) bool
	Got      func(T) lang.Text
}

// Match panics on another type: that is a fault in paydrill, and an error would blame the receiver.
func (m Matcher[T]) Match(actual any) (bool, error) { return m.Holds(actual.(T)), nil }

// FailureMessage is in English.
func (m Matcher[T]) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected %s, and got %s", m.Expected, m.Got(actual.(T)))
}

// NegatedFailureMessage is in English.
func (m Matcher[T]) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected anything but %s, and got %s", m.Expected, m.Got(actual.(T)))
}

func (m Matcher[T]) words(actual any) (expected, got lang.Text) { return m.Expected, m.Got(actual.(T)) }

// AnyMatcher is a Matcher of any type.
type AnyMatcher interface {
	types.GomegaMatcher
	words(actual any) (expected, got lang.Text)
}

// Require asserts with Gomega. If the matcher fails, the check ends with the finding, in which
// Expected and Got are the matcher's.
func (t *Trial) Require(actual any, matcher AnyMatcher, finding Finding) {
	gomega.NewGomega(func(string, ...int) {
		finding.Expected, finding.Got = matcher.words(actual)
		t.Broken(finding)
	}).Expect(actual).To(matcher)
}

// Equal matches one value, which is worded as it prints.
func Equal[T comparable](wanted T) Matcher[T] {
	text := func(value T) lang.Text { return lang.Raw(fmt.Sprint(value)) }
	return Matcher[T]{Expected: text(wanted), Holds: func(actual T) bool { return actual == wanted }, Got: text}
}

// AnswerWith matches an exchange for which holds is true.
func (s *Session) AnswerWith(expected lang.Text, holds func(wire.Exchange) bool) Matcher[wire.Exchange] {
	return Matcher[wire.Exchange]{Expected: expected, Holds: holds, Got: s.Answer}
}

// BeAccepted matches an exchange that the provider would take as delivered.
func (s *Session) BeAccepted() Matcher[wire.Exchange] {
	return s.AnswerWith(lang.Raw(s.Provider.Delivery.SuccessText()), s.Accepted)
}

// ReadAs matches a reading for which holds is true.
func ReadAs(expected lang.Text, holds func(probe.Reading) bool) Matcher[probe.Reading] {
	return Matcher[probe.Reading]{Expected: expected, Holds: holds, Got: probe.Reading.Text}
}

// HaveMoved matches a reading that moved tells from those before an event.
func HaveMoved(moved func(probe.Reading) bool) Matcher[probe.Reading] {
	return ReadAs(lang.T("a change of state, or an effect"), moved)
}

// HaveMovedFrom matches a reading that differs from an earlier one of its order.
func HaveMovedFrom(before probe.Reading) Matcher[probe.Reading] { return HaveMoved(movedFrom(before)) }

// BeLike matches a reading of a payment as one plain delivery leaves it.
func (t *Trial) BeLike(lesson Lesson, payment *delivery.Payment) Matcher[probe.Reading] {
	return ReadAs(lesson.After.Text(), t.Like(lesson, payment))
}
