package profile

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

type object struct {
	Name  slug                       `yaml:"name,required" doc:"such as charge"`
	ID    objectID                   `yaml:"id,required" doc:"its id, such as \"ch_{paymentId}\"; {refunds} numbers a refund, and {retry} sets apart a try that follows a failure"`
	Body  yamlfile.Value             `yaml:"body,required" doc:"a sample of it before anything has happened"`
	After map[outcome]yamlfile.Value `yaml:"after" doc:"by outcome, the values that it changes, by path"`
}

type objectID string

func (o *objectID) UnmarshalText(text []byte) error {
	*o = objectID(text)
	if err := checkTemplate(string(text), "{paymentId}", "{refunds}", "{retry}"); err != nil || strings.Contains(string(text), "{paymentId}") {
		return err
	}
	return lang.Errorf("every payment would have the id %.60q; put {paymentId} in it, as in ch_{paymentId}", text)
}

type outcome books.Outcome

func (outcome) Choices() []string { return as[string](books.Outcomes()) }

func (b *builder) objects() error {
	for _, written := range b.file.Objects { // the names come first, since each may hold another's id
		b.provider.Objects = append(b.provider.Objects, dialect.Object{Name: string(written.Name), ID: dialect.Template(written.ID)})
	}
	for i, written := range b.file.Objects {
		at, object := b.top.At("objects", i), &b.provider.Objects[i]
		if first := slices.Index(b.objectNames(), object.Name); first < i {
			return at.At("name").Errorf("there is already an object named %s", object.Name)
		}
		var err error
		if object.Body, err = b.over(payload{Body: written.Body}, nil, at); err != nil {
			return err
		}
		object.After = map[books.Outcome][]dialect.Change{}
		for _, fact := range books.Outcomes() {
			changes := written.After[outcome(fact)]
			if _, err := b.over(payload{Set: changes}, object.Body, at); err != nil {
				return err
			}
			for _, change := range changes.Children() {
				object.After[fact] = append(object.After[fact], dialect.Change{Path: strings.TrimPrefix(change.Key, "$."), Value: change.JSON()})
			}
		}
	}
	return nil
}

func (b *builder) objectNames() (names []string) {
	for _, object := range b.provider.Objects {
		names = append(names, object.Name)
	}
	return names
}

// withObject puts the object that an event is about into its body, as the event's fact leaves it.
func (b *builder) withObject(body []byte, event dialect.Event, at yamlfile.Value) ([]byte, error) {
	object, known := b.provider.Object(event.Object)
	switch path := b.provider.Envelope.Fields.Object; {
	case event.Object == "":
		return body, nil
	case !known:
		return nil, at.Errorf("%w", suggest.Unknown(lang.T("object"), event.Object, b.objectNames()))
	case path == "" || body == nil:
		return nil, at.Errorf("an event with an object needs a body at the top of the file, and fields.object to say where in it the object goes")
	default:
		whole, err := dialect.SetJSON(body, path, object.Sample(books.Payment{}.After(event.Prelude()...).After(event.Outcome)))
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		return whole, checkSize(whole, at)
	}
}

// isAnotherID reports whether a sample's text stands for the id of an object other than the payment itself.
func (b *builder) isAnotherID(text string) bool {
	return slices.ContainsFunc(b.provider.Objects, func(object dialect.Object) bool {
		return text == "{id:"+object.Name+"}" && object.ID != "{paymentId}"
	})
}
