package dialect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// BodyHole matches a hole in a sample body. It cannot match JSON's own braces, which a quotation mark follows.
var BodyHole = regexp.MustCompile(`\{([A-Za-z]+)(?::([\w./-]+))?\}`)

// quotedHole also takes the quotation marks of a string that is one hole and nothing else.
var quotedHole = regexp.MustCompile(`[:,\[]"` + BodyHole.String() + `"|` + BodyHole.String())

// BodyHoles lists the holes that a sample body can have, as the manual writes them.
func BodyHoles() []string {
	return []string{
		"{event}", "{eventId}", "{paymentId}", "{reference}", "{customer}", "{metadata}", "{currency}",
		"{amount}", "{fee}", "{net}", "{refund}", "{refunded}", "{refunds}", "{live}", "{whole}",
		"{ifLive:YES/NO}", "{ifWhole:YES/NO}", "{id:OBJECT}", "{number:OBJECT}", "{created:FORMAT}", "{dayAfter:FORMAT}", "{now:FORMAT}",
	}
}

// filling is what a body's holes are filled from.
type filling struct {
	*Provider
	books.Payment
	eventID string
	now     time.Time
}

// FillHoles fills a compact sample in from a payment as it stands.
func (p *Provider) FillHoles(sample []byte, payment books.Payment, now time.Time) []byte {
	return filling{Provider: p, Payment: payment, now: now}.fill(sample)
}

// fill gives a string that is one hole the value's own JSON type. Any other hole becomes text.
func (f filling) fill(sample []byte) []byte {
	return quotedHole.ReplaceAllFunc(sample, func(found []byte) []byte {
		hole := BodyHole.FindSubmatch(found)
		value, known := f.value(string(hole[1]), string(hole[2]))
		if !known {
			return found
		}
		encoded, _ := json.Marshal(value) // strings, numbers and maps of strings always encode
		if found[0] != '{' {
			return append([]byte{found[0]}, encoded...)
		}
		if _, text := value.(string); text {
			return encoded[1 : len(encoded)-1]
		}
		return []byte(inString(string(encoded)))
	})
}

func (f filling) value(name, argument string) (value any, known bool) {
	whole := f.Had(books.Reversed) && f.Refunded() == f.Amount
	yes, no, _ := strings.Cut(argument, "/")
	switch name {
	case "eventId":
		return f.eventID, true
	case "paymentId":
		return f.ID, true
	case "reference":
		return f.Reference, true
	case "customer":
		return choose[any](f.Customer != "", f.Customer, nil), true
	case "metadata":
		return choose(f.Metadata != nil, f.Metadata, map[string]string{}), true
	case "currency":
		return f.Money.Code(f.Currency), true
	case "amount":
		return f.sum(f.Amount), true
	case "fee":
		return f.sum(f.Money.Fee(f.Payment)), true
	case "net":
		return f.sum(f.Amount - f.Money.Fee(f.Payment)), true
	case "refund":
		return f.sum(f.Last().Sum), true
	case "refunded":
		return f.sum(f.Refunded()), true
	case "refunds":
		return json.Number(strconv.Itoa(f.Count(books.Reversed))), true
	case "live":
		return f.Live, true
	case "whole":
		return whole, true
	case "ifLive":
		return choose(f.Live, yes, no), true
	case "ifWhole":
		return choose(whole, yes, no), true
	case "id":
		return f.ObjectID(argument, f.Payment), true
	case "number":
		id := f.ObjectID(argument, f.Payment)
		return choose[any](isNumber(id), json.Number(id), id), true
	case "dayAfter":
		return moment(TimeFormat(argument), cmp.Or(f.CreatedAt, f.now).Add(24*time.Hour)), true
	case "created":
		return moment(TimeFormat(argument), cmp.Or(f.CreatedAt, f.now)), true
	case "now":
		return moment(TimeFormat(argument), f.now), true
	}
	return nil, false
}

func (f filling) sum(sum int64) any {
	spelled := f.Money.Spell(sum, f.Currency)
	if sum == f.Amount {
		spelled = f.Money.AmountOf(f.Order)
	}
	if f.Money.Quoted || !isNumber(spelled) {
		return spelled
	}
	return json.Number(spelled)
}

func moment(format TimeFormat, at time.Time) any {
	if text := format.Format(at); isNumber(text) {
		return json.Number(text)
	}
	return format.Format(at)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
