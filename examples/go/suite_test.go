package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/scenarios"
	"github.com/paydrill/paydrill/scenarios/suite"
)

func TestSuite(t *testing.T) { RunSpecs(t, "the shop") }

var _ = Describe("the webhook", Ordered, ContinueOnFailure, func() {
	target := scenarios.Target{Provider: bolivar.Provider(), Secret: secret, Only: []string{"signature", "freshness"}}
	BeforeAll(func() { target.URL = startServer() + "/webhook" })

	suite.Describe("follows the provider's rules", &target)
})

// startServer has no provider to ask, so its context has already ended and no worker runs.
func startServer() (url string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	db := testDatabase(GinkgoTB(), GinkgoTB().TempDir())
	server := httptest.NewServer(http.HandlerFunc(startApp(ctx, db, secret, "", "").webhook))
	DeferCleanup(server.Close)
	return server.URL
}
