// Package transcript shows an exchange in a failed test's message, as curl -v does, without credentials.
package transcript

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const maxBody = 1000

// Exchange shows the request after ">", and the answer or the failure after "<".
func Exchange(exchange wire.Exchange) string {
	exchange = redact.New("", nil).Exchange(exchange)
	request := message("> ", exchange.Request.Method+" "+exchange.Request.URL, exchange.Request.Headers, exchange.Request.Body)
	if exchange.Response == nil {
		return request + "\n" + message("< ", fmt.Sprintf("no answer (%s: %s)", exchange.Failure, exchange.Error), nil, nil)
	}
	return request + "\n" + message("< ", sender.Describe(exchange).String(), exchange.Response.Headers, exchange.Response.Body)
}

func message(mark, start string, headers wire.Header, body []byte) string {
	lines := []string{start}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			lines = append(lines, name+": "+value)
		}
	}
	if len(body) > maxBody {
		lines = append(lines, "", fmt.Sprintf("%s… (%d bytes in all)", body[:maxBody], len(body)))
	} else if len(body) > 0 {
		lines = append(lines, "", strings.TrimSuffix(string(body), "\n"))
	}
	return mark + strings.ReplaceAll(redact.Printable(strings.Join(lines, "\n")), "\n", "\n"+mark)
}
