package scenarios_test

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

func ExampleCheck() {
	verifiesNothing := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	report, err := scenarios.Check(context.Background(), scenarios.Target{
		Provider: bolivar.Provider(), Secret: "whsec_test", Handler: verifiesNothing, Only: []string{"signature/unsigned"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, check := range report.Checks {
		if check.Status != reports.Skip {
			fmt.Println(check.Status, check.ID)
		}
	}
	// Output:
	// pass accept/valid-event
	// fail signature/unsigned
	// pass accept/valid-event-again
}
