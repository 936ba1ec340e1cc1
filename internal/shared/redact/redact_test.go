package redact_test

import (
	"testing"

	. "github.com/onsi/gomega"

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
		"echo whsec_abc":                                "echo REDACTED",
	} {
		NewWithT(t).Expect(redactor.Line(line)).To(Equal(want))
	}
}

func TestPrintableDisarmsEscapes(t *testing.T) {
	NewWithT(t).Expect(redact.Printable("a\x1b[2J\r\u202eñ\n\x9b")).To(Equal(`a\x1b[2J\r\u202eñ` + "\n\ufffd"))
}
