package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
)

// Beside each profile is what the first release sent and answered for it. Never make those files again.
func TestAProfileOfTheFirstReleaseSendsAndAnswersWhatItDid(t *testing.T) {
	g := NewWithT(t)
	paths, _ := filepath.Glob("testdata/v1/*.yaml")
	g.Expect(paths).To(HaveLen(6))
	for _, path := range paths {
		provider, err := profile.Read(path, profile.Options{CheckIDs: checkIDs})
		g.Expect(err).NotTo(HaveOccurred())
		var lines []string
		for _, event := range provider.Events {
			for _, variant := range event.Variants {
				for _, amount := range []string{"", "990"} {
					payment, err := provider.PaymentFor(event, "42", dialect.Particulars{Amount: amount})
					g.Expect(err).NotTo(HaveOccurred())
					payment.CreatedAt = time.Unix(1790000000, 0)
					told, err := provider.Tell(payment.After(event.Prelude()...), dialect.Happening{Event: event, Variant: variant, EventID: "7", At: payment.CreatedAt})
					g.Expect(told.Messages, err).To(HaveLen(1))
					lines = append(lines, fmt.Sprintf("%s/%s %q %s", event.Name, variant.Name, amount, told.Lead.Body))
					if lookup := provider.API.Lookup; lookup != nil {
						lines = append(lines, fmt.Sprintf("lookup %s", lookup.Reply(provider.RecordAfter(told.Lead))))
					}
				}
			}
		}
		released, err := os.ReadFile(strings.TrimSuffix(path, ".yaml") + ".txt")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(lines).To(HaveExactElements(strings.Split(strings.TrimSpace(string(released)), "\n")), path)
	}
}
