// Package conformance is a Ginkgo suite of every check, to run as it is with ginkgo or go test.
//
// It judges what paydrill check would: the targets of paydrill.yaml or PAYDRILL_CONFIG, or the one
// in PAYDRILL_URL, PAYDRILL_PROVIDER, PAYDRILL_SECRET and the rest. With none, it judges the built-in
// receivers for bolivar, rivopay and alibanca.
package conformance

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/paydrill/paydrill/harness/providers/alibanca"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/harness/providers/rivopay"
	"github.com/paydrill/paydrill/internal/judging/builtin"
	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

func run(t *testing.T, targets []gotarget.Configured, language lang.Language) {
	title, decorators := "paydrill", []any{Serial} // a user's targets may share a port or a database
	if len(targets) == 0 {
		title, targets, decorators = lang.T("paydrill's built-in receivers").In(language), builtInTargets(t, language), nil
		fmt.Println(lang.T("Neither PAYDRILL_URL nor a paydrill.yaml names a receiver, so the built-in ones are judged.").In(language))
	}

	config, _ := GinkgoConfiguration()
	config.FailOnEmpty = true // a filter that matches nothing is no pass
	chosen := map[string]bool{}
	for _, target := range targets {
		if config.FlakeAttempts > 1 || config.MustPassRepeatedly > 1 {
			target.Config.Concurrency = 1 // a check that overlaps is played only once
		}
		describeTarget(target, chosen, decorators)
	}
	for _, spec := range PreviewSpecs(title, config).SpecReports.WithState(types.SpecStatePassed) {
		chosen[spec.FullText()] = true
	}
	RunSpecs(t, title, config)
}

func builtInTargets(t *testing.T, language lang.Language) (targets []gotarget.Configured) {
	for _, provider := range []*dialect.Provider{bolivar.Provider(), rivopay.Provider(), alibanca.Provider()} {
		config, stop, err := builtin.Serve(provider)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(stop)
		config.Language = language
		targets = append(targets, gotarget.Configured{Config: config, Terms: gotarget.Terms{Strict: true}})
	}
	return targets
}
