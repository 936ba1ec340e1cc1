package sink_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/paydrill/paydrill/sink"
)

func Example() {
	recorder, _ := sink.New(sink.Options{})
	defer recorder.Close()
	server := httptest.NewServer(recorder)
	defer server.Close()

	response, _ := http.Post(server.URL+"/webhook", "application/json", strings.NewReader(`{ "id": 1 }`))
	response.Body.Close()

	page, _ := recorder.Wait(context.Background(), 1, sink.Query{Path: "/webhook"})
	fmt.Printf("%s\n", page.Requests[0].Body)
	// Output: { "id": 1 }
}
