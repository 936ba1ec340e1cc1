package profile_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/profile"
)

func requireRefused(t *testing.T, cases [][]string) {
	t.Helper()
	for _, c := range cases {
		want := c[len(c)-1]
		t.Run(want, func(t *testing.T) {
			_, err := profile.Parse("acme.yaml", []byte(edited(c[:len(c)-1]...)), profile.Options{CheckIDs: checkIDs})
			NewWithT(t).Expect(err).To(MatchError(And(MatchRegexp(`^acme\.yaml:\d+:\d+: `), ContainSubstring(want))))
		})
	}
}

func TestAWrongProfileSaysWhereAndWhatWouldDo(t *testing.T) {
	const signed, body = "{timestamp}.{body}", "body: {data: {id: p1, amount: 100}}"
	requireRefused(t, [][]string{
		{"version: 1", "version: 2", "1:10: this profile is of version 2"},
		{"hmac-sha256", "hmac-sha265", `4:14: unknown algorithm "hmac-sha265" (did you mean hmac-sha256?); choose from: hmac-sha256, hmac-sha512`},
		{"  header: X-S", "  heder: X-S", `7:3: unknown key "heder" (did you mean header?)`},
		{"outcome: settled", "outcome: paid", "12:14: unknown outcome \"paid\"; choose from: pending, unknown"},
		{"outcome: settled", "outcome: failed", `one event must have "outcome: settled"`},
		{signed, "{timestmp}.{body}", `5:11: unknown hole "{timestmp}" (did you mean {timestamp}?)`},
		{signed, "{timestamp}.{body", "has a brace"},
		{signed, "{timestamp}{header}", "write the header hole as {header:NAME}"},
		{signed, "{timestamp}{header:X-Id}", "no request has the header X-Id"},
		{signed, "{timestamp}{query:id}", "no request has the parameter id"},
		{signed, "{timestamp}{field:data.idd}", "did you mean data.id?"},
		{signed, "{body}", "8:13: the timestamp is not signed"},
		{signed, "constant", "this signs nothing"},
		{"hmac-sha256", "sha256", "the signed string needs {secret}"},
		{"hmac-sha256", "ed25519", signed, signed + "{secret}", "there is no {secret}"},
		{"timestamp: {", "#", "{timestamp} needs a timestamp section"},
		{"X-Time", "x-signature", "is also used at line 4"},
		{"header: X-Signature", "field: data.id", "is filled in after signing"},
		{"  header: X-Signature\n", "", "one of header and field"},
		{"header: X-Signature", "header: X-Signature\n  overlap: 1h", "several signatures need a header with a separator"},
		{"window: 5m", "window: 30s", "it should be from 2m"},
		{"window: 5m", "window: 300", "a time with its unit"},
		{"payment_id: data.id", "payment_id: id", "choose from: data.id, data.amount"},
		{"amount: data.amount", "amount: data.amont", "9:39: no body has this field"},
		{body, "", "paid has no body"},
		{body, body + "\n    remove: data.nope", `unknown path "data.nope"`},
		{body, body + "\n    variants: [a, a]", "already has a variant named a"},
		{body, body + "\n    rails: pse", "has no rails"},
		{body, body + "\n    record: {a: b}", "needs a lookup section"},
		{"", "  - {name: PAID, outcome: failed}", "already an event named PAID"},
		{"", "  - {name: charset, outcome: failed, body: {data: {id: p1}}}", "two checks would have the id accept/charset"},
		{"", "ids: {event: \"e{digits:3}\"}", "would repeat"},
		{"", "delivery: {success: [200, 404]}", "14:27: 404 cannot be a success"},
		{"", "delivery: {waits: [1m, 0s]}", "this wait is 0s"},
		{"", "secret: {prefix: k_, encoding: hex}", "strip_prefix: true"},
		{"", "jwks: /keys", "uses a shared secret"},
		{"", "headers: {content-type: Application/X-WWW-Form-Urlencoded; charset=utf-8}", "cannot be sent as Application/X-WWW-Form-Urlencoded"},
		{"", "headers: {Content-Type: multipart/form-data}", "bodies are JSON"},
		{"header: X-Signature", "header: X-Signature\n  decoy: v0=", "give both the same separator"},
		{"header: X-Signature", "header: X-Signature\n  omit_missing: ';'", `has no ";" to end its parts`},
		{"", "dedupe: id", "the same for every event"},
		{"", "headers: {X-A: a, x-a: b}", "14:19"},
		{"", "lookup: {path: /v1/payments, pending: {id: 1}}", "the path needs {id}"},
		{"", "lookup: {path: \"/v1/{id}\", pending: {id: 1}}", "the lookup would not change after paid"},
		{"", "levels: [{checks: signature/unsined, level: off, why: x}]", "did you mean signature/unsigned?"},
	})
}

func TestWrongMoneySaysWhereAndWhatWouldDo(t *testing.T) {
	const money, charge = "money: {currency: USD, unit: minor}\n", `objects: [{name: charge, id: "ch_{paymentId}", body: {id: "{id:charge}"}}]`
	const refunded = "  - {name: refunded, outcome: reversed, body: {data: {id: p1}}"
	requireRefused(t, [][]string{
		{"", "money: {currency: USD}", "unit"},
		{"", "money: {currency: USD, unit: cents}", "choose from: minor, major"},
		{"", "money: {currency: US$, unit: minor}", "a currency, such as USD"},
		{"", "money: {currency: USD, unit: minor, usual: '1,250'}", "such as 19.99"},
		{"", "money: {currency: USD, unit: minor, least: {any: 9}, most: {usd: 5}}", "9.00 USD, is above the largest, 5.00 USD"},
		{"", "money: {currency: USD, unit: minor, fee_percent: 100}", "a percentage below 100"},
		{"", "money: {currency: USD, unit: minor, decimals: {USD: 9}}", "from 0 to 4 decimals"},
		{"", "money: {currency: USD, unit: minor, payouts: [out]}", `unknown kind "out"`},
		{"", "money: {currency: USD, unit: minor, currencies: [MXN]}", "put {currency} in a body"},
		{"", "life: {mismatches: true}", "life needs a money section"},
		{"", money + "life: {partial_refunds: true}", "put {refunded} or {refund}"},
		{"", money + "life: {second_payments: by-app}", "put {reference} or {metadata}"},
		{"amount: 100", `amount: "{amount}"`, "{amount} needs a money section"},
		{"amount: 100", `amount: "{amont}"`, "did you mean {amount}?"},
		{"id: p1", `id: p1, at: "{now:unix}"`, `unknown time format "unix"`},
		{"id: p1", `id: p1, mode: "{ifLive:yes}"`, "{ifLive:YES/NO}"},
		{"id: p1", `id: p1, of: "{id:chrage}"`, "", charge, "did you mean charge?"},
		{"id: p1", `id: "{id:charge}"`, "", charge, "holds another object's id"},
		{"", strings.Replace(charge, "ch_{paymentId}", "ch_1", 1), "put {paymentId} in it"},
		{"", strings.Replace(charge, "}}]", "}, after: {paid: {a: b}}}]", 1), `unknown key "paid"; choose from: pending`},
		{"", "    object: charge\n" + charge, "fields.object"},
		{"", refunded + ", with: paid}", "of the same outcome and kind"},
		{"", refunded + ", only: checkout}", "so it needs with"},
		{"", money + `lookup: {path: "/v1/{id}", copy: data, pending: {id: 1, sum: "{amont}"}}`, `15:62: unknown hole "{amont}"`},
		{"", "    record: {by: \"{eventId}\"}\n" + money + `lookup: {path: "/v1/{id}", pending: {id: 1}}`, "only be used in an event's body"},
	})
}

func TestAProfileIsOnlyData(t *testing.T) {
	requireRefused(t, [][]string{
		{"", "url: http://example.com", `unknown key "url"`},
		{"", "probe_cmd: id", `unknown key "probe_cmd"`},
		{"", "headers: {Host: example.com}", "cannot set Host"},
		{"", "headers: {x_forwarded_host: example.com}", "cannot set x_forwarded_host"},
		{"", "headers: {Content-Length: 1}", "cannot set Content-Length"},
		{"X-Signature", "host", "cannot set host"},
		{"", `headers: {X-A: "a\r\nHost: example.com"}`, "line break"},
		{"header: X-Signature", "header: X-Signature\n  prefix: \"\\n\"", "plain ASCII on one line"},
		{"", "lookup: {path: \"http://example.com/{id}\", pending: {id: 1}}", "names no host"},
		{"", "lookup: {path: \"/_control/{id}\", pending: {id: 1}}", "is not a path such as"},
		{"", `headers: {X-A: "${HOME}"}`, "cannot read the environment"},
		{"{data: {id: p1, amount: 100}}", "./body.json", "cannot read it from a file"},
		{"", `headers: {X-A: "{secret}"}`, "14:16: {secret} can only be used in signature.signed"},
		{"", `query: {k: "{secret}"}`, "14:12: {secret} can only"},
		{"id: p1", `id: p1, k: "a {secret}"`, "13:30: {secret} can only"},
		{"", `dedupe: "{secret}"`, "14:9: {secret} can only"},
		{"", `ids: {event: "{uuid}{secret}"}`, "14:14: {secret} can only"},
		{"", `summary: "\e[2J"`, "control character"},
		{"name: acme", "name: ../acme", "is not a name"},
		{"amount: data.amount", `amount: "data|@pretty"`, "is not a path"},
	})
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	requireRefused(t, [][]string{
		{"id: p1", "id: " + long, "limit of 64 KiB"},
		{"id: p1", "id: &a " + long + ", k: [" + strings.Repeat("*a, ", 50) + "]", "limit of"},
		{"", "notes: [" + strings.Repeat("a, ", 101) + "]", "limit of 100 items"},
		{"{body}", strings.Repeat("{body}", 40), "32 holes"},
		{"", "    set: {data.list.99999999: 1}", "index above the limit"},
	})
}

func TestAWrongVariableNamesTheRightOnes(t *testing.T) {
	for want, c := range map[string][3]string{
		"did you mean api_version?":                    {"stripe", "api_verison", "1"},
		"choose from: unix-seconds, unix-milliseconds": {"mercadopago", "ts", "ms"},
		"a time with its unit":                         {"mercadopago", "window", "soon"},
		"bolivar has no variables":                     {"bolivar", "a", "b"},
	} {
		_, err := providers.Load(c[0], map[string]string{c[1]: c[2]})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
