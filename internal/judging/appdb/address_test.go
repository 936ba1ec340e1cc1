package appdb

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/sender"
)

func TestAnAddressIsReadAsFrameworksSpellIt(t *testing.T) {
	for typed, want := range map[string][2]string{
		"postgresql://shop:s3cret@db:5432/shop?schema=public": {"postgres://shop:${P}@db:5432/shop?schema=public", "s3cret"},
		"postgresql+psycopg2://shop:p%40ss@db/shop":           {"postgres://shop:${P}@db/shop", "p@ss"},
		"postgres://shop:1/a#b?c=@d%zz@db/shop":               {"postgres://shop:${P}@db/shop", "1/a#b?c=@d%zz"},
		"jdbc:postgresql://db/shop?user=a@b&password=s3cret":  {"postgres://a%40b:${P}@db/shop", "s3cret"},
		"postgres:///shop?host=/run/postgresql":               {"postgres:///shop?host=%2Frun%2Fpostgresql", ""},
		` "MySQL2://root@127.0.0.1/shop" `:                    {"mysql://root@127.0.0.1/shop", ""},
		"sqlite:db/dev.sqlite3":                               {"sqlite:db/dev.sqlite3", ""},
		"file:./dev.db?connection_limit=1":                    {"sqlite:./dev.db", ""},
		"sqlite:///not-at-the-root.db":                        {"sqlite:not-at-the-root.db", ""},
		"sqlite:////srv/shop.db":                              {"sqlite:/srv/shop.db", ""},
	} {
		address, err := ParseAddress(typed)
		NewWithT(t).Expect([2]string{address.With("${P}"), address.Password()}, err).To(Equal(want), typed)
	}
}

func TestABadAddressIsNotRepeated(t *testing.T) {
	for _, typed := range []string{"", "shop:s3cret@tcp(db)/shop", "host=db password=s3cret", "mongodb://a:s3cret@db", "postgres://a:s3cret@db:port/x", "postgres://a:s3cret/x", "sqlite::memory:"} {
		_, err := ParseAddress(typed)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("sqlite:shop.db"), Not(ContainSubstring("s3cret")))), typed)
	}
}

func TestARemoteDatabaseNeedsLeave(t *testing.T) {
	for _, typed := range []string{"postgres://shop:s3cret@db.example/shop", "mysql://shop:s3cret@db.example/shop"} {
		g := NewWithT(t)
		address, _ := ParseAddress(typed)
		for reach, want := range map[sender.Reach]string{sender.Local: "pass --allow-remote", sender.Anywhere: "dialled 203.0.113.7"} {
			db, err := Open(address, sender.Options{
				Reach: reach,
				Resolve: func(context.Context, string) ([]netip.Addr, error) {
					return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
				},
				Dial: func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
					return nil, errors.New("dialled " + to.String())
				},
			})
			g.Expect(err).NotTo(HaveOccurred())
			_, err = db.Tables(t.Context())
			g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("s3cret")))))
			db.Close()
		}
	}
}

func TestParametersAreFoundOnlyInCode(t *testing.T) {
	g := NewWithT(t)
	statements, err := postgres().parse("-- :a;\nselect 'x:id;', $$:b$$, E'\\':c', \"d:e\", :ID::uuid /* :f */, meta #>> '{id}', :id;; SELECT :amount_minor")
	g.Expect(statements, err).To(Equal([]statement{
		{"-- :a;\nselect 'x:id;', $$:b$$, E'\\':c', \"d:e\", $1::uuid /* :f */, meta #>> '{id}', $2", []string{"id", "id"}, "SELECT"},
		{" SELECT $1", []string{"amount_minor"}, "SELECT"},
	}))
	for _, mistake := range []string{":payment", "':id'", "'$PAYMENT_ID'", "${PAYMENT_ID}", "{id}"} {
		_, err := mariadb().parse("SELECT 1 WHERE id = " + mistake)
		g.Expect(err).To(MatchError(HavePrefix(mistake + " is not a parameter")))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("postgres://a:b@c/d?e=f")
	f.Add("SELECT ':x', :id; -- y")
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := ParseAddress(text); err == nil && address.Path() == "" {
			if again, err := ParseAddress(address.String()); err == nil && again.Password() != "" {
				t.Errorf("%q is written as %q, with a password", text, address)
			}
		}
		statements, _ := sqlite3().parse(text)
		for _, statement := range statements {
			if strings.Count(statement.text, "?") < len(statement.parameters) {
				t.Errorf("%q lost a parameter", text)
			}
		}
	})
}
