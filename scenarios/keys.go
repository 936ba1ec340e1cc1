package scenarios

import (
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

const (
	inventedKids = 20
	// mostFetches leaves room for a short cool-down on a slow link.
	mostFetches = inventedKids * 3 / 4
)

// keyChecks put the rotation before the unknown kids, which would start a receiver's cool-down.
func keyChecks(provider *dialect.Provider) []judge.Check {
	header := provider.Scheme.KeyID.Name()
	rule := lang.T("Verify with the published key that %s names, and discard what fails.", header)
	byKid := lang.T("Look the key up in the JWKS by its kid, verify with that key alone, and answer 401 if there is none.")
	return when(provider.API.JWKSPath != "" && header != "",
		judge.Check{
			ID: "keys/each-published", Level: dialect.Must, Rule: rule, Fix: byKid,
			Title: lang.T("Accepts each published key"),
			Sends: lang.T("a settlement signed with each key in the JWKS"),
			Run: func(t *judge.Trial) {
				for _, key := range t.API.Keys() {
					accepting(func(t *judge.Trial, message dialect.Message) wire.Request { return t.SignWith(message, key) })(t)
				}
			},
		},
		judge.Check{
			ID: "keys/rotation", Level: dialect.Should, Company: judge.AloneOnce,
			Title: lang.T("Picks up a rotated key"),
			Rule:  lang.T("Keys rotate. Fetch the JWKS again when a kid is unknown."),
			Sends: lang.T("a settlement signed with a key that was just published, and its retries"),
			Fix:   lang.T("On an unknown kid, fetch the JWKS again, and answer with an error until you have the key, so that the provider retries. If your cool-down is longer, raise %s.", option.KeyRefreshWait),
			Run:   picksUpRotatedKey,
		},
		judge.Check{
			ID: "keys/unknown-kid", Level: dialect.Must, Company: judge.Alone, Rule: rule, Fix: byKid,
			Title: lang.T("Refuses a kid that is not published"),
			Sends: lang.T("a settlement under an invented kid"),
			Run: refusing(lang.T("It verifies with a key that the event does not name, or with none."), func(t *judge.Trial, message dialect.Message) wire.Request {
				return t.SignWith(message, underInventedKid(t.Key))
			}),
		},
		judge.Check{
			ID: "keys/wrong-kid", Level: dialect.Must, Rule: rule, Fix: byKid,
			Title: lang.T("Refuses a known kid with another key's signature"),
			Sends: lang.T("a settlement that names one published key and is signed with the other"),
			Run: refusing(lang.T("It verifies with a key that the event does not name, or with none."), func(t *judge.Trial, message dialect.Message) wire.Request {
				key := t.Key
				key.ID = t.API.Keys()[1].ID
				return t.SignWith(message, key)
			}),
		},
		judge.Check{
			ID: "keys/refetch-flood", Level: dialect.Should, Company: judge.Alone,
			Title: lang.T("Does not fetch the JWKS for every unknown kid"),
			Rule:  lang.T("Anyone can invent a kid, so fetching the JWKS again needs a limit."),
			Sends: lang.T("%d forgeries, one after another, each under an invented kid", inventedKids),
			Fix:   lang.T("Fetch the JWKS at most once in a cool-down of some seconds."),
			Run:   limitsRefetches,
		},
	)
}

func underInventedKid(key dialect.Key) dialect.Key {
	key.ID = dialect.RandomIDs("wk_", dialect.HexDigits, 16)()
	return key
}

func picksUpRotatedKey(t *judge.Trial) {
	key, err := t.NextKey()
	t.Abort(err)
	t.Story.Rotate(key)
	t.Tell(lang.T("The provider published a new key, and signs with it from here on"))
	fact := t.Offer(t.Plain(t.Payment(), books.Settled))
	t.RetryOwed(t.KeyRefreshWait)
	exchange := fact.Main.Answer
	t.Require(exchange, t.BeAccepted(), judge.Finding{
		What: lang.T("The receiver still refused the new key after %s. At the next rotation it would refuse every event.", span(t.KeyRefreshWait)),
	})
	requireEffect(t, fact.Of, books.Settled, judge.Finding{Level: dialect.Must})
}

func limitsRefetches(t *judge.Trial) {
	aside, message := t.Aside(), t.Plain(t.Payment(), books.Settled).Main.Message
	before := t.API.Calls().KeyFetches
	for range inventedKids {
		aside.SkipIfRateLimited(aside.Send(lang.Text{}, aside.SignWith(message, underInventedKid(t.Stranger))))
	}
	if t.Probe != nil { // a worker may verify after the answer
		t.Quiesce()
	}
	beFew := judge.Matcher[int]{
		Expected: lang.T("one fetch, or a few"),
		Holds:    func(fetches int) bool { return fetches <= mostFetches },
		Got:      func(fetches int) lang.Text { return lang.T("%d fetches", fetches) },
	}
	t.Require(t.API.Calls().KeyFetches-before, beFew, judge.Finding{
		What: lang.T("Each invented kid made the receiver call the provider. Anyone can use it to get you rate-limited there."),
	})
}
