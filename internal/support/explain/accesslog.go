package explain

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

var webhookRoute = regexp.MustCompile(`(?i)hook|notif|callback|ipn\b|event`)

// routeOf returns a URL's path, with no query and no final slash.
func routeOf(target string) string {
	target, _, _ = strings.Cut(target, "?")
	if _, rest, absolute := strings.Cut(target, "://"); absolute {
		_, target, _ = strings.Cut(rest, "/")
	} else if target == "" {
		return ""
	}
	return "/" + strings.Trim(target, "/")
}

// findHits keeps the POSTs to one route, and gives their answers to the webhooks that lack one.
func (e *explainer) findHits(found *Found, hits []capture.Hit) error {
	counts := map[string]int{}
	for _, hit := range hits {
		counts[routeOf(hit.URL)]++
	}
	if len(counts) == 0 {
		return nil
	}
	routes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	route := routeOf(e.Path)
	if route == "" {
		route = e.likeliestRoute(routes, found.Webhooks)
	}
	if counts[route] == 0 {
		if len(found.Webhooks)+len(found.Records) > 0 {
			return nil
		}
		var choices []string
		for _, other := range routes[:min(len(routes), 10)] {
			choices = append(choices, fmt.Sprintf("%s (%d)", redact.Excerpt(other, 60), counts[other]))
		}
		return lang.Errorf("pick the webhook's route with --path; the log has POSTs to %s", strings.Join(choices, ", "))
	}
	for _, hit := range hits {
		if routeOf(hit.URL) == route {
			found.hits = append(found.hits, hit)
		}
	}
	slices.SortStableFunc(found.hits, func(a, b capture.Hit) int { return a.At.Compare(b.At.Time) })
	found.route, found.routes = route, len(routes)
	found.tied = lendAnswers(found.hits, found.Webhooks)
	// What is left beside bodies, or cannot be of the payment asked about, would only be guessed at twice.
	withBodies := map[string]bool{}
	for _, webhook := range found.Webhooks {
		withBodies[webhook.Place.File] = true
	}
	found.hits = slices.DeleteFunc(found.hits, func(hit capture.Hit) bool {
		return withBodies[hit.Place.File] || e.PaymentID != "" && !strings.Contains(hit.URL, e.PaymentID)
	})
	return nil
}

// likeliestRoute picks from routes, which has the busiest first. It is "" if nothing marks one out.
func (e *explainer) likeliestRoute(routes []string, webhooks []Webhook) string {
	for _, webhook := range webhooks[:min(len(webhooks), 10)] {
		if route := routeOf(webhook.URL); slices.Contains(routes, route) {
			return route
		}
	}
	for _, route := range routes {
		named := slices.ContainsFunc(e.Providers, func(p *dialect.Provider) bool { return strings.Contains(strings.ToLower(route), p.Name) })
		if len(routes) == 1 || named || webhookRoute.MatchString(route) {
			return route
		}
	}
	return ""
}

// lendAnswers ties each webhook to the one hit of each file that began when it arrived, and returns the places of those hits.
func lendAnswers(hits []capture.Hit, webhooks []Webhook) map[capture.Place]bool {
	const slack = 1500 * time.Millisecond
	tied := map[capture.Place]bool{}
	for i := range webhooks {
		webhook := &webhooks[i]
		if webhook.Received.IsZero() {
			continue
		}
		deadline, arrived := webhook.Provider.Delivery.Deadline, webhook.Received.Time
		from, _ := slices.BinarySearchFunc(hits, arrived.Add(-slack), func(hit capture.Hit, at time.Time) int { return hit.At.Compare(at) })
		fitting := map[string][]capture.Hit{}
		for _, hit := range hits[from:min(len(hits), from+1000)] {
			after := hit.At.Sub(arrived)
			if after > deadline+slack {
				break
			}
			// A line for an attempt that was given up on is written when the deadline passes.
			if !tied[hit.Place] && (after <= slack || gaveUp(hit.Status) && hit.Took == 0 && after >= deadline-slack) {
				fitting[hit.Place.File] = append(fitting[hit.Place.File], hit)
			}
		}
		for _, file := range slices.Sorted(maps.Keys(fitting)) {
			if len(fitting[file]) != 1 {
				continue
			}
			// The proxy knows when the provider stopped waiting, which the application does not.
			hit := fitting[file][0]
			if tied[hit.Place] = true; webhook.Status == 0 || gaveUp(hit.Status) {
				webhook.Status, webhook.Took = hit.Status, cmp.Or(webhook.Took, hit.Took)
			}
		}
	}
	return tied
}

// retryWindow is how long after a failed attempt the next may be logged. A log has an attempt's start or its end.
func retryWindow(delivery dialect.Delivery, wait time.Duration) (earliest, latest time.Duration) {
	jitter := wait / 10
	return wait - jitter, wait + delivery.Deadline + jitter + 1500*time.Millisecond
}

// chains ties each failed hit to the one that follows it by the provider's schedule. It leaves out those that stand alone.
func chains(delivery dialect.Delivery, hits []capture.Hit) (found [][]int, links int) {
	// open holds, for each wait, the chains that have come to it, the oldest first.
	open := make([][][]int, len(delivery.Waits))
	keep := func(chain []int) {
		if len(chain) > 1 {
			found = append(found, chain)
		}
	}
	for i, hit := range hits {
		var chain []int
		for step := len(open) - 1; step >= 0 && chain == nil && !hit.At.IsZero(); step-- {
			earliest, latest := retryWindow(delivery, delivery.Waits[step])
			for len(open[step]) > 0 && chain == nil {
				gap := hit.At.Sub(hits[open[step][0][step]].At.Time)
				if gap+min(hit.Took, time.Second) < earliest { // a start that is worked out from whole seconds is early
					break
				} else if gap <= latest {
					chain, links = open[step][0], links+1
				} else {
					keep(open[step][0])
				}
				open[step] = open[step][1:]
			}
		}
		failed := !delivery.Succeeds(hit.Status) || hit.Took > delivery.Deadline
		if !failed && chain == nil {
			continue
		}
		if chain = append(chain, i); failed && len(chain) <= len(open) {
			open[len(chain)-1] = append(open[len(chain)-1], chain)
		} else {
			keep(chain)
		}
	}
	for _, chain := range slices.Concat(open...) {
		keep(chain)
	}
	slices.SortFunc(found, func(a, b []int) int { return a[0] - b[0] })
	return found, links
}

// guessedStories reads an access log by the schedule that explains most of it.
func (e *explainer) guessedStories(found Found) (stories []*story) {
	candidates := e.candidates()[:len(e.Providers)]
	if len(found.Webhooks) > 0 {
		candidates = []*recognise.Provider{found.Webhooks[0].known}
	} else if len(found.Records) > 0 {
		candidates = []*recognise.Provider{found.Records[0].known}
	}
	var best *recognise.Provider
	var bestChains [][]int
	most := 0
	for _, provider := range candidates {
		if tied, links := chains(provider.Delivery, found.hits); links > most {
			best, bestChains, most = provider, tied, links
		}
	}
	for _, chain := range bestChains {
		s := &story{provider: best, guessed: true}
		var answers, gaps []string
		for number, i := range chain {
			hit := found.hits[i]
			s.tries = append(s.tries, try{Delivery: capture.Delivery{Attempt: number + 1, Status: hit.Status, Duration: hit.Took}, at: printable(hit.At.Time), place: hit.Place})
			if answers = append(answers, strconv.Itoa(hit.Status)); number > 0 {
				gaps = append(gaps, span(hit.At.Sub(found.hits[chain[number-1]].At.Time)))
			}
		}
		// A chain with a body is told with its payment, unless the application never saw what timed out.
		if slices.ContainsFunc(s.tries, func(t try) bool { return found.tied[t.place] }) && !slices.ContainsFunc(s.tries, func(t try) bool { return s.timedOut(t) && !found.tied[t.place] }) {
			continue
		}
		s.certainly = lang.T("From %s, the log has POSTs that were answered %s.", clock(s.tries[0].at), strings.Join(answers, ", "))
		s.presumably = lang.T("The gaps between them (%s) fit the provider's retry schedule, so they are likely attempts at one event.", strings.Join(gaps, ", "))
		stories = append(stories, s)
	}
	return stories
}

// unexplained tells of the hits that failed, or took longer than a provider waits, and are in no story.
func (e *explainer) unexplained(found Found, stories []*story) lang.Text {
	told := maps.Clone(found.tied)
	for _, s := range stories {
		for _, t := range s.tries {
			if s.guessed {
				told[t.place] = true
			}
		}
	}
	left := slices.DeleteFunc(slices.Clone(found.hits), func(hit capture.Hit) bool {
		return told[hit.Place] || hit.Status/100 == 2 && !slices.ContainsFunc(e.Providers, func(p *dialect.Provider) bool { return hit.Took > p.Delivery.Deadline })
	})
	if len(left) == 0 {
		return lang.Text{}
	}
	return lang.T("Requests that failed or were slow, and that the log does not tie to a retry: %d. The first is on %s, and got %d.", len(left), placeName(left[0].Place, false), left[0].Status)
}
