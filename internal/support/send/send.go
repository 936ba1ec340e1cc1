package send

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	maxTimes = 10_000
	// lookupGrace keeps the API up for a worker that reads the payment back after answering.
	lookupGrace = time.Second
	anyFreePort = "127.0.0.1:0"
)

// Options say what to send, and how.
type Options struct {
	Config judge.Config
	Choice Choice
	// Times is how often each request is sent, and Age how long ago it is signed.
	Times int
	Age   time.Duration
	// Print sends nothing, and reports curl commands with these CurlOptions.
	Print       bool
	CurlOptions []string
	// OnLine is given each answer, or each command, as soon as it is known.
	OnLine func(string)
}

// Report is how it went.
type Report struct {
	// Refused counts the requests that the provider would not take as delivered.
	Refused int
	Notes   []lang.Text
}

type run struct {
	Options
	Report
	session *judge.Session
}

// Run sends the chosen events.
func Run(ctx context.Context, options Options) (Report, error) {
	r := &run{Options: options}
	facts, err := r.compose()
	if err == nil {
		err = r.open(ctx)
	}
	if err != nil {
		return r.Report, err
	}
	defer r.session.Close()
	for _, fact := range facts {
		if err := r.tell(ctx, fact); err != nil {
			return r.Report, err
		}
	}
	if provider := r.Config.Provider; r.Print && provider.API.JWKSPath != "" {
		r.note(lang.T("the receiver needs the public key; paydrill serve --provider %s publishes it", provider.Name))
	}
	if !r.Print && r.Refused == 0 {
		r.awaitLookup(ctx, facts[len(facts)-1].Lead.PaymentID)
	}
	return r.Report, nil
}

func (r *run) note(text lang.Text) { r.Notes = append(r.Notes, text) }

func (r *run) compose() ([]dialect.Telling, error) {
	provider := r.Config.Provider
	if r.Times < 1 || r.Times > maxTimes {
		return nil, lang.Errorf("--times is %d; it takes 1 to %d", r.Times, maxTimes)
	}
	if r.Age != 0 && !provider.Scheme.Stamped() {
		return nil, lang.Errorf("%s signs no timestamp, so --age does not apply", provider.Name)
	}
	facts, err := r.Choice.facts(provider)
	if err != nil {
		return nil, err
	}
	for _, flag := range r.Choice.unsaid(provider, facts[0]) {
		r.note(lang.T("%s has no place in %s, so the receiver is not told it; paydrill providers %s lists the other events", flag, facts[0].Messages[facts[0].Main].Event, provider.Name))
	}
	signed := func(fact dialect.Telling) bool {
		return slices.ContainsFunc(fact.Messages, func(message dialect.Message) bool { return !message.Unsigned })
	}
	if r.Config.Secret == "" && !slices.ContainsFunc(facts, signed) {
		provider.UnsignedBeforeKey, r.Config.NoKey = true, true // nothing is signed, so no secret is needed
	}
	return facts, nil
}

// open serves the API at the default address if it can: a sandbox that holds it publishes the same keys.
func (r *run) open(ctx context.Context) (err error) {
	config := r.Config
	if r.Print { // nothing is sent, so the host is not even looked up
		config.Listen, config.Sender.Reach = anyFreePort, sender.Anywhere
		config.Sender.Resolve = func(context.Context, string) ([]netip.Addr, error) { return nil, nil }
	}
	if r.session, err = judge.Open(ctx, config); errors.Is(err, judge.ErrCannotListen) && config.Listen == "" {
		r.note(lang.T("%s is taken, so the JWKS is not served; if paydrill serve is there, it has the key", judge.DefaultListen))
		config.Listen = anyFreePort
		r.session, err = judge.Open(ctx, config)
	}
	return err
}

func (r *run) tell(ctx context.Context, fact dialect.Telling) error {
	r.session.Announce(fact.Lead)
	for _, message := range fact.Messages {
		request, err := r.session.Signed(message, 1, time.Now().Add(-r.Age))
		if err != nil {
			return err
		}
		for range r.Times {
			if r.Print {
				r.OnLine(sender.Curl(r.session.Complete(request), r.CurlOptions...))
			} else if err := r.post(ctx, message, request); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) post(ctx context.Context, message dialect.Message, request wire.Request) error {
	exchange := r.session.Post(ctx, request, r.session.Provider.Delivery.Deadline, sender.Pause{})
	if exchange.Failure == wire.Cancelled {
		return judge.ErrInterrupted
	}
	if err := r.session.Undelivered(exchange); err != nil {
		return err
	}
	if !r.session.Accepted(exchange) {
		r.Refused++
	}
	r.OnLine(redact.Printable(lang.T("%s (%s) for payment %s: %s  [%.0f ms]",
		message.Event, message.Variant, message.SentID, r.session.Answer(exchange), exchange.DurationMs).In(r.Config.Language)))
	return nil
}

func (r *run) awaitLookup(ctx context.Context, paymentID string) {
	api := r.session.API
	if api == nil || r.session.Listen == anyFreePort || r.session.Provider.API.Lookup == nil {
		return
	}
	for deadline := time.Now().Add(lookupGrace); api.Lookups(paymentID) == 0 && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(10 * time.Millisecond)
	}
}
