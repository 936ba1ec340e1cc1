package gotarget

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

func TestOnlyOurOwnAdviceIsWordedAsFields(t *testing.T) {
	g := NewWithT(t)
	err := lang.Errorf("%s failed: %w", option.Fault, errors.New("docker stop --wait"))
	g.Expect(err).To(MatchError("--fault-cmd failed: docker stop --wait"))
	g.Expect(inFields(err)).To(MatchError("Target.Fault failed: docker stop --wait"))
	g.Expect(lang.OfError(err).In(lang.Spanish.ForGo())).To(Equal("Target.Fault falló: docker stop --wait"))
}
