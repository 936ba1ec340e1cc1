package scenariofile

import (
	"errors"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// The limits of a scenario, besides those of any YAML file.
const (
	maxSteps   = 1000
	maxRounds  = 1000
	maxCopies  = 100
	maxWait    = time.Minute
	maxAdvance = 365 * 24 * time.Hour
	// maxRequests counts what the steps themselves send in all rounds, without scheduled retries.
	maxRequests = 20_000
)

// problem is an error at a key of a step.
type problem struct {
	path []any
	error
}

func (p problem) Text() lang.Text { return lang.OfError(p.error) }

func at(key string, err error) error {
	if err == nil {
		return nil
	}
	inner := problem{error: err}
	errors.As(err, &inner)
	return problem{append([]any{key}, inner.path...), inner.error}
}

// place gives an error its line and column, if the scenario came from a file.
func (s *Scenario) place(err error, path ...any) error {
	found := problem{error: err}
	errors.As(err, &found)
	if err == nil || s.source.IsZero() {
		return err
	}
	return s.source.At(append(path, found.path...)...).Errorf("%w", found.error)
}

func (s *Scenario) validate() error {
	requests, expects := 0, false
	for i, step := range s.Steps {
		if err := step.validate(); err != nil {
			return s.place(err, "steps", i)
		}
		requests += max(1, len(step.Together)) * max(1, step.Copies, step.Times)
		expects = expects || step.Expect != nil
	}
	switch {
	case len(s.Steps) > maxSteps:
		return s.place(lang.Errorf("there are %d steps; the limit is %d", len(s.Steps), maxSteps), "steps")
	case !expects:
		return s.place(lang.Errorf("no step expects anything, so this could never fail; end with a step such as \"- expect: {response: accepted}\""), "steps")
	case s.Rounds < 0 || s.Rounds > maxRounds:
		return s.place(lang.Errorf("rounds is %d; it must be from 1 to %d", s.Rounds, maxRounds), "rounds")
	case requests*max(1, s.Rounds) > maxRequests:
		return s.place(lang.Errorf("this would send about %d requests; the limit is %d", requests*max(1, s.Rounds), maxRequests), "rounds")
	}
	return nil
}

// given yields the keys that a struct has values for.
func given(value reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for i := range value.NumField() {
			key, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("yaml"), ",")
			field := value.Field(i)
			empty := field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0
			if key != "" && key != "-" && !empty && !yield(key, field) {
				return
			}
		}
	}
}

func keys(of any) (names []string) {
	for key := range given(reflect.ValueOf(of)) {
		names = append(names, key)
	}
	return names
}

func verbs() []string {
	return strings.Fields("emit happen retry repeat together overlap cut forge advance wait key receiver lookup restart expect")
}

// options lists the other keys that go with a verb.
func options(verb string) []string {
	const ofNewEvent = "payment as events refund variant body set order amount currency reference customer metadata "
	return strings.Fields(map[string]string{
		"emit": ofNewEvent, "happen": ofNewEvent, "overlap": ofNewEvent, "cut": ofNewEvent, "together": ofNewEvent + "copies", "forge": ofNewEvent + "how headers",
		"retry": "payment times", "repeat": "payment times headers", "lookup": "payment times", "expect": "payment",
	}[verb])
}

// verb is for a valid step, whose verb comes before its options.
func (s Step) verb() string { return keys(s)[0] }

func (s Step) validate() error {
	present := keys(s)
	if len(present) == 0 || !slices.Contains(verbs(), present[0]) {
		return lang.Errorf("this step does nothing; give it one of these, with a value: %s", strings.Join(verbs(), ", "))
	}
	verb := present[0]
	for _, key := range present[1:] {
		if slices.Contains(verbs(), key) {
			return at(key, lang.Errorf("%s and %s are two steps; start each with a dash of its own", verb, key))
		}
		if !slices.Contains(options(verb), key) {
			return at(key, lang.Errorf("%s does not go with %s, which takes: %s", key, verb, lang.Join(", ", lang.Raw(strings.Join(options(verb), ", ")), lang.T("nothing else"))))
		}
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return at("headers", at(name, lang.Errorf("the header %.40q has a character that HTTP forbids", name)))
		}
	}
	if err := s.validateOrder(); err != nil {
		return err
	}
	switch {
	case s.Copies < 0 || s.Copies > maxCopies || len(s.Together)*max(1, s.Copies) > maxCopies:
		return at("copies", lang.Errorf("together sends from 2 to %d requests", maxCopies))
	case len(s.Together) == 1 && s.Copies < 2 && s.Events == "":
		return at("together", lang.Errorf("together needs two events or more, or one with \"copies: 8\" or \"events: all\""))
	case len(s.Together) > 1 && slices.ContainsFunc(present, func(key string) bool { return key != "together" && key != "copies" && key != "payment" }):
		return at("together", lang.Errorf("several events cannot share a name or a payload; describe each in a happen step first"))
	case s.Times < 0 || s.Times > maxCopies:
		return at("times", lang.Errorf("times is %d; it must be from 1 to %d", s.Times, maxCopies))
	case s.Advance < 0 || s.Advance > maxAdvance:
		return at("advance", lang.Errorf("advance is %s; it must be from 1s to %s", s.Advance, shortDuration(maxAdvance)))
	case s.Wait < 0 || s.Wait > maxWait:
		return at("wait", lang.Errorf("wait is %s, and is at most %s; advance skips the provider's time without waiting", s.Wait, shortDuration(maxWait)))
	case verb == "receiver":
		_, err := parseScript(s.Receiver)
		return at("receiver", err)
	case verb == "expect":
		return at("expect", s.Expect.validate())
	}
	return nil
}

var statusPattern = regexp.MustCompile(`^[2-5](\d\d|xx)$`)

func (e Expect) validate() error {
	words, response := []string{Accepted, Refused, Timeout}, word(e.Response)
	switch {
	case len(keys(e)) == 0, e.Sink != nil && len(keys(*e.Sink)) == 0:
		return lang.Errorf("this expects nothing; give it a response, attempts, status, sink, like, state, effects or balance")
	case e.Event != "" && e.Attempts == nil && e.Status == "":
		return at("event", lang.Errorf("event says whose attempts or status to look at; add one of those"))
	case response != "" && !slices.Contains(words, response) && !statusPattern.MatchString(response):
		return at("response", lang.Errorf("%w, or a status such as 200 or 4xx", suggest.Unknown(lang.T("response"), e.Response, words)))
	}
	return at("balance", checkSum(e.Balance))
}

func (e Expect) probes() bool {
	return e.Like+e.StateLike+e.State+e.NotState+e.Balance != "" || len(e.Effects)+len(e.AtMost)+len(e.AtLeast) > 0
}
