package scenarios

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

func freshnessChecks(provider *dialect.Provider) []judge.Check {
	stamp := provider.Scheme.Timestamp
	if stamp.Window == 0 {
		return nil
	}
	// Stay clear of the limit, so that two clocks need not agree to the second.
	margin := min(time.Minute, stamp.Window/2)
	inside, outside := stamp.Window-margin, stamp.Window+margin
	rule := lang.T("Refuse an event whose %s is more than %s from now, either way, and no other for its age.", stampName(stamp), span(stamp.Window))
	if stamp.AllowsFuture {
		rule = lang.T("Refuse an event whose %s is more than %s old, and no other for its age.", stampName(stamp), span(stamp.Window))
	}
	check := func(name string, title, sends, fix lang.Text, run func(*judge.Trial)) judge.Check {
		return judge.Check{ID: "freshness/" + name, Level: dialect.Must, Title: title, Rule: rule, Sends: sends, Fix: fix, Run: run}
	}
	signedAt := func(offset time.Duration) forge {
		return func(t *judge.Trial, message dialect.Message) wire.Request {
			return t.SignAt(message, time.Now().Add(offset))
		}
	}
	ago := func(age time.Duration) lang.Text { return lang.T("a settlement, correctly signed %s ago", span(age)) }
	ahead := func(lead time.Duration) lang.Text {
		return lang.T("a settlement, correctly signed for %s from now", span(lead))
	}
	widen := lang.T("Allow the whole %s, in both directions: clocks differ, and deliveries are delayed.", span(stamp.Window))
	enforce := lang.T("Read the timestamp as %s, and refuse the event when its distance from now is over %s.", stamp.Formats(), span(stamp.Window))
	replay := lang.T("A captured request can be replayed long after it was sent.")
	ageless := suspicion{signedAt(-10_000 * time.Hour), judge.Finding{
		Cause: "ignores-timestamp", Fix: enforce,
		What: lang.Join(" ", lang.T("It also takes an event that was signed over a year ago, so it sets no limit on age."), replay),
	}}

	unusable := func(name string, title, sends lang.Text, values ...string) judge.Check {
		c := check(name, title, sends,
			lang.T("Refuse a timestamp that is missing or does not parse. In JavaScript every comparison with NaN is false, so test for being inside the window, not outside it."),
			refusing(lang.T("Such an event never goes stale."), func(t *judge.Trial, message dialect.Message) wire.Request {
				request := t.Sign(message)
				stamp.Place.Write(&request, values...)
				t.Abort(provider.Scheme.Seal(&request, t.Key))
				return request
			}, ageless))
		c.Level = dialect.Should
		return c
	}

	return slices.Concat([]judge.Check{
		check("recent", lang.T("Accepts an event %s old", span(inside)), ago(inside), widen, accepting(signedAt(-inside))),
		check("slightly-ahead", lang.T("Accepts an event %s ahead", span(inside)), ahead(inside), widen, accepting(signedAt(inside))),
		check("stale", lang.T("Refuses an event %s old", span(outside)), ago(outside), enforce, refusing(replay, signedAt(-outside), ageless)),
	}, when(!stamp.AllowsFuture,
		check("future", lang.T("Refuses an event %s ahead", span(outside)), ahead(outside),
			lang.T("Compare the absolute difference between the timestamp and now, so that the window closes on both sides."),
			refusing(lang.T("An event dated in the future stays fresh for that much longer."), signedAt(outside), ageless)),
	), when(outside < 24*time.Hour,
		check("day-old", lang.T("Refuses an event a day old"), lang.T("a settlement, correctly signed a day ago"), enforce, refusing(replay, signedAt(-24*time.Hour), ageless)),
	), []judge.Check{
		unusable("missing-timestamp", lang.T("Refuses an event with no timestamp"), lang.T("a settlement with no timestamp, correctly signed as such")),
		unusable("unreadable-timestamp", lang.T("Refuses an unreadable timestamp"), lang.T("a settlement with %q as its timestamp, correctly signed", "unreadable"), "unreadable"),
	})
}

func stampName(stamp dialect.Timestamp) lang.Text {
	if stamp.Place.Separator != "" {
		return lang.T("timestamp in %s", stamp.Place.Name())
	}
	return lang.Raw(stamp.Place.Name())
}

func span(duration time.Duration) lang.Text {
	if duration > time.Minute && duration%time.Minute == 0 {
		return lang.T("%d minutes", duration/time.Minute)
	}
	return lang.T("%g s", duration.Seconds())
}
