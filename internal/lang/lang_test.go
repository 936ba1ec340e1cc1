package lang

import (
	"strings"
	"testing"
)

func TestParseReadsCodesAsPeopleWriteThem(t *testing.T) {
	for code, want := range map[string]Language{"": English, "en-GB": English, "es": Spanish, " ES ": Spanish, "es-419": Spanish, "es_CO.UTF-8": Spanish} {
		if got, err := Parse(code); got != want || err != nil {
			t.Errorf("Parse(%q) = %q, %v; want %q", code, got, err, want)
		}
	}
	if _, err := Parse("pt"); err == nil || !strings.Contains(err.Error(), `"pt"; choose en or es`) {
		t.Errorf("Parse(pt) = %v", err)
	}
}

func TestNestedTextsAreTranslatedButAUsersWordsAreNot(t *testing.T) {
	text := Join("; ", Text{}, T("Step %d: %s", 2, T("no answer")), Raw(""), Raw("no answer"), Raw("100%d"))
	for language, want := range map[Language]string{
		English: "Step 2: no answer; no answer; 100%d",
		Spanish: "Paso 2: sin respuesta; no answer; 100%d",
	} {
		if got := text.In(language); got != want {
			t.Errorf("in %s: %q, want %q", language, got, want)
		}
	}
}
