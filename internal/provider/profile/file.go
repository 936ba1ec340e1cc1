package profile

import (
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// file is a profile as it is written. Its tags are also the JSON Schema.
type file struct {
	Name      slug              `yaml:"name,required" doc:"the provider's name, such as acme"`
	Summary   prose             `yaml:"summary" doc:"what the provider is, in a line"`
	Variables map[word]variable `yaml:"variables" doc:"values that --var can set; write ${name} where one goes"`

	Secret    secret     `yaml:"secret" doc:"which bytes the secret stands for"`
	Signature signature  `yaml:"signature,required" doc:"how events are signed"`
	Timestamp *timestamp `yaml:"timestamp" doc:"the signed time of an attempt, if there is one"`
	KeyID     *place     `yaml:"key_id" doc:"where a request names the published key that signed it"`
	JWKS      route      `yaml:"jwks" doc:"the path at which public keys are published, such as /v1/keys"`

	Headers  map[headerName]envelopeText `yaml:"headers" doc:"other headers of each request"`
	Query    map[word]envelopeText       `yaml:"query" doc:"parameters that the provider adds to the receiver's URL"`
	Delivery delivery                    `yaml:"delivery" doc:"deadline and retries"`

	Money   *money   `yaml:"money" doc:"how sums are written, and which the provider takes"`
	Life    life     `yaml:"life" doc:"the stories that the provider can produce, besides the plain ones"`
	Objects []object `yaml:"objects" doc:"what the provider keeps about a payment, such as a charge"`

	Fields fields         `yaml:"fields,required" doc:"where a body has the values that change with each event"`
	IDs    ids            `yaml:"ids" doc:"what new ids look like"`
	Body   yamlfile.Value `yaml:"body" doc:"a sample body that all events start from"`
	Events []event        `yaml:"events,required" doc:"what the provider announces; one event must have the outcome settled"`
	Lookup *lookup        `yaml:"lookup" doc:"the route that reads a payment back"`
	API    apiName        `yaml:"api" doc:"the built-in API whose routes serve this profile's objects"`
	Reads  []readRoute    `yaml:"reads" doc:"further routes that an app can GET"`

	Rails             []slug `yaml:"rails" doc:"channels that each have their own key and URL; the first is the default"`
	UnsignedBeforeKey bool   `yaml:"unsigned_before_key" doc:"events go out unsigned until a key is registered"`

	Dedupe  dedupe  `yaml:"dedupe" doc:"what tells one event from another"`
	Levels  []level `yaml:"levels" doc:"checks to judge harder or softer, or to leave out; the first match wins"`
	Notes   []prose `yaml:"notes" doc:"remarks for every report"`
	Assumed []prose `yaml:"assumed" doc:"facts in this file that the provider does not document"`
}

type variable struct {
	Default prose   `yaml:"default,required,short" doc:"its value when --var does not set it"`
	About   prose   `yaml:"about" doc:"what it is for"`
	Choices []prose `yaml:"choices" doc:"the only values allowed"`
	Follows prose   `yaml:"follows" doc:"the words that come before the value which a receiver wants, when it refuses an event for having another"`
}

type secret struct {
	Prefix      affix            `yaml:"prefix" doc:"what every secret starts with, such as whsec_"`
	StripPrefix bool             `yaml:"strip_prefix" doc:"the prefix is not part of the key"`
	Encoding    dialect.Encoding `yaml:"encoding" enum:"text,hex,base64" doc:"how the secret is decoded; text, the default, uses it as it is"`
}

type signature struct {
	Algorithm algorithm        `yaml:"algorithm,required" doc:"such as hmac-sha256"`
	Signed    signedText       `yaml:"signed,required" doc:"the signed string, such as \"{timestamp}.{body}\""`
	OmitAfter affix            `yaml:"omit_missing" doc:"what ends each part of the signed string, where a part is left out if the request lacks its header or parameter"`
	Decoy     affix            `yaml:"decoy" doc:"the prefix of a fake signature that follows the real ones in test events, such as v0="`
	Encoding  dialect.Encoding `yaml:"encoding,required" enum:"hex,base64" doc:"hex or base64"`
	UpperCase bool             `yaml:"upper_case" doc:"hex is sent in capitals"`
	Place     place            `yaml:",inline"`
	Also      []place          `yaml:"also" doc:"other places that carry the same signature"`
	Overlap   time.Duration    `yaml:"overlap" doc:"how long after a rotation the old key signs too, giving several signatures"`
}

type place struct {
	Header    headerName `yaml:"header" doc:"the header that carries it"`
	Field     path       `yaml:"field" doc:"or the body field that does"`
	Prefix    affix      `yaml:"prefix" doc:"what comes before the value, such as sha256="`
	Separator affix      `yaml:"separator" doc:"what divides a header that holds several items"`
}

type timestamp struct {
	Place       place         `yaml:",inline"`
	Format      timeFormat    `yaml:"format,required" doc:"such as unix-seconds"`
	EitherUnit  bool          `yaml:"either_unit" doc:"the provider sends both seconds and milliseconds, so neither is wrong"`
	Window      time.Duration `yaml:"window" doc:"how far from now a receiver may let it be; with none, its age is not judged"`
	AllowFuture bool          `yaml:"allow_future" doc:"only old timestamps must be refused"`
}

type delivery struct {
	Deadline time.Duration   `yaml:"deadline" doc:"how long the provider waits for an answer; 10s is assumed"`
	Waits    []time.Duration `yaml:"waits" doc:"the waits before the second attempt, the third, and so on"`
	Resign   *bool           `yaml:"resign" doc:"a retry is stamped and signed again, as is assumed; false repeats the same bytes"`
	Success  []int           `yaml:"success" doc:"the statuses that end the retries; any 2xx by default"`
}

type fields struct {
	PaymentID path                `yaml:"payment_id,required" doc:"the path of the payment's id, such as data.id"`
	EventID   path                `yaml:"event_id" doc:"the event's own id"`
	Type      path                `yaml:"type" doc:"the event's type"`
	Amount    path                `yaml:"amount" doc:"the amount"`
	Object    path                `yaml:"object" doc:"the object that an event is about"`
	Shares    []path              `yaml:"shares" doc:"amounts that keep their proportion to it, such as a fee"`
	Attempt   path                `yaml:"attempt" doc:"the attempt's number, from 1"`
	Text      path                `yaml:"text" doc:"free text that a payer or merchant wrote"`
	Times     map[path]timeFormat `yaml:"times" doc:"fields that take the time of the event, each with its format"`
	Personal  []path              `yaml:"personal" doc:"fields to keep out of a reply to a customer"`
}

type ids struct {
	Payment idPattern `yaml:"payment" doc:"such as \"pay_{alnum:16}\"; a UUID by default"`
	Numeric bool      `yaml:"numeric" doc:"a payment's id must be a number, so any other that an app gives becomes the reference"`
	Event   idPattern `yaml:"event" doc:"such as \"evt_{hex:24}\"; a UUID by default"`
}

// payload makes a body out of the one above it: the event's, or the profile's.
type payload struct {
	Body    yamlfile.Value `yaml:"body" doc:"a whole sample body"`
	Set     yamlfile.Value `yaml:"set" doc:"values to change or add, by path"`
	Remove  []path         `yaml:"remove" doc:"paths to take out"`
	Assumed prose          `yaml:"assumed" doc:"what in this payload the provider does not document"`
}

type event struct {
	Name      word           `yaml:"name,required" doc:"the provider's name for it, such as payment.succeeded"`
	Type      word           `yaml:"type" doc:"what {event} stands for, where two events share a type; the name by default"`
	Outcome   outcome        `yaml:"outcome,required" doc:"the fact that it tells of, such as settled"`
	With      word           `yaml:"with" doc:"the event whose fact this one tells of too; both are then sent"`
	Only      []condition    `yaml:"only" doc:"when it is sent with that event"`
	Optional  bool           `yaml:"optional" doc:"a receiver need not know it, so refusing it only warns"`
	Object    slug           `yaml:"object" doc:"the object that its body holds"`
	Kind      slug           `yaml:"kind" doc:"tells apart payments whose events never mix, such as payin and payout"`
	Rails     []slug         `yaml:"rails" doc:"the only rails that carry it"`
	PaymentID path           `yaml:"payment_id" doc:"where this event has the payment's id, if not at fields.payment_id"`
	Payload   payload        `yaml:",inline"`
	Record    yamlfile.Value `yaml:"record" doc:"values that the lookup shows after this event, by path"`
	Variants  []variant      `yaml:"variants" doc:"every shape of its payload; the first is the default"`
}

type variant struct {
	Name         slug    `yaml:"name,required,short" doc:"such as no-amount"`
	About        prose   `yaml:"about" doc:"how it differs"`
	Payload      payload `yaml:",inline"`
	OwnPaymentID bool    `yaml:"own_payment_id" doc:"it carries a new id in place of the payment's"`
	Unsigned     bool    `yaml:"unsigned" doc:"it is the event as sent before a key is registered"`
}

type lookup struct {
	Path     route          `yaml:"path,required" doc:"such as /v1/payments/{id}"`
	Pending  yamlfile.Value `yaml:"pending,required" doc:"a sample of a payment that has had no event"`
	ID       path           `yaml:"id" doc:"where that sample has the id; id by default"`
	Amount   path           `yaml:"amount" doc:"where it has the amount"`
	Copy     path           `yaml:"copy" doc:"the object in an event's body that is the payment, for events with no record"`
	Wrap     path           `yaml:"wrap" doc:"the key that the reply puts the payment under"`
	Wins     bool           `yaml:"wins" doc:"the state read back overrules the webhook's"`
	Optional bool           `yaml:"optional" doc:"receivers need not call it, so the confirm checks apply only to one that does"`
}

type dedupe struct {
	Key    requestText `yaml:"key,short" doc:"such as \"{field:id}\" or \"{header:webhook-id}\""`
	Advice prose       `yaml:"advice" doc:"that key in words, for findings"`
}

type level struct {
	Checks prose         `yaml:"checks,required" doc:"a check's id, an area, or a glob such as duplicate/once-*"`
	Level  dialect.Level `yaml:"level,required" enum:"must,should,off" doc:"must, should or off"`
	Why    prose         `yaml:"why,required" doc:"the reason, which reports show"`
}

type condition dialect.Condition

func (condition) Choices() []string {
	return as[string]([]dialect.Condition{dialect.ByCheckout, dialect.AfterPending, dialect.NotAfterPending, dialect.FirstFact})
}
