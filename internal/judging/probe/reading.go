// Package probe reads what a receiver did about a payment, and prepares payments for it,
// through a URL or a command of the user's.
package probe

import (
	"context"
	"math/big"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// Func reads one payment, or its order.
type Func func(ctx context.Context, payment Payment) (Reading, error)

// Reading is what the receiver holds for one payment. The zero value is no record.
type Reading struct {
	// State is in the receiver's own words, or "".
	State string
	// Effects counts ledger rows, emails and the like, if Counted.
	Effects int
	Counted bool
	// Balance is the net sum booked for the order, as a decimal number in the app's own unit and sign, or "".
	Balance string
	// Output is what the probe said, for error messages.
	Output string
}

// Same reports whether two readings show the same state and count.
func (r Reading) Same(other Reading) bool {
	return r.State == other.State && r.Effects == other.Effects
}

// Unmoved reports whether two readings of one order show the same in every part.
func (r Reading) Unmoved(other Reading) bool { return r.Same(other) && r.Sum().Cmp(other.Sum()) == 0 }

// Sum is the balance as a number. With none it is 0, as a sum of no rows is.
func (r Reading) Sum() *big.Rat {
	if sum, ok := books.Number(r.Balance); ok {
		return sum
	}
	return new(big.Rat)
}

// Text describes the reading.
func (r Reading) Text() lang.Text {
	switch {
	case r.Balance == "":
		return r.Standing()
	case r.State == "" && !r.Counted:
		return lang.T("a balance of %s", r.Balance)
	}
	return lang.T("%s, with a balance of %s", r.Standing(), r.Balance)
}

// Standing describes the state and the count, which are alike for orders of any amount.
func (r Reading) Standing() lang.Text {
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

// Paths are the gjson paths of the parts of a JSON answer. With no path for it, no balance is read.
type Paths struct{ State, Effects, Balance string }

// DefaultPaths are used unless the user names others.
func DefaultPaths() Paths { return Paths{State: "state", Effects: "effects", Balance: "balance"} }

// Expected says what a probe should answer.
func Expected() lang.Text {
	return lang.ByReader(
		lang.T(`JSON such as {"state":"paid","effects":1,"balance":125000}, or one line such as paid|1|125000 (any part may be missing); a 404 or no output means no record`),
		lang.T(`a state such as "paid" and a count of effects; "" and 0 mean no record`))
}

// FromInit tells a user of the command line how to get a probe without writing one.
func FromInit() lang.Text {
	return lang.T("Or let paydrill init --db find a probe in the app's database.")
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
	if balance := document.Get(paths.Balance); paths.Balance != "" && balance.String() != "" {
		reading.Balance = strings.TrimSpace(strings.Trim(balance.Raw, `"`)) // as written, since 1250.00 says more than 1250
		if _, isNumber := books.Number(reading.Balance); !isNumber {
			return Reading{}, lang.Errorf("%s is not a number such as 125000 or 1250.00 (--probe-balance '' leaves it out)", paths.Balance)
		}
	}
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

func word(text string) string {
	text = strings.Trim(strings.TrimSpace(text), `"`)
	if strings.EqualFold(text, "null") {
		return ""
	}
	return text
}

// parseLine takes the last part as a balance only where a count, or an empty place for one, comes before it.
func parseLine(line string) (Reading, error) {
	separator := "|"
	if !strings.Contains(line, separator) {
		separator = "\t"
	}
	parts := strings.Split(line, separator)
	if len(parts) < 3 {
		return parseStateAndCount(line)
	}
	middle, balance := word(parts[len(parts)-2]), word(parts[len(parts)-1])
	effects, counted := count(middle)
	if !counted && middle != "" {
		return parseStateAndCount(line)
	}
	if _, isNumber := books.Number(balance); !isNumber && balance != "" {
		return Reading{}, lang.Errorf("%q, its third part, is not a number such as 125000 or 1250.00", balance)
	}
	return Reading{State: word(strings.Join(parts[:len(parts)-2], separator)), Effects: effects, Counted: counted, Balance: balance}, nil
}

func parseStateAndCount(line string) (Reading, error) {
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
