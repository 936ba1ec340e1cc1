package explain_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
	"github.com/paydrill/paydrill/internal/support/replay"
)

// The parts of the request that each sample holds.
const (
	sampleBody      = `{"id":"40545","eventType":"payment.settled","attempt":1,"payload":{"paymentId":"5b0c7f0e-3a41-4d6b-9c52-0e8f1a2b3c4d","reference":"Nómina 1/2"}}`
	sampleSignature = "ae4be0d90db665efd9214c26390584013d8704197c149f4f3956b854b8be4962"
	sampleHeaders   = "x-timestamp: 1785270095123\nx-signature: sha256=" + sampleSignature + "\n"
	sampleRepr      = `{'id': '40545', 'eventType': 'payment.settled', 'attempt': 1, 'payload': {'paymentId': '5b0c7f0e-3a41-4d6b-9c52-0e8f1a2b3c4d', 'reference': 'Nómina 1/2'}}`
	sampleJSONB     = `{"id": "40545", "attempt": 1, "payload": {"paymentId": "5b0c7f0e-3a41-4d6b-9c52-0e8f1a2b3c4d", "reference": "Nómina 1/2"}, "eventType": "payment.settled"}`
)

func logSample(name string) string {
	data, _ := os.ReadFile(filepath.Join("testdata", "logs", name))
	return string(data)
}

func gzipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

func TestEachLogIsValid(t *testing.T) {
	g := NewWithT(t)
	texts := map[string]string{
		"a table in Spanish": "Webhooks de julio\n\nN°;Cuerpo;Firma;Marca de tiempo;Fecha de recepción\n" +
			asCSV(';', []string{"1", sampleBody, sampleSignature, "1785270095123", "28/07/2026 15:21:35"}),
		"a body above its headers":   sampleBody + "\n" + sampleHeaders,
		"a name above its value":     "x-signature\nsha256=" + sampleSignature + "\nx-timestamp\n1785270095123\n" + sampleBody,
		"a container's JSON lines":   `{"log":` + strings.ReplaceAll(asJSONString(sampleHeaders+string(indent([]byte(sampleBody)))), `\n`, `\n"}`+"\n"+`{"log":"`) + "}",
		"a mail that wrapped it":     "> " + strings.ReplaceAll(sampleHeaders+sampleBody[:70]+"\n"+sampleBody[70:], "\n", "\n> "),
		"a terminal that wrapped it": strings.Replace(sampleHeaders, sampleSignature, sampleSignature[:60]+"\n"+sampleSignature[60:], 1) + "\n" + sampleBody,
		"PowerShell":                 sampleHeaders + `-Body "` + strings.NewReplacer(`"`, "`\"", "ó", "$([char]243)").Replace(sampleBody) + `"`,
		"YAML":                       "body: " + strings.NewReplacer(`,\"payload`, ",\\\n  \\\"payload", " 1/2", "\\\n  \\ 1/2").Replace(asJSONString(sampleBody)) + "\n" + sampleHeaders,
		"a rotated log":              gzipped(logSample("compose.log")),
		"a repr":                     sampleHeaders + sampleRepr,
		"jsonb":                      sampleHeaders + sampleJSONB,
		"tcpdump":                    "E..4..@.@...POST /hook HTTP/1.1\n" + sampleHeaders + "\n" + strings.Replace(sampleBody, "ó", "..", 1),
		"Go":                         sampleHeaders + "map[attempt:1 eventType:payment.settled id:40545 payload:map[paymentId:5b0c7f0e-3a41-4d6b-9c52-0e8f1a2b3c4d reference:Nómina 1/2]]",
		"Java":                       sampleHeaders + strings.NewReplacer(`":`, "=", `"`, "", ",", ", ").Replace(sampleBody),
		"Ruby":                       sampleHeaders + strings.ReplaceAll(sampleBody, `":`, `"=>`),
		"a NUL":                      sampleHeaders + sampleBody + "\x00",
		"raw and parsed":             sampleHeaders + "raw " + sampleBody + "\nparsed " + sampleRepr,
		"parsed and raw":             sampleHeaders + "parsed " + sampleJSONB + "\nraw " + sampleBody,
	}
	samples, _ := filepath.Glob("testdata/logs/*")
	for _, path := range samples {
		texts[path] = logSample(filepath.Base(path))
	}
	delete(texts, filepath.Join("testdata", "logs", "access.log"))
	for name, text := range texts {
		g.Expect(explained(g, text, explain.Options{Secret: sampleSecret}).Requests).To(HaveExactElements(And(
			HaveField("Provider", "bolivar"), HaveField("Signature", explain.Valid), HaveField("EventID", "40545"))), name)
		g.Expect(explained(g, text, explain.Options{}).Requests).To(HaveExactElements(And(
			HaveField("Signature", explain.Unverified), HaveField("SignedAt.Unix()", BeEquivalentTo(1785270095)))), name)
	}
	g.Expect(explained(g, logSample("python.txt"), explain.Options{}).Requests[0].Reading).To(Equal(
		"The body is on line 2, the signature on line 1, the timestamp on line 1. Undone to get the body: backslash escapes."))
}

func TestNobodyIsBlamedOnAMisreading(t *testing.T) {
	lost := func(body string) string { return sampleHeaders + strings.Replace(body, "Nómina", "Nomina", 1) }
	for name, c := range map[string]struct{ text, says string }{
		"only a body":         {sampleBody, "sent and not logged"},
		"a masked signature":  {"content-type: application/json\n{'x-signature': '[REDACTED]'}\n" + sampleBody, "Line 2 has something like a signature"},
		"a cut signature":     {"POST /hook HTTP/1.1\nhost: a\n\nAna: sig=sha256=ae4be0d9\n" + sampleBody, "Line 4 has something like a signature"},
		"a masked header":     {"POST /hook HTTP/1.1\nhost: a\nx-signature: sha256=ae4be0d9...\n\n" + sampleBody, "masked or cut"},
		"a masked paste":      {"POST /hook HTTP/1.1\n" + sampleHeaders + "\n" + strings.Replace(sampleBody, "Nómina 1/2", "[FILTERED]", 1), "original bytes are lost"},
		"a repr":              {lost(sampleRepr), "original bytes are lost"},
		"jsonb":               {lost(sampleJSONB), "original bytes are lost"},
		"dots":                {sampleHeaders + strings.Replace(sampleBody, "Nómina", "N..mi..a", 1), "original bytes are lost"},
		"a logger's object":   {`{"headers":{"x-timestamp":"1785270095123","x-signature":"sha256=` + sampleSignature + `"},"body":` + strings.Replace(sampleBody, "Nó", "No", 1) + "}", "original bytes are lost"},
		"a masked field":      {strings.Replace(logSample("compose.log"), "Nómina 1/2", "***", 1), "original bytes are lost"},
		"a lost letter":       {strings.Replace(logSample("compose.log"), "1/2", "?/2", 1), "proves nothing"},
		"a rounded timestamp": {strings.Replace(logSample("table.csv"), "1785270095123", "1.78527E+12", 1), "A spreadsheet rounds it"},
		"their own signature": {"ts=1785270095123 computed=sha256=" + sampleSignature + " body=" + sampleBody, "sent and not logged"},
	} {
		g := NewWithT(t)
		explanation := explained(g, c.text, explain.Options{Secret: sampleSecret})
		g.Expect(explanation.Requests).To(HaveExactElements(And(HaveField("Signature", explain.Unreadable), HaveField("Finding", ContainSubstring(c.says)))), name)
		g.Expect(explanation.Reply).To(And(ContainSubstring("says nothing against"), Not(ContainSubstring("Check that this is the secret"))), name)
		g.Expect([]bool{explanation.AtFault(), explanation.Unjudged()}).To(Equal([]bool{false, true}), name)
	}
}

func TestALogThatHasOneReadingCanStillFail(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"nginx-bodies.log", "table.csv", "compose.log"} {
		g.Expect(explained(g, logSample(name), explain.Options{Secret: "whsec_another"}).Requests[0].Signature).To(Equal(explain.Invalid), name)
	}
	got := explained(g, logSample("python.txt"), explain.Options{Secret: `export WEBHOOK_SECRET="` + sampleSecret + `"`}).Requests[0]
	g.Expect(got).To(And(HaveField("CauseIDs", []string{"secret-assignment"}), HaveField("Cause", ContainSubstring("NAME=value"))))
}

func TestTheSignatureUntanglesRequestsThatWereLoggedAtOnce(t *testing.T) {
	g, provider := NewWithT(t), named("bolivar")
	var headers, bodies []string
	for i := range 4 {
		request := signed(g, provider, settled(provider), time.Now().Add(time.Duration(i)*time.Second), dialect.Key{Secret: sampleSecret})
		headers, bodies = append(headers, "INFO "+headerStyles()["python"].write(request.Headers)), append(bodies, "INFO "+string(request.Body))
	}
	text := strings.Join([]string{headers[0], headers[1], bodies[0], headers[2], bodies[2], bodies[3], bodies[1], headers[3]}, "\n")
	g.Expect(explained(g, text, explain.Options{Secret: sampleSecret}).Requests).To(And(HaveLen(4), HaveEach(HaveField("Signature", explain.Valid))))
}

func TestPHPsEmptyArrayIsPutBack(t *testing.T) {
	g, provider := NewWithT(t), named("standard-webhooks")
	request := signed(g, provider, settled(provider), time.Now(), dialect.Key{Secret: "whsec_c2VjcmV0"})
	g.Expect(string(request.Body)).To(ContainSubstring("{}"))
	request.Body = bytes.ReplaceAll(request.Body, []byte("{}"), []byte("[]"))
	g.Expect(explained(g, paste(request), explain.Options{Secret: "whsec_c2VjcmV0"}).Requests[0]).To(And(HaveField("Signature", explain.Valid), HaveField("CauseIDs", []string{"rebuilt"})))
	g.Expect(explained(g, paste(request), explain.Options{Secret: "whsec_b3RoZXI="}).Requests[0].Signature).To(Equal(explain.Unreadable))
}

func TestALinesPrefixIsNotTakenForAKeysID(t *testing.T) {
	g, alibanca := NewWithT(t), named("alibanca")
	key, err := alibanca.Scheme.NewKey()
	g.Expect(err).NotTo(HaveOccurred())
	request := signed(g, alibanca, settled(alibanca), time.Now(), key)
	text := outerLayers()["HTML"](outerLayers()["syslog"](headerStyles()["var_dump"].write(request.Headers) + "\n" + asPythonBytes(string(request.Body))))
	g.Expect(explained(g, text, explain.Options{Keys: []dialect.Key{key}}).Requests).To(HaveExactElements(HaveField("Signature", explain.Valid)))
}

func TestAConfiguredProviderThatTheCaptureContradictsIsPointedOut(t *testing.T) {
	g, rivopay := NewWithT(t), named("rivopay")
	text := paste(signed(g, rivopay, settled(rivopay), time.Now(), dialect.Key{Secret: "secret"}))
	for _, text := range []string{text, outerLayers()["compose"](text)} {
		explanation := explained(g, text, explain.Options{Providers: []*dialect.Provider{named("bolivar")}, Others: providers.All(), Secret: "secret"})
		g.Expect(explanation.Requests[0]).To(And(HaveField("Provider", "rivopay"), HaveField("Signature", explain.Valid)))
		g.Expect(explanation.Notes).To(ConsistOf(ContainSubstring("set to bolivar")))
		explanation = explained(g, text, explain.Options{Providers: []*dialect.Provider{named("bolivar")}, Others: providers.All(), Secret: "bolivar's"})
		g.Expect(explanation.Requests[0]).To(And(HaveField("Signature", explain.Unverified), HaveField("Fix", HaveSuffix("Pass the one for rivopay."))))
	}
}

func TestBinaryBodiesFromTheSink(t *testing.T) {
	g := NewWithT(t)
	for id, body := range map[string]string{"gzip": gzipped(sampleBody), "final-nul": sampleBody + "\x00"} {
		text := fmt.Sprintf(`{"headers":{"x-timestamp":["1785270095123"],"x-signature":["sha256=%s"]},"bodyBase64":%q}`, sampleSignature, base64.StdEncoding.EncodeToString([]byte(body)))
		g.Expect(explained(g, text, explain.Options{Secret: sampleSecret}).Requests[0]).To(And(HaveField("Signature", explain.Valid), HaveField("CauseIDs", []string{id})))
		g.Expect(explained(g, text, explain.Options{Secret: "another"}).Requests[0].Signature).To(Equal(explain.Invalid))
	}
}

func TestOnlyLambdasEventIsCalledOne(t *testing.T) {
	g := NewWithT(t)
	text := `{"headers":{"x-timestamp":"1785270095123","x-signature":"sha256=` + sampleSignature + `"},"body":` + asJSONString(sampleBody) + "}"
	g.Expect(explained(g, text, explain.Options{}).Form).To(Equal(capture.Record))
}

func TestAReprIsReplayedOnlyAsTheBytesThatItsSignatureProves(t *testing.T) {
	g := NewWithT(t)
	plan := func(text, secret string) ([]replay.Item, error) {
		captured, options, err := readFiles(explain.Options{Secret: secret}, text)
		g.Expect(err).NotTo(HaveOccurred())
		return replay.Plan(captured, &url.URL{Scheme: "http", Host: "127.0.0.1"}, options)
	}
	g.Expect(plan(sampleHeaders+sampleRepr, sampleSecret)).To(HaveExactElements(HaveField("Request.Body", []byte(sampleBody))))
	for _, text := range []string{sampleHeaders + sampleRepr, sampleHeaders + sampleRepr[:60], sampleRepr} {
		_, err := plan(text, "whsec_another")
		g.Expect(err).To(MatchError(explain.ErrPrinted), text)
	}
}

func TestWompisCardPaymentsHaveTheirOutcome(t *testing.T) {
	g := NewWithT(t)
	for status, outcome := range map[string]string{"APPROVED": "settled", "DECLINED": "failed", "VOIDED": "reversed", "PENDING": "pending"} {
		g.Expect(explained(g, wompiCard(g, status), explain.Options{Secret: "secret"}).Requests[0]).To(And(HaveField("Signature", explain.Valid), HaveField("Outcome", outcome)))
	}
}

func wompiCard(g Gomega, status string) string {
	wompi := named("wompi")
	request := settled(wompi)
	request.Body = dialect.Fill(dialect.Fill(request.Body, "data.transaction.status", status), "data.transaction.payment_method_type", "CARD")
	return paste(signed(g, wompi, request, time.Now(), dialect.Key{Secret: "secret"}))
}

func TestALogPastTheSizeOfAPasteIsStreamedAndNarrowed(t *testing.T) {
	testenv.Slow(t)
	g := NewWithT(t)
	noise := strings.Repeat("2026-07-28T20:21:35Z DEBUG "+strings.Repeat("cache miss ", 90)+"\n", capture.MaxPaste/1000)
	other := strings.ReplaceAll(logSample("json-lines.log"), "5b0c7f0e", "aaaaaaaa")
	explanation := explained(g, other+noise+logSample("json-lines.log"), explain.Options{Secret: sampleSecret, PaymentID: "5b0c7f0e-3a41-4d6b-9c52-0e8f1a2b3c4d"})
	g.Expect(explanation.Requests).To(HaveExactElements(And(HaveField("Signature", explain.Valid), HaveField("Line", capture.MaxPaste/1000+4))))
}
