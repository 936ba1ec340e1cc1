package sift

import (
	"cmp"
	"hash/fnv"
	"regexp"
	"strings"

	"github.com/paydrill/paydrill/internal/support/capture"
)

var (
	eventName   = regexp.MustCompile(`^(?:[a-z]*(?:event|evento|webhook|notification)id|id(?:del|de)?(?:evento|event|webhook))$`)
	eventLabel  = regexp.MustCompile(`(?:event|evento|webhook)(?:id)?$`)
	paymentName = regexp.MustCompile(`^(?:[a-z]*(?:payment|pago|transaction|tx|payout)id|(?:id|referencia|ref)(?:del|de|dela)?(?:pago|transaccion|payment))$`)
	// inProse is an id after its name in a sentence, as in "pago 8c41e7aa acreditado".
	inProse    = regexp.MustCompile(`(?i)\b(?:(evento?)|pago|payment) #?([\w-]*\d[\w-]{3,})`)
	amountName = regexp.MustCompile(`^(?:amount|monto|importe|valor)`)
	kindName   = regexp.MustCompile(`type|tipo|kind|status|estado|concept|account|cuenta|action|accion|direction`)
)

// mention keeps a row or a line with no body, if it is the provider's record of an event or names one.
func (s *sifter) mention(e *entry) {
	if _, listed := e.cells["aggregate_id"]; listed {
		if dump, ok := capture.DumpOf(e.cells); ok {
			s.found.Dumps = append(s.found.Dumps, dump)
			return
		}
	}
	found := capture.Mention{Place: capture.Place{File: s.file, First: e.first, Last: e.last}, Row: e.cells != nil}
	if len(s.Listed) > 0 {
		s.findListed(e.text, &found)
	}
	if !found.Row && found.EventID == "" && found.PaymentID == "" && !containsAny(e.text, []string{"vent_id", "ventId", "ventID", "vento", "vent "}) {
		return
	}
	kind := fnv.New64a()
	for _, f := range e.cluesOf().fields {
		switch {
		case eventName.MatchString(f.name):
			found.EventID = cmp.Or(found.EventID, f.word())
		case paymentName.MatchString(f.name):
			found.PaymentID = cmp.Or(found.PaymentID, f.word())
		case found.Row && found.Amount == "" && amountName.MatchString(f.name):
			found.Amount = strings.Clone(f.text())
			kind.Write([]byte(found.Amount))
		case found.Row && kindName.MatchString(f.name):
			kind.Write([]byte(f.text()))
		}
	}
	if !found.Row && len(s.Listed) == 0 {
		findInProse(e.text, &found)
	}
	if found.EventID == "" && found.PaymentID == "" || s.PaymentID != "" && !strings.Contains(e.text, s.PaymentID) && !s.events[found.EventID] {
		return
	}
	found.EventID, found.PaymentID, found.Kind, found.At = strings.Clone(found.EventID), strings.Clone(found.PaymentID), kind.Sum64(), e.time("")
	if !found.Row {
		found.Kind = e.statement()
	}
	s.found.Mentions = append(s.found.Mentions, found)
}

func findInProse(text string, found *capture.Mention) {
	for _, parts := range inProse.FindAllStringSubmatch(text[:min(len(text), 500)], 4) {
		if parts[1] != "" {
			found.EventID = cmp.Or(found.EventID, parts[2])
		} else {
			found.PaymentID = cmp.Or(found.PaymentID, parts[2])
		}
	}
}

// findListed looks for the provider's own ids. A short number is an event's only where the text says so.
func (s *sifter) findListed(text string, found *capture.Mention) {
	const unmistakable = 9
	doubtful := ""
	for at := 0; at < len(text); at++ {
		start := at
		if at = skip(text, at, inName); at == start {
			continue
		}
		switch word := text[start:at]; {
		case s.payments[word]:
			found.PaymentID = word
		case !s.events[word]:
		case len(word) >= unmistakable, eventLabel.MatchString(squeezed(text[max(0, start-20):start])):
			found.EventID = word
		default:
			doubtful = word
		}
	}
	if found.EventID == "" && found.PaymentID != "" && s.paymentOf[doubtful] == found.PaymentID {
		found.EventID = doubtful
	}
}
