package harness_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers/bolivar"
)

func Example() {
	app := httptest.NewServer(http.NotFoundHandler()) // your receiver
	defer app.Close()
	sandbox, err := harness.New(harness.Config{Provider: bolivar.Provider(), URL: app.URL, Secret: "whsec_test"})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	ctx := context.Background()
	events, _ := sandbox.Emit(ctx, control.Emit{Event: "settled"})
	_ = sandbox.Advance(ctx, 24*time.Hour)
	event, _ := sandbox.Event(ctx, events[0].ID)
	fmt.Println(event.Status, "after", len(event.Attempts), "attempts")
	// Output: dead after 12 attempts
}
