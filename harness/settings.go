package harness

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	maxURL       = 4096
	maxTimeScale = 1e6
	// resolveLimit is how long registering a URL waits for DNS.
	resolveLimit = 2 * time.Second
)

// SetDestination says where a rail's events go, or with no Rail, every rail's. It applies at once.
func (s *Sandbox) SetDestination(ctx context.Context, destination control.Destination) error {
	return s.setWebhook(ctx, destination, 0)
}

// setWebhook delays only a change from one URL to another.
func (s *Sandbox) setWebhook(ctx context.Context, destination control.Destination, delay time.Duration) error {
	rails, err := s.railsNamed(destination.Rail)
	if err != nil {
		return err
	}
	url, err := s.vetURL(ctx, destination.URL)
	if err != nil {
		return err
	}
	return s.change(ctx, func(a *account) error {
		now := s.outbox.Now()
		for _, rail := range rails {
			current := a.Webhooks[rail].At(now).URL
			a.Webhooks[rail] = dialect.Webhook{URL: url}
			if delay > 0 && current != "" && url != "" && url != current {
				a.Webhooks[rail] = dialect.Webhook{URL: current, NextURL: url, NextAt: now.Add(delay)}
			}
		}
		return nil
	})
}

// vetURL refuses at once a URL that every delivery would. "" stays "".
func (s *Sandbox) vetURL(ctx context.Context, typed string) (string, error) {
	refuse := func(why lang.Text) (string, error) {
		return "", dialect.Refuse(http.StatusBadRequest, "invalid_url", "%s", why)
	}
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	if len(typed) > maxURL {
		return refuse(lang.T("the URL has %d bytes; the limit is %d", len(typed), maxURL))
	}
	target, err := sender.ParseURL(typed)
	if err != nil {
		return refuse(lang.T("%v", err))
	}
	strict := s.config.StrictDestinations
	if strict && target.Scheme != "https" {
		return refuse(lang.T("the URL's scheme is %s; with strict destinations, as in production, it must be https", target.Scheme))
	}
	ctx, cancel := context.WithTimeout(ctx, resolveLimit)
	defer cancel()
	err = s.outbox.Vet(ctx, target.Hostname())
	// A container that has not started has no name yet. Each delivery is vetted again.
	if _, unresolved := errors.AsType[*net.DNSError](err); err != nil && (strict || !unresolved) {
		return refuse(lang.T("the URL is refused: %v", err))
	}
	return target.String(), nil
}

// SetFaults replaces the faults. The zero value turns them all off.
func (s *Sandbox) SetFaults(ctx context.Context, faults control.Faults) error {
	for name, chance := range map[string]float64{
		"duplicate": faults.Duplicate, "drop": faults.Drop, "delay": faults.Delay, "reorder": faults.Reorder,
		"apiError": faults.APIError, "apiSlow": faults.APISlow,
	} {
		if !(chance >= 0 && chance <= 1) {
			return dialect.Invalid("%s is %v; it is a chance from 0 (never) to 1 (always)", name, chance)
		}
	}
	if status := faults.APIErrorStatus; status != 0 && (status < 400 || status > 599) {
		return dialect.Invalid("apiErrorStatus is %d; it must be from 400 to 599", status)
	}
	if err := cmp.Or(checkSpan(lang.Raw("delayBy"), faults.DelayBy, maxSpan), checkSpan(lang.Raw("apiSlowBy"), faults.APISlowBy, maxDeadline)); err != nil {
		return err
	}
	if faults.Delay > 0 {
		faults.DelayBy = cmp.Or(faults.DelayBy, control.Duration(30*time.Second))
	}
	if faults.APIError > 0 {
		faults.APIErrorStatus = cmp.Or(faults.APIErrorStatus, http.StatusServiceUnavailable)
	}
	if faults.APISlow > 0 {
		faults.APISlowBy = cmp.Or(faults.APISlowBy, control.Duration(3*time.Second))
	}
	return s.change(ctx, func(a *account) error {
		s.apiCalls.Store(0)
		a.Faults = faults
		return nil
	})
}

// SetOptions changes the options that are not nil.
func (s *Sandbox) SetOptions(ctx context.Context, options control.Options) error {
	if err := s.checkAndScale(ctx, options); err != nil {
		return err
	}
	return s.change(ctx, func(a *account) error {
		a.applyOptions(options)
		return nil
	})
}

// checkAndScale checks all the options first, so that a bad one changes nothing.
func (s *Sandbox) checkAndScale(ctx context.Context, options control.Options) error {
	if options.URLChangeDelay != nil {
		if err := checkSpan(lang.T("the delay of a URL change"), *options.URLChangeDelay, maxSpan); err != nil {
			return err
		}
	}
	if options.Backdate != nil && *options.Backdate && (s.provider.Delivery.Resign || !s.provider.Scheme.Stamped()) {
		return dialect.Invalid("%s's retries carry no frozen timestamp, so there is nothing to back-date", s.provider.Name)
	}
	if options.TimeScale == nil {
		return nil
	}
	if scale := *options.TimeScale; !(scale >= 0 && scale <= maxTimeScale) {
		return dialect.Invalid("the time scale is %v; it must be from 0 (the clock stands still) to %d", scale, int(maxTimeScale))
	}
	return s.outbox.SetScale(ctx, *options.TimeScale)
}

func (a *account) applyOptions(options control.Options) {
	if options.Backdate != nil {
		a.Backdate = *options.Backdate
	}
	if options.URLChangeDelay != nil {
		a.URLChangeDelay = *options.URLChangeDelay
	}
}
