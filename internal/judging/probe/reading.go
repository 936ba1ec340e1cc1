// Package probe reads what a receiver did about a payment, and prepares payments for it,
// through a URL or a command of the user's.
package probe

import (
	"context"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// Func reads one payment.
type Func func(ctx context.Context, paymentID string) (Reading, error)

// Reading is what the receiver holds for one payment. The zero value is no record.
type Reading struct {
	// State is in the receiver's own words, or "".
	State string
	// Effects counts ledger rows, emails and the like, if Counted.
	Effects int
	Counted bool
	// Output is what the probe said, for error messages.
	Output string
}

// Same reports whether two readings show the same state and count.
func (r Reading) Same(other Reading) bool {
	return r.State == other.State && r.Effects == other.Effects
}

// Text describes the reading.
func (r Reading) Text() lang.Text {
	effects := lang.T("%d effects", r.Effects)
	if r.Effects == 1 {
		effects = lang.T("1 effect")
	}
	switch {
	case r.State != "" && r.Counted:
		return lang.T("state %q and %s", r.State, effects)
	case r.State != "":
		return lang.T("state %q", r.State)
	case r.Counted:
		return effects
	}
	return lang.T("no record")
}

// Paths are the gjson paths of the state and the effects in a JSON answer.
type Paths struct{ State, Effects string }

// DefaultPaths are used unless the user names others.
func DefaultPaths() Paths { return Paths{State: "state", Effects: "effects"} }

// Expected says what a probe should answer.
func Expected() lang.Text {
	return lang.T(`JSON such as {"state":"paid","effects":1}, or one line such as paid|1 (either part alone will do); a 404 or no output means no record`)
}

// Parse reads a probe's answer.
func Parse(output string, paths Paths) (Reading, error) {
	text := strings.TrimSpace(output)
	var reading Reading
	var err error
	switch {
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		reading, err = parseJSON(text, paths)
	case strings.HasPrefix(text, "<"):
		err = lang.Errorf("it looks like HTML")
	case strings.Contains(text, "\n"):
		err = lang.Errorf("it has several lines (psql needs -At, and mysql -N)")
	default:
		reading, err = parseLine(text)
	}
	if err != nil {
		return Reading{}, lang.Errorf("its answer cannot be read, because %w\n  it said:  %s\n  expected: %s", err, Quote(text), Expected())
	}
	reading.Output = text
	return reading, nil
}

// Quote shortens a probe's output for an error message.
func Quote(output string) lang.Text {
	if strings.TrimSpace(output) == "" {
		return lang.T("(nothing)")
	}
	return lang.Raw(redact.Excerpt(output, 400))
}

func parseJSON(text string, paths Paths) (Reading, error) {
	if !gjson.Valid(text) {
		return Reading{}, lang.Errorf("it is not valid JSON")
	}
	document := gjson.Parse(text)
	// sqlite3 -json and many admin endpoints answer a list with one row.
	if rows := document.Array(); len(rows) == 1 && !document.Get(paths.State).Exists() && !document.Get(paths.Effects).Exists() {
		document = rows[0]
	}
	reading := Reading{State: document.Get(paths.State).String()}
	switch effects := document.Get(paths.Effects); {
	case effects.IsArray():
		reading.Effects, reading.Counted = len(effects.Array()), true
	case effects.Type != gjson.Null:
		if reading.Effects, reading.Counted = count(effects.String()); !reading.Counted {
			return Reading{}, lang.Errorf("%s is neither a count nor an array", paths.Effects)
		}
	}
	return reading, nil
}

func parseLine(line string) (Reading, error) {
	word := func(text string) string {
		text = strings.Trim(strings.TrimSpace(text), `"`)
		if strings.EqualFold(text, "null") {
			return ""
		}
		return text
	}
	at := strings.LastIndex(line, "|")
	barred := at >= 0
	if !barred {
		at = strings.LastIndexAny(line, "\t ")
	}
	state, last := word(line[:max(at, 0)]), word(line[at+1:])
	effects, counted := count(last)
	switch {
	case counted || last == "":
		return Reading{State: state, Effects: effects, Counted: counted}, nil
	case barred:
		return Reading{}, lang.Errorf("%q, after the bar, is not a count", last)
	}
	return Reading{State: word(line)}, nil
}

func count(text string) (int, bool) {
	number, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, false
	}
	return int(number), true
}
