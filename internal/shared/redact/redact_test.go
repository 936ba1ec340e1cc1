package redact_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

func TestLineHidesCredentials(t *testing.T) {
	redactor := redact.New("", nil, "whsec_abc")
	for line, want := range map[string]string{
		"http://ana:pw@host/hook?token=abc&id=1":        "http://REDACTED@host/hook?token=REDACTED&id=1",
		"https://host/api/hook?code=abc":                "https://host/api/hook?code=REDACTED",
		"PGPASSWORD='p w' psql postgres://u:p@db/app":   "PGPASSWORD=REDACTED psql postgres://REDACTED@db/app",
		"mysql -N -u app -phunter2 shop":                "mysql -N -u app -pREDACTED shop",
		`curl -H 'Authorization: Bearer x' -u ana:pw h`: `curl -H 'Authorization: REDACTED' -u ana:REDACTED h`,
		`PGPASSWORD="$PW" psql -p 5432 -c "id='$ID'"`:   `PGPASSWORD="$PW" psql -p 5432 -c "id='$ID'"`,
		"http://host/thanks?session_id={id}":            "http://host/thanks?session_id={id}",
		"echo whsec_abc":                                "echo REDACTED",
	} {
		NewWithT(t).Expect(redactor.Line(line)).To(Equal(want))
	}
}

func TestPrintableDisarmsEscapes(t *testing.T) {
	NewWithT(t).Expect(redact.Printable("a\x1b[2J\r\u202eñ\n\x9b")).To(Equal(`a\x1b[2J\r\u202eñ` + "\n\ufffd"))
}

func TestAValueIsHiddenByWhereItCameFrom(t *testing.T) {
	g := NewWithT(t)
	const target = "http://host/payments/hook?k=a%2Fb-123&jwt=eyJhbGci&v=2&id={id}&bare-value"
	redactor := redact.New(target, wire.Header{"X-Gate": {"Open s3same<7>"}, "X-Team": {"payments"}, "Host": {"shop.test"}, "X-Debug": {"true"}})
	g.Expect(redactor.Typed(target + "&data.id=123456")).To(Equal("http://host/payments/hook?k=REDACTED&jwt=REDACTED&v=2&id={id}&REDACTED&data.id=123456"))
	g.Expect(redactor.Text(`a/b-123 a\/b-123 eyJhbGci s3same&lt;7&gt; payments shop.test true`)).
		To(Equal("REDACTED REDACTED REDACTED REDACTED REDACTED shop.test true"))
}

func TestACommandsPasswordsAreHiddenWhateverItsProgram(t *testing.T) {
	g := NewWithT(t)
	for command, outline := range map[string]string{
		`redis-cli -a hunter2 get "$PAYMENT_ID" | jq -r .state`: `redis-cli -a … … "$PAYMENT_ID" | jq -r …`,
		`./probe.sh admin hunter2`:                              `./probe.sh … …`,
		`PW=hunter2 ./probe.sh 2>&1`:                            `PW=… ./probe.sh 2>&1`,
		`sqlcmd -Phunter2 --login='hunter2'`:                    `sqlcmd … …`,
		`echo "$(curl -s "http://h/$ID?k=hunter2")" # hunter2`:  `echo "$(curl -s …)" …`,
		`curl -H 'X-Gate: hunter2' mongodb://u:hunter2@db`:      `curl -H … …`,
	} {
		g.Expect(redact.Outline(command)).To(Equal(outline))
		g.Expect(redact.ForCommand(command).Text("hunter2 is wrong")).To(Equal("REDACTED is wrong"), command)
	}
	g.Expect(redact.Outline(`python3 probe.py --id "$PAYMENT_ID"`)).To(Equal(`python3 probe.py --id "$PAYMENT_ID"`))
	g.Expect(redact.Outline(`psql 'hunter2`)).To(Equal("…"))
}
