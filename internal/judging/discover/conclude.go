package discover

import (
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// conclusion gathers a Result, part by part.
type conclusion struct {
	*study
	Result
	traces []*trace
	parts  []string
	// used are the routes that the probe takes.
	used []*route
}

func (s *study) conclude() Result {
	c := &conclusion{study: s, traces: s.traces(), Result: Result{Samples: s.samples()}}
	c.chooseState()
	c.chooseEffects()
	c.chooseBalance()
	c.explainRest()
	c.chooseLock()
	if len(c.parts) > 0 {
		c.ProbeSQL = "SELECT\n  " + strings.Join(c.parts, ",\n  ")
	}
	return c.Result
}

func (c *conclusion) reason(text lang.Text) { c.Reasons = append(c.Reasons, text) }
func (c *conclusion) doubt(text lang.Text)  { c.Doubts = append(c.Doubts, text) }

func (c *conclusion) use(r *route) {
	if r.via != nil {
		c.use(r.via)
	}
	if slices.ContainsFunc(c.used, func(other *route) bool { return other.table == r.table }) {
		return
	}
	c.used = append(c.used, r)
	if r.via == nil {
		c.reason(lang.T("The payment is found by %s = %s.", r.name(r.column), r.key.sql))
	} else {
		c.reason(lang.T("The next table is reached by %s = %s.", r.name(r.column), r.via.name(r.viaColumn)))
	}
}

func (c *conclusion) withRole(roles ...role) []*trace {
	return slices.DeleteFunc(slices.Clone(c.traces), func(t *trace) bool { return !slices.Contains(roles, t.role) })
}

func (c *conclusion) chooseState() {
	switch states := c.states(c.traces); len(states) {
	case 0:
		c.doubt(lang.T("No column changed as a payment's state does, so the probe has no state."))
	case 1:
		c.use(states[0].route)
		c.parts = append(c.parts, states[0].sql(c.db)+" AS state")
		c.reason(lang.T("The state is %s, which followed the events: %s.", states[0].names(), quotedList(states[0].values())))
	default:
		var choices []string
		for _, state := range states {
			choices = append(choices, state.sql(c.db)+" AS state -- "+quotedList(state.values()))
		}
		c.doubt(lang.T("More than one column behaves as the state. Add the right one to probe-sql:%s", indented(choices)))
	}
}

// counts reports whether a table's rows would show a payment that is booked twice.
func (c *conclusion) counts(t *trace) bool {
	switch t.role {
	case ledger:
		return t.onSettlement || t.onReversal
	case record:
		return t.onSettlement && !t.onFailure && !t.single()
	}
	return t.role == goods
}

func (c *conclusion) chooseEffects() {
	var counts, names []string
	for _, t := range c.traces {
		if c.counts(t) {
			c.use(t.route)
			counts, names = append(counts, t.count(c.db)), append(names, t.table.Name)
		}
	}
	if len(counts) == 0 {
		c.doubt(lang.T("No table gained a row only for what was booked, so the probe counts no effects."))
		return
	}
	c.parts = append(c.parts, strings.Join(counts, "\n    + ")+" AS effects")
	c.reason(lang.T("The effects are the rows of %s, which come when money moves.", list(names)))
}

func (r *route) count(db *appdb.DB) string { return "(SELECT count(*) " + r.from(db) + ")" }

func (c *conclusion) chooseBalance() {
	ledgers := best(c.withRole(ledger), func(t *trace) []int {
		return ranks(c.takesBack(t.sum), t.sum.less == nil, t.onReversal, t.onSettlement)
	})
	switch len(ledgers) {
	case 0:
		c.doubt(lang.T("No column of one payment's own rose by its amount and fell with its reversal, so the probe has no balance."))
	case 1:
		c.useBalance(ledgers[0].sum)
	default:
		var choices []string
		for _, t := range ledgers {
			choices = append(choices, strings.ReplaceAll(t.sum.sql(c.db), "\n   ", "")+" AS balance")
		}
		c.doubt(lang.T("More than one table behaves as the ledger. Add the right one to probe-sql:%s", indented(choices)))
	}
}

func (c *conclusion) useBalance(sum *sum) {
	c.use(sum.route)
	c.parts = append(c.parts, sum.sql(c.db)+" AS balance")
	c.reason(lang.T("The balance is the sum of %s, which is the amount once a payment is settled.", sum.name(sum.amount)))
	if sum.leg != nil {
		c.reason(lang.T("Only the side where %s is %q is added.", sum.name(sum.leg.column), sum.leg.value))
	}
	switch {
	case sum.debit != nil:
		c.reason(lang.T("%s is taken away, since the reversal was booked there.", sum.name(*sum.debit)))
	case sum.less != nil:
		c.use(sum.less.route)
		c.reason(lang.T("%s is taken away, since the reversal was booked there.", sum.less.name(sum.less.amount)))
	case sum.direction != nil:
		c.reason(lang.T("The reversal was booked with no minus sign, so %s gives each row its sign. Check that the app reads it that way too.", sum.name(sum.direction.column)))
	case c.reversal != nil && !c.takesBack(sum):
		c.doubt(lang.T("The reversal did not bring %s back to zero. That is a bug, unless the app books it where the probe does not look.", sum.name(sum.amount)))
	}
}

// explainRest says why the other tables that changed are not in the probe.
func (c *conclusion) explainRest() {
	var logs, strays, shared, choices []string
	for _, t := range c.withRole(log) {
		logs = append(logs, t.table.Name)
	}
	if len(logs) > 0 {
		c.reason(lang.T("Not counted: %s. A log of deliveries rightly grows with each repeat.", list(logs)))
	}
	for _, t := range c.withRole(unclear) {
		choices = append(choices, t.count(c.db))
	}
	if len(choices) > 0 {
		c.doubt(lang.T("A repeat added a row here, which is right for a log and a bug for anything else. Add to the effects what is not a log:%s", indented(choices)))
	}
	for _, table := range c.strays() {
		if rows := len(c.before[table]); rows > 0 && rows == len(c.after[table]) {
			shared = append(shared, table.Name)
		} else {
			strays = append(strays, table.Name)
		}
	}
	if len(strays) > 0 && len(c.Doubts) > 0 {
		c.doubt(lang.T("These tables changed too, but nothing ties their rows to one payment: %s.", list(strays)))
	}
	if len(shared) > 0 {
		c.reason(lang.T("Not judged: %s. Its rows change with many payments, as a wallet does. After a run, compare any total there with the sum of its ledger.", list(shared)))
	}
}

// strays returns the tables that the first events changed, and to which no route leads.
func (c *conclusion) strays() []*appdb.Table {
	return slices.DeleteFunc(slices.Clone(c.tables), func(table *appdb.Table) bool {
		routed := slices.ContainsFunc(c.traces, func(t *trace) bool { return t.table == table })
		return routed || sameRows(c.before[table], c.after[table])
	})
}

// chooseLock picks what an app writes after it has asked whether it knows an event. A log is
// written before that, so a lock on it would stop the copies too early.
func (c *conclusion) chooseLock() {
	for _, table := range c.strays() {
		mentioning := func(seen snapshot) (count int) {
			for _, row := range seen[table] {
				if text := identity(row.Row); c.repeated.event.namedIn(text) || telling(c.repeated.ID) && strings.Contains(text, c.repeated.ID) {
					count++
				}
			}
			return count
		}
		if count := mentioning(c.after); count > 0 && count == mentioning(c.last) {
			c.Lock = append(c.Lock, table.Name)
		}
	}
	for _, t := range slices.Concat(c.withRole(history), c.withRole(record), c.withRole(ledger), c.withRole(goods)) {
		if c.changed(t.route, c.paid) {
			c.Lock = append(c.Lock, t.table.Name)
		}
	}
}

func list(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
}

func quotedList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, ", ")
}

func indented(lines []string) string { return "\n  " + strings.Join(lines, "\n  ") }
