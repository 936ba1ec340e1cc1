package lang

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

func TestProseIsTranslatedOnlyIfPaydrillShipsIt(t *testing.T) {
	for words, want := range map[string]string{
		"the webhook-id header":        "el encabezado webhook-id",
		"ts is in unix-seconds.":       "ts va en unix-seconds.",
		"the webhook-id header, 100%s": "the webhook-id header, 100%s",
		"no answer":                    "no answer",
		"ts is in another place!":      "ts is in another place!",
	} {
		if text := Prose(words); text.In(Spanish) != want || text.String() != words {
			t.Errorf("%q reads %q in Spanish and %q in English; want %q", words, text.In(Spanish), text, want)
		}
	}
}

func TestSpanishContractsAnArticleThatComesFromAnArgument(t *testing.T) {
	if got := T("half of %s", T("the test event")).In(Spanish); got != "la mitad del evento de prueba" {
		t.Errorf("got %q", got)
	}
}

func TestErrorsWrapAndAreTranslated(t *testing.T) {
	err := Errorf("the probe failed: %w", Errorf("preparing a payment failed: %w", io.EOF))
	if !errors.Is(err, io.EOF) || err.Error() != "the probe failed: preparing a payment failed: EOF" || OfError(err).String() != err.Error() {
		t.Errorf("in English: %v, and %v", err, OfError(err))
	}
	if got := OfError(err).In(Spanish); got != "la sonda falló: no se pudo preparar un pago: EOF" {
		t.Errorf("in Spanish: %s", got)
	}
	_, missing := os.Open(filepath.Join(t.TempDir(), "none"))
	if got := OfError(errors.Join(err, missing)).In(Spanish); !strings.HasPrefix(got, "la sonda falló") || !strings.HasSuffix(got, "none: no existe el archivo o la carpeta") {
		t.Errorf("joined with the system's: %s", got)
	}
	if wrapped := fmt.Errorf("ticket.yaml: %w", err); OfError(wrapped).In(Spanish) != wrapped.Error() {
		t.Errorf("a plain wrapper lost its words: %s", OfError(wrapped).In(Spanish))
	}
}
