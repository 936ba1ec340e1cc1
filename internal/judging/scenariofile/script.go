package scenariofile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// The words of a receiver's script, besides a failing status. The script stands in front of the
// receiver, so that any receiver can be made to look as if it failed.
const (
	Pass    = "ok"      // the receiver gets the request, and the provider its answer
	Timeout = "timeout" // the receiver gets the request, and its answer comes too late
	Down    = "down"    // no connection
	Reset   = "reset"   // the connection drops before the request is read
)

const maxScript = 1000

// parseScript reads items such as "500x2, timeout, 200". A 2xx means Pass.
func parseScript(items []string) ([]string, error) {
	var script []string
	for _, item := range strings.Fields(strings.ReplaceAll(word(strings.Join(items, " ")), ",", " ")) {
		times := 1
		if before, after, found := strings.Cut(item, "x"); found {
			if count, err := strconv.Atoi(after); err == nil && count > 0 {
				item, times = before, count
			}
		}
		words := []string{Pass, Timeout, Down, Reset}
		switch status, _ := strconv.Atoi(item); {
		case times > maxScript-len(script):
			return nil, lang.Errorf("a script has at most %d items; its last one repeats anyway", maxScript)
		case status/100 == 2:
			item = Pass
		case (status < 300 || status > 599) && !slices.Contains(words, item):
			return nil, lang.Errorf("%w, or a status such as 500", suggest.Unknown(lang.T("failure"), item, words))
		}
		script = append(script, slices.Repeat([]string{item}, times)...)
	}
	if len(script) == 0 {
		return nil, lang.Errorf("the script is empty; write %s to let requests through", Pass)
	}
	return script, nil
}
