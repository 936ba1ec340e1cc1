// Package builtin holds what the providers written in Go have in common.
package builtin

import (
	"io/fs"
	"path"
	"time"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/fixtures"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// WithBodies gives each variant of an event its fixture, compact as the providers send it.
func WithBodies(provider string, event dialect.Event) dialect.Event {
	for i, variant := range event.Variants {
		body, err := fs.ReadFile(fixtures.FS(), path.Join(provider, event.Name, variant.Name+".json"))
		if err != nil {
			panic(err) // the files are embedded, so this is a mistake in the source
		}
		event.Variants[i].Body = pretty.Ugly(body)
	}
	return event
}

// Waits returns bolivar's schedule, which is assumed for the providers that publish none.
func Waits() (waits []time.Duration) {
	for _, seconds := range []int{5, 15, 45, 135, 405, 1215, 3645, 10935, 21600, 21600, 21600} {
		waits = append(waits, time.Duration(seconds)*time.Second)
	}
	return waits
}

// Most is the largest payment of the providers that publish no limit.
func Most() map[books.Currency]string { return map[books.Currency]string{dialect.AnyOther: "30000000"} }

// MostAssumed says so.
func MostAssumed() lang.Text { return lang.T("The largest payment is 30,000,000.") }
