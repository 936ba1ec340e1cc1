package browserguard_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/browserguard"
)

func TestABrowserNeedsAnAddressWhereAnAppMayUseAName(t *testing.T) {
	const chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	guarded := browserguard.Handler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for name, test := range map[string]struct {
		host   string
		header http.Header
		want   int
	}{
		"a rebound page writes": {"shop.test:4780", http.Header{"Origin": {"http://shop.test:4780"}}, 403},
		"a rebound page reads":  {"shop.test:4780", http.Header{"User-Agent": {chrome}}, 403},
		"the same over https":   {"shop.test", http.Header{"Sec-Fetch-Site": {"same-origin"}}, 403},
		"another site's page":   {"localhost:4780", http.Header{"Origin": {"http://shop.test"}}, 403},
		"a tab on localhost":    {"LOCALHOST.:4780", http.Header{"User-Agent": {chrome}}, 200},
		"a tab on an address":   {"[::1]:4780", http.Header{"User-Agent": {chrome}}, 200},
		"Node":                  {"paydrill:4780", http.Header{"User-Agent": {"node"}, "Sec-Fetch-Mode": {"cors"}, "Accept-Language": {"*"}}, 200},
		"PowerShell":            {"paydrill:4780", http.Header{"User-Agent": {"Mozilla/5.0 (Windows NT 10.0) PowerShell/7.5.0"}}, 200},
	} {
		answer := httptest.NewRecorder()
		guarded.ServeHTTP(answer, &http.Request{Method: http.MethodGet, Host: test.host, Header: test.header})
		NewWithT(t).Expect(answer.Code).To(Equal(test.want), name)
	}
}
