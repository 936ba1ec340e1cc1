package settings

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestADateIsReadInAnySpellingThatHasOneReading(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{
		"2027-01-31", "2027/1/31", "20270131", "2027-01-31T10:00:00Z", "31/01/2027", "01/31/2027", "31.01.2027",
		"31-Jan-2027", "January 31st, 2027", "31 de enero de 2027", "31 ENE 2027",
	} {
		var read day
		g.Expect(read.UnmarshalText([]byte(text))).To(Succeed())
		g.Expect(read).To(Equal(day("2027-01-31")), text)
	}
	g.Expect(new(day).UnmarshalText([]byte("02/02/2027"))).To(Succeed())
	g.Expect(new(day).UnmarshalText([]byte("01/02/2027"))).To(MatchError(ContainSubstring("could be 2027-02-01 or 2027-01-02")))
	for _, text := range []string{"", "soon", "31/01/27", "2027-02-30"} {
		g.Expect(new(day).UnmarshalText([]byte(text))).To(MatchError(ContainSubstring("is not a date")), text)
	}
}
