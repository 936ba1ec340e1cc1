package explain

import (
	"cmp"
	"fmt"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

type timing struct {
	freshness        Freshness
	why              lang.Text
	signed, received time.Time
}

// judgeFreshness never looks at the present time: every paste is stale by now.
func (e *explainer) judgeFreshness(webhook Webhook) timing {
	scheme, received := webhook.Provider.Scheme, cmp.Or(e.ReceivedAt, webhook.Received)
	stamp := scheme.Timestamp
	found := timing{freshness: Unstamped, received: printable(received.Time)}
	if !scheme.Stamped() {
		found.why = lang.T("%s signs no timestamp, so only dedupe stops a replay.", webhook.Provider.Name)
		return found
	}
	text := stamp.Place.First(webhook.Request.Request)
	if text == "" && !readWhole(webhook) {
		found.freshness, found.why = Undated, lang.T("No value for %s was found in the text.", stamp.Place.Name())
		return found
	} else if text == "" {
		found.why = lang.T("It has no timestamp in %s.", stamp.Place.Name())
		return found
	}
	signed, _ := stamp.Parse(text) // it is zero if it cannot be read
	found.freshness, found.signed = Undated, printable(signed)
	age := received.Sub(signed)
	switch zone := age.Round(time.Hour); {
	case found.signed.IsZero():
		found.why = lang.T("The timestamp %q is not in %s.", e.outside(text), stamp.Formats())
	case received.Unreadable != "":
		found.why = lang.T("The capture's time of arrival, %q, is not written with the year first. Pass --received-at.", e.outside(received.Unreadable))
	case received.IsZero():
		found.why = lang.T("It was signed at %s, and the capture does not say when it arrived. Pass --received-at.", clock(signed))
	case stamp.Fresh(signed, received.Time):
		found.freshness, found.why = Fresh, arrival(age, stamp.Window)
	case received.NoZone && zone.Abs() <= 14*time.Hour && stamp.Fresh(signed, received.Add(-zone)):
		found.why = lang.T("The time of arrival has no zone. It was fresh if that is UTC%+d, and stale if it is UTC. Pass --received-at with the zone.", int(zone.Hours()))
	default:
		found.freshness, found.why = Stale, arrival(age, stamp.Window)
	}
	return found
}

// printable drops a time that JSON cannot hold.
func printable(moment time.Time) time.Time {
	if moment = moment.UTC(); moment.Year() < 1 || moment.Year() > 9999 {
		return time.Time{}
	}
	return moment
}

func arrival(age, window time.Duration) lang.Text {
	when := lang.T("It arrived %s after it was signed.", span(age))
	if age <= -time.Second {
		when = lang.T("It arrived %s before the time that it was signed with.", span(-age))
	} else if age < time.Second {
		when = lang.T("It arrived within a second of being signed.")
	}
	if window == 0 {
		return lang.Join(" ", when, lang.T("The provider sets no limit."))
	}
	return lang.Join(" ", when, lang.T("The limit is %s.", span(window)))
}

func clock(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04:05 UTC") }

// span writes a duration in its two largest units, which read the same in both languages.
func span(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	seconds := int64(d / time.Second)
	for _, unit := range []struct {
		size, smaller int64
		name, next    string
	}{{86400, 3600, "d", "h"}, {3600, 60, "h", "min"}, {60, 1, "min", "s"}} {
		if rest := seconds % unit.size / unit.smaller; seconds >= unit.size && rest > 0 {
			return fmt.Sprintf("%d %s %d %s", seconds/unit.size, unit.name, rest, unit.next)
		} else if seconds >= unit.size {
			return fmt.Sprintf("%d %s", seconds/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("%d s", seconds)
}

// frozen reports whether a request went stale because the provider's retries keep their first timestamp.
func (t timing) frozen(provider *dialect.Provider) bool {
	return t.freshness == Stale && t.received.After(t.signed) && freezesTimestamp(provider)
}

// freezesTimestamp reports whether the provider's own retries go stale.
func freezesTimestamp(provider *dialect.Provider) bool {
	return !provider.Delivery.Resign && provider.Scheme.Stamped() && provider.Scheme.Timestamp.Window > 0
}

func frozenFinding(provider *dialect.Provider) lang.Text {
	return lang.T("Retries from %s keep the first timestamp, so after %s a correct receiver refuses every one, usually with 401, and the event is lost. This follows from the provider's own rules.",
		provider.Name, span(provider.Scheme.Timestamp.Window))
}

func frozenFix() lang.Text {
	return lang.T("Reconcile this payment by hand, and every other from the same outage. Keep the check of the timestamp: it is what stops replays.")
}
