package dialect

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"time"
)

// Alphabets for RandomIDs.
const (
	HexDigits    = "0123456789abcdef"
	Alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// RandomIDs returns a source of ids: a prefix and then length characters of an alphabet.
// They never follow a run's seed, because a correct receiver remembers the old ones.
func RandomIDs(prefix, alphabet string, length int) func() string {
	return func() string {
		id := append(make([]byte, 0, len(prefix)+length), prefix...)
		for range length {
			id = append(id, alphabet[rand.IntN(len(alphabet))])
		}
		return string(id)
	}
}

// NumericIDs returns a source of rising numbers that differ between runs and stay below 2^53.
func NumericIDs() func() string {
	var mutex sync.Mutex
	var last int64
	return func() string {
		mutex.Lock()
		defer mutex.Unlock()
		last = max(last+1, time.Now().UnixMicro())
		return strconv.FormatInt(last, 10)
	}
}
