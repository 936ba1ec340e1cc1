//go:build unix

package examples_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// The receivers in testdata have the faults of the providers' own sample code, on the real frameworks.
func TestVerdictsOnCommonFaults(t *testing.T) {
	t.Parallel()
	oddSignatures := in("signature", "unsigned unsigned-before-key empty prefix-only truncated short long non-ascii")
	reencoded, slash := in("accept", "body-spacing body-line-breaks body-escaped-accent"), in("accept", "body-escaped-slash")
	for _, c := range []struct {
		file, provider string
		fails, warns   []string
		names          string // what the first failure must say
	}{
		{file: "throws.js", provider: "rivopay", warns: oddSignatures},
		{file: "throws.py", provider: "rivopay", warns: in("signature", "unsigned unsigned-before-key non-ascii")},
		{file: "unreadable-timestamp.js", provider: "rivopay", warns: in("freshness", "unreadable-timestamp")},
		{file: "secret-unset.php", provider: "bolivar", fails: in("accept", "valid-event"), names: "its secret is not set"},
		{
			file: "verifies-nothing.py", provider: "rivopay",
			fails: slices.Concat(oddSignatures, in("freshness", "stale future day-old missing-timestamp unreadable-timestamp"),
				in("signature", "first-byte last-byte wrong-key empty-key changed-body changed-timestamp")),
		},
		// Each language's encoder keeps some spellings: PHP escapes slashes, Python writes 1.0, and both have 64-bit integers.
		{file: "reencodes.js", provider: "rivopay", fails: slices.Concat(reencoded, slash), warns: in("accept", "extra-decimal extra-big-integer")},
		{file: "reencodes.php", provider: "bolivar", fails: slices.Concat(reencoded, in("accept", "body-markup")), warns: in("accept", "extra-decimal")},
		{file: "reencodes.py", provider: "rivopay", fails: slices.Concat(reencoded, slash)},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Parallel()
			g, s := NewWithT(t), newShell(t)
			program := map[string]string{".js": "node", ".py": "python3", ".php": "php -S 127.0.0.1:3000"}[filepath.Ext(c.file)]
			s.start("PORT=3000 WEBHOOK_SECRET=0123abcd " + program + " examples/testdata/" + c.file)
			r := s.check("paydrill check http://127.0.0.1:3000/webhook --secret 0123abcd --provider " + c.provider)
			g.Expect(slices.Collect(maps.Keys(r.with("fail")))).To(ConsistOf(c.fails))
			g.Expect(slices.Collect(maps.Keys(r.with("warn")))).To(ConsistOf(c.warns))
			g.Expect(r.exit).To(Equal(min(len(c.fails), 1)))
			if c.names != "" {
				g.Expect(r.with("fail")[c.fails[0]]).To(ContainSubstring(c.names))
			}
		})
	}
}

// in returns the ids of an area's checks.
func in(area, names string) (ids []string) {
	for name := range strings.FieldsSeq(names) {
		ids = append(ids, area+"/"+name)
	}
	return ids
}
