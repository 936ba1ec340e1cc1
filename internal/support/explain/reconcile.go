package explain

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// period is the time that the customer's files cover.
type period struct {
	from, until time.Time
	// noZone says that some time was only taken to be UTC.
	noZone bool
}

func periodOf(found Found) period {
	var p period
	extend := func(at capture.Moment) {
		if at.IsZero() {
			return
		}
		if p.from.IsZero() || at.Before(p.from) {
			p.from = at.Time
		}
		if at.After(p.until) {
			p.until = at.Time
		}
		p.noZone = p.noZone || at.NoZone
	}
	for _, webhook := range found.Webhooks {
		extend(webhook.Received)
	}
	for _, hit := range found.hits {
		extend(hit.At)
	}
	for _, mention := range found.mentions {
		extend(mention.At)
	}
	return p
}

func (p period) excludes(at time.Time) bool {
	doubt := time.Hour
	if p.noZone {
		doubt = 15 * time.Hour
	}
	return !at.IsZero() && !p.from.IsZero() && (at.Before(p.from.Add(-doubt)) || at.After(p.until.Add(doubt)))
}

func (s *story) movesMoney() bool {
	return s.outcome() == books.Settled || s.outcome() == books.Reversed
}

// withMentions gives each row or line to its event, and finds those that say the same thing twice.
// It returns the stories, with any that only the mentions tell of.
func withMentions(stories []*story, mentions []capture.Mention) []*story {
	byEvent, settlement, refunds := map[string]*story{}, map[string]*story{}, map[string]int{}
	for _, s := range stories {
		byEvent[s.subject.EventID] = s
		if settlement[s.subject.PaymentID] == nil || s.outcome() == books.Settled {
			settlement[s.subject.PaymentID] = s
		}
		if s.outcome() == books.Reversed {
			refunds[s.subject.PaymentID]++
		}
	}
	delete(byEvent, "")
	delete(settlement, "")
	type likeness struct {
		file, event, payment string
		kind                 uint64
	}
	twins := map[likeness][]capture.Mention{}
	var order []likeness
	for _, m := range mentions {
		if s := byEvent[m.EventID]; s != nil {
			s.mentioned, s.stored = true, s.stored || m.Row
		}
		// Many lines name a payment, and so do the rows of any table but a ledger.
		if m.EventID == "" && m.Amount == "" {
			continue
		}
		key := likeness{m.Place.File, m.EventID, m.PaymentID, m.Kind}
		if twins[key] = append(twins[key], m); len(twins[key]) == 2 {
			order = append(order, key)
		}
	}
	for _, key := range order {
		same, s := twins[key], byEvent[key.event]
		if key.event == "" {
			s = settlement[key.payment]
		}
		if key.event == "" && len(same) <= refunds[key.payment] || s != nil && (s.mentions != nil || !same[0].Row && s.tries != nil) {
			continue
		}
		if s == nil {
			s = &story{subject: Subject{EventID: key.event, PaymentID: key.payment}, fault: UnknownFault}
			if stories = append(stories, s); key.event != "" {
				byEvent[key.event] = s
			}
		}
		finding := lang.T("The log says the same thing of this event %d times.", len(same))
		if same[0].Amount != "" {
			finding = lang.T("The table has %d rows for it, each with the amount %s.", len(same), plainAmount(same[0].Amount))
		} else if same[0].Row {
			finding = lang.T("The table has %d rows for the same event.", len(same))
		}
		s.mentions, s.remarks = same, nil
		s.add(RecordedTwice, same[0].Row, finding, s.dedupeAdvice())
	}
	return stories
}

// plainAmount keeps anything but a number out of a finding.
func plainAmount(cell string) string {
	if plainNumber.MatchString(cell) {
		return cell
	}
	return "…"
}

// reconcile finds the events of the provider's list that the customer's files lack. It returns how
// many it could not compare, as they are from another time.
func reconcile(stories []*story, found Found, covered period) (uncompared int) {
	byEvent, ledger := len(found.Webhooks) > 0, len(found.Webhooks) == 0
	rows, listed := map[string]int{}, map[string]int{}
	for _, m := range found.mentions {
		if byEvent, ledger = byEvent || m.EventID != "", ledger && (m.Amount != "" || m.EventID == ""); m.EventID == "" && (m.Row || len(found.Webhooks) == 0) {
			rows[m.PaymentID]++
		}
	}
	for _, s := range stories {
		listed[s.subject.PaymentID]++
	}
	if len(found.Webhooks)+len(found.mentions) == 0 {
		return 0
	}
	for _, s := range stories {
		if s.record == nil || s.seen != nil || s.mentioned || ledger && !s.movesMoney() {
			continue
		}
		if count := rows[s.subject.PaymentID]; count > 0 && (!byEvent || count >= listed[s.subject.PaymentID]) {
			s.mentioned, s.stored = true, true
			continue
		}
		finding := lang.T("The provider lists this event, and your records have no trace of it.")
		if at := slices.IndexFunc(s.problems, func(p problem) bool { return p.kind == NeverAccepted }); at >= 0 {
			s.problems[at].finding = lang.Join(" ", finding, s.problems[at].finding)
			if s.record.LastStatus == 0 && !slices.ContainsFunc(s.tries, func(t try) bool { return t.Status != 0 }) {
				s.problems[at].kind = NeverArrived
			}
			continue
		}
		if covered.excludes(s.record.CreatedAt) {
			uncompared++
			continue
		}
		if s.record.Status != "" {
			finding = lang.Join(" ", finding, lang.T("The provider counts it as delivered, so something answered before the event was stored, or these records are not complete."))
		}
		s.remarks = nil
		s.add(NeverArrived, false, finding, lang.T("Check that the payment is not recorded already, then have the event sent again."))
	}
	return uncompared
}
