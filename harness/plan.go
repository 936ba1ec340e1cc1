package harness

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

const maxSteps = 20

// SetPaymentPlan decides the life of the payments that are created through the provider's API
// from now on, unless their amount is a magic one.
func (s *Sandbox) SetPaymentPlan(ctx context.Context, plan control.PaymentPlan) error {
	if !s.provider.API.Creates() {
		return dialect.Invalid("%s has no route that creates a payment; emit its events instead", s.provider.Name)
	}
	if len(plan.Steps) > maxSteps {
		return dialect.Invalid("the plan has %d steps; the limit is %d", len(plan.Steps), maxSteps)
	}
	trial := &bookkeeper{Sandbox: s, ctx: ctx}
	if err := trial.live(trial.add(s.provider.NewPayment("", "", "")), dialectSteps(plan.Steps)); err != nil {
		return err
	}
	return s.change(ctx, func(a *account) error {
		a.Plan = slices.Clone(plan.Steps)
		return nil
	})
}

func (a *account) plan() []control.Step {
	if len(a.Plan) == 0 {
		return []control.Step{{Event: string(books.Settled), After: control.Duration(time.Second)}}
	}
	return slices.Clone(a.Plan)
}

func dialectSteps(steps []control.Step) []dialect.Step {
	converted := make([]dialect.Step, len(steps))
	for i, step := range steps {
		converted[i] = dialect.Step{Event: step.Event, Variant: step.Variant, After: time.Duration(step.After)}
	}
	return converted
}

// live stages every fact of a payment's life at once, so that a restart loses none.
func (k *bookkeeper) live(l *ledger.Ledger, steps []dialect.Step) error {
	var after time.Duration
	for _, step := range steps {
		if err := checkSpan(lang.T("a step's wait"), control.Duration(step.After), maxSpan); err != nil {
			return err
		}
		after += step.After
		event, err := k.provider.Event(step.Event)
		if err != nil && strings.EqualFold(step.Event, string(books.Pending)) {
			continue // the provider does not tell of it
		} else if err != nil {
			return invalid(err)
		}
		variant, err := event.Variant(step.Variant)
		if err != nil {
			return invalid(err)
		}
		if err := k.chooseRail(l, event, ""); err != nil {
			return err
		}
		if _, err := k.tell(l, dialect.Happening{Event: event, Variant: variant}, after); err != nil {
			return err
		}
	}
	return nil
}
