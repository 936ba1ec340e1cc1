package harness

import (
	"context"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// State describes the sandbox. It holds no secret.
func (s *Sandbox) State(ctx context.Context) (control.State, error) {
	a, err := s.keyed()
	if err != nil {
		return control.State{}, err
	}
	revision, _ := s.outbox.Changes()
	counts, err := s.outbox.Counts(ctx)
	clock := s.Clock()
	state := control.State{
		Revision: revision, Provider: s.describeProvider(), Rails: s.Rails(), Clock: clock, Faults: a.Faults, KeyIDs: []string{},
		Counts:  control.Counts{Pending: counts[dialect.Waiting], Published: counts[dialect.Published], Dead: counts[dialect.Dead]},
		Options: control.Options{TimeScale: new(clock.Scale), Backdate: new(a.Backdate), URLChangeDelay: new(a.URLChangeDelay)},
		Plan:    control.PaymentPlan{Steps: []control.Step{}},
		Live:    s.config.Live, StrictDestinations: s.config.StrictDestinations, Persistent: s.config.DataDir != "",
	}
	if s.provider.API.CreatePath != "" || len(a.Plan) > 0 {
		state.Plan.Steps = a.plan()
	}
	for _, pair := range a.pairs {
		state.KeyIDs = append(state.KeyIDs, pair.ID)
	}
	if trouble := s.outbox.Trouble(); trouble != nil {
		state.Trouble = trouble.Error()
	}
	return state, err
}

// Rails returns each rail's destination. A provider without rails has one, with no name.
func (s *Sandbox) Rails() []control.Rail {
	a, now := s.account.Load(), s.outbox.Now()
	shown := func(url string) string { return redact.New(url, nil).Typed(url) }
	var rails []control.Rail
	for _, name := range s.rails() {
		webhook := a.Webhooks[name].At(now)
		rails = append(rails, control.Rail{
			Name: name, URL: shown(webhook.URL), NextURL: shown(webhook.NextURL), NextAt: webhook.NextAt,
			HasKey: a.Secrets[name].Text != "" || s.provider.PublishesKeys(),
		})
	}
	return rails
}

func (s *Sandbox) describeProvider() control.Provider {
	p := s.provider
	described := control.Provider{
		Name: p.Name, Signed: string(p.Scheme.Signed), Algorithm: string(p.Scheme.Algorithm), PublishesKeys: p.PublishesKeys(),
		UnsignedBeforeKey: p.UnsignedBeforeKey, Resign: p.Delivery.Resign, DeadlineMs: p.Delivery.Deadline.Milliseconds(),
		Events: []control.EventType{}, Routes: []string{}, WaitsMs: []int64{},
	}
	for _, event := range p.Events {
		described.Events = append(described.Events, control.EventType{
			Name: event.Name, Outcome: string(event.Outcome), With: event.With, Rails: event.Rails, Variants: event.VariantNames(),
		})
	}
	for _, route := range s.apiRoutes() {
		described.Routes = append(described.Routes, route.Pattern)
	}
	for _, wait := range p.Delivery.Waits {
		described.WaitsMs = append(described.WaitsMs, wait.Milliseconds())
	}
	return described
}

// awaitChange returns the revision once it is not since, or wait has passed.
func (s *Sandbox) awaitChange(ctx context.Context, since int64, wait time.Duration) int64 {
	if revision, changed := s.outbox.Changes(); revision == since {
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		case <-s.open.Done():
		}
	}
	revision, _ := s.outbox.Changes()
	return revision
}
