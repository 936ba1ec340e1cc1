package conformance

import (
	"flag"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2" // the ginkgo command passes its flags on only if a test file imports this
	"github.com/onsi/ginkgo/v2/types"

	"github.com/paydrill/paydrill/harness/providers/alibanca"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/harness/providers/rivopay"
	"github.com/paydrill/paydrill/internal/cli"
	"github.com/paydrill/paydrill/internal/judging/builtin"
	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// go test cannot know that a receiver has changed, and would answer with the last pass.
// It keeps no result of a test that leaves it no log of its inputs.
func TestMain(m *testing.M) {
	flag.Parse()
	_ = flag.Set("test.testlogfile", "") // package testing has defined it
	m.Run()
}

func TestConformance(t *testing.T) {
	// go test and ginkgo start in this folder, but paths and commands are written for the top of the clone.
	if _, err := os.Stat("conformance_test.go"); err == nil {
		t.Chdir("../..")
	}
	targets, language, err := cli.Configured(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	run(t, targets, language)
}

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
