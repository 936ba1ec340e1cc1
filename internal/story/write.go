package story

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// plainText needs no quotes in YAML, even inside a list, and is read back as text.
var plainText = regexp.MustCompile(`^[a-zA-Z][\w./-]*( [\w./-]+)*$`)

// writeText picks the quotes that are easiest to read, and keeps every byte.
func writeText(text string) ([]byte, error) {
	switch {
	case plainText.MatchString(text) && !strings.Contains(" null true false ", " "+strings.ToLower(text)+" "):
		return []byte(text), nil
	case strings.Contains(text, `"`) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return []byte("'" + strings.ReplaceAll(text, "'", "''") + "'"), nil
	}
	return []byte(strconv.Quote(text)), nil
}

// writeList leaves the brackets off a lone item, and the quotes off a number.
func writeList(items []string) ([]byte, error) {
	written := make([]string, len(items))
	for i, item := range items {
		text, _ := writeText(item)
		if written[i] = string(text); regexp.MustCompile(`^\d+(x\d+)?$`).MatchString(item) {
			written[i] = item
		}
	}
	if len(written) == 1 {
		return []byte(written[0]), nil
	}
	return []byte("[" + strings.Join(written, ", ") + "]"), nil
}

func writeDuration(duration time.Duration) ([]byte, error) {
	return []byte(shortDuration(duration)), nil
}

// shortDuration writes 24h for 24h0m0s.
func shortDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
