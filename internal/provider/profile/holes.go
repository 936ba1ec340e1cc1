package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// checkHole refuses a hole of a sample that could not be filled.
func (b *builder) checkHole(found []byte) error {
	h := holesOf(string(found))[0]
	if b.file.Money == nil && strings.Contains(h.argument, "/") && !strings.HasPrefix(h.name, "if") {
		return nil // text of this form was no hole before profiles had money
	}
	if err := checkTemplate(string(found), dialect.BodyHoles()...); err != nil {
		return err
	}
	switch {
	case b.file.Money == nil && slices.Contains([]string{"amount", "fee", "net", "refund", "refunded", "currency"}, h.name):
		return lang.Errorf("%s needs a money section, such as \"money: {currency: USD, unit: minor}\"", found)
	case (h.name == "id" || h.name == "number") && !slices.Contains(b.objectNames(), h.argument):
		return suggest.Unknown(lang.T("object"), h.argument, b.objectNames())
	case slices.Contains([]string{"created", "dayAfter", "now"}, h.name) && !slices.Contains(dialect.TimeFormats(), dialect.TimeFormat(h.argument)):
		return suggest.Unknown(lang.T("time format"), h.argument, as[string](dialect.TimeFormats()))
	case strings.HasPrefix(h.name, "if") && !strings.Contains(h.argument, "/"):
		return suggest.Unknown(lang.T("hole"), string(found), []string{"{" + h.name + ":YES/NO}"})
	}
	return nil
}

// checkRecordHoles looks at what the lookup shows. Before profiles had money, any braces there were plain text.
func (b *builder) checkRecordHoles(record yamlfile.Value) error {
	if b.file.Money == nil || record.IsZero() {
		return nil
	}
	for _, found := range dialect.BodyHole.FindAll(record.JSON(), -1) {
		err := b.checkHole(found)
		if strings.HasPrefix(string(found), "{event") && err == nil {
			err = lang.Errorf("%s can only be used in an event's body", found)
		}
		if err != nil {
			return cmp.Or(placeOf(record, found), &record.Position).Errorf("%w", err)
		}
	}
	return nil
}
