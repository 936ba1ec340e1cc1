package sift

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/support/capture"
)

// exchange is what an entry says of a request and its answer.
type exchange struct {
	post   bool
	target string
	status int
	took   time.Duration
	// timedAtStart says that the line has the time at which the request began, as Apache's do, which end in microseconds.
	timedAtStart bool
	// id is the log's own name for the request, which ties its lines together.
	id string
}

var (
	postPhrase = regexp.MustCompile(`^POST\s+\\?"?((?:/|https?://)[^\s"\\]*)\\?"?(?: HTTP/[\d.]+\\?"?)?(?:\s+(?:[-=]>? |status:? ?)?([1-5]\d\d)(?:\s|$|[",]))?`)
	// A load balancer gives its times and the status before the request.
	statusBefore = regexp.MustCompile(`(?:(-1|\d+\.\d{3}) (?:-1|\d+\.\d{3}))?[ |]([1-5]\d\d)[ |]`)
	statusPhrase = regexp.MustCompile(`(?i)(?:HTTP/[\d.]+|complet[a-z]+|respond[a-z]+|response|respuesta|answered)(?: with| con)?:? ([1-5]\d\d)\b`)
	tookPhrase   = regexp.MustCompile(`(?:[ (](\d+(?:\.\d+)?) ?ms\b| (\d+\.\d{3})$|" (\d+)$)`)
	duration     = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|s)?\b`)

	statusName = regexp.MustCompile(`^(?:(?:http|res|response|elb)?status(?:code)?|(?:http|response)code|c[o]?digo(?:http|derespuesta|respuesta)?|estadohttp|respuesta|response|http)$`)
	tookName   = regexp.MustCompile(`^(?:duration|duracion|elapsed|took|latency|responsetime|requesttime|rt|service|tiempo)(?:ms)?$`)
	// A log's own time, at the start of a line.
	logTime = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d(?::?\d\d)?\b| UTC)?|\d\d[/-][A-Z][a-z]{2}[/-]\d{4}[: ]\d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4}| UTC)?`)
)

// exchange reads the request's line as servers write it, and then the fields that have telling names.
func (e *entry) exchange() exchange {
	if e.exchanged != nil {
		return *e.exchanged
	}
	var found exchange
	e.exchanged = &found
	text := e.outsideBodies()
	if at := strings.Index(text, "POST"); at >= 0 {
		found.post = true
		found.readPhrase(text[max(0, at-200):at], text[at:])
	}
	if found.status != 0 && e.bodies == nil && (found.took != 0 || !strings.ContainsAny(text, "={")) {
		return found // the usual line of an access log
	}
	for _, f := range e.cluesOf().fields {
		switch f.name {
		case "url", "uri", "path", "requesturi", "originalurl", "ruta", "endpoint":
			if word := f.word(); found.target == "" && (strings.HasPrefix(word, "/") || strings.HasPrefix(word, "http")) {
				found.target = strings.Clone(f.text()[:strings.IndexAny(f.text()+" ", " \t\"',|)}")])
			}
		case "reqid", "requestid", "correlationid":
			found.id = cmp.Or(found.id, f.word())
		default:
			found.readField(f)
		}
	}
	return found
}

func (x *exchange) readPhrase(before, text string) {
	parts := postPhrase.FindStringSubmatch(text[:min(len(text), 2000)])
	if parts == nil {
		return
	}
	x.target = strings.Clone(parts[1])
	x.status, _ = strconv.Atoi(parts[2])
	if x.status == 0 && (strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "| ")) {
		if earlier := statusBefore.FindStringSubmatch(before); earlier != nil {
			x.status, _ = strconv.Atoi(earlier[2])
			x.took = parseDuration(earlier[1], "s")
		}
	}
	after, _, _ := strings.Cut(text[len(parts[0]):], "\n")
	if after == "" || !isDigit(after[len(after)-1]) && !strings.Contains(after, "ms") {
		return
	}
	if took := tookPhrase.FindStringSubmatch(" " + after); took != nil && x.status != 0 {
		x.took = cmp.Or(x.took, parseDuration(took[1], "ms"), parseDuration(took[2], "s"), parseDuration(took[3], "us"))
		x.timedAtStart = took[3] != ""
	}
}

func (x *exchange) readField(f field) {
	switch {
	case x.status == 0 && statusName.MatchString(f.name):
		if status, err := strconv.Atoi(f.word()); err == nil && status >= 100 && status < 600 {
			x.status = status
		}
	case x.took == 0 && tookName.MatchString(f.name):
		parts := duration.FindStringSubmatch(f.text())
		switch {
		case parts == nil:
		case parts[2] != "":
			x.took = parseDuration(parts[1], parts[2])
		case strings.HasSuffix(f.name, "ms"), f.name == "responsetime":
			x.took = parseDuration(parts[1], "ms")
		case f.name == "rt", f.name == "requesttime":
			x.took = parseDuration(parts[1], "s")
		}
	}
}

func parseDuration(number, unit string) time.Duration {
	took, _ := time.ParseDuration(number + unit) // what is not a duration is not known
	return max(0, took)
}

// timeRank is higher the more surely a field's name means the time of arrival.
func timeRank(name string) int {
	switch {
	case containsAny(name, []string{"receiv", "recib", "recep", "arriv", "llega"}):
		return 3
	case containsAny(name, []string{"createdat", "creado", "creacion", "inserted"}):
		return 2
	case name == "time", name == "timestamp", name == "ts", name == "datetime", name == "date", name == "hora", name == "asctime", name == "timelocal", name == "timeiso8601", strings.HasPrefix(name, "fecha"):
		return 1
	}
	return 0
}

// time returns when an entry was written. signedAt is the provider's own timestamp, which is not that.
func (e *entry) time(signedAt string) (found capture.Moment) {
	head := e.text[:min(len(e.text), 120)]
	if end := strings.IndexAny(head, "{\n"); end >= 0 {
		head = head[:end]
	}
	if at := logTime.FindStringIndex(head); at != nil && e.cells == nil && head[at[0]:at[1]] != signedAt && !strings.Contains(strings.ToLower(head[:at[0]]), "stamp") {
		if moment, err := capture.ParseMoment(head[at[0]:at[1]]); err == nil {
			return moment
		}
	}
	best := 0
	for _, f := range e.cluesOf().fields {
		rank := timeRank(f.name)
		if rank <= best {
			continue
		}
		text := f.text()
		if text = text[:strings.IndexAny(text+`"`, `"'|}`)]; e.cells == nil {
			text = cmp.Or(logTime.FindString(text), f.word())
		}
		if text == signedAt || text == "" || !isDigit(text[0]) {
			continue
		}
		if moment, err := capture.ParseMoment(text); err == nil {
			found, best = moment, rank
		} else if found.IsZero() && e.cells != nil && strings.Contains(text, ":") {
			found.Unreadable = strings.Clone(text)
		}
	}
	return found
}

// await keeps a request whose answer may be on a later line.
func (s *sifter) await(made *claim) {
	if s.found.Requests[made.request].Status != 0 || made.entry.cells != nil {
		return
	}
	if id := made.entry.exchange().id; id != "" {
		s.correlated[strings.Clone(id)] = made.request
	}
	s.waiting = append(s.waiting, made)
}

func (s *sifter) stopWaiting(request int) {
	s.waiting = slices.DeleteFunc(s.waiting, func(c *claim) bool { return c.request == request })
}

// answer gives an entry's status to the request that it is for, if it has one and that is clear.
func (s *sifter) answer(e *entry) bool {
	for len(s.waiting) > 0 && s.waiting[0].entry.number < e.number-reach {
		s.waiting = s.waiting[1:]
	}
	if len(s.waiting)+len(s.correlated) == 0 || e.cells != nil || !containsAny(e.text, []string{"POST", "HTTP/", "tatus", "espon", "espuesta", "omplet", "answered"}) {
		return false
	}
	said := e.exchange()
	phrase := statusPhrase.FindStringSubmatch(e.text[:min(len(e.text), 500)])
	if phrase != nil && said.status == 0 {
		said.status, _ = strconv.Atoi(phrase[1])
	}
	if said.status == 0 {
		return false
	}
	index, known := s.correlated[said.id]
	if delete(s.correlated, said.id); !known {
		var fitting []*claim
		for _, open := range s.waiting {
			target, _, _ := strings.Cut(s.found.Requests[open.request].URL, "?")
			if id := open.entry.exchange().id; id != "" && said.id != "" || containsAny(e.text, []string{"GET ", `"GET"`}) || !strings.HasPrefix(said.target, target) && said.target != "" {
				continue
			}
			if open.eventID != "" && strings.Contains(e.text, open.eventID) || said.post || phrase != nil {
				fitting = append(fitting, open)
			}
		}
		if named := slices.DeleteFunc(slices.Clone(fitting), func(c *claim) bool { return c.eventID == "" || !strings.Contains(e.text, c.eventID) }); len(named) > 0 {
			fitting = named[:1]
		}
		if len(fitting) != 1 {
			// With two under way, neither this answer nor the next can be placed.
			s.waiting = slices.DeleteFunc(s.waiting, func(c *claim) bool { return slices.Contains(fitting, c) })
			return false
		}
		index = fitting[0].request
	}
	s.stopWaiting(index)
	request := &s.found.Requests[index]
	request.Status, request.Took, request.URL = said.status, said.took, cmp.Or(request.URL, said.target)
	return true
}

// hit keeps a POST of an access log.
func (s *sifter) hit(e *entry) bool {
	if !strings.Contains(e.text, "POST") {
		return false
	}
	said := e.exchange()
	if said.status == 0 || said.target == "" {
		return false
	}
	at := e.time("")
	if !at.IsZero() && !said.timedAtStart {
		at.Time = at.Add(-said.took)
	}
	s.found.Hits = append(s.found.Hits, capture.Hit{Place: capture.Place{File: s.file, First: e.first, Last: e.last}, URL: said.target, At: at, Status: said.status, Took: said.took})
	return true
}
