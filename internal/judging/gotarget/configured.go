package gotarget

import (
	"context"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
)

// Configured is a target that settings describe, as they do for paydrill check.
type Configured struct {
	// Name is the target's name in the settings, if it has one.
	Name   string
	Config judge.Config
	Terms
}

// Start sends no event. The Run's advice names flags, which are the keys of the settings too.
func (c Configured) Start(ctx context.Context, catalogue Catalogue) (_ *Run, err error) {
	r := &Run{terms: c.Terms, started: time.Now(), catalogue: catalogue(c.Config.Provider, c.Config.NoKey)}
	if r.plan, err = judge.Start(ctx, c.Config, r.catalogue); err != nil {
		return nil, err
	}
	r.Close = sync.OnceFunc(r.plan.Close)
	return r, nil
}
