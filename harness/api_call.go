package harness

import (
	"context"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/sink"
)

// apiCall is the dialect.Account and the dialect.Store of one call to the provider's API.
type apiCall struct {
	bookkeeper
	releases []func()
	writes   bool
	// found is the outcome of the first payment that it read.
	found books.Outcome
}

// commit stores what the call made together with its reply, so that no crash can leave a payment
// whose idempotency key would make another.
func (c *apiCall) commit(replyName string, reply dialect.FirstReply) error {
	if replyName != "" {
		c.staged.Documents = append(c.staged.Documents, outbox.Document{Kind: outbox.Reply, Name: replyName, Value: reply})
	}
	if len(c.staged.Events)+len(c.staged.Payments)+len(c.staged.Documents) == 0 {
		return nil
	}
	for _, event := range c.staged.Events {
		c.releases = append(c.releases, c.outbox.Hold(event.EventID))
	}
	return c.outbox.Store(c.ctx, c.staged)
}

func (c *apiCall) release() {
	for _, release := range c.releases {
		release()
	}
}

func (c *apiCall) Webhook() dialect.Webhook {
	return c.account.Load().Webhooks[c.rails()[0]].At(c.outbox.Now())
}

func (c *apiCall) SetWebhook(url string) error {
	return c.setWebhook(c.ctx, control.Destination{URL: url}, time.Duration(c.account.Load().URLChangeDelay))
}

func (c *apiCall) RotateSecret() (string, error) {
	key, err := c.SetKey(c.ctx, control.Key{})
	return key.Secret, err
}

func (c *apiCall) testMessage() (dialect.Message, error) {
	if c.Webhook().URL == "" {
		return dialect.Message{}, dialect.Refuse(http.StatusConflict, "no_webhook", "no webhook URL is registered; register one first")
	}
	event := c.provider.TestEvent
	return c.provider.Compose(*event, event.Variants[0], dialect.Details{}), nil
}

func (c *apiCall) DeliverTest() (wire.Exchange, error) {
	message, err := c.testMessage()
	if err != nil {
		return wire.Exchange{}, err
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	return c.outbox.SendOnce(ctx, c.rails()[0], c.Webhook().URL, message)
}

func (c *apiCall) QueueTest() (dialect.Message, error) {
	message, err := c.testMessage()
	if err != nil {
		return message, err
	}
	l := c.add(message.Payment)
	l.Rail = c.rails()[0]
	telling, err := c.tell(l, dialect.Happening{Event: *c.provider.TestEvent, Alone: true}, 0)
	return telling.Lead, err
}

func (c *apiCall) Events(query dialect.EventQuery) ([]dialect.StoredEvent, string, error) {
	page, err := c.list(c.ctx, outbox.Query{EventQuery: query, Until: c.outbox.Now()})
	return page.Events, page.NextCursor, err
}

func (c *apiCall) Event(id string) (dialect.StoredEvent, error) { return c.outbox.Event(c.ctx, id) }
func (c *apiCall) Retry(id string) error                        { return c.outbox.Retry(c.ctx, id) }
func (c *apiCall) RetryDead() (int, error)                      { return c.outbox.RetryDead(c.ctx) }

func (c *apiCall) SinkRequests() any {
	return c.sink.List(sink.Query{NewestFirst: true, Limit: maxLimit})
}
