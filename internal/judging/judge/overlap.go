package judge

import (
	"context"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/reports"
)

const hangLook = 100 * time.Millisecond

// batch is the checks that keep to their own payments, under way together.
type batch struct {
	// playings holds each one's first playing, by id, once it is over.
	playings map[string]chan playing
	stop     context.CancelFunc
	running  sync.WaitGroup
	watching sync.WaitGroup
	over     sync.Once
}

func (s *Session) overlapping() bool { return s.Width() > 1 }

// Width is how many checks may be under way at once: as many as were asked for and the receiver can keep up with.
func (s *Session) Width() (width int) {
	s.locked(func() { width = min(s.width, s.Concurrency) })
	return width
}

// overlap starts every check that may have company. They outlive the call that asked for the first of them.
func (p *Plan) overlap(ctx context.Context) *batch {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	b := &batch{playings: map[string]chan playing{}, stop: stop}
	queue := make(chan Check, len(p.checks))
	for _, check := range p.checks {
		if _, judged := p.results[check.ID]; !judged && check.Role == Ordinary && check.Company.overlaps(p.Config) && p.Selects(check.ID) {
			b.playings[check.ID] = make(chan playing, 1)
			queue <- check
		}
	}
	close(queue)
	for range p.Width() {
		b.running.Go(func() {
			for check := range queue {
				played := playing{ending: ending{status: reports.Skip}}
				if !p.Stalled() && ctx.Err() == nil {
					played = p.play(ctx, check, false)
				}
				if played.err != nil {
					stop()
				}
				if played.stands() {
					p.played.Store(check.ID, true)
				}
				b.playings[check.ID] <- played
			}
		})
	}
	// One after another, each check would wait out a receiver that has stopped. Alone, the first of them ends the run.
	b.watching.Go(func() {
		for delivery.Sleep(ctx, hangLook) == nil {
			if p.Stalled() || p.Silence() > p.Patience()*5/4 {
				stop()
			}
		}
	})
	return b
}

// stands reports whether a playing is a result even though other checks were under way.
func (p playing) stands() bool {
	return p.status == reports.Pass || p.status == LeftOut || p.status == reports.Unobserved
}

// first returns a check's first playing. Unless that passed, nothing else is under way when it returns.
func (p *Plan) first(ctx context.Context, check Check) playing {
	if p.batch == nil && check.Role == Ordinary && p.overlapping() {
		p.batch = p.overlap(ctx)
	}
	if p.batch == nil {
		return p.play(ctx, check, false)
	}
	defer context.AfterFunc(ctx, p.batch.stop)()
	played := playing{ending: ending{status: reports.Skip}}
	if result := p.batch.playings[check.ID]; result != nil {
		if played = <-result; played.stands() {
			return played
		}
	}
	p.batch.over.Do(func() {
		p.batch.running.Wait()
		p.stalled.Store(false) // the company may have been too much for it
		p.locked(func() { p.width = 1 })
	})
	if played.status == reports.Fail {
		return played
	}
	alone := p.play(ctx, check, false)
	if alone.status == reports.Pass { // so the receiver does take such events, and lost those by chance
		p.locked(func() { p.losses = append(p.losses, played.losses...) })
	}
	return alone
}

func (b *batch) close() {
	if b != nil {
		b.stop()
		b.running.Wait()
		b.watching.Wait()
	}
}
