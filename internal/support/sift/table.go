package sift

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// table is what its header row says: CSV, or the columns that a database's client draws.
type table struct {
	delimiter string
	columns   []string
	// misfits counts the lines since one was a row.
	misfits int
}

// narrowestWrapped is the least width at which a client is taken to have wrapped a column.
const narrowestWrapped = 40

var (
	columnName  = regexp.MustCompile(`^[^\x00-\x40\[\]{}:=][^\[\]{}:=]{0,59}$`)
	knownColumn = regexp.MustCompile(`(^|_)id($|_)|id$|payload|body|cuerpo|sign|firma|event|header|cabecera|encabezado|message|mensaje|content|contenido|json|fecha|time|pago|monto|importe`)
	recordRule  = regexp.MustCompile(`^(?:-\[ \w+ \d+ \]|\*{5,} \d+\. row \*{5,})`)
	recordCell  = regexp.MustCompile(`^\s*([^|:{}"]*?)\s*(?:\||:) ?(.*)`)
)

// row takes the next lines if they are a table's. The entry is nil for a header or a rule.
func (es *entries) row() (_ *entry, taken bool) {
	text := es.ahead[0].text
	if text != "" && (text[0] == '-' || text[0] == '*') && recordRule.MatchString(text) {
		return es.record(), true
	}
	if es.table != nil && isRule(text) {
		es.take(1, "")
		return nil, true
	}
	if found := es.header(); found != nil {
		es.table = found
		es.take(1, "")
		return nil, true
	}
	if es.table == nil {
		return nil, false
	}
	cells, count := es.cellsAt(0, es.table.delimiter)
	if !es.table.fits(cells) {
		if es.table.misfits++; es.table.misfits > 5 {
			es.table = nil
		}
		return nil, false
	}
	es.table.misfits = 0
	return es.rowOf(count, es.table.columns, cells), true
}

// fits allows for the empty cells that a spreadsheet adds or drops at a row's end.
func (t *table) fits(cells []string) bool {
	if len(cells) < len(t.columns) {
		return len(cells) > 1 && strings.Join(t.columns[len(cells):], "") == ""
	}
	return strings.Join(cells[len(t.columns):], "") == ""
}

func isRule(text string) bool {
	return strings.Trim(text, "-+=|:,; \t─┌┬┐├┼┤└┴┘") == ""
}

// header returns the table that the next line starts, if it is a row of names above a row of as many cells.
func (es *entries) header() *table {
	text := es.ahead[0].text
	if len(text) > 2000 || strings.ContainsAny(text, ":{=") {
		return nil
	}
	for _, delimiter := range []string{",", ";", "\t", "|"} {
		if !strings.Contains(text, delimiter) {
			continue
		}
		names, _ := es.cellsAt(0, delimiter)
		found, known := &table{delimiter: delimiter}, 0
		for _, name := range names {
			if name = strings.TrimSpace(name); name != "" && name != "#" && !columnName.MatchString(strings.TrimLeft(name, "@_")) {
				known = -len(names)
			}
			if found.columns = append(found.columns, plainName(name)); knownColumn.MatchString(plainName(name)) {
				known++
			}
		}
		below := 1
		for es.peek(below) != nil && below < 4 && isRule(es.peek(below).text) {
			below++
		}
		if known < 1 || known < 2 && es.table != nil || es.peek(below) == nil {
			continue
		}
		// A prefix such as "app-1 |" is on both lines.
		if cells, _ := es.cellsAt(below, delimiter); found.fits(cells) && (names[0] == "" || cells[0] != names[0]) {
			return found
		}
	}
	return nil
}

// plainName writes a column's name in lower case, with no accent and no space.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r < unicode.MaxASCII && (isLetter(byte(r)) || isDigit(byte(r))):
			return unicode.ToLower(r)
		}
		return '_'
	}, norm.NFD.String(name))
}

// cellsAt splits the row that starts at a line, and says how many lines it has.
func (es *entries) cellsAt(index int, delimiter string) (cells []string, count int) {
	text := es.peek(index).text
	if delimiter == "|" {
		return es.drawnCells(index)
	}
	count = 1
	if strings.Count(text, `"`)%2 == 1 && strings.Contains(delimiter+text, delimiter+`"`) {
		for end, size := 1, 0; end < mostLaidOut && size < longestEntry && es.peek(index+end) != nil; end++ {
			if size += len(es.peek(index + end).text); strings.Count(es.peek(index+end).text, `"`)%2 == 1 {
				count = end + 1
				break
			}
		}
	}
	lines := make([]string, count)
	for i := range lines {
		lines[i] = es.peek(index + i).text
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(delimiter[0]), true, delimiter != "\t"
	cells, _ = reader.Read() // what it cannot read has no cells, and so is no row
	return append(cells, make([]string, max(0, 1-len(cells)))...), count
}

// drawnCells reads columns between bars, where a cell that goes on in the next line ends in +.
func (es *entries) drawnCells(index int) (cells []string, count int) {
	var columns [][]string
	for goesOn := true; goesOn && count < mostLaidOut && es.peek(index+count) != nil; count++ {
		parts := strings.Split(es.peek(index+count).text, "|")
		if count == 0 {
			parts, count = es.unwrapped(index, parts)
			columns = make([][]string, len(parts))
		} else if len(parts) > len(columns) {
			break
		}
		goesOn = false
		for i, part := range parts {
			part, more := strings.CutSuffix(part, "+")
			columns[i], goesOn = append(columns[i], strings.TrimRight(strings.TrimPrefix(part, " "), " ")), goesOn || more
		}
	}
	for _, lines := range columns {
		cells = append(cells, strings.TrimSpace(strings.Join(lines, "\n")))
	}
	return cells, count
}

// unwrapped joins to a boxed row the lines onto which its long cells were wrapped, and counts them.
func (es *entries) unwrapped(index int, parts []string) (_ []string, more int) {
	if len(parts) < 4 || parts[0] != "" {
		return parts, 0
	}
	filled := func(part string) bool { return len(part) > 2 && !strings.HasSuffix(part, "   ") }
	for above := slices.Clone(parts); more < mostWrapped && es.peek(index+more+1) != nil; more++ {
		next := strings.Split(es.peek(index+more+1).text, "|")
		// A line of the same row has text only below cells that were full, and is empty below some other.
		wraps, ended := len(next) == len(parts), false
		for i := 1; wraps && i < len(next)-1; i++ {
			empty := strings.TrimSpace(next[i]) == ""
			wraps, ended = empty || filled(above[i]) && len(above[i]) >= narrowestWrapped, ended || empty && strings.TrimSpace(parts[i]) != ""
		}
		if !wraps || !ended {
			break
		}
		for i := range parts {
			parts[i] = strings.TrimSuffix(parts[i], " ") + strings.TrimPrefix(next[i], " ")
		}
		above = next
	}
	return parts, more
}

// record reads a row that is drawn as one column to a line.
func (es *entries) record() *entry {
	var names []string
	var values [][]string
	count := 1
	for ; count < mostLaidOut && es.peek(count) != nil && !recordRule.MatchString(es.peek(count).text); count++ {
		text := es.peek(count).text
		parts := recordCell.FindStringSubmatch(text)
		switch {
		case parts != nil && parts[1] != "":
			names, values, text = append(names, plainName(parts[1])), append(values, nil), parts[2]
		case parts != nil:
			text = parts[2]
		}
		if len(values) == 0 || text == "" && parts == nil {
			break
		}
		values[len(values)-1] = append(values[len(values)-1], strings.TrimRight(strings.TrimSuffix(text, "+"), " "))
	}
	cells := make([]string, len(values))
	for i, lines := range values {
		cells[i] = strings.Join(lines, "\n")
	}
	return es.rowOf(count, names, cells)
}

// rowOf writes a row as names and values, which are then read as in any other entry.
func (es *entries) rowOf(count int, names, cells []string) *entry {
	var text strings.Builder
	named := make(map[string]string, len(cells))
	for i, cell := range slices.Clip(cells[:min(len(cells), len(names))]) {
		if cell = strings.TrimSpace(cell); cell != "" {
			named[names[i]] = cell
			text.WriteString(names[i] + ": " + cell + "\n")
		}
	}
	e := es.take(count, text.String())
	e.cells = named
	return e
}
