// Package suite runs checks as Ginkgo specs, in the paydrill command and in your own suite alike.
package suite

import (
	"context"
	"io"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

// Run makes one spec of each id and runs them in order, as a silent Ginkgo suite of their own:
// results come from judge. It is for the paydrill command, and may change: it resets Ginkgo's
// global state, and Ginkgo goes on catching SIGINT and SIGTERM afterwards. In a test, use Describe.
func Run(ctx context.Context, ids []string, judge func(ctx context.Context, index int) reports.Check) {
	globals.Reset()
	console := formatter.ColorableStdOut
	formatter.ColorableStdOut = io.Discard
	defer func() { formatter.ColorableStdOut = console }()

	ginkgo.Describe("the receiver", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		eachAsSpec(ids, func(spec context.Context, index int) reports.Check {
			both, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(spec, cancel)()
			return judge(both, index)
		})
	})
	config := types.NewDefaultSuiteConfig()
	config.GracePeriod = 2 * time.Minute // an interrupted check still mends what it broke
	config.Timeout = 24 * time.Hour
	ginkgo.RunSpecs(noFailure{}, "paydrill", config, types.ReporterConfig{Succinct: true, NoColor: true})
}

// eachAsSpec makes one It of each check.
func eachAsSpec(ids []string, judge func(ctx context.Context, index int) reports.Check) {
	for index, id := range ids {
		ginkgo.It(id, areaLabel(id), func(ctx ginkgo.SpecContext) {
			result := judge(ctx, index)
			if result.Status == reports.Skip || result.Status == reports.Unobserved {
				ginkgo.Skip(result.Finding)
			}
			gomega.NewGomega(ginkgo.Fail).Expect(result.Status).NotTo(gomega.Equal(reports.Fail), result.Finding)
		})
	}
}

type noFailure struct{}

func (noFailure) Fail() {}
