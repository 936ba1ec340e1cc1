package explain

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// story is all that the files say of one event.
type story struct {
	// provider is nil where only a table's rows name the event.
	provider *recognise.Provider
	subject  Subject
	body     []byte
	// sum is what the event moves, in minor units, or 0 if that is not known.
	sum      int64
	currency books.Currency

	record *Record
	seen   []*judged
	// tries is the provider's own list of attempts if it gave one, and otherwise what the receiver saw.
	tries []try
	// guessed says that these are an access log's lines, which only their gaps tie together.
	guessed bool
	// certainly and presumably say, of a guessed story, what the log shows and why its lines were tied.
	certainly, presumably lang.Text
	// mentioned says that a row or a line with no body names it, and stored that a row does.
	mentioned, stored bool
	// mentions holds those that repeat one another.
	mentions []capture.Mention

	// remarks are what is worth saying and is no problem.
	remarks  []lang.Text
	problems []problem
	fault    Fault
}

// judged is a webhook with its verdicts. Its body is the one that was signed, where that was proved.
type judged struct {
	Webhook
	subject  Subject
	sum      int64
	currency books.Currency
	request  *Request
	// late says that it arrived after its frozen timestamp had gone stale.
	late bool
	// alsoIn names the other files that have the same delivery.
	alsoIn []string
}

// try is one attempt at an event. Its Duration is the provider's wait if it is listed, and otherwise the receiver's work.
type try struct {
	capture.Delivery
	at        time.Time
	estimated bool
	// listed says that it is from the provider's record.
	listed bool
	// numbered says that Attempt is the provider's own count.
	numbered bool
	place    capture.Place
	webhook  *judged
}

func (t try) answered() bool { return t.Status != 0 || t.Failure != "" }

func (s *story) accepted(t try) bool { return s.provider.Delivery.Succeeds(t.Status) }

// timedOut is true of any attempt whose answer the provider never got, though the receiver may have acted.
func (s *story) timedOut(t try) bool {
	return t.Failure == wire.Timeout || t.Failure == wire.Dropped || gaveUp(t.Status) || t.Status != 0 && !t.listed && t.Duration > s.provider.Delivery.Deadline
}

func (s *story) outcome() books.Outcome { return books.Outcome(s.subject.Outcome) }

// stories groups what was found by event, in the order of the files.
func (e *explainer) stories(found Found, webhooks []judged) []*story {
	var stories []*story
	byKey, byID := map[string]*story{}, map[string]*story{}
	for i := range webhooks {
		webhook := &webhooks[i]
		key := webhook.Provider.Name + " " + webhook.identity()
		if byKey[key] == nil {
			s := &story{provider: webhook.known, subject: webhook.subject, body: webhook.Body}
			s.sum, s.currency = webhook.sum, cmp.Or(webhook.currency, s.provider.Money.Currency)
			byKey[key], byID[s.subject.EventID], stories = s, s, append(stories, s)
		}
		byKey[key].see(webhook)
	}
	delete(byID, "")
	for i := range found.Records {
		record := &found.Records[i]
		s := byID[record.ID]
		if s == nil {
			s = &story{provider: record.known}
			byID[record.ID], stories = s, append(stories, s)
		}
		s.list(record)
	}
	for _, s := range stories {
		s.tries = s.attempts()
	}
	return stories
}

// identity is the same for each delivery of one event. A body that was cut before what tells events apart stands alone.
func (w *judged) identity() string {
	key, cut := w.Provider.Rules.DedupeKey, false
	if !json.Valid(w.Body) {
		key.Expand(func(name, path string) string {
			cut = cut || name != "header" && recognise.Field(w.Body, path) == ""
			return ""
		})
	}
	if cut {
		return "#" + strconv.Itoa(w.Number)
	}
	return cmp.Or(strings.TrimSpace(key.From(w.Request.Request)), string(w.Body))
}

func sumOf(subject Subject, content dialect.Content) int64 {
	if books.Outcome(subject.Outcome) == books.Reversed {
		return cmp.Or(content.Refund, content.Refunded, content.Amount)
	}
	return content.Amount
}

// list adds the provider's record. An event may be in a list and in a file of its own.
func (s *story) list(record *Record) {
	if s.record == nil || len(record.Deliveries)+len(record.Payload) > len(s.record.Deliveries)+len(s.record.Payload) {
		s.record = record
	}
	if s.seen == nil && s.record == record {
		subject, content, body := record.read()
		s.subject, s.body = subject, body
		s.sum, s.currency = sumOf(subject, content), cmp.Or(content.Currency, s.provider.Money.Currency)
	}
	if s.sum == 0 && record.Amount != "" {
		s.sum, _ = s.provider.Money.Parse(record.Amount, s.currency) // what is not a sum is not known
	}
}

// see adds a delivery, unless another file has shown it already.
func (s *story) see(webhook *judged) {
	const mostCompared = 100
	for _, earlier := range s.seen[:min(len(s.seen), mostCompared)] {
		if earlier.Place.File == webhook.Place.File || slices.Contains(earlier.alsoIn, webhook.Place.File) || !sameDelivery(earlier, webhook) {
			continue
		}
		earlier.alsoIn = append(earlier.alsoIn, webhook.Place.File)
		earlier.Status, earlier.Took, earlier.Received = cmp.Or(earlier.Status, webhook.Status), cmp.Or(earlier.Took, webhook.Took), cmp.Or(earlier.Received, webhook.Received)
		return
	}
	s.seen = append(s.seen, webhook)
}

func sameDelivery(a, b *judged) bool {
	ours, theirs := a.Provider.Scheme.Signatures(a.Request.Request), b.Provider.Scheme.Signatures(b.Request.Request)
	if a.Provider.Delivery.Resign && ours != nil && theirs != nil {
		return ours[0] == theirs[0]
	}
	if first, second := attemptNumber(a.Webhook), attemptNumber(b.Webhook); first != 0 && second != 0 {
		return first == second
	}
	apart := a.Received.Sub(b.Received.Time)
	if a.Received.NoZone || b.Received.NoZone {
		apart -= apart.Round(time.Hour)
	}
	return a.Received.IsZero() || b.Received.IsZero() || apart.Abs() <= 3*time.Second
}

// attemptNumber is the provider's own count, or 0 if it sends none.
func attemptNumber(webhook Webhook) int {
	envelope := webhook.Provider.Envelope
	if number, err := strconv.Atoi(recognise.Field(webhook.Body, envelope.Fields.Attempt)); err == nil {
		return max(0, number)
	}
	for name, template := range envelope.Headers {
		if number, err := strconv.Atoi(webhook.Headers.Get(name)); err == nil && number >= 0 && template == "{attempt}" {
			return number
		} else if err == nil && number >= 0 && template == "{retries}" {
			return number + 1
		}
	}
	return 0
}

func (s *story) attempts() (tries []try) {
	if !slices.ContainsFunc(s.seen, func(w *judged) bool { return w.Received.IsZero() }) {
		slices.SortStableFunc(s.seen, func(a, b *judged) int { return a.Received.Compare(b.Received.Time) })
	} else {
		slices.SortStableFunc(s.seen, func(a, b *judged) int { return attemptNumber(a.Webhook) - attemptNumber(b.Webhook) })
	}
	if s.record != nil && len(s.record.Deliveries) > 0 {
		return s.listedAttempts()
	}
	for i, webhook := range s.seen {
		number := attemptNumber(webhook.Webhook)
		tries = append(tries, try{
			Delivery: capture.Delivery{Attempt: cmp.Or(number, i+1), Status: webhook.Status, Failure: webhook.Failure, Duration: webhook.Took},
			at:       printable(webhook.Received.Time), numbered: number != 0, place: webhook.Place, webhook: webhook,
		})
	}
	return tries
}

// listedAttempts works out from the schedule when each of a dump's deliveries was made.
func (s *story) listedAttempts() (tries []try) {
	at, waits := s.record.CreatedAt, s.provider.Delivery.Waits
	for i, delivery := range s.record.Deliveries {
		// Past the schedule it was redelivered by hand, at a time that the dump does not give.
		if delivery.Attempt != i+1 || i > len(waits) || i > 0 && s.accepted(tries[i-1]) {
			at = time.Time{}
		} else if i > 0 && !at.IsZero() {
			at = at.Add(tries[i-1].Duration + waits[i-1])
		}
		tries = append(tries, try{Delivery: delivery, at: printable(at), estimated: !at.IsZero(), listed: true})
	}
	return tries
}

// read returns what a dump is about, and its body if that can be rebuilt.
func (r Record) read() (subject Subject, content dialect.Content, body []byte) {
	if message, err := r.Message(); err == nil {
		body = message.Body
		subject, content = subjectOf(r.known, wire.Request{Body: body})
	} else if event, err := r.Provider.Event(r.Event); err == nil {
		subject.Outcome = string(event.Outcome)
	}
	subject.Event, subject.EventID, subject.PaymentID = cmp.Or(subject.Event, r.Event), r.ID, cmp.Or(r.PaymentID, subject.PaymentID)
	return subject, content, body
}

// Subject reads the event and its ids.
func (r Record) Subject() Subject {
	subject, _, _ := r.read()
	return subject
}
