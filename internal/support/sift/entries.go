package sift

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/support/capture"
)

const (
	// longestLine is where a line is cut into pieces.
	longestLine = 16 << 20
	// An object may be laid out on mostLaidOut lines, or wrapped onto mostWrapped, and have longestEntry bytes.
	mostLaidOut  = 1500
	mostWrapped  = 60
	longestEntry = 1 << 20
)

// entry is one thing that was written down: a line, an object on several lines, or a table's row.
type entry struct {
	text string
	// before is the end of the entry above, which may hold the name of this one's value.
	before string
	// number counts entries; first and last are lines.
	number, first, last int
	// cells is set for a row, by the name of each column.
	cells map[string]string
	// signed says that it has a word that goes with signatures.
	signed bool

	// These are worked out when first asked for.
	views     []view
	bodies    []*body
	searched  bool
	clues     *clues
	exchanged *exchange
}

type line struct {
	text   string
	number int
	// opens is how many more objects it opens than it closes, and opensBlindly that with no regard for quotes.
	opens, opensBlindly int
}

// entries cuts a stream into entries.
type entries struct {
	scanner *bufio.Scanner
	ahead   []line
	// parts holds the items of a list that was on one line.
	parts        []*entry
	lines, count int
	previous     string
	table        *table
}

func newEntries(text io.Reader) *entries {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 0, 32<<10), longestLine+1)
	scanner.Split(splitLines)
	return &entries{scanner: scanner}
}

func (es *entries) err() error { return es.scanner.Err() }

// splitLines also takes a lone CR as a line's end.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n')
	if end >= 0 {
		return end + 1, bytes.TrimRight(data[:end], "\r"), nil
	}
	if !atEOF && len(data) < longestLine {
		return 0, nil, nil
	}
	if end = bytes.IndexByte(data, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	if len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}

var colourCode = regexp.MustCompile(`\x1b\[[\d;]*[mK]`)

// peek returns a line that is not yet taken, or nil past the end. It is good until the next call.
func (es *entries) peek(index int) *line {
	for len(es.ahead) <= index {
		if !es.scanner.Scan() {
			return nil
		}
		es.lines++
		text := es.scanner.Text()
		if strings.HasPrefix(text, `{"log":"`) { // a container's runtime wraps each line, so objects do not close
			text = gjson.Get(text, "time").Str + " " + strings.TrimRight(gjson.Get(text, "log").Str, "\r\n")
		}
		if strings.IndexByte(text, 0x1b) >= 0 {
			text = colourCode.ReplaceAllString(text, "")
		}
		if strings.HasPrefix(text, "│") {
			text = strings.ReplaceAll(text, "│", "|")
		}
		es.ahead = append(es.ahead, measure(text, es.lines))
	}
	return &es.ahead[index]
}

func measure(text string, number int) line {
	l := line{text: text, number: number, opensBlindly: strings.Count(text, "{") - strings.Count(text, "}")}
	if l.opensBlindly != 0 || strings.HasSuffix(text, "{") {
		l.opens = opensOutsideQuotes(text)
	}
	// PHP prints an array between lines that hold only a parenthesis.
	end := strings.TrimRight(text, " ,;")
	if end == "(" || strings.HasSuffix(end, " (") || strings.HasSuffix(end, "array(") {
		l.opens++
	}
	if strings.HasPrefix(end, ")") || strings.HasSuffix(end, " )") {
		l.opens--
	}
	return l
}

// opensOutsideQuotes takes a quotation mark that the line does not close as not being one.
func opensOutsideQuotes(text string) (opens int) {
	quote, inside := byte(0), 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote, inside = 0, 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '{' && quote != 0:
			inside++
		case c == '}' && quote != 0:
			inside--
		case c == '{':
			opens++
		case c == '}':
			opens--
		}
	}
	return opens + inside
}

// next returns nil at the end.
func (es *entries) next() *entry {
	for len(es.parts) == 0 {
		if es.peek(0) == nil {
			return nil
		}
		if row, taken := es.row(); taken {
			if row != nil {
				es.parts = append(es.parts, row)
			}
		} else if e := es.joined(); strings.TrimSpace(e.text) != "" {
			es.parts = items(es.parts, e, 0)
		}
	}
	e := es.parts[0]
	if es.parts = es.parts[1:]; e.cells == nil {
		e.before = es.previous
	}
	es.count++
	e.number, es.previous = es.count, e.text[max(0, len(e.text)-leadLength):]
	return e
}

// take makes an entry of the next lines.
func (es *entries) take(count int, text string) *entry {
	e := &entry{text: text, first: es.ahead[0].number, last: es.ahead[count-1].number}
	if count == len(es.ahead) {
		es.ahead = es.ahead[:0]
	} else {
		es.ahead = es.ahead[count:]
	}
	return e
}

// joined takes a line and, if it leaves an object open, those up to its end without their prefix.
func (es *entries) joined() *entry {
	count, first := es.span(), es.ahead[0].text
	if count == 1 {
		if rest := es.restOfDigest(); rest != "" {
			return es.take(2, first+rest)
		}
		return es.take(1, first)
	}
	opener := strings.IndexByte(first, '{')
	if opener < 0 {
		opener = strings.LastIndexByte(first, '(')
	}
	prefix := ""
	for _, next := range es.ahead[1:min(count, 4)] {
		if length, _ := sameShape(first[:max(opener, 0)], next.text); length > len(prefix) {
			prefix = first[:length]
		}
	}
	var text strings.Builder
	text.WriteString(first)
	for _, next := range es.ahead[1:count] {
		const telling = 6 // a shorter prefix may be missing from a line that was wrapped
		switch matched, length := sameShape(prefix, next.text); {
		case matched == len(prefix), length == len(next.text):
			text.WriteString("\n" + next.text[length:])
		case len(strings.TrimSpace(prefix)) < telling: // otherwise it is another program's line
			text.WriteString("\n" + next.text)
		}
	}
	return es.take(count, text.String())
}

// restOfDigest returns the second line, if a mail or a terminal wrapped a SHA-256 in hex onto it.
func (es *entries) restOfDigest() string {
	const digestLength, shortestStart = 64, 16
	first := es.ahead[0].text
	start := len(first)
	for start > 0 && isHex(first[start-1]) {
		start--
	}
	have := len(first) - start
	if have < shortestStart || have >= digestLength || es.peek(1) == nil {
		return ""
	}
	if rest := strings.TrimLeft(es.peek(1).text, "> "); have+skip(rest, 0, isHex) == digestLength {
		return rest
	}
	return ""
}

// span counts the lines up to the end of what the next one leaves open. It is 1 if that never comes.
func (es *entries) span() int {
	first := es.ahead[0]
	if first.opens <= 0 && first.opensBlindly <= 0 {
		return 1
	}
	end := strings.TrimRight(first.text, " \t")
	laidOut := strings.ContainsAny(end[len(end)-1:], "{[(,")
	for _, way := range []struct {
		tried bool
		most  int
		opens func(*line) int
	}{{laidOut, mostLaidOut, func(l *line) int { return l.opens }}, {true, mostWrapped, func(l *line) int { return l.opensBlindly }}} {
		open, size := way.opens(&first), 0
		for count := 1; way.tried && open > 0 && count < way.most && size < longestEntry; count++ {
			next := es.peek(count)
			if next == nil {
				break
			}
			if open, size = open+way.opens(next), size+len(next.text); open <= 0 {
				return count + 1
			}
		}
	}
	return 1
}

// sameShape returns how much of the start of each text is the same, but for digits.
func sameShape(a, b string) (inA, inB int) {
	for inA < len(a) && inB < len(b) {
		switch {
		case isDigit(a[inA]) && isDigit(b[inB]):
			inA, inB = skip(a, inA, isDigit), skip(b, inB, isDigit)
		case a[inA] == b[inB]:
			inA, inB = inA+1, inB+1
		default:
			return inA, inB
		}
	}
	return inA, inB
}

// items appends an entry or, if it is a JSON export of many rows, each of those.
func items(parts []*entry, e *entry, depth int) []*entry {
	text := strings.TrimSpace(e.text)
	const shortestList = 300
	if len(text) < shortestList || depth > 2 || text[0] != '[' && text[0] != '{' {
		return append(parts, e)
	}
	if length, _ := capture.MeasureJSON(text); length != len(text) {
		return append(parts, e)
	}
	list := gjson.Parse(text)
	if list.IsObject() {
		// The list is nearly all of an export, and only a part of an event.
		whole := list
		whole.ForEach(func(_, value gjson.Result) bool {
			if value.IsArray() && len(value.Raw) > len(text)-shortestList/2 {
				list = value
			}
			return true
		})
	}
	rows := list.Array()
	if !list.IsArray() || len(rows) < 2 || !rows[0].IsObject() {
		return append(parts, e)
	}
	at, offset := e.first, 0
	for _, row := range rows {
		start := offset + strings.Index(e.text[offset:], row.Raw)
		first := at + strings.Count(e.text[offset:start], "\n")
		at, offset = first+strings.Count(row.Raw, "\n"), start+len(row.Raw)
		parts = items(parts, &entry{text: row.Raw, first: first, last: at}, depth+1)
	}
	return parts
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isHex(c byte) bool    { return isDigit(c) || c >= 'a' && c <= 'f' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// skip returns the first index from at on whose byte is not of a kind.
func skip(text string, at int, is func(byte) bool) int {
	for at < len(text) && is(text[at]) {
		at++
	}
	return at
}
