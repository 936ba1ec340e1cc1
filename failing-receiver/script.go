package failingreceiver

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

const (
	maxSteps    = 1000
	defaultSlow = 3 * time.Second
	// maxHold is how long any step keeps a caller that never hangs up.
	maxHold = 10 * time.Minute
)

// step is one way to treat a delivery.
type step struct {
	text string
	act  func(call)
}

// parse reads a script such as "500x2, timeout, 200". An empty one is "500".
func parse(script string) ([]step, error) {
	words := strings.FieldsFunc(strings.ToLower(script), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(words) == 0 {
		words = []string{"500"}
	}
	var steps []step
	for _, word := range words {
		text, times := word, 1
		if at := strings.LastIndex(word, "x"); at > 0 {
			if count, err := strconv.Atoi(word[at+1:]); err == nil {
				text, times = word[:at], count
			}
		}
		act, err := action(text)
		switch {
		case err != nil:
			return nil, err
		case times < 1:
			return nil, lang.Errorf("the step %q is repeated %d times; write x1 or more", word, times)
		case times > maxSteps-len(steps):
			return nil, lang.Errorf("a script has at most %d steps; its last one repeats anyway", maxSteps)
		}
		steps = append(steps, slices.Repeat([]step{{text, act}}, times)...)
	}
	return steps, nil
}

func action(text string) (func(call), error) {
	if status, err := strconv.Atoi(text); err == nil {
		if status < 200 || status > 599 {
			return nil, lang.Errorf("the step %s is no final status; use 200 to 599", text)
		}
		return func(c call) { c.answer(status) }, nil
	}
	switch name, argument, _ := strings.Cut(text, ":"); {
	case text == "timeout":
		return call.stall, nil
	case text == "reset":
		return call.reset, nil
	case text == "endless":
		return call.stream, nil
	case name == "slow":
		delay, err := time.ParseDuration(cmp.Or(argument, defaultSlow.String()))
		if err != nil || delay < 0 || delay > maxHold {
			return nil, lang.Errorf("the step %q needs a delay such as slow:2s, of at most %s", text, maxHold)
		}
		return func(c call) { c.answerAfter(delay) }, nil
	case name == "redirect":
		status, _ := strconv.Atoi(cmp.Or(argument, "302"))
		if !slices.Contains([]int{301, 302, 303, 307, http.StatusPermanentRedirect}, status) {
			return nil, lang.Errorf("the step %q needs the status 301, 302, 303, 307 or 308", text)
		}
		return func(c call) { c.redirect(status) }, nil
	}
	return nil, lang.Errorf("%w, or a status such as 500", suggest.Unknown(lang.T("step"), text, []string{"timeout", "reset", "slow", "redirect", "endless"}))
}
